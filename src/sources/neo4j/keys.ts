import type { ProjectionConfig } from './config';
import { joinKey, splitKey } from '../../model/ids';
import type { IdForm, Key } from '../../model/target';
import { keyProperties, type NodeRow } from './cypher';

export function idFormOf(projection: ProjectionConfig): IdForm {
  return { prefix: projection.name, parts: keyProperties(projection).length || 'raw' };
}

function partText(value: unknown): string | null {
  if (typeof value === 'string') return value;
  // JavaScript programs store whole numbers as floats unless they take care, and Cypher has 7 = 7.0.
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? String(value) : null;
}

/** Null unless every part is text or a whole number. */
export function keyOfParts(parts: unknown[]): Key | null {
  const texts = parts.map(partText);
  return texts.every((text) => text !== null) ? joinKey(texts) : null;
}

export function keyOf(row: NodeRow): Key | null {
  return row.parts.length === 0 ? row.element : keyOfParts(row.parts);
}

/** In a stream, a node without a usable key goes by its element id, so that it can have a dead letter. */
export function keyOrStandIn(row: NodeRow): Key {
  return keyOf(row) ?? joinKey(row.parts.map((_part, at) => (at === 0 ? row.element : '')));
}

/** The element id in a key that may be such a stand-in. */
export function elementIn(projection: ProjectionConfig, key: Key): string | undefined {
  const [first = '', ...rest] = splitKey(idFormOf(projection), key);
  return /^\d+:[^:]+:\d+$/.test(first) && rest.every((part) => part === '') ? first : undefined;
}

function valuesOf(part: string): unknown[] {
  if (!/^(0|-?[1-9]\d{0,18})$/.test(part)) return [part];
  const whole = BigInt(part);
  return BigInt.asIntN(64, whole) === whole ? [part, whole] : [part];
}

/** Every list of property values that is spelled as this key: an id does not keep their types. */
export function candidatesOf(projection: ProjectionConfig, key: Key): unknown[][] {
  return splitKey(idFormOf(projection), key).reduce<unknown[][]>(
    (heads, part) => heads.flatMap((head) => valuesOf(part).map((value) => [...head, value])),
    [[]],
  );
}
