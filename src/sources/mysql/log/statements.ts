// Says what a logged statement may have done to tables, since no rows are logged for it.

import type { TableName } from '../../sql/table-names';
import { dottedAt, type Token, tokensOf } from '../tokens';

export interface Effect {
  /** True if the tables were emptied. Otherwise any of their rows or columns may have changed. */
  truncates: boolean;
  /** In lower case. A table of `*` is all of its database. Some may be the names of columns. */
  tables: TableName[];
}

const HARMLESS =
  /^(BEGIN|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|XA|GRANT|REVOKE|ANALYZE|OPTIMIZE|FLUSH|SET (PASSWORD|DEFAULT)|(DROP|CREATE) TEMPORARY|DROP INDEX)\b/;
const OBJECTS = /^(TABLES?|VIEW|DATABASE|SCHEMA|INDEX|TRIGGER|PROCEDURE|FUNCTION|EVENT|USER|ROLE)$/;
/** Clauses of ALTER TABLE that leave rows and columns as they are. */
const HARMLESS_CLAUSE =
  /^((ADD|DROP|RENAME|ALTER)( UNIQUE| FULLTEXT| SPATIAL)? (INDEX|KEY)|ADD (UNIQUE|FULLTEXT|PARTITION)|(ENABLE|DISABLE) KEYS|ALGORITHM|LOCK|AUTO_INCREMENT|COMMENT|FORCE)\b/;

const wordsOf = (tokens: Token[]): string =>
  tokens
    .slice(0, 4)
    .map(({ word }) => word)
    .join(' ');

function clausesOf(tokens: Token[]): Token[][] {
  const clauses: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token.word === '(') depth++;
    if (token.word === ')') depth--;
    if (token.word === ',' && depth === 0) clauses.push([]);
    else clauses.at(-1)?.push(token);
  }
  return clauses;
}

/** `schema` is the session's database. Null if the statement changes no table that exists. */
export function effectOf(text: string, schema: string): Effect | null {
  const tokens = tokensOf(text);
  const start = wordsOf(tokens);
  if (HARMLESS.test(start)) return null;
  const named = (some: Token[]): TableName[] => {
    const tables: TableName[] = [];
    for (let at = 0; at < some.length; at++) {
      if (some[at]?.kind === 'sign') continue;
      const { parts, next } = dottedAt(some, at);
      const [first = '', second] = parts.map((part) => part.toLowerCase());
      if (some[at - 1]?.word !== 'REFERENCES')
        tables.push(
          second
            ? { schema: first, table: second }
            : { schema: schema.toLowerCase(), table: first },
        );
      at = next - 1;
    }
    return tables;
  };
  if (start.startsWith('TRUNCATE'))
    return {
      truncates: true,
      tables: named(tokens.slice(start.startsWith('TRUNCATE TABLE') ? 2 : 1)),
    };
  if (!/^(CREATE|ALTER|DROP) /.test(start)) return { truncates: false, tables: named(tokens) };

  const kindAt = tokens.findIndex(({ word }) => OBJECTS.test(word));
  const [kind = '', rest] = [tokens[kindAt]?.word, tokens.slice(kindAt + 1)];
  // What is created did not exist, and its dropping was logged before.
  if (start.startsWith('CREATE') && !start.startsWith('CREATE OR REPLACE')) return null;
  if (kind === 'DATABASE' || kind === 'SCHEMA') {
    const tables = rest.map(({ value }) => ({ schema: value.toLowerCase(), table: '*' }));
    return start.startsWith('ALTER') ? null : { truncates: false, tables };
  }
  if (!/TABLE|VIEW/.test(kind)) return null;
  const clauses = clausesOf(rest.slice(dottedAt(rest, 0).next));
  if (
    start.startsWith('ALTER TABLE') &&
    clauses.every((clause) => HARMLESS_CLAUSE.test(wordsOf(clause)))
  )
    return null;
  // Beside its subject, a definition changes only a table that it names after TABLE, TO or RENAME.
  const subjects = start.startsWith('DROP')
    ? rest
    : rest.flatMap((_, at) =>
        at === 0 || /^(TABLE|TO|RENAME|EXISTS)$/.test(rest[at - 1]?.word ?? '')
          ? rest.slice(at, dottedAt(rest, at).next)
          : [],
      );
  return { truncates: false, tables: named(subjects) };
}
