import { postgresTables, type PostgresSourceConfig } from './config';
import type { AdapterContext } from '../../model/context';
import type { Source } from '../../model/source';
import { openChanges } from './stream/changes';
import { checkSource } from './check';
import { openDatabase } from './database';
import { discoverTables } from './catalog/discover';
import { digestsOf, listKeys } from './read/list';
import { explainFailure, openPlans } from './catalog/plans';
import { openRanges } from './read/ranges';
import { readKeys } from './read/read';
import { clientConfig } from './session';
import { targetOf } from './catalog/target';

export function openPostgresSource(config: PostgresSourceConfig, context: AdapterContext): Source {
  const db = openDatabase(clientConfig(config.url, config.tls, context.baseDir), context.signal);
  const tables = postgresTables(config);
  const plans = openPlans(db, tables);

  return {
    yields: 'records',
    batchSize: 1000,
    changes: openChanges(db, plans, config, context),
    ranges: openRanges(db, plans),

    check: () => checkSource(db, tables),

    targets: async () => (await plans.refresh()).map(targetOf),

    // The oid tells a database from one that was dropped and created again under its name.
    async identity() {
      const { identity } = await db.one<{ identity: string }>(
        `SELECT system_identifier || '/' || oid AS identity
         FROM pg_control_system(), pg_database WHERE datname = current_database()`,
      );
      return identity;
    },

    async *list(target, options) {
      const plan = await plans.of(target);
      try {
        yield* listKeys(db, plan, options);
      } catch (error) {
        throw await explainFailure(db, plan, error);
      }
    },

    read(target, requests) {
      const keys = requests.map(({ key }) => key);
      return plans.reading(target, (plan) => readKeys(db, plan, keys));
    },

    digests: (target, { hashes }) => plans.reading(target, (plan) => digestsOf(db, plan, hashes)),

    discover: () => discoverTables(db, ['r', 'p', 'v', 'm', 'f'], tables),

    close: () => db.close(),
  };
}

/** The user's tables, each under the name that a config gives it. */
export async function listTables(url: string): Promise<{ name: string; hasKey: boolean }[]> {
  const db = openDatabase(clientConfig(url, undefined, '.'), new AbortController().signal);
  try {
    const tables = await discoverTables(db, ['r', 'p']);
    return tables.map(({ name, key }) => ({ name, hasKey: key.length > 0 }));
  } finally {
    await db.close();
  }
}
