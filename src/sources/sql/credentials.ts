import type { SqlColumn } from './schema';

const SECRET_WORDS = new RegExp(
  `_(${[
    '[a-z]*passw(or)?d(hash|salt)?s?|pwd|pwhash|pass_?(phrase|code|hash)|(user|db|smtp|admin)_pass',
    'secrets?|credentials?|[a-z]*token|jwt|t?otp(_seed)?',
    '(api|private|secret|access|encryption|signing|session|auth|activation)_?keys?',
    '(access|refresh|auth|api|oauth|session)_tokens',
    '(recovery|backup|reset)_codes?',
  ].join('|')})_|^_(pass|salt)_$`,
);

/** A name that ends like this says something about a credential, and does not hold it. */
const ABOUT = /_(id|at|on|date|type|kind|name|url|count|policy|status|symbol|address|label)_$/;

export function looksLikeCredential({
  name,
  mayBeSecret,
}: Pick<SqlColumn, 'name' | 'mayBeSecret'>): boolean {
  if (!mayBeSecret) return false;
  const spaced = name.replace(/(?<=[a-z])(?=[A-Z])|[^A-Za-z]+/g, '_').toLowerCase();
  const words = `_${spaced}_`.replace(/_+/g, '_');
  return SECRET_WORDS.test(words) && !ABOUT.test(words);
}
