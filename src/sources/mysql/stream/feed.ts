// Turns the binary log into batches of keys.

import type { ChangeBatch, ChangeFeed, Position } from '../../../model/change-stream';
import type { AdapterContext } from '../../../model/context';
import { batchesOf, type Traced } from '../../sql/batches';
import { schemaChanged } from '../../sql/errors';
import { filledShelves } from '../../sql/shelves';
import type { MysqlPlans } from '../catalog/plans';
import type { Database } from '../database';
import { cursorLost } from '../errors';
import { openDump } from '../log/dump';
import { placeOf } from '../log/position';
import { spellRest } from '../log/rows';
import { continuation, logEnd, valueOf } from '../log/server';
import { awaitVisible, settledEnd } from '../log/visibility';
import { affectedKeys } from './affected';
import { type Cascades, openCascades, Untraceable } from './cascades';
import { loadDoubts, raiseDoubts } from './doubts';
import { lineagesOf } from './lineage';
import { openPrepared } from './prepared';
import { routesOf, type Watch } from './routes';
import { readStretches, type Stretch } from './transactions';

/** An acknowledgement shows that this feed still had its lease, and only while it is this fresh. */
const FRESH_MS = 1500;

export async function openFeed(
  db: Database,
  plans: MysqlPlans,
  { memory, log }: Pick<AdapterContext, 'memory' | 'log'>,
  { from, targets }: { from: Position; targets?: string[] },
): Promise<ChangeFeed> {
  const place = placeOf(from);
  const way = await db.together((session) => continuation(session, place));
  if ('lost' in way) throw cursorLost(way.lost);
  const followed = (await plans.load()).filter(({ name }) => targets?.includes(name) ?? true);
  const lacking = targets?.find((name) => !followed.some((plan) => plan.name === name));
  if (lacking !== undefined) throw schemaChanged(lacking);
  const lineages = await lineagesOf(db, followed);
  const cascades = new Map<string, Cascades>();
  for (const lineage of lineages.filter(({ links }) => links.length > 0)) {
    const { name } = lineage.plan;
    const filled = new Set(memory && (await filledShelves(memory, name)).keys());
    cascades.set(name, openCascades(db, memory, lineage, filled));
  }
  const routes = routesOf(lineages, (await valueOf(db, '@@lower_case_table_names')) !== '0');
  const views = new Set(
    followed.flatMap(({ name, follows }) => (follows.length > 0 ? [name] : [])),
  );
  const prepared = openPrepared(memory);
  const doubts = await loadDoubts(memory, routes.targets);
  const { gtids, ...last } = await db.together(logEnd);
  const end = place.gtids === undefined && gtids !== undefined ? await settledEnd(db) : last;
  const dump = await openDump(db, place, way.by);
  const nextStretch = readStretches(dump, {
    from: place,
    server: way.server,
    end,
    routes,
    doubts,
    prepared,
  });
  let size = 0;
  let acknowledged: { position: Position; at: number } | undefined;

  /** Ends the feed, so that the engine surveys. With nowhere to keep a doubt, every document is refreshed. */
  async function actOnDoubts({ doubted, truncated }: Stretch): Promise<void> {
    const [first] = doubted.keys();
    if (first === undefined) return;
    if (!memory) return doubted.forEach((_, name) => truncated.add(name));
    await raiseDoubts(memory, [...doubted.keys()], await settledEnd(db));
    for (const [target, cause] of doubted)
      log.info({ target, cause }, 'a table is compared with the sink');
    throw schemaChanged(first);
  }

  async function* batchesIn(stretch: Stretch): AsyncGenerator<ChangeBatch> {
    const { changes, committedAt } = stretch;
    await actOnDoubts(stretch);
    await awaitVisible(db, stretch.streamed);
    await spellRest(db, stretch.unspelled);
    let values: Traced<Watch>['values'] = new Map();
    let count = 0;
    const flush = (rest: Omit<Traced<Watch>, 'values'>): AsyncGenerator<ChangeBatch> =>
      batchesOf(
        (watch, own) => affectedKeys(db, plans, watch, own),
        { ...rest, values },
        size,
        views,
      );
    for (const change of changes) count += routes.trace(values, change);
    for (const [name, own] of changes.length > 0 ? cascades : []) {
      try {
        for await (const children of own.follow(changes)) {
          for (const child of children) count += routes.trace(values, child, name);
          if (count < size) continue;
          yield* flush({ everything: new Set(), position: null, committedAt, marked: false });
          [values, count] = [new Map(), 0];
        }
      } catch (error) {
        if (!(error instanceof Untraceable)) throw error;
        stretch.doubted.set(name, 'the children of a changed row could not be read');
      }
    }
    await actOnDoubts(stretch);
    yield* flush({ ...stretch, everything: stretch.truncated });
  }

  async function* batches(): AsyncGenerator<ChangeBatch, never> {
    for (let swept = acknowledged; ;) {
      const fresh = acknowledged;
      for (const store of fresh === swept ? [] : [prepared, ...cascades.values()])
        if (fresh && performance.now() - fresh.at < FRESH_MS) await store.sweep(fresh.position);
      swept = fresh;
      yield* batchesIn(await nextStretch(size));
    }
  }
  const pending = batches();
  // A stretch that failed is lost to this feed, so it must never hand out a later position.
  let failure: unknown;

  return {
    async next(limit) {
      if (failure) throw failure;
      size = Math.max(1, Math.floor(limit));
      try {
        return (await pending.next()).value;
      } catch (error) {
        throw (failure = error);
      }
    },
    acknowledge: (position) => void (acknowledged = { position, at: performance.now() }),
    async close() {
      failure ??= new Error('the change feed is closed');
      // Not awaited: it queues behind a `next` that may be in the middle of a long query.
      pending.return(undefined as never).catch(() => undefined);
      dump.close();
    },
  };
}
