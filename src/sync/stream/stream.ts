// Follows a change feed: refreshes the keys of each batch, then records its position.

import pLimit from 'p-limit';
import type { ChangeBatch, ChangeFeed } from '../../model/change-stream';
import { blameOf, hasCode, KeelsyncError } from '../../model/errors';
import type { Target } from '../../model/target';
import { findPosition, recordLoss } from '../../state/cursors';
import { listOpenRuns } from '../../state/runs';
import { changesOf, fenced, type Job, pause } from '../job/job';
import { inOrder, together } from '../job/overlap';
import type { Refreshed } from '../refresh/attempt';
import { refresherFor } from '../refresh/refresh';
import { confine, hasRecovered, hasWorkLeft } from '../survey/faults';
import { movedTargets } from '../survey/sight';
import { workableTargets } from '../survey/surveyed';
import { type Backlog, openBacklog, type Writers } from './backlog';
import { coalesced } from './coalesce';
import { findGap } from './cursor';
import { type StreamProgress, streamProgress } from './progress';
import { applyTruncation } from './truncation';

const KEYS_PER_BATCH = 2000;
const BATCHES_AT_ONCE = 3;
const WATCH_MS = 10_000;

/** Each of these ends the stream so that the agent surveys again. */
const NEEDS_SURVEY = [
  'MOVED',
  'CURSOR_LOST',
  'SINK_MISSING',
  'SCHEMA_CHANGED',
  'PUBLICATION_CHANGED',
];

/** Whether the cursor, a table or the sink's storage is no longer what the last survey saw. */
export async function hasMoved(job: Job): Promise<boolean> {
  return (await findGap(job)) !== null || (await movedTargets(job)).length > 0;
}

export async function needsSurvey(job: Job): Promise<boolean> {
  return (await hasRecovered(job)) || hasMoved(job);
}

/** A run of the agent may end and leave work, as when it was cancelled or a target was set aside meanwhile. */
async function isWorkAbandoned({ store, connector: { id } }: Job): Promise<boolean> {
  return (await hasWorkLeft(store, id)) && (await listOpenRuns(store, id)).length === 0;
}

async function watch(job: Job, progress: StreamProgress): Promise<never> {
  // One look may fall between two runs.
  let abandoned = 0;
  async function look(): Promise<boolean> {
    abandoned = (await isWorkAbandoned(job)) ? abandoned + 1 : 0;
    return abandoned > 1 || needsSurvey(job);
  }
  for (;;) {
    await pause(job, progress.interval(WATCH_MS));
    const moved = await look().catch((error: unknown) => {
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

async function applyBatch(backlog: Backlog, batch: ChangeBatch): Promise<Refreshed[]> {
  const refreshes: Refreshed[] = [];
  for (const [name, keys] of batch.keys) refreshes.push(...(await backlog.refresh(name, keys)));
  for (const [name, fanOuts] of batch.fanOuts ?? []) await backlog.defer(name, fanOuts);
  return refreshes;
}

async function follow(job: Job, targets: Target[], feed: ChangeFeed): Promise<void> {
  const progress = streamProgress(job, feed);
  const writers: Writers = new Map(
    targets.map((target) => [
      target.name,
      { target, refresher: refresherFor(job, target, progress.reportTrouble) },
    ]),
  );
  const backlog = await openBacklog(job, writers);
  const inTurn = pLimit(1);
  const { versioned } = job.sink;
  const changes = inOrder(
    job,
    coalesced(feed, KEYS_PER_BATCH),
    versioned ? BATCHES_AT_ONCE : 1,
    // Without stamps, only taking turns keeps two writes of one key in order.
    (batch) => (versioned ? applyBatch(backlog, batch) : inTurn(() => applyBatch(backlog, batch))),
    async (refreshes, batch) => {
      for (const name of batch.truncated) {
        const writer = writers.get(name);
        if (!writer) continue;
        await inTurn(() =>
          confine(job, writer.target, (own) =>
            applyTruncation(own, writer.target, writer.refresher),
          ),
        );
      }
      await progress.record(batch, refreshes);
    },
  );
  await together(job, [changes, backlog.work(inTurn), watch(job, progress)]);
}

/** Follows the source's changes. It returns only when the connector must be surveyed again. */
export async function stream(job: Job): Promise<void> {
  try {
    const from = await findPosition(job.store, job.connector.id);
    if (from === null || (await hasMoved(job))) return;
    const targets = (await workableTargets(job)).map(({ target }) => target);
    const feed = await changesOf(job).follow(
      from,
      targets.map(({ name }) => name),
    );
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
