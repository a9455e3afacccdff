// Everything in which a scan and a stream differ. A scan keeps a ledger of what it wrote, and a
// stream keeps only its place in the source's log. The rest of the engine does not know which runs.

import type { Digest } from '../../model/digest';
import type { Fault, Problem } from '../../model/errors';
import type { Target } from '../../model/target';
import type { WorkflowName } from '../../model/workflow-inputs';
import type { Connector } from '../../state/connectors';
import type { Db } from '../../state/store';
import type { ConditionKind } from '../../state/target-conditions';
import type { TargetState } from '../../state/targets';
import type { Expected } from '../compare/drift';
import type { Job, RunJob } from '../job/job';
import type { Permit } from '../job/permits';
import type { Rebuilding } from '../rebuild/rebuild';
import type { Refreshed } from '../refresh/attempt';
import type { RangeUnit } from '../refresh/ranges';
import type { Item } from '../refresh/reading';
import type { Movement } from '../survey/sight';

/** What the write path records. */
export interface WriteRecords {
  /** False if no ledger entry is wanted, so that a record with marks of its own is not hashed. */
  wantsEntries: boolean;
  /** Runs just before writes are sent, and throws if the job has lost its lease. */
  beforeWrite(job: Job, target: Target, items: Item[], permit: Permit): Promise<void>;
  /**
   * Leaves the items of a late write for another writer, since this one may have lost its lease
   * meanwhile. True if this writer should also refresh them again itself.
   */
  afterLateWrite(job: Job, target: Target, items: Item[], permit: Permit): Promise<boolean>;
  /** Part of the transaction that commits a refresh. */
  record(tx: Db, job: Job, refreshed: Refreshed): Promise<void>;
  /** Throws unless the source that answers is the one that the work began with. */
  requireSameSource(job: RunJob): Promise<void>;
}

/** What a survey looks at, and what it plans for a target that has moved. */
export interface SurveyRules {
  /** By target name: why its changes cannot be followed, or a text that stands while they can. */
  coverage(job: Job): Promise<Map<string, Fault | string>>;
  /** The receipt that the sink holds, or 0 where none is left. */
  receipt(job: Job, target: Target): Promise<number>;
  /** The work that mends this movement without a new pass, or null if none does. */
  lightRepair(movement: Movement, sameShape: boolean): Partial<TargetState> | null;
  /** The movements that justify clearing a keyspace, which its readers see. */
  clearsAfter: Movement[];
  /** Arranges for orphans to be found in a keyspace that is written again without being cleared. */
  findLeftovers(job: Job, target: Target): Promise<Partial<TargetState>>;
  /** At the start of a pass: stops relying on what was recorded about the target's documents. */
  distrust(tx: Db, job: Job, target: Target, sameIds: boolean): Promise<void>;
  /** The conditions of a target that a survey leaves standing, because other work ends them. */
  keptConditions: ConditionKind[];
  /** Ends a survey, for each target that it leaves work for. */
  beforeWork(job: Job, target: Target): Promise<void>;
  /** What a target is owed when it is no longer set aside. */
  owedOnReturn: Partial<TargetState> | null;
}

/** What a sink is compared with. */
export interface Reference {
  name: 'source' | 'ledger';
  /** Returns once nothing that has happened so far is still on its way to the sink. */
  awaitCurrent(job: Job): Promise<void>;
  /** A difference that stands through this many looks, with `awaitCurrent` between them, is drift. */
  looks: number;
  /** Null if there are none, so that everything is listed. */
  digests(job: RunJob, target: Target): (() => Promise<Digest[]>) | null;
  /** Stages the ids within these digest ranges as the set `seen`, and seals it. */
  list(job: RunJob, target: Target, ranges: number[] | null, hashes: boolean): Promise<unknown>;
  expected(job: Job, target: Target, items: Item[]): Promise<Expected[]>;
  /** Runs when the agent's reconcile has removed a target's orphans. */
  afterReconcile(job: Job, target: Target): Promise<void>;
}

/** How a rebuild fills its new indexes. */
export interface Filler {
  /** The lock that the run keeps while it fills. Under `rebuild`, other runs go on. */
  lock: 'operation' | 'rebuild';
  /** Copies what one worker must, and gives the ranges that are left for any worker. */
  plan(job: RunJob, rebuild: Rebuilding): Promise<RangeUnit[]>;
  /** Refreshes items in which the new index differs. */
  mend(job: RunJob, rebuild: Rebuilding, target: Target, items: Item[]): Promise<void>;
}

/** What the agent and the operator's commands may do. */
export interface ControlRules {
  /** True if the source keeps a cursor for the connector, whose changes wait while it is halted. */
  keepsCursor: boolean;
  /** Why a workflow makes no sense for this connector, if so. */
  refusal(name: string, workflow: WorkflowName): Omit<Problem, 'code'> | null;
  /** True until a bootstrap has written all that the connector's targets need. */
  owesBootstrap(connector: Connector, states: TargetState[]): boolean;
  /**
   * Comes before the agent's survey. `restarted` means that a new generation has begun, and
   * `noCursor` that one must be created first.
   */
  prepare(job: Job, createCursor: boolean): Promise<'ready' | 'restarted' | 'noCursor'>;
  /** True if each run that writes must survey first, since nothing watches in between. */
  surveysEachRun: boolean;
}

export interface Bookkeeping {
  writes: WriteRecords;
  survey: SurveyRules;
  reference: Reference;
  /** What `verify --deep` compares with, if that is something else. */
  deepReference?: Reference;
  filler: Filler;
  control: ControlRules;
}
