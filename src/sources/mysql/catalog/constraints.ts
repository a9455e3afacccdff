// Reads foreign keys from SHOW CREATE TABLE. MariaDB's information schema hides their rules from an
// account that may only select.

import type { TableName } from '../../sql/table-names';
import { dottedAt, type Token, tokensOf } from '../tokens';

/** What the server does to a child when its parent goes or changes. */
export type Action = 'cascade' | 'null' | 'none';

export interface Constraint {
  name: string;
  columns: string[];
  parent: TableName;
  referenced: string[];
  onDelete: Action;
  onUpdate: Action;
}

function namesFrom(tokens: Token[], start: number): string[] {
  const end = tokens.findIndex(({ word }, at) => at > start && word === ')');
  return tokens.slice(start, end).flatMap(({ kind, value }) => (kind === 'name' ? [value] : []));
}

function actionOf(words: string, event: string): Action {
  if (words.includes(` ON ${event} CASCADE`)) return 'cascade';
  return words.includes(` ON ${event} SET NULL`) ? 'null' : 'none';
}

/** `json` are the columns that MariaDB checks for valid JSON, which is all that its JSON type is. */
export function constraintsIn(
  statement: string,
  schema: string,
): { foreignKeys: Constraint[]; json: string[]; partitions: string[] } {
  const tokens = tokensOf(statement);
  const found = {
    foreignKeys: [] as Constraint[],
    json: [] as string[],
    partitions: [] as string[],
  };
  for (const [at, { word }] of tokens.entries()) {
    const ahead = (steps: number): Token | undefined => tokens[at + steps];
    if (word === 'CHECK' && ahead(2)?.word === 'JSON_VALID' && ahead(6)?.word === ')')
      found.json.push(ahead(4)?.value ?? '');
    if (word === 'PARTITION' && ahead(1)?.word !== 'BY')
      found.partitions.push(ahead(1)?.value ?? '');
    if (word !== 'CONSTRAINT' || ahead(2)?.word !== 'FOREIGN') continue;
    const references = tokens.findIndex((token, n) => n > at && token.word === 'REFERENCES');
    const { parts, next } = dottedAt(tokens, references + 1);
    const referenced = namesFrom(tokens, next);
    const rest = tokens.slice(next + 2 * referenced.length + 1);
    const rules = rest.slice(
      0,
      rest.findIndex(({ kind }) => kind === 'sign'),
    );
    const words = rules.map((token) => ` ${token.word}`).join('');
    found.foreignKeys.push({
      name: ahead(1)?.value ?? '',
      columns: namesFrom(tokens, at + 4),
      parent: { schema: parts.at(-2) ?? schema, table: parts.at(-1) ?? '' },
      referenced,
      onDelete: actionOf(words, 'DELETE'),
      onUpdate: actionOf(words, 'UPDATE'),
    });
  }
  return found;
}
