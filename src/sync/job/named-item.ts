// Turns the target and the key that an operator typed into an item.

import { errorOf, KeelsyncError } from '../../model/errors';
import { encodeId, joinKey } from '../../model/ids';
import type { Key, Target } from '../../model/target';

export interface Naming {
  target?: string;
  /** One text for each part. */
  key: string[];
}

function misnamed(code: string, message: string, remedy: string): KeelsyncError {
  return new KeelsyncError('config', { code, message, remedy });
}

/** The name may be left out if there is only one target. */
export function chooseTarget(targets: Target[], name: string | undefined): Target {
  const chosen = targets.filter((target) => (name ?? target.name) === target.name);
  const remedy = `Give --target one of: ${targets.map((target) => target.name).join(', ')}.`;
  if (chosen.length > 1) throw misnamed('UNKNOWN_TARGET', 'it has several targets', remedy);
  if (!chosen[0]) throw misnamed('UNKNOWN_TARGET', `it has no target named ${name}`, remedy);
  if (chosen[0].fault) throw errorOf(chosen[0].fault);
  return chosen[0];
}

export function namedRef({ name, ids }: Target, parts: string[]): { id: string; key: Key } {
  const count = ids.parts === 'raw' ? 1 : ids.parts;
  if (parts.length !== count) {
    throw misnamed(
      'KEY_PARTS',
      `the key of ${name} has ${count} ${count === 1 ? 'part' : 'parts'}, and ${parts.length} were given`,
      'Give --key once for each part, in the order of the key.',
    );
  }
  const key = joinKey(parts);
  return { id: encodeId(ids, key), key };
}
