import type { Digest } from '../../model/digest';
import type { Target } from '../../model/target';
import { advanceStep } from '../../state/runs';
import { sealSet, stage, type StagedSet } from '../../state/staging';
import { checkpoint, fenced, once, type RunJob } from '../job/job';
import { inOrder, together } from '../job/overlap';
import { setOf } from '../job/staged';
import { isWorthPinpointing, planSearch, type Search, unmarkedOnly } from './narrowing';
import { pinpoint } from './pinpoint';

const SLICES_AT_ONCE = 2;

function savedSearch(job: RunJob, target: Target): ReturnType<typeof checkpoint<Search>> {
  return checkpoint<Search>(job, job.runId, `search:${target.name}`);
}

/**
 * Decides once in a run where in a target to look. `expected` gives the digests that the sink
 * should have, or is null if everything must be looked at. With `orphansOnly`, the digests may
 * point at the very documents, which are then staged as if both sides had listed them.
 */
export async function narrow(
  job: RunJob,
  target: Target,
  expected: (() => Promise<Digest[]>) | null,
  { orphansOnly = false, ...options }: { hashes: boolean; orphansOnly?: boolean },
): Promise<void> {
  const saved = savedSearch(job, target);
  if (await saved.load()) return;
  await job.sink.flush([target]);
  const [stored, wanted] = await together(job, [
    job.sink.digests?.(target, options) ?? Promise.resolve(null),
    (job.sink.digests && expected?.()) ?? Promise.resolve(null),
  ]);
  const search = planSearch(stored, wanted);
  const found =
    orphansOnly &&
    stored &&
    wanted &&
    isWorthPinpointing(stored, wanted) &&
    (await pinpoint(job, target, stored.digests, wanted));
  if (!found) return fenced(job, (tx) => saved.save(tx, search));

  const sets = [await setOf(job, 'stored', target), await setOf(job, 'seen', target)] as const;
  await fenced(job, async (tx) => {
    const staged = await stage(tx, sets[0].id, found.examined);
    await stage(tx, sets[1].id, found.present);
    await saved.save(tx, unmarkedOnly(stored, staged));
  });
}

export async function searchOf(job: RunJob, target: Target): Promise<Search> {
  const search = await savedSearch(job, target).load();
  if (search) return search;
  throw new Error(`${target.name} was not narrowed before it was searched`);
}

/** A scroll cannot go on where it broke off, so a retry repeats the slices that had not ended. */
export async function listSink(
  job: RunJob,
  target: Target,
  options: { hashes: boolean },
): Promise<StagedSet> {
  const set = await setOf(job, 'stored', target);
  if (set.sealed) return set;
  const { ranges, slices: of } = await searchOf(job, target);

  async function scrollSlice(index: number): Promise<void> {
    const unit = `scroll:${target.name}:${index}`;
    if (await checkpoint(job, job.runId, unit).load()) return;
    const pages = job.sink.scroll(target, {
      slice: { index, of },
      ranges: ranges ?? undefined,
      ...options,
    });
    await inOrder(
      job,
      pages,
      2,
      async () => {},
      (_, { ids }) =>
        fenced(job, async (tx) => {
          const added = await stage(tx, set.id, ids);
          if (added > 0) await advanceStep(tx, job.runId, added);
        }),
    );
    await once(job, unit, async () => {});
  }

  let next = 0;
  async function lane(): Promise<void> {
    while (next < of) await scrollSlice(next++);
  }
  await together(job, Array.from({ length: SLICES_AT_ONCE }, lane));
  await fenced(job, (tx) => sealSet(tx, set.id));
  return setOf(job, 'stored', target);
}

/** How many documents the target had when it was searched. */
export async function documentsIn(job: RunJob, target: Target): Promise<number> {
  const { passedOver } = await searchOf(job, target);
  return passedOver + (await setOf(job, 'stored', target)).staged;
}
