import type { ChangeBatch, ChangeFeed } from '../../model/change-stream';
import { blameOf, hasCode, KeelsyncError } from '../../model/errors';
import { refOf } from '../../model/ids';
import type { Target } from '../../model/target';
import { findPosition, recordLoss } from '../../state/cursors';
import { dequeue, enqueue, pageQueue } from '../../state/queue';
import { bySink, commit } from '../refresh/commit';
import { findGap } from '../survey/cursor';
import { changesOf, fenced, keyOf, pause, type Job } from '../job/job';
import { inOrder, together, turns } from '../job/overlap';
import { refresherFor, type Refreshed, type Refresher } from '../refresh/refresh';
import { streamProgress } from './progress';
import { movedTargets, surveyedTargets } from '../survey/survey';
import { applyTruncation } from './truncation';

const KEYS_PER_BATCH = 2000;
const BATCHES_AT_ONCE = 3;
const QUEUE_POLL_MS = 1000;
const WATCH_MS = 10_000;

/** Each of these ends the stream so that the agent surveys again. */
const NEEDS_SURVEY = [
  'MOVED',
  'CURSOR_LOST',
  'SINK_MISSING',
  'SCHEMA_CHANGED',
  'PUBLICATION_CHANGED',
];

type Writers = Map<string, { target: Target; refresher: Refresher }>;
type Turns = ReturnType<typeof turns>;

/** Whether the cursor, a table or the sink's storage is no longer what the last survey saw. */
export async function hasMoved(job: Job): Promise<boolean> {
  return (await findGap(job)) !== null || (await movedTargets(job)).length > 0;
}

async function watch(job: Job): Promise<never> {
  for (;;) {
    await pause(job, WATCH_MS);
    const moved = await hasMoved(job).catch((error: unknown) => {
      // The writes find out about an outage by themselves, and wait it out without reconnecting.
      if (blameOf(error) === 'transient') return false;
      throw error;
    });
    const problem = {
      code: 'MOVED',
      message: 'its source or sink has changed',
      remedy: 'None is needed.',
    };
    if (moved) throw new KeelsyncError('transient', problem);
  }
}

/** Works off the keys of large fan-outs and late writes, which must not hold up the changes. */
async function followQueue(job: Job, writers: Writers, inTurn: Turns): Promise<never> {
  for (;;) {
    const page = await pageQueue(job.store, job.connector.id, 0, KEYS_PER_BATCH);
    if (page.length === 0) {
      await pause(job, QUEUE_POLL_MS);
      continue;
    }
    await inTurn(async () => {
      const refreshes: Refreshed[] = [];
      for (const { target, refresher } of writers.values()) {
        const items = new Map(
          page.flatMap((one) => (one.target === target.name ? [[one.id, one]] : [])),
        );
        if (items.size > 0) refreshes.push(await refresher.refresh([...items.values()]));
      }
      const seqs = page.map(({ seq }) => seq);
      await commit(job, refreshes, bySink, (tx) => dequeue(tx, job.connector.id, seqs));
    });
  }
}

async function applyBatch(job: Job, writers: Writers, batch: ChangeBatch): Promise<Refreshed[]> {
  const refreshes: Refreshed[] = [];
  for (const [name, keys] of batch.keys) {
    const writer = writers.get(name);
    if (!writer || keys.length === 0) continue;
    const { target, refresher } = writer;
    const items = keys.map((key) => refOf(target.ids, key));
    if (batch.deferred) await fenced(job, (tx) => enqueue(tx, keyOf(job, target), items));
    else refreshes.push(await refresher.refresh(items));
  }
  return refreshes;
}

async function* batchesOf(feed: ChangeFeed): AsyncGenerator<ChangeBatch> {
  for (;;) yield await feed.next(KEYS_PER_BATCH);
}

async function follow(job: Job, targets: Target[], feed: ChangeFeed): Promise<void> {
  const progress = streamProgress(job, feed);
  const writers: Writers = new Map(
    targets.map((target) => [
      target.name,
      { target, refresher: refresherFor(job, target, progress.reportTrouble) },
    ]),
  );
  const inTurn = turns();
  const { versioned } = job.sink;
  const changes = inOrder(
    job,
    batchesOf(feed),
    versioned ? BATCHES_AT_ONCE : 1,
    // Without stamps, only taking turns keeps two writes of one key in order.
    (batch) =>
      versioned ? applyBatch(job, writers, batch) : inTurn(() => applyBatch(job, writers, batch)),
    async (refreshes, batch) => {
      for (const name of batch.truncated) {
        const writer = writers.get(name);
        if (writer) await inTurn(() => applyTruncation(job, writer.target, writer.refresher));
      }
      await progress.record(batch, refreshes);
    },
  );
  await together(job, [changes, followQueue(job, writers, inTurn), watch(job)]);
}

/** Follows the source's changes. It returns only when the connector must be surveyed again. */
export async function stream(job: Job): Promise<void> {
  try {
    const from = await findPosition(job.store, job.connector.id);
    if (from === null || (await hasMoved(job))) return;
    const targets = (await surveyedTargets(job)).map(({ target }) => target);
    const feed = await changesOf(job).follow(from);
    try {
      // Without it, a quiet stream would learn only after its first idle wait that it is current.
      await changesOf(job).mark();
      await follow(job, targets, feed);
    } finally {
      await feed.close();
    }
  } catch (error) {
    if (!hasCode(error, ...NEEDS_SURVEY)) throw error;
    if (error.code === 'CURSOR_LOST') {
      await fenced(job, (tx) => recordLoss(tx, job.connector.id, error.message));
    }
    job.log.info({ cause: error.message }, 'the stream stops for a survey');
  }
}
