import type { ProjectionConfig } from './config';
import { KeelsyncError } from '../../model/errors';
import type { Query } from './graph';

/** What every query over a projection's nodes returns. */
export interface NodeRow {
  element: string;
  /** The values of the key properties; empty without a `key`. */
  parts: unknown[];
}

export interface DocumentRow extends NodeRow {
  /** The `doc` of each row that the user's Cypher returned, cut off after the second. */
  docs: unknown[];
}

export function quote(name: string): string {
  // Cypher decodes \u escapes even between backticks, and \u0060 would end the name.
  if (name.includes('\\u')) {
    throw new KeelsyncError('config', {
      code: 'NEO4J_CONFIG_INVALID',
      message: `the label or property ${name} contains \\u, which Cypher reads as an escape`,
      remedy: 'Write the character itself.',
    });
  }
  return `\`${name.replaceAll('`', '``')}\``;
}

export function keyProperties(projection: ProjectionConfig): string[] {
  return [projection.key ?? []].flat();
}

function keyValues(projection: ProjectionConfig): string[] {
  return keyProperties(projection).map((property) => `n.${quote(property)}`);
}

/** The columns of a `NodeRow`. */
export function keyColumns(projection: ProjectionConfig): string {
  return `elementId(n) AS element, [${keyValues(projection).join(', ')}] AS parts`;
}

/** The list of the parts of a node's key, each spelled as `keyOrStandIn` spells it. */
export function keyTexts(projection: ProjectionConfig): string {
  const texts = keyValues(projection).map(
    (value) =>
      `CASE WHEN ${value} IS :: STRING THEN ${value} WHEN ${value} = toIntegerOrNull(${value}) THEN toString(toInteger(${value})) END`,
  );
  const standIn = `[${['elementId(n)', ...texts.slice(1).map(() => "''")].join(', ')}]`;
  if (texts.length === 0) return standIn;
  return `CASE WHEN ${texts.map((text) => `${text} IS NULL`).join(' OR ')} THEN ${standIn} ELSE [${texts.join(', ')}] END`;
}

/** The user's text ends its own line, so that a closing comment swallows nothing of ours. */
function matching(projection: ProjectionConfig, conditions: string[] = []): string {
  const all = projection.where ? [...conditions, `(\n${projection.where}\n)`] : conditions;
  const where = all.length > 0 ? ` WHERE ${all.join(' AND ')}` : '';
  return `MATCH (n:${quote(projection.label)})${where}`;
}

function returning(projection: ProjectionConfig, documents: boolean): string {
  const node = `RETURN ${keyColumns(projection)}`;
  if (!documents) return node;
  if (projection.cypher === undefined) return `${node}, [properties(n)] AS docs`;
  // Aggregating inside the subquery keeps a node that gave no row, and lets the whole stream.
  // `CALL (n) {` would need 5.23; the importing WITH works on every version.
  return [
    'CALL { WITH n CALL { WITH n',
    projection.cypher.trimEnd().replace(/;$/, ''),
    '} WITH [doc] AS boxed LIMIT 2 RETURN [box IN collect(boxed) | box[0]] AS docs }',
    `${node}, docs`,
  ].join('\n');
}

/** One query for the whole label: paging by element id would scan it again for every page. */
export function everyNode(projection: ProjectionConfig, documents: boolean): Query {
  return {
    text: `${matching(projection)}\n${returning(projection, documents)}`,
    projection: projection.name,
  };
}

export function nodesByElementId(projection: ProjectionConfig, ids: string[]): Query {
  return {
    text: `${matching(projection, ['elementId(n) IN $ids'])}\n${returning(projection, true)}`,
    parameters: { ids },
    projection: projection.name,
  };
}

/** Each of `keys` holds one value for each key property. */
export function nodesByKey(projection: ProjectionConfig, keys: unknown[][]): Query {
  const values = keyValues(projection);
  // A list for each property lets an index serve it; without one, the label is scanned once.
  const conditions = values.map((value, index) => `${value} IN $part${index}`);
  if (values.length > 1) conditions.push(`[${values.join(', ')}] IN $keys`);
  const parts = values.map((_value, index) => [
    `part${index}`,
    [...new Set(keys.map((key) => key[index]))],
  ]);
  return {
    text: `${matching(projection, conditions)}\n${returning(projection, true)}`,
    parameters: { keys, ...Object.fromEntries(parts) },
    projection: projection.name,
  };
}

/** The keys that several nodes have, as `parts`. The number 7 and the text "7" are one key. */
export function sharedKeys(projection: ProjectionConfig, limit: number): Query {
  const parts = keyValues(projection).map((value) => {
    const whole = `toIntegerOrNull(${value})`;
    return `CASE WHEN ${value} = ${whole} THEN toString(${whole}) ELSE ${value} END`;
  });
  return {
    text: `${matching(projection)}
      WITH [${parts.join(', ')}] AS parts, count(*) AS nodes WHERE nodes > 1
      RETURN parts LIMIT ${limit}`,
    projection: projection.name,
  };
}

/** The first node of the projection with its document. */
export function firstNode(projection: ProjectionConfig): Query {
  return {
    text: `${matching(projection)} WITH n LIMIT 1\n${returning(projection, true)}`,
    projection: projection.name,
  };
}
