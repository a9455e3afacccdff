import { escapeIdentifier } from 'pg';
import type { Finding } from '../../../model/errors';
import { errorFinding, warningFinding } from '../../sql/errors';
import { membersOf, type Table } from '../catalog/catalog';
import type { Session } from '../database';
import type { StreamNames } from './names';

export interface Publication {
  owned: boolean;
  allOperations: boolean;
  viaRoot: boolean;
  /** Whether stored generated columns are sent, which Postgres 18 introduced. */
  generated: boolean;
  comment: string | null;
  /** The tables that it lists by name. */
  listed: { oid: number; sql: string; restricted: boolean }[];
}

export interface Server {
  version: number;
  role: string;
  database: string;
  mayCreate: boolean;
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
         FROM pg_publication_rel r WHERE r.prpubid = p.oid)) AS listed
     FROM pg_publication p WHERE p.pubname = $1`,
    [name],
  );
  return publication;
}

export const tableList = (tables: Table[]): string =>
  tables.map(({ sql }) => `ONLY ${sql}`).join(', ');

/**
 * Partitions publish under their own names, or their TRUNCATE would go unsent. Postgres 18 refuses
 * the application's UPDATEs if a replica identity holds a generated column that is not published.
 */
export function createStatement(name: string, tables: Table[], server: Server): string {
  const options = server.version >= 180000 ? ' WITH (publish_generated_columns = stored)' : '';
  const members = tables.length > 0 ? ` FOR TABLE ${tableList(tables)}` : '';
  return `CREATE PUBLICATION ${escapeIdentifier(name)}${members}${options}`;
}

export function isManaged(names: StreamNames, publication: Publication | undefined): boolean {
  return !names.ownPublication && (publication?.owned ?? true);
}

export function unlisted(tables: Table[], publication: Publication | undefined): Table[] {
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

/** How a publication covers one table. */
export interface Cover {
  /** All its rows are published, by name, by schema or through an ancestor. */
  whole: boolean;
  /** The catalog rows that make it so. One that was dropped and added again is another. */
  entries: string;
  /** The transaction that wrote the newest of them. */
  changedBy: string;
}

/** By the table's oid. It reads the catalog itself, since pg_publication_tables waits for locks. */
export async function coversOf(
  db: Session,
  name: string,
  tables: Table[],
): Promise<Map<number, Cover>> {
  const [server] = await db.query<{ bySchema: boolean }>(
    `SELECT to_regclass('pg_catalog.pg_publication_namespace') IS NOT NULL AS "bySchema"`,
  );
  const bySchema = `UNION ALL SELECT n.oid, n.xmin FROM pg_publication_namespace n
    WHERE n.pnpubid = p.oid AND n.pnnspid = c.relnamespace`;
  const members = tables.flatMap((table) => membersOf(table).map((member) => [table.oid, member]));
  const rows = await db.query<Cover & { oid: number }>(
    `WITH RECURSIVE line AS (
       SELECT root, member, member AS ancestor FROM unnest($2::oid[], $3::oid[]) AS m(root, member)
       UNION ALL SELECT root, member, inhparent FROM line JOIN pg_inherits ON inhrelid = ancestor
         JOIN pg_class ON pg_class.oid = ancestor AND relispartition),
     entries AS (
       SELECT root, member, e.oid, e.xmin, bool_or(e.oid <> p.oid OR p.puballtables) OVER (PARTITION BY root, member) AS covered
       FROM line JOIN pg_class c ON c.oid = ancestor JOIN pg_publication p ON p.pubname = $1,
       LATERAL (SELECT p.oid, p.xmin UNION ALL SELECT r.oid, r.xmin FROM pg_publication_rel r
         WHERE r.prpubid = p.oid AND r.prrelid = c.oid ${server?.bySchema ? bySchema : ''}) e)
     SELECT root::int8::float8 AS oid, bool_and(covered OR m.relkind = 'p') AS whole,
       string_agg(DISTINCT entries.oid || '.' || entries.xmin::text, ' ') AS entries,
       (array_agg(entries.xmin::text ORDER BY abs(age(entries.xmin)::int8)))[1] AS "changedBy"
     FROM entries JOIN pg_class m ON m.oid = member GROUP BY root`,
    [name, members.map(([root]) => root), members.map(([, member]) => member)],
  );
  return new Map(rows.map(({ oid, ...cover }) => [oid, cover]));
}

export async function uncovered(db: Session, name: string, tables: Table[]): Promise<Table[]> {
  const covers = await coversOf(db, name, tables);
  return tables.filter(({ oid }) => !covers.get(oid)?.whole);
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
    const remedy = `Run ${sql};`;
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
