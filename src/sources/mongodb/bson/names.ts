// Tells whether a field's name looks like a credential's, quickly enough to ask of every field.

import { looksLikeCredential } from '../../sql/credentials';

const SLOTS = 4096;
const LONGEST_KEPT = 256;

/** The latest verdict for each slot. A name that loses its slot is only judged again. */
const verdicts = new Array<{ name: Uint8Array; secret: boolean } | undefined>(SLOTS).fill(
  undefined,
);

function isAt(name: Uint8Array, bytes: Buffer, start: number, end: number): boolean {
  if (name.length !== end - start) return false;
  for (let at = start; at < end; at++) if (bytes[at] !== name[at - start]) return false;
  return true;
}

/** The name is the bytes from `start` to `end`, and `hash` is any hash of them. */
export function isCredentialName(bytes: Buffer, start: number, end: number, hash: number): boolean {
  const slot = hash & (SLOTS - 1);
  const known = verdicts[slot];
  if (known && isAt(known.name, bytes, start, end)) return known.secret;
  const name = bytes.toString('utf8', start, end);
  const secret = looksLikeCredential({ name, mayBeSecret: true });
  if (end - start <= LONGEST_KEPT)
    verdicts[slot] = { name: Uint8Array.from(bytes.subarray(start, end)), secret };
  return secret;
}
