// A rebuild fills new indexes beside those that serve, and swaps the aliases. This file starts,
// swaps and cleans up.

import type { Rebuilder } from '../../model/sink';
import { type Rebuild, updateConnector } from '../../state/connectors';
import { setMirror } from '../../state/leases';
import { addDetails, changeLock } from '../../state/runs';
import { updateTarget } from '../../state/targets';
import { checkpoint, fenced, fencedConnector, type Job, type RunJob } from '../job/job';
import { superseded } from '../job/lease';
import { type Surveyed, surveyedTargets } from '../survey/surveyed';

interface Started extends Rebuild {
  /** By target. Another pass means that the target changed under the rebuild. */
  passes: Record<string, number>;
}

export interface Rebuilding extends Rebuild {
  surveyed: Surveyed[];
  rebuilder: Rebuilder;
  /** The same job, writing to the new indexes alone. */
  next: RunJob;
}

const startedOf = (job: RunJob): ReturnType<typeof checkpoint<Started>> =>
  checkpoint<Started>(job, job.runId, 'rebuild');

function rebuilderOf({ sink }: Job): Rebuilder {
  if (sink.rebuilder) return sink.rebuilder;
  throw new Error('this sink cannot be rebuilt');
}

/** Removes what the last rebuild left, whether it swapped or not. */
export async function finishRebuild(job: Job): Promise<void> {
  const { id, rebuild } = job.connector;
  if (!rebuild) return;
  await fenced(job, (tx) => setMirror(tx, id, null));
  await job.sink.rebuilder?.finish(rebuild.plan);
  await fencedConnector(job, (tx) => updateConnector(tx, id, { rebuild: null }));
}

/** Creates the new indexes. From its end on, every write of the connector goes to them too. */
export async function startRebuild(job: RunJob, target: string | undefined): Promise<void> {
  const rebuilder = rebuilderOf(job);
  const surveyed = await surveyedTargets(job);
  const owned = surveyed.map(({ target }) => target);
  const saved = startedOf(job);
  let started = await saved.load();
  if (!started) {
    await finishRebuild(job);
    const rebuild = await rebuilder.plan(
      owned.filter(({ name }) => (target ?? name) === name),
      owned,
    );
    const passes = Object.fromEntries(surveyed.map(({ state }) => [state.name, state.pass]));
    const planned = (started = { ...rebuild, passes });
    // On record before anything is made, so that a crash leaves no index that nobody knows of.
    await fencedConnector(job, async (tx, { id }) => {
      await updateConnector(tx, id, { rebuild });
      await saved.save(tx, planned);
    });
  }
  const { plan, targets } = started;
  await rebuilder.create(
    plan,
    owned.filter(({ name }) => targets.includes(name)),
  );
  await fenced(job, async (tx) => {
    await setMirror(tx, job.connector.id, { plan, targets });
    await changeLock(tx, job.runId, job.books.filler.lock);
  });
}

export async function rebuilding(job: RunJob): Promise<Rebuilding> {
  const { plan, targets, passes } = (await startedOf(job).load()) as Started;
  const surveyed = await surveyedTargets(job, targets);
  if (surveyed.some(({ state }) => state.pass !== passes[state.name])) {
    throw superseded('one of its targets had to be written anew');
  }
  const rebuilder = rebuilderOf(job);
  return {
    plan,
    targets,
    surveyed,
    rebuilder,
    next: { ...job, sink: rebuilder.open(plan), rebuilding: true },
  };
}

/** The new identities are on record first, so that no survey takes the swap for a lost index. */
export async function swapIndexes(job: RunJob): Promise<void> {
  const { plan, surveyed, rebuilder, next } = await rebuilding(job);
  const identities: (string | null)[] = [];
  for (const { target } of surveyed) identities.push(await next.sink.identity(target));
  const record = (swapped: boolean): Promise<void> =>
    fenced(job, async (tx) => {
      for (const [at, { state }] of surveyed.entries()) {
        const identity = identities[at] ?? null;
        const change = swapped
          ? { sinkIdentity: identity, nextSinkIdentity: null }
          : { nextSinkIdentity: identity };
        await updateTarget(tx, job.connector.id, state, change);
      }
    });
  await record(false);
  const oldIndexes = await rebuilder.swap(plan);
  await record(true);
  await addDetails(job.store, job.runId, { oldIndexes });
}
