import type { JoinConfig } from './config';
import { configError } from './errors';
import { columnOf, type ColumnOf, type SqlTable, uniqueIndexWithin } from './schema';

export interface Pair<T extends SqlTable = SqlTable> {
  outer: ColumnOf<T>;
  inner: ColumnOf<T>;
}

export function matchesMany(inner: SqlTable, pairs: Pair[]): boolean {
  const columns = pairs.map((pair) => pair.inner);
  return uniqueIndexWithin(inner, columns) === undefined;
}

/** Sorted, so that nothing depends on the order in which a stored config lists them. */
function pairUp<T extends SqlTable>(outer: T, inner: T, names: [string, string][]): Pair<T>[] {
  return names
    .map(([from, to]) => ({ outer: columnOf(outer, from), inner: columnOf(inner, to) }))
    .sort((a, b) => a.inner.number - b.inner.number || a.outer.number - b.outer.number);
}

function spell(pairs: Pair[]): string {
  const quote = (name: string): string => (/^\w+$/.test(name) ? name : JSON.stringify(name));
  return `{ ${pairs.map(({ outer, inner }) => `${quote(outer.name)}: ${quote(inner.name)}`).join(', ')} }`;
}

function foreignKeyJoins<T extends SqlTable>(
  outer: T,
  inner: T,
): { name: string; pairs: Pair<T>[] }[] {
  const zip = (from: string[], to: string[]): Pair<T>[] =>
    pairUp(
      outer,
      inner,
      from.map((name, place) => [name, to[place] as string]),
    );
  return [
    ...outer.foreignKeys
      .filter((key) => key.references === inner.oid)
      .map((key) => ({ name: key.name, pairs: zip(key.columns, key.referenced) })),
    ...inner.foreignKeys
      .filter((key) => key.references === outer.oid)
      .map((key) => ({ name: key.name, pairs: zip(key.referenced, key.columns) })),
  ];
}

/** `setting` names the key of the config in messages. */
export function resolveJoin<T extends SqlTable>(
  outer: T,
  inner: T,
  on: JoinConfig,
  setting: string,
): Pair<T>[] {
  if (typeof on === 'object') return pairUp(outer, inner, Object.entries(on));
  const all = foreignKeyJoins(outer, inner);
  const named = all.filter(({ name }) => on === undefined || name === on);
  const [first] = named;
  if (first && named.every(({ pairs }) => spell(pairs) === spell(first.pairs))) return first.pairs;

  const choices = all.map(({ name, pairs }) => `${setting}: ${spell(pairs)} (${name})`).join('; ');
  const between = `${outer.name} and ${inner.name}`;
  if (first) {
    throw configError(
      'JOIN_AMBIGUOUS',
      `there is more than one way to join ${between}`,
      `Choose one of: ${choices}.`,
    );
  }
  throw configError(
    'JOIN_MISSING',
    `no foreign key ${on === undefined ? '' : `named "${on}" `}joins ${between}`,
    all.length > 0
      ? `Choose one of: ${choices}.`
      : `Give the columns as ${setting}: { <column of ${outer.name}>: <column of ${inner.name}> }, or a link table as through.`,
  );
}
