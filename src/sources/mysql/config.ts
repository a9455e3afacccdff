// The config of a MySQL source. A table without a database is in that of the URL.

import { z } from 'zod';
import { resolvedIfSet } from '../../settings/addresses';
import { size, text, tls } from '../../settings/shapes';
import { type EmbedConfig, tablesKey } from '../sql/config';
import { formatTableName, parseTableName } from '../sql/table-names';

export const mysqlSource = z.strictObject({
  kind: z.literal('mysql'),
  url: text,
  readUrl: text
    .optional()
    .describe('A replica, from which documents are read once it has caught up. Default: url.'),
  maxSize: size
    .optional()
    .describe('A row whose document is larger becomes a dead letter. Default: 20MB.'),
  tls: tls.optional(),
  tables: tablesKey,
});

export type MysqlSourceConfig = z.output<typeof mysqlSource>;

/** It also reads a URL whose password is a reference that only workers can resolve. */
export function databaseOf(url: string): string {
  const [, path = ''] = /^\w+:\/\/[^/]*\/([^?#]*)/.exec(resolvedIfSet(url)) ?? [];
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

function mapped<V>(
  record: Record<string, V>,
  change: (entry: [string, V]) => [string, V],
): Record<string, V> {
  return Object.fromEntries(Object.entries(record).map(change));
}

/** The config with the database spelled out in every table's name, which the shared planner expects. */
export function qualified(config: MysqlSourceConfig): MysqlSourceConfig {
  const database = databaseOf(config.url) || 'database';
  const full = (name: string): string => formatTableName(parseTableName(name, database));

  function embedsIn(outer: Pick<EmbedConfig, 'embed'>): Pick<EmbedConfig, 'embed'> {
    if (!outer.embed) return {};
    const embed = mapped(outer.embed, ([field, inner]) => {
      const link = typeof inner.through === 'string' ? { table: inner.through } : inner.through;
      const through = link && { through: { ...link, table: full(link.table) } };
      return [field, { ...inner, table: full(inner.table), ...through, ...embedsIn(inner) }];
    });
    return { embed };
  }

  const tables = config.tables.map((entry) => {
    if (typeof entry === 'string') return full(entry);
    const follows = entry.follows && {
      follows: mapped(entry.follows, ([name, how]) => [full(name), how]),
    };
    return { ...entry, name: full(entry.name), ...follows, ...embedsIn(entry) };
  });
  return { ...config, tables };
}
