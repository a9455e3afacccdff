import { escapeIdentifier } from 'pg';
import type { Finding } from '../../../model/errors';
import { errorFinding } from '../../sql/errors';
import { uniqueIndexWithin } from '../../sql/schema';
import { watchedTables, watchesOf } from '../../sql/watches';
import { INDEX_COLUMNS, membersOf, type Table } from '../catalog/catalog';
import type { Plan } from '../catalog/plan';
import type { Session } from '../database';
import { trackingOf } from './tracking';

/** A table that holds rows itself: an ordinary one, or a partition. */
interface Leaf {
  oid: number;
  sql: string;
  logged: boolean;
  full: boolean;
  /** The columns of the index that serves as replica identity, if one does. */
  identity: string[] | null;
}

const LEAVES = `
  SELECT c.oid::int8::float8 AS oid, format('%I.%I', n.nspname, c.relname) AS sql,
    c.relkind = 'r' AND c.relpersistence = 'p' AS logged, c.relreplident = 'f' AS full,
    (SELECT array_to_json(${INDEX_COLUMNS}) FROM pg_index i
     WHERE i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
       AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
    ) AS identity
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.oid = ANY($1::oid[]) AND c.relkind <> 'p' ORDER BY 2`;

const SCAN_INSTEAD = 'give the connector a schedule, so that it scans.';

/** What decides whether a table can be published. */
export interface Publishing {
  version: number;
  publication: string;
  /** Whether Keelsync, not the user, puts tables in the publication. */
  managed: boolean;
  sendsGenerated: boolean;
}

function generatedFindings(table: Table, needed: string[], how: Publishing): Finding[] {
  return table.columns.flatMap(({ name, generated }) => {
    if (generated === '' || (generated === 's' && how.sendsGenerated)) return [];
    if (!needed.includes(name)) return [];
    return errorFinding(
      'GENERATED_COLUMN',
      `the stream would need the generated column ${table.name}.${name}, which Postgres does not send`,
      generated === 's' && how.version >= 180000
        ? `Run ALTER PUBLICATION ${escapeIdentifier(how.publication)} SET (publish_generated_columns = stored);`
        : `Keep it out of keys, joins and the replica identity (USING INDEX in place of FULL), or ${SCAN_INSTEAD}`,
    );
  });
}

/** For a table whose UPDATEs would fail under REPLICA IDENTITY FULL, because of a generated column. */
function indexRemedy(table: Table, needed: string[], lacking: Leaf[]): string {
  const primary = table.indexes.find((index) => index.primary)?.columns;
  const columns = table.columns.filter(
    ({ name }) => needed.includes(name) || primary?.includes(name),
  );
  if (!primary || !columns.every(({ notNull, generated }) => notNull && generated === '')) {
    return `Its generated column rules out logging whole rows. Make ${needed.join(', ')} NOT NULL under a primary key and check again, or ${SCAN_INSTEAD}`;
  }
  const list = columns.map(({ name }) => escapeIdentifier(name)).join(', ');
  const statements = lacking.map(({ oid, sql }) => {
    const index = `keelsync_identity_${oid}`;
    return `CREATE UNIQUE INDEX CONCURRENTLY ${index} ON ${sql} (${list}); ALTER TABLE ${sql} REPLICA IDENTITY USING INDEX ${index};`;
  });
  return `Run ${statements.join(' ')}`;
}

/** A new partition joins the publication by itself, and inherits no identity but a primary key. */
function laterPartitionFindings(table: Table): Finding[] {
  if (table.kind !== 'p' || table.indexes.some(({ primary }) => primary)) return [];
  const unique = uniqueIndexWithin(
    table,
    table.columns.filter(({ notNull }) => notNull),
  );
  const columns = unique?.columns.map((name) => escapeIdentifier(name as string)).join(', ');
  return [
    errorFinding(
      'REPLICA_IDENTITY',
      `${table.name} has no primary key, so once it is published a new partition would refuse UPDATE and DELETE`,
      `Run ALTER TABLE ${table.sql} ADD PRIMARY KEY (${columns ?? '...'}); or publish it yourself and set source.publication, or ${SCAN_INSTEAD}`,
    ),
  ];
}

/**
 * Every finding here stops a table from being published. Without a usable replica identity,
 * publishing it would make the application's own UPDATEs and DELETEs fail.
 */
export async function identityFindings(
  db: Session,
  plans: Plan[],
  how: Publishing,
): Promise<Finding[]> {
  const tables = watchedTables(plans);
  const all = await db.query<Leaf>(LEAVES, [tables.flatMap(membersOf)]);
  const watches = watchesOf(plans);

  return tables.flatMap((table): Finding[] => {
    if (!['r', 'p'].includes(table.kind)) {
      const message = `${table.name} is a view or a foreign table, whose changes cannot be streamed`;
      return [
        errorFinding(
          'NOT_STREAMABLE',
          message,
          `List a view as a table with follows, name ordinary tables, or ${SCAN_INSTEAD}`,
        ),
      ];
    }
    const leaves = all.filter(({ oid }) => membersOf(table).includes(oid));
    const unlogged = leaves.filter(({ logged }) => !logged).map(({ sql }) => sql);
    if (unlogged.length > 0) {
      return [
        errorFinding(
          'NOT_STREAMABLE',
          `changes to ${unlogged.join(', ')} are not logged`,
          `Run ${unlogged.map((sql) => `ALTER TABLE ${sql} SET LOGGED;`).join(' ')} or ${SCAN_INSTEAD}`,
        ),
      ];
    }

    const uses = watches.filter((watch) => watch.table === table);
    const needed = [...new Set(uses.flatMap(({ columns }) => columns.map(({ name }) => name)))];
    // Old values that the state store remembers need not be logged.
    const untracked = uses.filter((watch) => !trackingOf(watch)).flatMap(({ columns }) => columns);
    const lacking = leaves.filter(
      (leaf) => !leaf.full && !untracked.every(({ name }) => leaf.identity?.includes(name)),
    );
    // From 18 on, an unsent generated column anywhere in the identity blocks the application.
    const everyColumn = table.columns.map(({ name }) => name);
    const identity = leaves.flatMap((leaf) => (leaf.full ? everyColumn : (leaf.identity ?? [])));
    const fullHarms =
      how.version >= 180000 && generatedFindings(table, everyColumn, how).length > 0;
    const generated = how.version >= 180000 ? [...needed, ...identity] : needed;
    const findings = generatedFindings(table, generated, how);
    if (how.managed) findings.push(...laterPartitionFindings(table));
    if (lacking.length > 0) {
      findings.push(
        errorFinding(
          'REPLICA_IDENTITY',
          `an UPDATE or DELETE on ${table.name} does not log the old ${needed.join(', ')}, which ${needed.length > 1 ? 'lead' : 'leads'} to its documents`,
          fullHarms
            ? indexRemedy(table, needed, lacking)
            : `Run ${lacking.map(({ sql }) => `ALTER TABLE ${sql} REPLICA IDENTITY FULL;`).join(' ')}`,
        ),
      );
    }
    return findings;
  });
}
