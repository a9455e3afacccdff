import type { Db } from '../store';

/** Up to `size` ids of each hold. They are not sorted first, since a hold may have millions. */
export async function sampleHeld(
  db: Db,
  holdIds: string[],
  size: number | null,
): Promise<Map<string, string[]>> {
  const rows = await db.query<{ hold: string; ids: string[] }>(
    `select hold, array(select id from keelsync.held where hold_id = hold limit $2) as ids
     from unnest($1::uuid[]) hold`,
    [holdIds, size],
  );
  return new Map(rows.map(({ hold, ids }) => [hold, ids.sort()]));
}
