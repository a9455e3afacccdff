// The change stream of a MongoDB source. The server keeps no cursor, so there is none to make or drop.

import type { ChangeStream } from '../../../model/change-stream';
import { type Fault, faultOf, type Finding, problemOf } from '../../../model/errors';
import type { CollectionConfig } from '../config';
import { grantStatement } from '../errors';
import { collectionFault, type Plan, type Plans } from '../plans';
import { listDocuments } from '../read/list';
import type { Server } from '../server';
import { openCursor } from './cursor';
import { EVERY_DOCUMENT, openFeed } from './feed';
import { openHistory, timeOf } from './history';

/** What can give another answer for a document that has not changed. */
const UNSTEADY =
  /"(\$\$(?:NOW|CLUSTER_TIME))\b|"(\$(?:rand|sampleRate|where|function|currentDate))":/;

function requireStreamable({ config, stored }: Plan): void {
  const [, variable, operator] =
    UNSTEADY.exec(JSON.stringify([config.filter, config.project])) ?? [];
  const cause =
    stored?.type === 'view'
      ? `${config.target} is a view, which has no change stream`
      : (variable ?? operator) &&
        `${config.place} uses ${variable ?? operator}, whose result can change while the document does not`;
  if (!cause) return;
  throw collectionFault('config', {
    code: 'MONGODB_NOT_STREAMABLE',
    message: cause,
    remedy: 'Move it to a connector that has a schedule, such as schedule: 5m.',
  });
}

export function openChanges(
  server: Server,
  plans: Plans,
  configs: CollectionConfig[],
): ChangeStream {
  const history = openHistory(server);

  async function faults(): Promise<Map<string, Fault>> {
    const found = new Map<string, Fault>();
    for (const target of await plans.targets()) {
      try {
        requireStreamable(await plans.of(target));
      } catch (error) {
        found.set(target.name, faultOf(error));
      }
    }
    return found;
  }

  async function checkServer(): Promise<Finding[]> {
    const cursor = openCursor(server, [], await history.latest());
    await cursor.next(1, 0).finally(() => cursor.close());
    if ((await history.earliest()) !== null) return [];
    return [
      {
        level: 'warning',
        code: 'MONGODB_OPLOG_UNREADABLE',
        message:
          'without the oplog, a failover cannot be told from a restore, so every collection is verified after each',
        remedy: `To spare that, run ${grantStatement(server, 'local')}`,
      },
    ];
  }

  return {
    describe: () => ({ name: server.database, noun: 'change stream', dropStatement: '' }),
    retentionSetting: "the oplog's size or minRetentionHours, with replSetResizeOplog,",
    compare: (a, b) => Math.sign(Number(timeOf(a) - timeOf(b))),
    async check() {
      const errors = [...(await faults()).values()].map(({ problem }): Finding => ({
        level: 'error',
        ...problem,
      }));
      const own = await checkServer().catch((error: unknown): Finding[] => [
        { level: 'error', ...problemOf(error) },
      ]);
      return [...own, ...errors];
    },
    publish: async () => void (await history.latest()),
    async coverage() {
      const [continuity, faulty] = [await history.continuity(), await faults()];
      return new Map(configs.map(({ target }) => [target, faulty.get(target) ?? continuity]));
    },
    create: async () => String(await history.latest()),
    inspect: async (recorded) =>
      recorded === undefined ? { status: 'absent' } : history.inspect(timeOf(recorded)),
    drop: async () => {},
    follow(from, targets) {
      const followed = configs.filter(({ target }) => targets?.includes(target) ?? true);
      return openFeed(server, history, followed, timeOf(from));
    },
    async *expand(target, tokens) {
      if (!tokens.includes(EVERY_DOCUMENT)) return;
      for await (const { items } of listDocuments(server, await plans.of(target), {
        versions: false,
      }))
        yield items.map(({ key }) => key);
    },
    mark: async () => String(await history.latest()),
  };
}
