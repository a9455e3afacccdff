/** The facts from which health is derived. */
export const health = `
select;
`;
