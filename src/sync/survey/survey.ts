import { isDeepStrictEqual } from 'node:util';
import type { Problem } from '../../model/errors';
import type { Target } from '../../model/target';
import { deleteCheckpoints } from '../../state/checkpoints';
import { updateConnector } from '../../state/connectors';
import { clearAllDeadLetters } from '../../state/dead-letters';
import { deleteLedger, forgetVersions, markAllDirty } from '../../state/ledger';
import type { Db } from '../../state/store';
import {
  bootstrapScope,
  forgetDocuments,
  insertTarget,
  listTargets,
  updateTarget,
  type TargetState,
} from '../../state/targets';
import { resolveTargets } from '../job/adapters';
import { fenced, fencedConnector, keyOf, leaseLost, type Job } from '../job/job';

/** How a target differs from its record, gravest first. */
type Movement = 'new' | 'generation' | 'sink' | 'ids' | 'fingerprint' | 'layout';

interface Sighting {
  target: Target;
  state: TargetState | undefined;
  sinkIdentity: string | null;
  movement: Movement | null;
}

function movementOf(
  job: Job,
  target: Target,
  state: TargetState,
  sameSink: boolean,
): Movement | null {
  if (state.retired) return 'new';
  if (state.generation !== job.connector.generation) return 'generation';
  if (!sameSink) return 'sink';
  if (!isDeepStrictEqual(state.target.ids, target.ids)) return 'ids';
  if (state.target.fingerprint !== target.fingerprint) return 'fingerprint';
  return state.target.layout === target.layout ? null : 'layout';
}

async function sight(job: Job, targets: Target[]): Promise<Sighting[]> {
  // A rebuild may swap at any moment, so the record counts as it was both before and after.
  const before = await listTargets(job.store, job.connector.id);
  const identities: (string | null)[] = [];
  for (const target of targets) identities.push(await job.sink.identity(target));
  const after = await listTargets(job.store, job.connector.id);
  return targets.map((target, at) => {
    const sinkIdentity = identities[at] ?? null;
    const records = [...after, ...before].filter(({ name }) => name === target.name);
    const sameSink =
      sinkIdentity !== null &&
      records.some((record) =>
        [record.sinkIdentity, record.nextSinkIdentity].includes(sinkIdentity),
      );
    const [state] = records;
    const movement = state ? movementOf(job, target, state, sameSink) : 'new';
    return { target, state, sinkIdentity, movement };
  });
}

/** The targets whose source or sink is no longer as it was last surveyed. Changes nothing. */
export async function movedTargets(job: Job): Promise<string[]> {
  const sightings = await sight(job, await resolveTargets(job));
  return sightings.filter(({ movement }) => movement).map(({ target }) => target.name);
}

async function change(
  tx: Db,
  job: Job,
  state: TargetState,
  to: Partial<TargetState>,
): Promise<void> {
  if (!(await updateTarget(tx, job.connector.id, state, to))) throw leaseLost();
}

function noticeOfPass(
  job: Job,
  target: Target,
  movement: Movement | null,
  mayHold: boolean,
): Problem | null {
  if (movement === 'sink') {
    return {
      code: 'SINK_REPLACED',
      message: `the sink's storage for ${target.name} is not the one that was written, so it is filled again`,
      remedy: 'None is needed, unless nobody meant to replace or empty it.',
    };
  }
  if (job.sink.ownership !== 'shared' || !mayHold) return null;
  return {
    code: 'KEYS_MAY_LINGER',
    message: `${target.name} is written again without being cleared, since the keyspace is shared`,
    remedy: 'Find any leftover keys with keelsync verify, and delete them.',
  };
}

/** Plans to write the whole target again, after a reconcile wherever orphans are possible. */
async function startPass(
  job: Job,
  { target, state, sinkIdentity, movement }: Sighting,
): Promise<void> {
  const mayHold = await job.sink.mayHold(target);
  const next: TargetState = {
    name: target.name,
    target,
    generation: job.connector.generation,
    pass: (state?.pass ?? 0) + 1,
    sinkIdentity,
    nextSinkIdentity: null,
    needsReconcile: job.sink.ownership !== 'shared' && (mayHold || movement === 'generation'),
    needsBootstrap: true,
    needsVerify: false,
    startedEmpty: !mayHold,
    suspect: mayHold && (state?.suspect ?? false),
    retired: false,
  };
  await fencedConnector(job, async (tx, { id, mode }) => {
    if (state) await deleteCheckpoints(tx, id, bootstrapScope(state));
    if (state) await change(tx, job, state, next);
    else if (!(await insertTarget(tx, id, next))) throw leaseLost();
    const of = keyOf(job, target);
    if (!mayHold) await forgetDocuments(tx, id, target.name);
    else if (mode === 'stream' || !isDeepStrictEqual(state?.target.ids, target.ids)) {
      await deleteLedger(tx, of);
      await clearAllDeadLetters(tx, id, target.name);
    } else await markAllDirty(tx, of);
    const notice = noticeOfPass(job, target, movement, mayHold);
    if (!notice) return;
    await updateConnector(tx, id, { notice: { ...notice, attention: false } });
    job.log.warn({ target: target.name }, notice.message);
  });
}

async function planRepair(job: Job, sighting: Sighting): Promise<void> {
  const { target, state, sinkIdentity, movement } = sighting;
  const streams = job.connector.mode === 'stream';
  if (movement === null) {
    // A rebuild that was cut off behind its swap leaves this undone.
    if (!state || state.sinkIdentity === sinkIdentity) return;
    return fenced(job, (tx) => change(tx, job, state, { sinkIdentity, nextSinkIdentity: null }));
  }
  const slight = movement === 'layout' || (movement === 'fingerprint' && !streams);
  if (!state || !slight) return startPass(job, sighting);
  await fenced(job, async (tx) => {
    await change(
      tx,
      job,
      state,
      streams ? { target, needsVerify: true } : { target, needsBootstrap: true },
    );
    if (movement === 'fingerprint') await forgetVersions(tx, keyOf(job, target));
  });
}

async function retireTarget(job: Job, state: TargetState): Promise<void> {
  // A keyspace keeps its claim, since a later clear must cover the targets of earlier configs.
  if (!job.sink.ownership) await job.sink.release([state.target]);
  await fenced(job, async (tx) => {
    await change(tx, job, state, { retired: true, pass: state.pass + 1 });
    await forgetDocuments(tx, job.connector.id, state.name);
  });
}

/** Prepares the sink, and records what each target needs in order to equal its source again. */
export async function survey(job: Job): Promise<TargetState[]> {
  const targets = await resolveTargets(job);
  for (const state of await listTargets(job.store, job.connector.id)) {
    if (!state.retired && !targets.some(({ name }) => name === state.name)) {
      await retireTarget(job, state);
    }
  }
  await job.sink.prepare(targets);
  for (const sighting of await sight(job, targets)) await planRepair(job, sighting);
  return (await listTargets(job.store, job.connector.id)).filter((state) => !state.retired);
}

export interface Surveyed {
  target: Target;
  state: TargetState;
}

/** The surveyed targets, all or the named ones, as the source describes them now. */
export async function surveyedTargets(job: Job, names?: string[]): Promise<Surveyed[]> {
  const states = await listTargets(job.store, job.connector.id);
  return (await resolveTargets(job)).flatMap((target) => {
    const state = states.find(({ name, retired }) => name === target.name && !retired);
    return state && (names?.includes(target.name) ?? true) ? [{ target, state }] : [];
  });
}
