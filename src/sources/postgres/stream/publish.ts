import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { escapeIdentifier, escapeLiteral } from 'pg';
import { z } from 'zod';
import type { Log } from '../../../model/context';
import type { Table } from '../catalog/catalog';
import type { Database, Session } from '../database';
import { isLockTimeout } from '../errors';
import type { StreamNames } from './names';
import {
  coversOf,
  createStatement,
  findPublication,
  isManaged,
  type Publication,
  type Server,
  tableList,
  unlisted,
} from './publication';
import { dropSlot } from './slot';
import { awaitVisible, openWriters } from './visibility';

const BRIEF_MS = 2000;

/** Kept as the publication's comment, so that it changes in one transaction with the tables. */
const noteSchema = z.object({
  tables: z.array(z.number()),
  settled: z.boolean(),
  /** Until it is settled: the tables that joined, and the transactions that were open then. */
  joined: z.array(z.number()).optional(),
  open: z.array(z.number()).optional(),
});
type Note = z.output<typeof noteSchema>;

function noteOf(publication: Publication | undefined): Note | undefined {
  try {
    return noteSchema.parse(JSON.parse(publication?.comment ?? ''));
  } catch {
    return undefined;
  }
}

function writeNote(tx: Session, name: string, note: Note): Promise<unknown> {
  return tx.query(
    `COMMENT ON PUBLICATION ${escapeIdentifier(name)} IS ${escapeLiteral(JSON.stringify(note))}`,
  );
}

/** Runs in one transaction, one caller at a time, on the publication as it is by then. */
function changing(
  db: Database,
  name: string,
  change: (tx: Session, publication: Publication | undefined) => Promise<unknown>,
): Promise<unknown> {
  return db.transaction('READ WRITE', async (tx) => {
    await tx.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [name]);
    return change(tx, await findPublication(tx, name));
  });
}

/**
 * The oids of the published tables that cannot be followed yet. A transaction that was open when a
 * table joined is not streamed for it, so it must end first.
 */
export async function unsettledTables(
  db: Database,
  names: StreamNames,
  publication: Publication | undefined,
  tables: Table[],
): Promise<number[]> {
  if (isManaged(names, publication)) {
    const note = noteOf(publication);
    return note?.settled ? [] : (note?.joined ?? tables.map(({ oid }) => oid));
  }
  const covers = [...(await coversOf(db, names.publication, tables))];
  const waiting = new Set<string>();
  for (const xid of new Set(covers.map(([, { changedBy }]) => changedBy))) {
    if ((await openWriters(db, xid)).size > 0) waiting.add(xid);
  }
  return covers.flatMap(([oid, { changedBy }]) => (waiting.has(changedBy) ? [oid] : []));
}

/** Makes the publication list just these tables. One that is locked is left for the next call. */
function listTables(db: Database, name: string, tables: Table[], server: Server): Promise<unknown> {
  return changing(db, name, async (tx, publication) => {
    async function alter(change: string): Promise<void> {
      await tx.query('SAVEPOINT alteration');
      try {
        await tx.query(`ALTER PUBLICATION ${escapeIdentifier(name)} ${change}`);
        await tx.query('RELEASE alteration');
      } catch (error) {
        if (!isLockTimeout(error)) throw error;
        await tx.query('ROLLBACK TO alteration');
      }
    }
    if (!publication) await tx.query(createStatement(name, [], server));
    const added = unlisted(tables, publication);
    for (const table of added) await alter(`ADD TABLE ${tableList([table])}`);
    for (const { oid, sql } of publication?.listed ?? []) {
      if (!tables.some((table) => table.oid === oid)) await alter(`DROP TABLE ONLY ${sql}`);
    }

    const before = noteOf(publication);
    const listed = (await findPublication(tx, name))?.listed.map(({ oid }) => oid) ?? [];
    const waited = before?.settled ? [] : (before?.joined ?? listed);
    const joined = listed.filter(
      (oid) => waited.includes(oid) || added.some((table) => table.oid === oid),
    );
    await writeNote(tx, name, { tables: listed, settled: joined.length === 0, joined });
  });
}

/** Waits for the open transactions for as long as no table can go on, and otherwise only briefly. */
async function settle(db: Database, name: string, log: Log): Promise<void> {
  const note = noteOf(await findPublication(db, name));
  if (!note || note.settled) return;
  const open = note.open ?? [...(await openWriters(db))];
  const alone = (note.joined ?? note.tables).length === note.tables.length;
  const isOver = async (): Promise<boolean> => {
    const writers = await openWriters(db);
    return !open.some((xid) => writers.has(xid));
  };
  if (open.length > 0) log.info({ xids: open }, 'Waiting for open transactions to end');
  if (alone) await awaitVisible(db, new Set(open));
  const deadline = Date.now() + (note.open ? 0 : BRIEF_MS);
  while (Date.now() < deadline && !(await isOver())) await delay(50);
  const settled = alone || (await isOver());
  await changing(db, name, async (tx, publication) => {
    // Another caller may have added a table since, which our wait did not cover.
    if (!isDeepStrictEqual(noteOf(publication), note)) return;
    await writeNote(tx, name, settled ? { tables: note.tables, settled } : { ...note, open });
  });
}

export async function publishTables(
  db: Database,
  names: StreamNames,
  found: Publication | undefined,
  { tables, server, log }: { tables: Table[]; server: Server; log: Log },
): Promise<void> {
  if (!isManaged(names, found)) {
    while (
      tables.length > 0 &&
      (await unsettledTables(db, names, found, tables)).length === tables.length
    )
      await delay(100);
    return;
  }
  if (!found && tables.length === 0) return;

  const [note, missing] = [noteOf(found), unlisted(tables, found)];
  if (!note || missing.length > 0 || found?.listed.length !== tables.length) {
    // If somebody removed what we had published, the slot has a gap and must not pass for whole.
    const gap = found ? missing.some(({ oid }) => note?.tables.includes(oid)) : !names.ownSlot;
    if (gap) await dropSlot(db, names.slot);
    await listTables(db, names.publication, tables, server);
  }
  await settle(db, names.publication, log);
}

export async function dropPublication(db: Database, names: StreamNames): Promise<void> {
  if (names.ownPublication) return;
  await changing(db, names.publication, async (tx, publication) => {
    if (publication?.owned)
      await tx.query(`DROP PUBLICATION ${escapeIdentifier(names.publication)}`);
  });
}
