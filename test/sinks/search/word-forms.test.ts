import { anyForm } from '../../../src/sinks/search/find/word-forms';

test.each([
  ['notes', 'note', 'not'],
  ['plane', 'planes', 'plan'],
  ['boxes', 'box', 'boxe'],
  ['stopped', 'stop', 'sto'],
  ['companies', 'company', 'compan'],
])('%s also finds %s, and not %s', (word, form, other) => {
  const query = JSON.stringify(anyForm('text', word));
  expect(query).toContain(`"${form}"`);
  expect(query).not.toContain(`"${other}"`);
});
