// Says for each target whether all of its changes are logged.

import { hashOf } from '../../../model/digest';
import { type Fault, faultOf, type Finding, KeelsyncError } from '../../../model/errors';
import { watchedTables } from '../../sql/watches';
import type { Plan } from '../catalog/plan';
import type { Database } from '../database';
import { tableLocked } from '../errors';
import type { StreamNames } from './names';
import { coversOf } from './publication';
import { unsettledTables } from './publish';
import { unsteadyFindings } from './steadiness';
import { assessStream } from './stream-check';
import { trackedShelves } from './tracking';
import { viewFindings } from './view-check';

const isError = ({ level }: Finding): boolean => level === 'error';

type Assessed = Awaited<ReturnType<typeof assessStream>> & {
  /** The plans that can be streamed. */
  sound: Plan[];
  /** Why each of the others cannot, by target name. */
  errors: Map<string, KeelsyncError>;
};

/** Tells the plans that can be streamed from those that cannot. A fault of the server is everybody's. */
export async function assessPlans(
  db: Database,
  names: StreamNames,
  plans: Plan[],
): Promise<Assessed> {
  const all = await assessStream(db, names, plans);
  const assessed: Assessed = { ...all, sound: [], errors: new Map() };
  for (const plan of plans) {
    const single = plans.length > 1 && all.findings.some(isError);
    const { findings } = single ? await assessStream(db, names, [plan]) : all;
    const first = findings.find(isError);
    if (first) assessed.errors.set(plan.name, new KeelsyncError('operator', first));
    else assessed.sound.push(plan);
  }
  return assessed;
}

function waiting({ name }: Plan): Fault {
  const problem = {
    code: 'TABLE_WAITING',
    message: `${name} was added to the stream, and waits for the transactions that were open then`,
    remedy: 'It starts when they end. pg_stat_activity shows them, by their xact_start.',
  };
  return { problem, lasting: false };
}

export async function coverageOf(
  db: Database,
  names: StreamNames,
  plans: Plan[],
): Promise<Map<string, Fault | string>> {
  const { sound, errors, publication } = await assessPlans(db, names, plans);
  const covers = await coversOf(db, names.publication, watchedTables(sound));
  const unsettled = new Set(await unsettledTables(db, names, publication, watchedTables(sound)));

  // Reads run ahead of the recorded position, so a copy that was put back can lack what the sink was
  // given although its log continues that position. Only the restart gives it away.
  const { started } = await db.one<{ started: string }>(
    'SELECT pg_postmaster_start_time()::text AS started',
  );

  async function judge(plan: Plan): Promise<Fault | string> {
    const oids = watchedTables([plan]).map(({ oid }) => oid);
    const [unsteady] = [...(await unsteadyFindings(db, plan)), ...(await viewFindings(db, plan))];
    if (unsteady) return faultOf(new KeelsyncError('config', unsteady));
    if (!oids.every((oid) => covers.get(oid)?.whole)) return faultOf(tableLocked(plan.name));
    if (oids.some((oid) => unsettled.has(oid))) return waiting(plan);
    return hashOf(
      [started, ...oids.map((oid) => covers.get(oid)?.entries), ...trackedShelves(plan)].join(),
    );
  }

  const coverage = new Map<string, Fault | string>(
    [...errors].map(([name, error]) => [name, faultOf(error)]),
  );
  for (const plan of sound) coverage.set(plan.name, await judge(plan));
  return coverage;
}
