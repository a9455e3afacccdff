/** A position becomes a token that only its source can read. A Postgres position keeps its digits. */
export const cursors = `
alter table keelsync.cursors
  alter column position type text,
  add column loss text;
`;
