/** Whether the last complete crawl reached a page. */
export const unlinked = `
alter table keelsync.ledger add column unlinked boolean not null default false;
`;
