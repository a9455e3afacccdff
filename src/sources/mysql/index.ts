// The source for MySQL and MariaDB. `catalog/` resolves the config into plans, `read/` renders
// documents from a plan, `log/` reads the binary log, and `stream/` finds the keys that it touches.

import type { AdapterContext } from '../../model/context';
import type { Source } from '../../model/source';
import { tableConfigs } from '../sql/config';
import { DEFAULT_MAX_SIZE } from '../sql/planner';
import { keyColumnsOf } from '../sql/schema';
import { addressOf } from './address';
import { describeTables, tablesIn } from './catalog/catalog';
import { openPlans } from './catalog/plans';
import { checkSource } from './check';
import { type MysqlSourceConfig, qualified } from './config';
import { openDatabase } from './database';
import { serverIdOf } from './log/server';
import { digestsOf, listKeys, summedDigests } from './read/list';
import { openPacked } from './read/packed';
import { openRanges } from './read/ranges';
import { readKeys, whyExcluded } from './read/read';
import { documentQuery } from './read/sql';
import { inStepWith } from './replica';
import { openChanges } from './stream/changes';

export function openMysqlSource(config: MysqlSourceConfig, context: AdapterContext): Source {
  const configs = tableConfigs(qualified(config));
  const maxSize = configs[0]?.maxSize ?? DEFAULT_MAX_SIZE;
  const { url, readUrl, tls } = config;
  const primary = addressOf(url, tls, context.baseDir);
  const replica = readUrl && addressOf(readUrl, tls, context.baseDir, 'readUrl');
  const db = openDatabase({ address: primary, maxSize }, context);
  const reads = replica ? inStepWith(db, openDatabase({ address: replica, maxSize }, context)) : db;
  const { database } = primary;
  const wanted = { configs, indexed: !context.toKeyspace };
  const plans = openPlans(db, wanted);

  return {
    yields: 'records',
    batchSize: 1000,
    changes: openChanges(db, plans, context),
    ranges: openRanges(reads, plans),
    packed: openPacked(reads, plans),

    async check() {
      if (replica) await reads.tuples('SELECT 1');
      return checkSource(db, wanted);
    },

    targets: (names) => plans.refresh(names),

    identity: async () => `${await db.together(serverIdOf)}/${database}`,

    async *list(target, options) {
      const plan = await plans.of(target);
      try {
        yield* listKeys(reads, plan, options);
      } catch (error) {
        throw await plans.explainFailure(plan, error);
      }
    },

    read(target, requests) {
      const keys = requests.map(({ key }) => key);
      return plans.reading(target, (plan) => readKeys(reads, plan, keys));
    },

    digests: (target, { hashes }) =>
      plans.reading(target, (plan) => digestsOf(reads, plan, hashes)),

    partDigests: (target, ranges) =>
      plans.reading(target, (plan) => summedDigests(reads, plan, false, ranges)),

    async discover() {
      const names = [...(await tablesIn(db, database, true)), ...configs.map(({ name }) => name)];
      const tables = [...(await describeTables(db, names)).values()];
      return tables
        .sort((a, b) => (a.name < b.name ? -1 : 1))
        .map((table) => ({
          name: table.name,
          fields: table.columns.map(({ name, type }) => ({ name, type: type.declared })),
          key: configs.find(({ name }) => name === table.name)?.key ?? keyColumnsOf(table) ?? [],
          partitions: table.partitions,
        }));
    },

    whyExcluded: (target, key) => plans.reading(target, (plan) => whyExcluded(reads, plan, key)),
    queryOf: async (target) => documentQuery(await plans.of(target)),
    close: async () => void (await Promise.all([db.close(), reads.close()])),
  };
}
