import { inspect } from 'node:util';
import type { Problem } from '../model/errors';

/** Anything shorter would blank out ordinary words. */
const MIN_SECRET_LENGTH = 6;
const URL_PASSWORD = /(\b[a-z][a-z0-9+.-]{0,20}:\/\/[^\s:/@]*:)[^\s/]+@/gi;
const PARAMETER_PASSWORD = /([?&\s][a-z]*password=)[^\s&"']+/gi;

let secrets: string[] = [];

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

export function rememberSecret(secret: string): void {
  if (secret.length < MIN_SECRET_LENGTH || secrets.includes(secret)) return;
  // A library may quote it as JSON, as Node prints it or in a URL, and the log is JSON again.
  const quoted = [
    secret,
    inJson(secret),
    inspect(secret).slice(1, -1),
    secret.replaceAll('"', '""'),
    secret.replaceAll("'", "''"),
  ];
  const inUrls = [
    encodeURIComponent(Buffer.from(secret).toString()),
    new URLSearchParams({ '': secret }).toString().slice(1),
  ];
  const all = new Set([...secrets, ...quoted, ...quoted.map(inJson), ...inUrls]);
  // Longest first, or a secret that is part of another would leave the rest of that one.
  secrets = [...all].sort((a, b) => b.length - a.length);
}

/** For any text that leaves the process: logs, the state store, Temporal, the terminal. */
export function redact(text: string): string {
  let clean = text;
  for (const secret of secrets) clean = clean.replaceAll(secret, '***');
  clean = clean.replace(URL_PASSWORD, '$1***@').replace(PARAMETER_PASSWORD, '$1***');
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
