import type { Position } from '../../../model/change-stream';
import { watchesOf } from '../../sql/watches';
import { membersOf } from '../catalog/catalog';
import type { Plan } from '../catalog/plan';
import type { Plans } from '../catalog/plans';
import type { Database } from '../database';
import type { Commit, Proof } from './history';
import { decode, POSTGRES_EPOCH_MS, type Relation } from './pgoutput';
import { type Lsn, type Place, positionOf } from './position';
import type { Replication } from './replication';
import { MARK_PREFIX } from './slot';
import { awaitVisible } from './visibility';
import { addRow, fits, type Route, routeOf, type Touched } from './watches';

const IDLE_MS = 1000;
const CONTENT = new Set(['row', 'skipped', 'truncate', 'note']);

/** A run of consecutive messages. It may begin and end inside a transaction. */
export interface Stretch extends Touched {
  xids: Set<number>;
  /** The end of the last whole transaction, or the idle position; null if there was neither. */
  position: Position | null;
  committedAt: number | null;
  marked: boolean;
}

interface Options {
  plans: Plans;
  initial: Plan[];
  slot: string;
  from: Place;
  proof: Proof;
  filled: Set<string>;
  whileStalled: () => Promise<void>;
}

/** Returns a function that decodes what has arrived, up to about `limit` touched values. */
export function readStretches(
  db: Database,
  replication: Replication,
  { plans, initial, slot, from, proof, filled, whileStalled }: Options,
): (limit: number) => Promise<Stretch> {
  let watches = watchesOf(initial);
  const relations = new Map<number, Relation>();
  const routes = new Map<number, Route | undefined>();
  const wanted = (oid: number): boolean[] | undefined => routes.get(oid)?.wanted;
  let open: { xid: number; commit: Commit; hasContent: boolean } | null = null;
  const reached: Place = { ...from, timeline: replication.timeline };
  /** True while the log between the anchor and `from` is replayed. No position goes out then. */
  let proving = from.anchor < from.lsn;
  let marking = false;
  let unfinished = false;

  async function learn(relation: Relation): Promise<void> {
    relations.set(relation.oid, relation);
    routes.set(relation.oid, routeOf(watches, relation, filled));
    if (fits(routes.get(relation.oid), relation)) return;
    // This very transaction may have made the partition, so the catalog must show it first.
    if (open) await awaitVisible(db, new Set([open.xid]), whileStalled);
    // A table that has lost its plan keeps the old one, whose reads fail and so bring on a survey.
    const fresh = new Map((await plans.load()).map((plan) => [plan.name, plan]));
    watches = watchesOf(initial.map((plan) => fresh.get(plan.name) ?? plan));
    for (const [oid, known] of relations) routes.set(oid, routeOf(watches, known, filled));
  }

  function countOpen(stretch: Stretch): void {
    if (!open) return;
    stretch.xids.add(open.xid);
    stretch.committedAt ??= Number(open.commit.time / 1000n) + POSTGRES_EPOCH_MS;
  }

  function pass(lsn: Lsn): void {
    if (!proving || lsn < from.lsn) return;
    proof.finish();
    proving = false;
  }

  function reach(stretch: Stretch, lsn: Lsn): void {
    pass(lsn);
    if (lsn > reached.lsn) reached.lsn = lsn;
    if (!proving) stretch.position = positionOf(reached);
  }

  /** Returns a relation that must be learnt before the next message. */
  function absorb(stretch: Stretch, frame: Buffer): Relation | undefined {
    const message = decode(frame, wanted);
    if (open && CONTENT.has(message.type)) {
      open.hasContent = true;
      if (proving) return void proof.replayed(open.commit);
    }
    switch (message.type) {
      case 'begin':
        open = { ...message, hasContent: false };
        pass(open.commit.lsn);
        break;
      case 'commit':
        if (open?.hasContent)
          [reached.anchor, reached.anchorTime] = [open.commit.lsn, open.commit.time];
        open = null;
        reach(stretch, message.end);
        break;
      case 'relation':
        return message.relation;
      case 'row':
        addRow(stretch, routes.get(message.oid) as Route, message);
        countOpen(stretch);
        break;
      case 'truncate':
        for (const { plan, table } of watches) {
          if (!membersOf(table).some((oid) => message.oids.includes(oid))) continue;
          stretch.everything.add(plan.name);
          countOpen(stretch);
        }
        break;
      case 'note':
        if (message.prefix === MARK_PREFIX && message.content.toString() === slot) marking = true;
        break;
      case 'skipped':
      case 'other':
        break;
    }
    // The mark is reported with its commit, whose position is the one that somebody waits for.
    if (marking && !open) [stretch.marked, marking] = [true, false];
    return undefined;
  }

  return async (limit) => {
    const stretch: Stretch = {
      values: new Map(),
      count: 0,
      everything: new Set(),
      moves: [],
      shelves: new Map(),
      xids: new Set(),
      position: null,
      committedAt: null,
      marked: false,
    };
    const deadline = Date.now() + IDLE_MS;
    while (stretch.count < limit) {
      const frame = replication.take();
      if (frame === undefined) {
        const left = deadline - Date.now();
        if (stretch.xids.size > 0 || stretch.marked || left <= 0) break;
        // The end of a transaction whose changes went out earlier is news as well.
        if (stretch.position !== null && unfinished) break;
        await replication.wait(left);
      } else if (typeof frame !== 'bigint') {
        const relation = absorb(stretch, frame);
        if (relation) await learn(relation);
      } else if (!open) {
        reach(stretch, frame);
      }
    }
    if (!open && !proving) stretch.position = positionOf(reached);
    unfinished = open !== null;
    return stretch;
  };
}
