// The simulation's MongoDB: its collection, its changes, and the faults that only it has.
import { setTimeout as delay } from 'node:timers/promises';
import type { Collection } from 'mongodb';
import { eventually } from '../../support/eventually';
import { runCommand, type TestMongodb } from '../../support/mongodb';
import type { Kind } from '../faults';
import { type Changes, ITEMS, range, someItems, type Turn } from '../turn';

export const MONGODB_COLLECTIONS = [{ name: 'items', filter: { hidden: { $ne: true } } }];

/** Numbers and strings take turns, and the key of either is its text. */
const idOf = (n: number) => (n % 2 ? n : `item ${n}`);

/** A write that is not waited for may be taken back by a crash, and must then never have been indexed. */
const itemsOf = ({ db }: TestMongodb) => db.collection<any>('items', { writeConcern: { w: 1 } });

export function putDocuments(mongo: TestMongodb, [from, to]: number[], rev: number, options = {}) {
  const writes = range(from, to).map((n) => {
    const value = [rev, `text ${rev}`, { deep: [rev] }][(n + rev) % 3];
    return {
      replaceOne: { filter: { _id: idOf(n) }, replacement: { n, rev, value }, upsert: true },
    };
  });
  return itemsOf(mongo).bulkWrite(writes, options);
}

export async function readMongodb(mongo: TestMongodb): Promise<[string, unknown[], object][]> {
  const documents = (await itemsOf(mongo).find().toArray()).filter(({ hidden }) => !hidden);
  // The driver's objects are of another realm than the test's.
  return documents.map(({ _id, ...rest }) => [
    `${mongo.name}.items`,
    [_id],
    JSON.parse(JSON.stringify(rest)),
  ]);
}

/** `leaving` are the numbers of the documents that may go. The server may be down, or have no primary. */
function run(
  { world, removing }: Turn,
  leaving: number[],
  write: (items: Collection<any>) => Promise<unknown>,
) {
  for (const n of leaving) removing(`${world.mongo.name}.items`, [idOf(n)]);
  return write(itemsOf(world.mongo)).then(
    () => true,
    () => false,
  );
}

export const MONGODB_CHANGES: Changes = {
  'write documents': {
    weight: 10,
    make: (turn) =>
      run(turn, [], () => putDocuments(turn.world.mongo, someItems(turn.dice, 40), turn.rev)),
  },
  'write documents in a transaction': {
    weight: 4,
    make: (turn) =>
      run(turn, [], () =>
        turn.world.mongo.client.withSession(async (session) => {
          session.startTransaction({ writeConcern: { w: 1 } });
          await putDocuments(turn.world.mongo, someItems(turn.dice, 40), turn.rev, { session });
          await session.commitTransaction();
        }),
      ),
  },
  'move documents out of the filter': {
    weight: 3,
    make(turn) {
      const leaving = range(...someItems(turn.dice, 10));
      return run(turn, leaving, (items) =>
        items.updateMany({ n: { $in: leaving } }, { $set: { hidden: true } }),
      );
    },
  },
  'delete documents': {
    weight: 5,
    make(turn) {
      const leaving = range(...someItems(turn.dice, 10));
      return run(turn, leaving, (items) => items.deleteMany({ n: { $in: leaving } }));
    },
  },
  'drop or replace a collection': {
    weight: 1,
    make(turn) {
      const { world, dice, rev } = turn;
      const replaced = [
        { $match: { n: { $mod: [5, dice.int(0, 4)] } } },
        { $set: { rev } },
        { $out: 'items' },
      ];
      const drops = dice.int(0, 1) === 1;
      return run(turn, range(0, ITEMS), async (items) => {
        await (drops ? items.drop() : items.aggregate(replaced).toArray());
        await putDocuments(world.mongo, someItems(dice, 200), rev);
      });
    },
  },
};

export const MONGODB_FAULTS = {
  'hold an election': {
    weight: 2,
    start: ({ world, on, struck }) =>
      on('mongodb', async () => {
        const { url } = world.site.mongodb;
        await eventually(() =>
          runCommand(url, { replSetStepDown: 1, secondaryCatchUpPeriodSecs: 0, force: true }),
        );
        struck();
        await eventually(async () => (await runCommand(url, { hello: 1 })).isWritablePrimary);
      }),
  },
  'hold back the majority': {
    weight: 3,
    start({ world, dice, on, struck }) {
      const ms = dice.int(1000, 3000);
      const snapshots = (mode: string) =>
        eventually(() =>
          runCommand(world.site.mongodb.url, { configureFailPoint: 'disableSnapshotting', mode }),
        );
      on('mongodb', async () => {
        await snapshots('alwaysOn');
        struck(`${ms} ms`);
        await delay(ms);
        await snapshots('off');
      });
    },
  },
} satisfies Record<string, Kind>;
