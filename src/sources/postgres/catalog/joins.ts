import type { JoinConfig } from '../config';
import { uniqueIndexWithin, type Column, type Table } from './catalog';
import { configError } from '../errors';

export interface Pair {
  outer: Column;
  inner: Column;
}

export function columnOf(table: Table, name: string): Column {
  const column = table.columns.find((candidate) => candidate.name === name);
  if (column) return column;
  throw configError(
    'COLUMN_MISSING',
    `${table.name} has no column "${name}"`,
    `Change the config to use one of: ${table.columns.map((other) => other.name).join(', ')}.`,
  );
}

export function matchesMany(inner: Table, pairs: Pair[]): boolean {
  const columns = pairs.map((pair) => pair.inner);
  return uniqueIndexWithin(inner, columns) === undefined;
}

/** Sorted, so that nothing depends on the order in which a stored config lists them. */
function pairUp(outer: Table, inner: Table, names: [string, string][]): Pair[] {
  return names
    .map(([from, to]) => ({ outer: columnOf(outer, from), inner: columnOf(inner, to) }))
    .sort((a, b) => a.inner.number - b.inner.number || a.outer.number - b.outer.number);
}

function spell(pairs: Pair[]): string {
  const quote = (name: string): string => (/^\w+$/.test(name) ? name : JSON.stringify(name));
  return `{ ${pairs.map(({ outer, inner }) => `${quote(outer.name)}: ${quote(inner.name)}`).join(', ')} }`;
}

function foreignKeyJoins(outer: Table, inner: Table): { name: string; pairs: Pair[] }[] {
  const zip = (from: string[], to: string[]): Pair[] =>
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

/** `place` and `setting` name the embed and its key in messages. */
export function resolveJoin(
  outer: Table,
  inner: Table,
  on: JoinConfig,
  { place, setting }: { place: string; setting: string },
): Pair[] {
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
      `${place}: there is more than one way to join ${between}`,
      `Choose one of: ${choices}.`,
    );
  }
  throw configError(
    'JOIN_MISSING',
    `${place}: no foreign key ${on === undefined ? '' : `named "${on}" `}joins ${between}`,
    all.length > 0
      ? `Choose one of: ${choices}.`
      : `Give the columns as ${setting}: { <column of ${outer.name}>: <column of ${inner.name}> }, or a link table as through.`,
  );
}
