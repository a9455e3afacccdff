import { inspect } from 'node:util';
import { redact, rememberSecret } from '../../src/logging/secrets';

const SECRET = `left"mid\\dle' & right`;
beforeAll(() => rememberSecret(SECRET));

test.each([
  ['as JSON', JSON.stringify(SECRET)],
  ['as JSON in a JSON log', JSON.stringify({ message: `bad value ${JSON.stringify(SECRET)}` })],
  ['as Node prints it, in a JSON log', JSON.stringify({ message: inspect(SECRET) })],
  ['in a path', encodeURIComponent(SECRET)],
  ['in a query', new URLSearchParams({ key: SECRET }).toString()],
])('a secret is redacted %s', (_name, text) => {
  expect(redact(text)).toContain('***');
  expect(redact(text)).not.toMatch(/left|mid|right/);
});
