import { escapeLiteral } from 'pg';
import type { PostgresSourceConfig } from '../config';
import type { ChangeStream } from '../../../model/change-stream';
import type { AdapterContext } from '../../../model/context';
import { blameOf, problemOf } from '../../../model/errors';
import { distinct, joinIndexFindings } from '../check';
import type { Database } from '../database';
import { configError } from '../errors';
import { openFeed } from './feed';
import { streamNames } from './names';
import { tablesOf } from '../catalog/plan';
import type { Plans } from '../catalog/plans';
import { dropPublication, publishTables } from './publication';
import { comparePositions } from './position';
import { createSlot, dropSlot, inspectCursor, markPosition } from './slot';
import { assessStream, checkStream, refuseErrors } from './stream-check';

export function openChanges(
  db: Database,
  plans: Plans,
  config: PostgresSourceConfig,
  context: AdapterContext,
): ChangeStream {
  const names = streamNames(config, context);

  function requireInstallation(): void {
    if (context.installation !== null) return;
    throw configError('NOT_APPLIED', 'the config has not been applied', 'Run `keelsync apply`.');
  }

  return {
    describe: () => ({
      name: names.slot,
      dropStatement: `SELECT pg_drop_replication_slot(${escapeLiteral(names.slot)});`,
    }),

    retentionSetting: 'max_slot_wal_keep_size',
    compare: comparePositions,

    async check() {
      try {
        const current = await plans.load();
        const indexes = current.flatMap((plan) => joinIndexFindings(plan, 'outer'));
        return distinct([...(await checkStream(db, names, current)), ...indexes]);
      } catch (error) {
        if (blameOf(error) !== 'config') throw error;
        return [{ level: 'error', ...problemOf(error) }];
      }
    },

    async publish() {
      requireInstallation();
      const current = await plans.load();
      const { findings, server, publication } = await assessStream(db, names, current);
      refuseErrors(findings);
      const tables = tablesOf(current);
      await publishTables(db, names, publication, { tables, server, log: context.log });
    },

    async create() {
      requireInstallation();
      return createSlot(db, names);
    },

    inspect: (recorded) => inspectCursor(db, names.slot, recorded),

    async drop({ everything }) {
      await dropSlot(db, names.slot);
      if (everything) await dropPublication(db, names);
    },

    follow: (from) => openFeed(db, plans, names, from),
    mark: () => markPosition(db, names.slot),
  };
}
