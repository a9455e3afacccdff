import type { Drift, DriftSamples } from '../../model/run';
import type { Target } from '../../model/target';
import { stageMismatches } from '../../state/differences';
import { addDetails, advanceStep, beginStep, saveDrift, saveSamples } from '../../state/runs';
import { requireWhole, sealSet, stage, type StagedSet } from '../../state/staging';
import { listTargets } from '../../state/targets';
import { checkpoint, fenced, once, type RunJob } from '../job/job';
import { inOrder, pagesAfter, together } from '../job/overlap';
import { setOf, stagedPager } from '../job/staged';
import { surveyedTargets, workableTargets } from '../survey/surveyed';
import { confirmDrift } from './drift';
import { listSink, narrow, searchOf } from './sink-listing';

const SAMPLES = 10;
const KINDS = ['missing', 'stale', 'orphaned'] as const;

export interface VerifyOptions {
  target?: string;
  deep?: boolean;
  /** The agent verifies only the targets that need it. */
  byAgent: boolean;
}

interface Tally {
  after: string;
  drift: Drift;
  samples: DriftSamples;
}

function noTally(): Tally {
  return {
    after: '',
    drift: { missing: 0, stale: 0, orphaned: 0 },
    samples: { missing: [], stale: [], orphaned: [] },
  };
}

export async function targetsToVerify(
  job: RunJob,
  options: VerifyOptions,
): ReturnType<typeof surveyedTargets> {
  const all = await (options.byAgent ? workableTargets : surveyedTargets)(
    job,
    options.target === undefined ? undefined : [options.target],
  );
  return all.filter(({ state }) => state.needsVerify || !options.byAgent);
}

async function listExpected(job: RunJob, target: Target, bodies: boolean): Promise<StagedSet> {
  const { ranges } = await searchOf(job, target);
  const { id } = await setOf(job, 'seen', target);
  if (ranges?.length === 0) await fenced(job, (tx) => sealSet(tx, id));
  else await job.books.reference.list(job, target, ranges, !bodies);
  return setOf(job, 'seen', target);
}

/** Stages a target's drifted ids in its set `drift`, and counts them. */
export async function findDrift(job: RunJob, target: Target, deep: boolean): Promise<Tally> {
  // A keyspace keeps no marks, so its values are all there is to compare.
  const bodies = deep || !job.sink.digests;
  await narrow(job, target, bodies ? null : job.books.reference.digests(job, target), {
    hashes: true,
  });
  const [expected, stored] = await together(job, [
    listExpected(job, target, bodies),
    listSink(job, target, { hashes: !bodies }),
  ]);
  const [suspects, drifted] = [
    await setOf(job, 'candidates', target),
    await setOf(job, 'drift', target),
  ];
  await once(job, `diff:${target.name}`, async (tx) => {
    await requireWhole(tx, expected);
    await requireWhole(tx, stored);
    await stageMismatches(
      tx,
      { into: suspects.id, expected: expected.id, stored: stored.id },
      bodies,
    );
  });

  const saved = checkpoint<Tally>(job, job.runId, `drift:${target.name}`);
  const tally = (await saved.load()) ?? noTally();
  await inOrder(
    job,
    pagesAfter(tally.after, stagedPager(job, target, suspects)),
    3,
    ({ rows }) => confirmDrift(job, target, rows, bodies),
    (differences, { rows, last }) =>
      fenced(job, async (tx) => {
        for (const { item, kind } of differences) {
          if (tally.drift[kind]++ < SAMPLES) tally.samples[kind].push(item.id);
        }
        const ids = new Set(differences.map(({ item }) => item.id));
        await stage(
          tx,
          drifted.id,
          rows.filter(({ id }) => ids.has(id)),
        );
        await saved.save(tx, { ...tally, after: last });
        await advanceStep(tx, job.runId, rows.length);
      }),
  );
  return tally;
}

/** Compares the sink with the source, or a scan's with its ledger, and changes neither. */
export async function verify(given: RunJob, options: VerifyOptions): Promise<void> {
  const { books } = given;
  const reference = (options.deep && books.deepReference) || books.reference;
  const job = { ...given, books: { ...books, reference } };
  await beginStep(job.store, job.runId, 'verifying', null);
  // Whatever a stream has yet to write would widen the search.
  await job.books.reference.awaitCurrent(job);
  const targets = (await targetsToVerify(job, options)).map(({ target }) => target);
  const { drift, samples } = noTally();
  const details = { keysListed: 0, documentsScanned: 0 };
  for (const target of targets) {
    const tally = await findDrift(job, target, options.deep ?? false);
    for (const kind of KINDS) {
      drift[kind] += tally.drift[kind];
      samples[kind] = [...samples[kind], ...tally.samples[kind]].slice(0, SAMPLES);
    }
    details.keysListed += (await setOf(job, 'seen', target)).staged;
    details.documentsScanned += (await setOf(job, 'stored', target)).staged;
  }
  const foreign = await job.sink.countForeign(
    (await listTargets(job.store, job.connector.id)).flatMap(({ target, retired }) =>
      retired ? [] : [target],
    ),
  );
  await fenced(job, async (tx) => {
    await addDetails(tx, job.runId, { ...details, drift, foreign, comparedWith: reference.name });
    await saveSamples(tx, job.runId, samples);
    if (!options.byAgent) await saveDrift(tx, job.connector.id, drift);
  });
}
