/** Which rule a document was last written with. */
export const rules = `
alter table keelsync.ledger add column rule_hash text;
`;
