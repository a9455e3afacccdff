// Tests what streaming needs of the server and of each table, and prints the statement that mends it.

import type { Finding } from '../../../model/errors';
import { errorFinding, warningFinding } from '../../sql/errors';
import { uniqueIndexWithin } from '../../sql/schema';
import { watchedTables } from '../../sql/watches';
import { accountOf, type Table } from '../catalog/catalog';
import { grantOf, type Plan } from '../catalog/plan';
import type { Database, Session } from '../database';
import { errnoOf, isDenied } from '../errors';
import { openDump } from '../log/dump';
import { logEnd, logStatus } from '../log/server';
import { requireProcess } from '../log/visibility';
import { quoteName } from '../tokens';
import type { Lineage } from './lineage';
import { unsteadyFindings, viewFindings } from './steadiness';

const VARIABLES = [
  'log_bin',
  'binlog_format',
  'binlog_row_image',
  'binlog_transaction_compression',
  'binlog_expire_logs_seconds',
  'gtid_mode',
  'log_replica_updates',
  'log_slave_updates',
  'read_only',
  'basedir',
];
const REQUIRED = {
  binlog_format: 'ROW',
  binlog_row_image: 'FULL',
  binlog_transaction_compression: 'OFF',
};
const SCAN_INSTEAD = 'or give the connector a schedule, so that it scans.';
const DAY_SECONDS = 86_400;

export interface Readiness {
  findings: Finding[];
  isLogged(schema: string): boolean;
}

/** Undefined if the account may not do it. MariaDB refuses its log as it does a wrong password. */
function ifAllowed<T>(work: Promise<T>): Promise<{ value: T } | undefined> {
  return work.then(
    (value) => ({ value }),
    (error: unknown) => {
      if (isDenied(error) || errnoOf(error) === 1045) return undefined;
      throw error;
    },
  );
}

async function grantFinding(db: Session, privileges: string[]): Promise<Finding> {
  const account = await accountOf(db);
  return errorFinding(
    'REPLICATION_PRIVILEGE',
    `the account ${account} may not follow the binary log`,
    `Run GRANT ${privileges.join(', ')} ON *.* TO ${account};`,
  );
}

function settingFindings(
  settings: Map<string, string>,
  mariadb: boolean,
  replicates: boolean,
): Finding[] {
  const managed = /rdsdbbin|cloudsql|azure/i.test(settings.get('basedir') ?? '');
  function set(name: string, value: string): string {
    if (managed) return `Set the server parameter ${name} to ${value} in your provider's console.`;
    return mariadb
      ? `Run SET GLOBAL ${name} = ${value}; and put the same in the server's option file.`
      : `Run SET PERSIST ${name} = ${value};`;
  }
  const findings = Object.entries(REQUIRED)
    .filter(([name, value]) => (settings.get(name) ?? value) !== value)
    .map(([name, value]) =>
      errorFinding(
        name === 'binlog_transaction_compression' ? 'BINLOG_COMPRESSION' : name.toUpperCase(),
        `${name} is ${settings.get(name)}, so the log does not tell which rows changed`,
        `${set(name, `'${value}'`)} Sessions that are open keep the old value until they reconnect.`,
      ),
    );
  const relays = settings.get('log_replica_updates') ?? settings.get('log_slave_updates');
  if (replicates && relays === 'OFF') {
    findings.push(
      errorFinding(
        'READ_REPLICA',
        'the server is a replica, and leaves what it applies out of its binary log',
        `Point source.url at the primary, or start this server with ${mariadb ? 'log_slave_updates' : 'log_replica_updates'}, ${SCAN_INSTEAD}`,
      ),
    );
  }
  const kept = Number(settings.get('binlog_expire_logs_seconds'));
  if (kept > 0 && kept < DAY_SECONDS) {
    const message = `the server keeps its binary log for ${kept} s, so a longer pause or outage needs a new bootstrap`;
    findings.push(
      warningFinding('BINLOG_RETENTION', message, set('binlog_expire_logs_seconds', '604800')),
    );
  }
  return findings;
}

export async function assessServer(db: Session): Promise<Readiness> {
  const mariadb = await db.isMariadb();
  const settings = new Map(
    await db.tuples<[string, string]>(
      `SHOW GLOBAL VARIABLES WHERE variable_name IN ('${VARIABLES.join("', '")}')`,
    ),
  );
  // MySQL shows its replication only to privileged accounts, and logs what it applies unless told not to.
  const replicates = mariadb
    ? Number((await db.tuples("SHOW GLOBAL STATUS LIKE 'Slaves_running'"))[0]?.[1]) > 0
    : settings.get('read_only') !== 'OFF';
  const findings = settingFindings(settings, mariadb, replicates);
  if (settings.get('log_bin') !== 'ON') {
    const remedy = `Put log_bin in the server's option file, take out any skip-log-bin, and restart it, ${SCAN_INSTEAD} On a managed service, turn on automatic backups.`;
    findings.unshift(errorFinding('BINLOG_OFF', 'the binary log is off', remedy));
  }
  const status = await ifAllowed(logStatus(db));
  const seesCommits =
    mariadb || settings.get('gtid_mode') === 'ON' || (await ifAllowed(requireProcess(db)));
  const lacking = [
    ...(status ? [] : ['REPLICATION SLAVE', 'REPLICATION CLIENT']),
    ...(seesCommits ? [] : ['PROCESS']),
  ];
  if (lacking.length > 0) findings.push(await grantFinding(db, lacking));
  const [only = [], ignored = []] = (status?.value ?? [])
    .slice(2, 4)
    .map((list) => list.split(',').filter(Boolean));
  return {
    findings,
    isLogged: (schema) => (only.length > 0 ? only.includes(schema) : !ignored.includes(schema)),
  };
}

/** Asks for the log, since only that shows whether the account may, and whether a proxy passes it on. */
export async function dumpFindings(db: Database): Promise<Finding[]> {
  const dump = await openDump(db, await db.together(logEnd), 'offset');
  async function first(): Promise<void> {
    while (!dump.take()) await dump.wait(1000);
  }
  const allowed = await ifAllowed(first()).finally(dump.close);
  return allowed ? [] : [await grantFinding(db, ['REPLICATION SLAVE'])];
}

/** Stream mode pages by key and has no listing that would notice a duplicate. */
function keyFindings({ table, key, indexOrder }: Plan): Finding[] {
  if (indexOrder || !table.stored) return [];
  const names = (columns: typeof key): string =>
    columns.map(({ name }) => quoteName(name)).join(', ');
  const nullable = key.filter(({ notNull }) => !notNull);
  // MODIFY restates a whole column, so a printed one could drop its default or its comment.
  const steps = [
    ...(nullable.length > 0 ? [`Make ${names(nullable)} NOT NULL.`] : []),
    ...(uniqueIndexWithin(table, key)
      ? []
      : [`Run ALTER TABLE ${table.sql} ADD UNIQUE (${names(key)}), LOCK=NONE;`]),
  ];
  return [
    errorFinding(
      'KEY_NOT_UNIQUE',
      `nothing makes the key of ${table.name} unique and non-null`,
      steps.join(' '),
    ),
  ];
}

export async function planFindings(
  db: Session,
  { plan, links, hidden }: Lineage,
  server: Readiness,
): Promise<Finding[]> {
  const tables = [...new Set([...watchedTables([plan]), ...links.map(({ parent }) => parent)])];
  const findings = [
    ...keyFindings(plan),
    ...(await viewFindings(db, plan)),
    ...(await unsteadyFindings(db, plan)),
  ];
  const partial = tables.filter(({ whole }) => !whole).map(({ name }) => name);
  for (const [names, why] of [
    [partial, 'the log has rows by the places of their columns'],
    [hidden, `their foreign keys change the rows of ${plan.name}, which the log omits`],
  ] as const) {
    if (names.length === 0) continue;
    const message = `the account must see every column of ${names.join(', ')}, because ${why}`;
    findings.push(
      errorFinding('SELECT_PRIVILEGE', message, `Run ${grantOf(await accountOf(db), names)}`),
    );
  }
  const elsewhere = ({ engine }: Table): boolean =>
    /^(federated|mrg_myisam|connect|spider)$/i.test(engine);
  for (const { name, engine } of tables.filter(elsewhere)) {
    const message = `${name} is a ${engine} table, whose rows change without an event`;
    findings.push(
      errorFinding('NOT_STREAMABLE', message, `Use the tables behind it, ${SCAN_INSTEAD}`),
    );
  }
  for (const schema of new Set(tables.map((table) => table.schema))) {
    if (server.isLogged(schema)) continue;
    const remedy = `Change binlog_do_db or binlog_ignore_db in the server's option file and restart it, ${SCAN_INSTEAD}`;
    findings.push(
      errorFinding('BINLOG_FILTER', `the binary log leaves out the database ${schema}`, remedy),
    );
  }
  return findings;
}
