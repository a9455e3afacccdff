// Follows the transactions of the log, and collects what a stretch of it did to the tables in use.

import type { ChangeBatch } from '../../../model/change-stream';
import { cursorLost } from '../errors';
import { type Cell, cellsOf } from '../log/cells';
import type { Dump } from '../log/dump';
import { decode, endOf, type Event, secondsOf, sizeOf } from '../log/events';
import { addGtid, formatGtids, type Gtid, parseGtids } from '../log/gtids';
import { compareOffsets, type Place, positionOf } from '../log/position';
import { changesIn, type RowChange, type Unspelled } from '../log/rows';
import { WENT_BACK } from '../log/server';
import { effectOf } from '../log/statements';
import type { Streamed } from '../log/visibility';
import { type Doubts, isSettled } from './doubts';
import type { PreparedStore } from './prepared';
import type { Route, Routes } from './routes';

const IDLE_MS = 1000;
/** After changes, this much quiet ends a stretch, so that whoever waits for them hears of it soon. */
const QUIET_MS = 250;
const LONGEST_STATEMENT = 2 ** 18;
const MAX_PREPARED_BYTES = 8 * 2 ** 20;

/** A run of consecutive events. It may begin and end inside a transaction. */
export interface Stretch extends Pick<ChangeBatch, 'position' | 'committedAt' | 'marked'> {
  changes: RowChange[];
  unspelled: Unspelled[];
  truncated: Set<string>;
  /** The targets that may have changed in a way that the log does not tell, each with the cause. */
  doubted: Map<string, string>;
  streamed: Streamed;
}

interface Transaction {
  gtid: Gtid | null;
  alone: boolean;
  seconds: number;
  /** For an XA transaction: its id, its events on the tables in use, and the tables that it changed without rows. */
  xa?: { id: string; events: Buffer[]; bytes: number; unlogged: Set<Route> };
}

interface Options {
  from: Place;
  /** The server that sends the log. */
  server: string;
  /** The end of its log at the start. A position without GTIDs gets them there. */
  end: Place;
  routes: Routes;
  doubts: Doubts;
  prepared: PreparedStore;
}

/** Returns a function that decodes what has arrived, up to about `limit` rows. */
export function readStretches(
  dump: Dump,
  { from, server, end, routes, doubts, prepared }: Options,
): (limit: number) => Promise<Stretch> {
  /** The end of the last whole transaction. Its GTIDs are kept apart, and spelled only when asked for. */
  let reached: Place = { ...from };
  let gtids = from.gtids === undefined ? undefined : parseGtids(from.gtids);
  let open: Transaction | null = null;
  let checksums = false;
  const tables = new Map<number, { route: Route; body: Buffer; cells?: Cell[] }>();
  let stretch: Stretch;
  let [lastMarked, busy, finished] = ['', true, false];

  const position = (): string => positionOf({ ...reached, gtids: gtids && formatGtids(gtids) });

  function reach(offset: number): void {
    reached.offset = Math.max(reached.offset, offset);
    if (!gtids && end.gtids !== undefined && compareOffsets(reached, end) >= 0)
      gtids = parseGtids(end.gtids);
  }

  function finish(raw: Buffer): void {
    if (!open?.gtid) gtids = undefined;
    else if (gtids) addGtid(gtids, open.gtid);
    open = null;
    tables.clear();
    reach(endOf(raw));
    finished = true;
  }

  /** Says that the open transaction is among those that the stretch reports. */
  function count(): void {
    const { streamed } = stretch;
    if (open?.gtid) addGtid(streamed.gtids, open.gtid);
    else streamed.anonymous = true;
    streamed.within = { file: reached.file, offset: reached.offset + 1 };
    // The log has whole seconds, and the latest moment that they can mean overstates no lag.
    stretch.committedAt ??= Math.min(Date.now(), 1000 * (open?.seconds ?? Infinity) + 999);
  }

  function doubt(targets: Iterable<string>, cause: string): void {
    for (const name of targets) {
      if (isSettled(doubts, name, reached)) continue;
      stretch.doubted.set(name, cause);
      count();
    }
  }

  function absorbRows(raw: Buffer, event: Event): void {
    if (event.type === 'table') {
      const route = routes.ofLogged(event);
      if (route) tables.set(event.tableId, { route, body: event.body });
      else tables.delete(event.tableId);
    }
    const table = 'tableId' in event && tables.get(event.tableId);
    if (!table) return;
    if (open?.xa && (open.xa.bytes += raw.length) <= MAX_PREPARED_BYTES) open.xa.events.push(raw);
    if (event.type !== 'rows') return;
    try {
      table.cells ??= cellsOf(table.body);
      for (const change of changesIn(event, table.cells, table.route, stretch.unspelled))
        stretch.changes.push(change);
      count();
    } catch (error) {
      // An error of Node's own may come from another realm, so it goes by its name.
      if ((error as Error).name !== 'RangeError') throw error;
      doubt(table.route.targets, `${table.route.table.name}: ${(error as Error).message}`);
    }
  }

  async function endPrepared(xid: string, commits: boolean): Promise<void> {
    const kept = await prepared.end(xid, position());
    if (!commits) return;
    for (const raw of kept?.events.map((text) => Buffer.from(text, 'base64')) ?? [])
      absorbRows(raw, decode(raw, kept?.checksums ?? false));
    const unknown = [...routes.uses].flatMap(([use, { targets }]) =>
      kept?.uses.includes(use) ? [] : [...targets],
    );
    doubt(unknown, 'an XA transaction was committed whose rows are not known');
  }

  /** More than a statement changes. Its tokens would take a hundred times the room of its text. */
  function mentionedIn(statement: string): Route[] {
    const text = statement.toLowerCase();
    return [...routes.uses.values()].filter(({ table }) =>
      table.table
        .toLowerCase()
        .split('`')
        .every((part) => text.includes(part)),
    );
  }

  async function absorbStatement(raw: Buffer, text: string, schema: string): Promise<void> {
    const [, verb, xid = ''] = /^XA (\w+) (.*)/s.exec(text) ?? [];
    if (open && (text === 'BEGIN' || verb === 'START' || text.endsWith(' START TRANSACTION')))
      open.alone = false;
    if (open && verb === 'START') open.xa = { id: '', events: [], bytes: 0, unlogged: new Set() };
    if (open?.xa && verb === 'END') open.xa.id = xid;
    if (verb === 'COMMIT' || verb === 'ROLLBACK') await endPrepared(xid, verb === 'COMMIT');
    const isLong = text.length > LONGEST_STATEMENT;
    const effect = text === 'BEGIN' || isLong ? null : effectOf(text, schema);
    for (const route of isLong
      ? mentionedIn(text)
      : (effect?.tables.flatMap(routes.ofNamed) ?? [])) {
      const { table, targets, taps } = route;
      open?.xa?.unlogged.add(route);
      if (!effect?.truncates)
        doubt(targets, `a statement that was logged without rows names ${table.name}`);
      for (const { watch } of effect?.truncates ? taps : []) {
        stretch.truncated.add(watch.plan.name);
        count();
      }
    }
    // A statement between two transactions, such as the first of a file, ends none.
    if (open && (open.alone || text === 'COMMIT' || text === 'ROLLBACK')) finish(raw);
  }

  async function absorbPrepare(raw: Buffer, onePhase: boolean): Promise<void> {
    if (open?.xa && !onePhase) {
      const { id, events, bytes, unlogged } = open.xa;
      const whole = bytes <= MAX_PREPARED_BYTES;
      await prepared.keep(id, {
        uses: [...routes.uses].flatMap(([use, route]) =>
          whole && !unlogged.has(route) ? use : [],
        ),
        at: position(),
        checksums,
        events: whole ? events.map((event) => event.toString('base64')) : [],
      });
    }
    finish(raw);
  }

  function absorb(raw: Buffer): Promise<void> | void {
    const event = decode(raw, checksums);
    switch (event.type) {
      case 'rotate': {
        const { file, offset } = event;
        if (reached.server === server && reached.file === file) return;
        if (reached.server === server && compareOffsets(event, reached) < 0)
          throw cursorLost(WENT_BACK);
        // A transaction that a crash cut off was rolled back.
        [reached, open] = [{ server, file, offset }, null];
        return;
      }
      case 'format':
        checksums = event.checksums;
        if ((reached.born ??= secondsOf(raw)) !== secondsOf(raw)) throw cursorLost(WENT_BACK);
        return open ? undefined : reach(endOf(raw));
      case 'heartbeat':
        return open || event.file !== reached.file ? undefined : reach(endOf(raw));
      case 'begin':
        reach(endOf(raw) - sizeOf(raw));
        open = { gtid: event.gtid, alone: event.alone, seconds: secondsOf(raw) };
        if (event.xa) open.xa = { id: '', events: [], bytes: 0, unlogged: new Set() };
        return;
      case 'table':
      case 'rows':
        return absorbRows(raw, event);
      case 'statement':
        return absorbStatement(raw, event.text, event.schema);
      case 'prepare':
        return absorbPrepare(raw, event.onePhase);
      case 'packed':
        doubt(routes.targets, 'a transaction was compressed, by binlog_transaction_compression');
        return finish(raw);
      case 'commit':
        return finish(raw);
      case 'incident':
        throw cursorLost('the server says in its binary log that it failed to log some changes');
      case 'other':
        return open ? undefined : reach(endOf(raw));
    }
  }

  return async (limit) => {
    stretch = {
      changes: [],
      unspelled: [],
      truncated: new Set(),
      doubted: new Map(),
      streamed: { gtids: new Map(), anonymous: false, within: null },
      position: null,
      committedAt: null,
      marked: false,
    };
    finished = false;
    const deadline = Date.now() + (busy ? QUIET_MS : IDLE_MS);
    while (stretch.changes.length < limit && stretch.doubted.size === 0) {
      const raw = dump.take();
      const pending = raw && absorb(raw);
      if (pending) await pending;
      if (raw) continue;
      const left = deadline - Date.now();
      if (stretch.committedAt !== null || left <= 0) break;
      await dump.wait(left);
    }
    busy = stretch.committedAt !== null;
    if (open && !finished) return stretch;
    stretch.position = position();
    // Nothing can be written into the log as a mark, so any new place at which it rests may be awaited.
    stretch.marked = !busy && stretch.position !== lastMarked;
    if (stretch.marked) lastMarked = stretch.position;
    return stretch;
  };
}
