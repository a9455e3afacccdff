// Reads from a replica, and never before it has replayed what the primary had when the read began.

import { setTimeout as delay } from 'node:timers/promises';
import { KeelsyncError } from '../../model/errors';
import type { Database, Session } from './database';

const PATIENCE_MS = 30_000;
const LONGEST_PAUSE_MS = 250;

interface Standing {
  /** The cluster, and the database in it. */
  system: string;
  /** Tells one running server from another of the same system. */
  started: string;
  standby: boolean;
  lsn: string;
}

/** A stream is sent only what was flushed, so the flushed end covers every change that it has reported. */
const STANDING = `SELECT system_identifier || '/' || current_database() AS system,
  pg_postmaster_start_time()::text AS started,
  pg_is_in_recovery() AS standby,
  CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END - '0/0' AS lsn
  FROM pg_control_system()`;

async function awaitReplay(tx: Session, primary: Standing, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const [now] = (await tx.query<Standing>(STANDING)) as [Standing];
    if (now.system !== primary.system || (!now.standby && now.started !== primary.started)) {
      throw new KeelsyncError('operator', {
        code: 'REPLICA_FOREIGN',
        message: 'source.readUrl does not lead to the database of source.url on a standby',
        remedy:
          'Point it at a physical standby, or leave it out. After a failover, correct both URLs.',
      });
    }
    const behind = BigInt(primary.lsn) - BigInt(now.lsn);
    if (behind <= 0n) return;
    if (Date.now() > deadline) {
      throw new KeelsyncError('transient', {
        code: 'REPLICA_BEHIND',
        message: `the replica at source.readUrl has not replayed ${behind} bytes of WAL after ${PATIENCE_MS / 1000} s`,
        remedy: 'Nothing is read until it has. Mend its replication, or leave out source.readUrl.',
      });
    }
    await delay(pause, undefined, { signal }).catch(() => signal.throwIfAborted());
  }
}

/** The wait is on the connection that then reads, since one URL may lead to several replicas. */
export function inStepWith(primary: Database, replica: Database): Database {
  const transaction: Database['transaction'] = async (access, work) => {
    const wanted = await primary.one<Standing>(STANDING);
    return replica.transaction(access, async (tx) => {
      await awaitReplay(tx, wanted, replica.signal);
      return work(tx);
    });
  };
  const query: Session['query'] = (text, values) =>
    transaction('READ ONLY', (tx) => tx.query(text, values));
  return {
    ...replica,
    transaction,
    query,
    tuples: (statement) => transaction('READ ONLY', (tx) => tx.tuples(statement)),
    one: async <Row>(text: string, values?: unknown[]) =>
      (await query<Row>(text, values))[0] as Row,
  };
}
