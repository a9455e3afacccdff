// Looks at the source and the sink, and says how each target differs from its record. It changes
// nothing.

import { isDeepStrictEqual } from 'node:util';
import type { Fault } from '../../model/errors';
import type { Target } from '../../model/target';
import { listTargetConditions } from '../../state/target-conditions';
import { listTargets, type TargetState } from '../../state/targets';
import { resolveTargets } from '../job/adapters';
import type { Job } from '../job/job';

/** How a target differs from its record, gravest first. */
export type Movement = 'new' | 'generation' | 'sink' | 'ids' | 'history' | 'fingerprint' | 'layout';

/** What is seen of a target beside its description. */
export type Standing = Pick<TargetState, 'sinkIdentity' | 'sinkHistory' | 'coverage' | 'receipt'>;

export interface Sighting {
  target: Target;
  state: TargetState | undefined;
  standing: Standing;
  movement: Movement | null;
}

export interface Offer {
  /** The targets that the source can serve. */
  targets: Target[];
  faults: Map<string, Fault>;
  coverage: Map<string, string>;
}

/** What the source says of its targets now. */
export async function offerOf(job: Job): Promise<Offer> {
  const described = await resolveTargets(job);
  const covered = await job.books.survey.coverage(job);
  const offer: Offer = { targets: [], faults: new Map(), coverage: new Map() };
  for (const target of described) {
    const coverage = target.fault ?? covered.get(target.name);
    if (typeof coverage === 'object') offer.faults.set(target.name, coverage);
    else offer.targets.push(target);
    if (typeof coverage === 'string') offer.coverage.set(target.name, coverage);
  }
  return offer;
}

function movementOf(
  job: Job,
  target: Target,
  state: TargetState,
  now: Standing,
  sameSink: boolean,
): Movement | null {
  if (state.retired) return 'new';
  if (state.generation !== job.connector.generation) return 'generation';
  if (!sameSink) return 'sink';
  if (!isDeepStrictEqual(state.target.ids, target.ids)) return 'ids';
  // Only the same storage can have gone back in time. The new index of a rebuild starts afresh.
  const comparable = state.sinkHistory?.startsWith(`${now.sinkIdentity} `);
  if (comparable && state.sinkHistory !== now.sinkHistory) return 'history';
  if (now.receipt > state.receipt) return 'history';
  if (state.target.fingerprint !== target.fingerprint) return 'fingerprint';
  const covered = state.coverage === null || state.coverage === now.coverage;
  return covered && state.target.layout === target.layout ? null : 'layout';
}

export async function sight(job: Job, { targets, coverage }: Offer): Promise<Sighting[]> {
  const recorded = async (): Promise<Map<string, TargetState>> =>
    new Map((await listTargets(job.store, job.connector.id)).map((state) => [state.name, state]));
  // A rebuild may swap at any moment, so the record counts as it was both before and after.
  const before = await recorded();
  const standings: Standing[] = [];
  for (const target of targets) {
    const sinkIdentity = await job.sink.identity(target);
    const history = sinkIdentity === null ? undefined : await job.sink.history?.(target);
    standings.push({
      sinkIdentity,
      sinkHistory: history ? `${sinkIdentity} ${history}` : null,
      receipt: await job.books.survey.receipt(job, target),
      coverage: coverage.get(target.name) ?? null,
    });
  }
  const after = await recorded();

  return targets.map((target, at) => {
    const standing = standings[at] as Standing;
    const state = after.get(target.name) ?? before.get(target.name);
    const sameSink =
      standing.sinkIdentity !== null &&
      [state, before.get(target.name)].some((record) =>
        [record?.sinkIdentity, record?.nextSinkIdentity].includes(standing.sinkIdentity),
      );
    const movement = state ? movementOf(job, target, state, standing, sameSink) : 'new';
    const receipt = Math.max(standing.receipt, state?.receipt ?? 0);
    return { target, state, standing: { ...standing, receipt }, movement };
  });
}

/** The targets whose source or sink is no longer as it was last surveyed. Changes nothing. */
export async function movedTargets(job: Job): Promise<string[]> {
  const offer = await offerOf(job);
  const conditions = await listTargetConditions(job.store, job.connector.id);
  const known = new Map(
    conditions.flatMap(({ kind, target, problem }) =>
      kind === 'fault' ? [[target, problem.code]] : [],
    ),
  );
  const moved = (await sight(job, offer)).filter(
    ({ target, state, movement }) =>
      movement || known.has(target.name) || !isDeepStrictEqual(state?.target.fields, target.fields),
  );
  return [
    ...moved.map(({ target }) => target.name),
    ...[...offer.faults].flatMap(([name, { problem }]) =>
      known.get(name) === problem.code ? [] : [name],
    ),
  ];
}
