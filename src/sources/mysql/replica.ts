// Reads from a replica, and never before it has applied what the primary had when the read began.

import { KeelsyncError } from '../../model/errors';
import { type Database, type Session, sessionThrough } from './database';
import { quoteText } from './tokens';

const PATIENCE_SECONDS = 30;

interface Standing {
  server: string;
  /** Null if the server has no GTIDs. */
  gtids: string | null;
}

async function standingOf(session: Session): Promise<Standing> {
  const [standing] = await session.query<Standing>(
    (await session.isMariadb())
      ? 'SELECT CONCAT(@@server_id) AS server, IF(@@log_bin, @@gtid_binlog_pos, NULL) AS gtids'
      : `SELECT @@server_uuid AS server, IF(@@gtid_mode = 'ON', @@global.gtid_executed, NULL) AS gtids`,
  );
  return standing as Standing;
}

async function awaitApplied(replica: Session, { server, gtids }: Standing): Promise<void> {
  if ((await standingOf(replica)).server === server) return;
  if (gtids === null) {
    throw new KeelsyncError('operator', {
      code: 'REPLICA_FOREIGN',
      message: 'without GTIDs, nothing tells whether the replica at source.readUrl has caught up',
      remedy: 'Turn on the binary log and gtid_mode on both servers, or leave out source.readUrl.',
    });
  }
  const wait = (await replica.isMariadb()) ? 'MASTER_GTID_WAIT' : 'WAIT_FOR_EXECUTED_GTID_SET';
  const [row] = await replica.tuples(`SELECT ${wait}(${quoteText(gtids)}, ${PATIENCE_SECONDS})`);
  if (String(row?.[0]) === '0') return;
  throw new KeelsyncError('transient', {
    code: 'REPLICA_BEHIND',
    message: `the server at source.readUrl has not applied the transactions of source.url after ${PATIENCE_SECONDS} s`,
    remedy: 'Nothing is read until it has. Mend its replication, or leave out source.readUrl.',
  });
}

/** The wait is on the connection that then reads, since one URL may lead to several replicas. */
export function inStepWith(primary: Database, replica: Database): Database {
  const together: Database['together'] = async (work) => {
    const wanted = await primary.together(standingOf);
    return replica.together(async (session) => {
      await awaitApplied(session, wanted);
      return work(session);
    });
  };
  return { ...replica, ...sessionThrough(together), together };
}
