import type { Problem } from '../model/errors';

/** Anything shorter would blank out ordinary words. */
const MIN_SECRET_LENGTH = 6;
const URL_PASSWORD = /(\b[a-z][a-z0-9+.-]{0,20}:\/\/[^\s:/@]*:)[^\s/]+@/gi;
const PARAMETER_PASSWORD = /([?&\s](?:ssl)?password=)[^\s&"']+/gi;

const secrets = new Set<string>();

export function rememberSecret(secret: string): void {
  if (secret.length >= MIN_SECRET_LENGTH) secrets.add(secret);
}

/** For any text that leaves the process: logs, the state store, Temporal, the terminal. */
export function redact(text: string): string {
  let clean = text.replace(URL_PASSWORD, '$1***@').replace(PARAMETER_PASSWORD, '$1***');
  for (const secret of secrets) clean = clean.replaceAll(secret, '***');
  // Postgres stores neither NUL nor half of a surrogate pair.
  return Buffer.from(clean.replaceAll('\0', '')).toString();
}

/** A problem as it is shown to users: with the connector's name, and without secrets. */
export function reported(connector: string, problem: Problem): Problem {
  const named = problem.message.startsWith(`${connector}: `);
  return {
    code: problem.code,
    message: redact(named ? problem.message : `${connector}: ${problem.message}`),
    remedy: redact(problem.remedy),
  };
}
