/** What workers last saw of the links between a source and its sink. */
export const health = `
create table keelsync.links (
  connector_id text not null references keelsync.connectors on delete cascade,
  link text not null,
  problem jsonb,
  memo text,
  seen_at timestamptz not null default now(),
  primary key (connector_id, link)
);
`;
