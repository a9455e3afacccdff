// The rows of an XA transaction are logged when it is prepared, and nobody sees them until its commit,
// which may come hours later and names none. They wait for it in the state store.

import { z } from 'zod';
import type { Position } from '../../../model/change-stream';
import type { Memory } from '../../../model/memory';
import { comparePositions } from '../log/position';

const SHELF = 'prepared';

const prepared = z.object({
  /** Those of `Routes.uses` whose changes are all among the events. */
  uses: z.array(z.string()),
  /** Where it was prepared. */
  at: z.string(),
  checksums: z.boolean(),
  /** In base64. */
  events: z.array(z.string()),
});

export type Prepared = z.output<typeof prepared>;

export interface PreparedStore {
  keep(xid: string, transaction: Prepared): Promise<void>;
  /** Undefined if it was prepared before the cursor was made. `at` is where its end begins. */
  end(xid: string, at: Position): Promise<Prepared | undefined>;
  /** Forgets the transactions whose ends can no longer be replayed. */
  sweep(acknowledged: Position): Promise<void>;
}

export function openPrepared(memory: Memory | undefined): PreparedStore {
  const ended = new Map<string, Position>();
  return {
    async keep(xid, transaction) {
      ended.delete(xid);
      await memory?.put(SHELF, new Map([[xid, JSON.stringify(transaction)]]));
    },
    async end(xid, at) {
      ended.set(xid, at);
      const text = (await memory?.get(SHELF, [xid]))?.get(xid);
      const kept = text === undefined ? undefined : prepared.parse(JSON.parse(text));
      // When the log is replayed, a later transaction may have taken the id.
      return kept && comparePositions(kept.at, at) <= 0 ? kept : undefined;
    },
    async sweep(acknowledged) {
      const due = [...ended].flatMap(([xid, at]) =>
        comparePositions(acknowledged, at) > 0 ? [xid] : [],
      );
      if (due.length > 0) await memory?.delete(SHELF, due);
      for (const xid of due) ended.delete(xid);
    },
  };
}
