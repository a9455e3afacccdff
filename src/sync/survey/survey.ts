import { isDeepStrictEqual } from 'node:util';
import { errorOf, type Problem } from '../../model/errors';
import type { Target } from '../../model/target';
import { deleteCheckpoints } from '../../state/checkpoints';
import { updateConnector } from '../../state/connectors';
import { clearAllDeadLetters } from '../../state/dead-letters';
import { deleteLedger, forgetVersions, markAllDirty } from '../../state/ledger';
import { clearQueue } from '../../state/queue';
import type { Db } from '../../state/store';
import {
  bootstrapScope,
  forgetDocuments,
  insertTarget,
  listTargets,
  type TargetState,
  updateTarget,
} from '../../state/targets';
import { fenced, fencedConnector, type Job, keyOf, leaseLost } from '../job/job';
import { adoptDocuments } from '../scan/adopt';
import { activeTargets, recordFaults } from './faults';
import { type Movement, offerOf, sight, type Sighting } from './sight';

async function change(
  tx: Db,
  job: Job,
  state: TargetState,
  to: Partial<TargetState>,
): Promise<void> {
  if (!(await updateTarget(tx, job.connector.id, state, to))) throw leaseLost();
}

function wentBack({ name }: Target): Problem {
  return {
    code: 'SINK_WENT_BACK',
    message: `the sink or the state store was restored, restarted or failed over, so ${name} is compared with its source`,
    remedy: 'None is needed.',
  };
}

async function announce(tx: Db, job: Job, target: Target, notice: Problem): Promise<void> {
  await updateConnector(tx, job.connector.id, { notice: { ...notice, attention: false } });
  job.log.warn({ target: target.name }, notice.message);
}

function noticeOfPass(
  job: Job,
  target: Target,
  movement: Movement | null,
  mayHold: boolean,
): Problem | null {
  if (movement === 'history') return wentBack(target);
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
async function startPass(job: Job, { target, state, standing, movement }: Sighting): Promise<void> {
  const mayHold = await job.sink.mayHold(target);
  const { ownership } = job.sink;
  const orphans = mayHold || movement === 'generation';
  // A keyspace is reconciled by clearing it, which its readers see. Only a new start justifies that.
  const mayClear =
    movement === 'new' ||
    movement === 'generation' ||
    !!state?.needsReconcile ||
    (movement === 'ids' && job.connector.mode === 'scan');
  const next: TargetState = {
    name: target.name,
    target,
    generation: job.connector.generation,
    pass: (state?.pass ?? 0) + 1,
    ...standing,
    nextSinkIdentity: null,
    needsReconcile: orphans && (!ownership || (ownership === 'exclusive' && mayClear)),
    needsBootstrap: true,
    needsVerify:
      orphans && ownership === 'exclusive' && !mayClear && job.connector.mode === 'stream',
    startedEmpty: !mayHold,
    suspect: mayHold && (state?.suspect ?? false),
    retired: false,
  };
  const uncleared = mayHold && ownership === 'exclusive' && !next.needsReconcile;
  if (uncleared && job.connector.mode === 'scan') await adoptDocuments(job, target);
  await fencedConnector(job, async (tx, { id, mode }) => {
    if (state) await deleteCheckpoints(tx, id, bootstrapScope(state));
    if (state) await change(tx, job, state, next);
    else if (!(await insertTarget(tx, id, next))) throw leaseLost();
    const of = keyOf(job, target);
    if (movement === 'ids') await clearQueue(tx, of);
    if (!mayHold) await forgetDocuments(tx, id, target.name);
    else if (mode === 'stream' || !isDeepStrictEqual(state?.target.ids, target.ids)) {
      await deleteLedger(tx, of);
      await clearAllDeadLetters(tx, id, target.name);
    } else await markAllDirty(tx, of);
    const notice = noticeOfPass(job, target, movement, mayHold);
    if (notice) await announce(tx, job, target, notice);
  });
}

async function planRepair(job: Job, sighting: Sighting): Promise<void> {
  const { target, state, standing, movement } = sighting;
  const streams = job.connector.mode === 'stream';
  if (movement === null) {
    if (!state) return;
    const known = state.target.origin === target.origin;
    if (known && isDeepStrictEqual({ ...state, ...standing }, { ...state })) return;
    // A rebuild that was cut off behind its swap leaves this undone.
    const swapped = state.sinkIdentity !== standing.sinkIdentity && { nextSinkIdentity: null };
    return fenced(job, (tx) => change(tx, job, state, { target, ...standing, ...swapped }));
  }
  const sameShape = state?.target.fingerprint === target.fingerprint;
  const slight =
    movement === 'layout' ||
    (streams ? movement === 'history' && sameShape : movement === 'fingerprint');
  if (!state || !slight) return startPass(job, sighting);
  const { sinkHistory, coverage } = standing;
  const need = streams ? { needsVerify: true } : { needsBootstrap: true };
  await fencedConnector(job, async (tx) => {
    await change(tx, job, state, { target, sinkHistory, coverage, ...need });
    if (movement === 'fingerprint') await forgetVersions(tx, keyOf(job, target));
    if (movement === 'history') await announce(tx, job, target, wentBack(target));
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

/**
 * Prepares the sink, and records what each target needs in order to equal its source again. Gives
 * the targets that can be worked on.
 */
export async function survey(job: Job): Promise<TargetState[]> {
  const offer = await offerOf(job);
  const { targets, faults } = offer;
  const [fault] = faults.values();
  if (fault && targets.length === 0) throw errorOf(fault);

  const offered = new Set(targets.map(({ name }) => name));
  const waiting: Target[] = [];
  for (const state of await listTargets(job.store, job.connector.id)) {
    if (state.retired || offered.has(state.name)) continue;
    if (faults.has(state.name)) waiting.push(state.target);
    else await retireTarget(job, state);
  }
  await job.sink.prepare([...targets, ...waiting]);
  for (const sighting of await sight(job, offer)) await planRepair(job, sighting);
  await recordFaults(job, offer);
  return activeTargets(job.store, job.connector.id);
}
