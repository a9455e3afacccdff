import { escapeIdentifier, escapeLiteral } from 'pg';
import { z } from 'zod';
import type { Log } from '../../../model/context';
import type { Finding } from '../../../model/errors';
import type { Table } from '../catalog/catalog';
import type { Database, Session } from '../database';
import { errorFinding, warningFinding } from '../errors';
import type { StreamNames } from './names';
import { dropSlot } from './slot';
import { awaitVisible, openWriters } from './visibility';

export interface Publication {
  owned: boolean;
  allOperations: boolean;
  viaRoot: boolean;
  /** Whether stored generated columns are sent, which Postgres 18 introduced. */
  generated: boolean;
  comment: string | null;
  /** The tables that it lists by name. */
  listed: { oid: number; sql: string; restricted: boolean }[];
  /** The transaction that last changed what it covers. */
  changedBy: string;
}

export interface Server {
  version: number;
  role: string;
  database: string;
  mayCreate: boolean;
}

/** Kept as the publication's comment, so that it changes in one transaction with the tables. */
const noteSchema = z.object({ tables: z.array(z.number()), settled: z.boolean() });
type Note = z.output<typeof noteSchema>;

function noteOf(publication: Publication | undefined): Note | undefined {
  try {
    return noteSchema.parse(JSON.parse(publication?.comment ?? ''));
  } catch {
    return undefined;
  }
}

export async function findPublication(db: Session, name: string): Promise<Publication | undefined> {
  const [publication] = await db.query<Publication>(
    `SELECT pg_has_role(p.pubowner, 'USAGE') AS owned, p.pubviaroot AS "viaRoot",
       p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate AS "allOperations",
       coalesce(to_jsonb(p) ->> 'pubgencols' = 's', false) AS generated,
       obj_description(p.oid, 'pg_publication') AS comment,
       array_to_json(ARRAY(
         SELECT json_build_object('oid', r.prrelid::int8, 'sql', r.prrelid::regclass::text,
           'restricted', coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL)
         FROM pg_publication_rel r WHERE r.prpubid = p.oid)) AS listed,
       (SELECT xid::text FROM (SELECT p.xmin UNION ALL
          SELECT r.xmin FROM pg_publication_rel r WHERE r.prpubid = p.oid) changes(xid)
        ORDER BY abs(age(xid)::int8) LIMIT 1) AS "changedBy"
     FROM pg_publication p WHERE p.pubname = $1`,
    [name],
  );
  return publication;
}

const tableList = (tables: Table[]): string => tables.map(({ sql }) => `ONLY ${sql}`).join(', ');

/**
 * Partitions publish under their own names, or their TRUNCATE would go unsent. Postgres 18 refuses
 * the application's UPDATEs if a replica identity holds a generated column that is not published.
 */
function createStatement(name: string, tables: Table[], server: Server): string {
  const options = server.version >= 180000 ? ' WITH (publish_generated_columns = stored)' : '';
  return `CREATE PUBLICATION ${escapeIdentifier(name)} FOR TABLE ${tableList(tables)}${options}`;
}

export function isManaged(names: StreamNames, publication: Publication | undefined): boolean {
  return !names.ownPublication && (publication?.owned ?? true);
}

function unlisted(tables: Table[], publication: Publication | undefined): Table[] {
  return tables.filter((table) => !publication?.listed.some(({ oid }) => oid === table.oid));
}

function managedFindings(
  name: string,
  publication: Publication | undefined,
  tables: Table[],
  server: Server,
): Finding[] {
  const foreign = unlisted(tables, publication).filter(({ owned }) => !owned);
  const byHand = `As the tables' owner, run ${createStatement('keelsync', tables, server)}; and set source.publication: keelsync.`;
  if (foreign.length > 0) {
    const list = foreign.map((table) => table.name).join(', ');
    const message = `the role ${server.role} cannot publish ${list}: only a table's owner may`;
    return [errorFinding('PUBLICATION_PRIVILEGE', message, byHand)];
  }
  if (publication || server.mayCreate) return [];
  return [
    errorFinding(
      'PUBLICATION_PRIVILEGE',
      `the role ${server.role} may not create the publication ${name}`,
      `Run GRANT CREATE ON DATABASE ${server.database} TO ${server.role};`,
    ),
  ];
}

/** Counts a table as covered if all its rows are, by name, by schema or through an ancestor. */
export async function uncovered(db: Session, name: string, tables: Table[]): Promise<Table[]> {
  const rows = await db.query<{ oid: number }>(
    `WITH published AS MATERIALIZED (
       SELECT c.oid FROM pg_publication_tables t JOIN pg_namespace n ON n.nspname = t.schemaname
       JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename WHERE t.pubname = $1)
     SELECT w.oid::int8::float8 AS oid FROM pg_class w
     WHERE w.oid = ANY($2::oid[]) AND w.oid NOT IN (SELECT oid FROM published) AND (
       w.relkind <> 'p' OR EXISTS (SELECT FROM pg_partition_tree(w.oid) part
         WHERE part.isleaf AND part.relid NOT IN (SELECT oid FROM published)))`,
    [name, tables.map(({ oid }) => oid)],
  );
  return tables.filter((table) => rows.some(({ oid }) => oid === table.oid));
}

export async function publicationFindings(
  db: Session,
  names: StreamNames,
  publication: Publication | undefined,
  tables: Table[],
  server: Server,
): Promise<Finding[]> {
  const name = names.publication;
  const findings = isManaged(names, publication)
    ? managedFindings(name, publication, tables, server)
    : [];
  if (!publication) {
    if (!names.ownPublication) return findings;
    const remedy = `As the tables' owner, run ${createStatement(name, tables, server)};`;
    return [errorFinding('PUBLICATION_MISSING', `the publication ${name} does not exist`, remedy)];
  }
  const alter = `ALTER PUBLICATION ${escapeIdentifier(name)}`;
  const incomplete = (what: string, sql: string): void => {
    const remedy = `Run ${sql}; then rebootstrap the connector if it has run before.`;
    findings.push(
      errorFinding('PUBLICATION_INCOMPLETE', `the publication ${name} ${what}`, remedy),
    );
  };
  const missing = isManaged(names, publication) ? [] : await uncovered(db, name, tables);
  if (missing.length > 0) {
    const list = missing.map((table) => table.name).join(', ');
    incomplete(`lacks ${list}`, `${alter} ADD TABLE ${tableList(missing)}`);
  }
  if (!publication.allOperations) {
    incomplete(
      'leaves out some operations',
      `${alter} SET (publish = 'insert, update, delete, truncate')`,
    );
  }
  for (const table of tables) {
    const members = [table.oid, ...table.partitions.map(({ oid }) => oid)];
    for (const { sql } of publication.listed.filter(
      (l) => l.restricted && members.includes(l.oid),
    )) {
      incomplete(
        `filters the rows or columns of ${table.name}`,
        `${alter} DROP TABLE ${sql}; ${alter} ADD TABLE ${sql}`,
      );
    }
  }
  if (publication.viaRoot && tables.some(({ kind }) => kind === 'p')) {
    findings.push(
      warningFinding(
        'PUBLICATION_VIA_ROOT',
        `the publication ${name} does not send the TRUNCATE of a single partition`,
        `Run ${alter} SET (publish_via_partition_root = false); or reconcile after each one.`,
      ),
    );
  }
  return findings;
}

function writeNote(tx: Session, name: string, tables: Table[], settled: boolean): Promise<unknown> {
  const note: Note = { tables: tables.map(({ oid }) => oid), settled };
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

/** A transaction that was open when a table joined is not streamed for it, so it must end first. */
async function settle(db: Database, log: Log, olderThan?: string): Promise<void> {
  const xids = await openWriters(db, olderThan);
  if (xids.size > 0) log.info({ xids: [...xids] }, 'Waiting for open transactions to end');
  await awaitVisible(db, xids);
}

export async function publishTables(
  db: Database,
  names: StreamNames,
  found: Publication | undefined,
  { tables, server, log }: { tables: Table[]; server: Server; log: Log },
): Promise<void> {
  const name = names.publication;
  if (!isManaged(names, found)) return settle(db, log, found?.changedBy);
  const [note, missing] = [noteOf(found), unlisted(tables, found)];
  if (note?.settled && missing.length === 0 && found?.listed.length === tables.length) return;

  // If somebody removed what we had published, the slot has a gap and must not pass for whole.
  const gap = found ? missing.some(({ oid }) => note?.tables.includes(oid)) : !names.ownSlot;
  if (gap) await dropSlot(db, names.slot);

  await changing(db, name, async (tx, publication) => {
    const alter = `ALTER PUBLICATION ${escapeIdentifier(name)}`;
    const added = unlisted(tables, publication);
    if (!publication) await tx.query(createStatement(name, tables, server));
    else if (added.length > 0) await tx.query(`${alter} ADD TABLE ${tableList(added)}`);
    for (const { oid, sql } of publication?.listed ?? []) {
      if (!tables.some((table) => table.oid === oid))
        await tx.query(`${alter} DROP TABLE ONLY ${sql}`);
    }
    await writeNote(tx, name, tables, false);
  });
  await settle(db, log);
  await changing(db, name, async (tx, publication) => {
    // Another caller may have added a table since, which our wait did not cover.
    const same = String(noteOf(publication)?.tables) === String(tables.map(({ oid }) => oid));
    if (same) await writeNote(tx, name, tables, true);
  });
}

export async function dropPublication(db: Database, names: StreamNames): Promise<void> {
  if (names.ownPublication) return;
  await changing(db, names.publication, async (tx, publication) => {
    if (publication?.owned)
      await tx.query(`DROP PUBLICATION ${escapeIdentifier(names.publication)}`);
  });
}
