/** A position becomes a token that only its source can read. A Postgres position keeps its digits. */
export const cursors = `
select;
`;
