import { KeelsyncError } from '../model/errors';
import { rememberSecret } from '../logging/secrets';

const REFERENCE = /\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)\}/g;

/** Config keys whose values are secret. */
export const SECRET_KEY = /^(password|token|clientSecret|secretAccessKey|sessionToken|apiKey)$/i;

export function isSecretPath(path: readonly string[]): boolean {
  const [key = '', parent] = [path.at(-1), path.at(-2)];
  if (parent === 'headers') return /authorization|cookie|token|key|secret/i.test(key);
  return SECRET_KEY.test(key) || (key === 'key' && (parent === 'auth' || parent === 'tls'));
}

/** Text as a config must spell it so that none of it is taken for a reference. */
export function withoutReferences(text: string): string {
  return text.replaceAll('${', () => '$${');
}

function resolveText(text: string, path: string[], declared: string[]): string {
  const resolved = text.replace(REFERENCE, (_match, name: string | undefined) => {
    if (name === undefined) return '${';
    const value = process.env[name];
    if (value !== undefined) return value;
    throw new KeelsyncError('config', {
      code: 'VARIABLE_UNSET',
      message: `${path.join('.')} uses the environment variable ${name}, which is not set`,
      remedy: `Set ${name} where this runs, workers included, or write $\${ for a literal \${.`,
    });
  });
  if (isSecretPath(path) || declared.includes(path.slice(1).join('.'))) rememberSecret(resolved);
  return resolved;
}

/**
 * A copy with every `${VAR}` replaced. Secrets met on the way are kept out of logs and errors.
 * `declared` lists further secret keys of `value`, as a descriptor's `secrets` does.
 */
export function resolveReferences<T>(value: T, path: string[], declared: string[] = []): T {
  if (typeof value === 'string') return resolveText(value, path, declared) as T;
  if (Array.isArray(value))
    return value.map((item: unknown) => resolveReferences(item, path, declared)) as T;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      resolveReferences(item, [...path, key], declared),
    ]),
  ) as T;
}
