// Asks the server who it is, where its log ends, and whether that log still continues a position.

import { KeelsyncError } from '../../../model/errors';
import type { Session } from '../database';
import { errnoOf } from '../errors';
import { quoteText } from '../tokens';
import { covers } from './gtids';
import { compareOffsets, type Place } from './position';

export const WENT_BACK =
  'the server has gone back in time, as when it is restored from a copy or its binary log is reset';

export async function valueOf(session: Session, sql: string): Promise<string | null> {
  return (await session.tuples<[string | null]>(`SELECT CONCAT(${sql})`))[0]?.[0] ?? null;
}

/** MariaDB has no UUID, and its `server_uid` changes with the network card. */
export async function serverIdOf(session: Session): Promise<string> {
  const id = (await session.isMariadb()) ? "'mariadb-', @@server_id" : '@@server_uuid';
  return (await valueOf(session, id)) as string;
}

/** File, offset, the databases that are logged alone, and those that are not. Undefined without a log. */
export async function logStatus(session: Session): Promise<string[] | undefined> {
  const older = (): Promise<string[][]> => session.tuples('SHOW MASTER STATUS');
  if (await session.isMariadb()) return (await older())[0];
  const rows = await session.tuples<string[]>('SHOW BINARY LOG STATUS').catch((error: unknown) => {
    if (errnoOf(error) !== 1064) throw error;
    return older();
  });
  return rows[0];
}

export async function gtidsOf(session: Session): Promise<string | undefined> {
  const sql = (await session.isMariadb())
    ? '@@gtid_binlog_pos'
    : "IF(@@gtid_mode = 'ON', @@global.gtid_executed, NULL)";
  return (await valueOf(session, sql))?.replaceAll('\n', '');
}

/** The offset is read last, so it is behind all of the GTIDs. */
export async function logEnd(session: Session): Promise<Place> {
  const [server, gtids] = [await serverIdOf(session), await gtidsOf(session)];
  const [file, offset] = (await logStatus(session)) ?? [];
  if (file !== undefined) return { server, file, offset: Number(offset), gtids };
  throw new KeelsyncError('operator', {
    code: 'BINLOG_OFF',
    message: 'the binary log is off',
    remedy: 'Run `keelsync check` for the setting to change.',
  });
}

/** How the log of the server that answers goes on from a place, or why it does not. */
export async function continuation(
  session: Session,
  place: Place,
): Promise<{ by: 'offset' | 'gtids'; server: string } | { lost: string }> {
  const { server, gtids, ...end } = await logEnd(session);
  const files = await session.tuples<string[]>('SHOW BINARY LOGS');
  const purged = {
    lost: `the server has purged its binary log behind ${place.file}:${place.offset}`,
  };
  if (server === place.server) {
    const [, size] = files.find(([name]) => name === place.file) ?? [];
    if (compareOffsets(end, place) < 0 || Number(size ?? Infinity) < place.offset)
      return { lost: WENT_BACK };
    if (size !== undefined) return { by: 'offset', server };
    if (place.gtids === undefined || gtids === undefined) return purged;
  } else if (!place.gtids || gtids === undefined) {
    return { lost: 'another server answers, and without GTIDs its log cannot be matched' };
  }
  if (!covers(gtids, place.gtids)) {
    const lost = 'another server answers, which lacks transactions that were already streamed';
    return { lost: server === place.server ? WENT_BACK : lost };
  }
  const before = await valueOf(
    session,
    (await session.isMariadb())
      ? `BINLOG_GTID_POS(${quoteText(files[0]?.[0] ?? '')}, 4)`
      : '@@global.gtid_purged',
  );
  return before !== null && covers(place.gtids, before) ? { by: 'gtids', server } : purged;
}

/** In epoch seconds. Both terms count from the start of the statement, so the difference is steady. */
export async function startOf(session: Session): Promise<string> {
  const schema = (await session.isMariadb()) ? 'information_schema' : 'performance_schema';
  const uptime = `SELECT variable_value FROM ${schema}.global_status WHERE variable_name = 'UPTIME'`;
  return String(await valueOf(session, `UNIX_TIMESTAMP() - (${uptime})`));
}
