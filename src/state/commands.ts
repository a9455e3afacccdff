import type { Problem } from '../model/errors';
import type { Db } from './store';

/** Null until the agent has handled the command. */
export async function findCommand(db: Db, id: string): Promise<{ refusal: Problem | null } | null> {
  const [row] = await db.query<{ refusal: Problem | null }>(
    'select refusal from keelsync.commands where id = $1',
    [id],
  );
  return row ?? null;
}

export async function insertCommand(
  db: Db,
  command: { id: string; connectorId: string; name: string; refusal: Problem | null },
): Promise<void> {
  await db.query(
    'insert into keelsync.commands (id, connector_id, name, refusal) values ($1, $2, $3, $4)',
    [command.id, command.connectorId, command.name, command.refusal],
  );
}

export async function hasCommandSince(db: Db, connectorId: string, time: Date): Promise<boolean> {
  // Without any record, the commands since then may just have been pruned.
  const rows = await db.query(
    `select 1 from keelsync.commands where connector_id = $1
     having coalesce(max(at) >= $2, $2 < now() - interval '1 day')`,
    [connectorId, time],
  );
  return rows.length > 0;
}
