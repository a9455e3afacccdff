/** The phase is derived, and no longer stored. Only that a problem lasts could not be derived. */
export const phase = `
update keelsync.connectors set problem = problem || '{"lasting": true}'
  where phase = 'failed' and not stalled;
update keelsync.connectors set settled = wanted
  where phase in ('paused', 'drained') and not drain_pending and retire is null;
alter table keelsync.connectors drop column phase;
`;
