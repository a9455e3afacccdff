import { Client } from 'pg';
import { uniqueName } from '../../support/postgres';
import { servers } from '../../support/servers';
import {
  allFindings,
  listedKeys,
  mirror,
  type Opened,
  type Options,
  statementsOf,
  type Tables,
  useBench,
} from './harness';

const bench = useBench();

beforeEach(() =>
  bench.query(`
    CREATE SCHEMA shop; CREATE TABLE shop.t (id int PRIMARY KEY, note text);
    INSERT INTO shop.t SELECT generate_series(1, 5)`),
);

async function createRole(attributes = '') {
  const role = uniqueName('Role');
  await bench.query(`CREATE ROLE "${role}" LOGIN PASSWORD 'role-password' ${attributes}`);
  bench.afterwards(async () => {
    const admin = new Client({ connectionString: servers.postgresUrl });
    await admin.connect();
    await admin.query(`DROP ROLE "${role}"`).finally(() => admin.end());
  });
  const url = Object.assign(new URL(bench.url), { username: role, password: 'role-password' });
  return { role: `"${role}"`, url: url.href };
}

/** Runs each remedy as printed, then expects a clean check. Gives the codes that it met. */
async function applyRemedies(opened: Opened): Promise<string[]> {
  const findings = await allFindings(opened);
  for (const sql of findings.flatMap(statementsOf)) await bench.query(sql);
  expect(await allFindings(opened)).toEqual([]);
  return findings.map(({ code }) => code).sort();
}

async function expectStreaming(opened: Opened, sql = 'DELETE FROM shop.t WHERE id = 1') {
  const copy = await mirror(opened);
  const before = copy.documents();
  await bench.query(sql);
  await copy.catchUp();
  expect(copy.documents()).not.toEqual(before);
  return copy;
}

describe('a role that is no superuser', () => {
  test("streams another's tables once the remedies have been run", async () => {
    const { url } = await createRole();
    const codes = await applyRemedies(bench.open(['shop.t'], { url, publication: 'mine' }));
    expect(codes).toEqual(['PUBLICATION_MISSING', 'REPLICATION_PRIVILEGE', 'SELECT_PRIVILEGE']);
    const copy = await expectStreaming(bench.open(['shop.t'], { url, publication: 'mine' }));
    expect(await copy.source.identity()).toMatch(/^-?\d+\/\d+$/);
    const successor = bench.open(['shop.t'], { url, publication: 'mine' }).changes;
    await successor.follow(copy.start);
    await successor.drop({ everything: true });
    expect(await successor.inspect()).toEqual({ status: 'absent' });
  });

  test('is told how the owner makes the publication that it may not', async () => {
    const { url } = await createRole('REPLICATION IN ROLE pg_read_all_data');
    const [finding] = await allFindings(bench.open(['shop.t'], { url }));
    expect(finding.code).toBe('PUBLICATION_PRIVILEGE');
    await bench.query(statementsOf(finding).join(''));
    const [, publication] = /set source\.publication: (\w+)/.exec(finding.remedy)!;
    await expectStreaming(bench.open(['shop.t'], { url, publication }));
  });

  test('makes and drops the publication for tables that it owns', async () => {
    const { role, url } = await createRole('REPLICATION');
    await bench.query(`ALTER SCHEMA shop OWNER TO ${role}; ALTER TABLE shop.t OWNER TO ${role}`);
    expect(await applyRemedies(bench.open(['shop.t'], { url }))).toEqual(['PUBLICATION_PRIVILEGE']);
    const { changes } = await expectStreaming(bench.open(['shop.t'], { url }));
    await changes.drop({ everything: true });
    expect(await bench.query('SELECT FROM pg_publication')).toEqual([]);
  });

  test('needs only the columns that it shows, and no right to write to the log', async () => {
    const { role, url } = await createRole('REPLICATION');
    await bench.query(`
      GRANT USAGE ON SCHEMA shop TO ${role}; GRANT SELECT (id) ON shop.t TO ${role};
      REVOKE EXECUTE ON ROUTINE ${await emitters()} FROM PUBLIC;
      CREATE PUBLICATION mine FOR TABLE shop.t`);
    const tables = [{ name: 'shop.t', columns: ['id'], where: 'id < 4' }];
    const opened = bench.open(tables, { url, publication: 'mine' });
    expect(await allFindings(opened)).toEqual([]);
    expect(Object.keys((await expectStreaming(opened)).documents())).toEqual(['2', '3']);
  });

  async function emitters(): Promise<string> {
    const [{ list }] = await bench.query(`SELECT string_agg(oid::regprocedure::text, ', ') AS list
      FROM pg_proc WHERE proname = 'pg_logical_emit_message'`);
    return list;
  }

  test('gets an error, not fewer rows, when a policy starts to hide some', async () => {
    const { url } = await createRole('IN ROLE pg_read_all_data');
    const { source } = bench.open(['shop.t'], { url });
    const [target] = await source.targets();
    await bench.query(`
      ALTER TABLE shop.t ENABLE ROW LEVEL SECURITY; CREATE POLICY most ON shop.t USING (id > 1)`);
    const error = { blame: 'operator', message: expect.stringContaining('row-level security') };
    await expect(listedKeys(source, target)).rejects.toMatchObject(error);
    await expect(source.read(target, [{ key: '1' }])).rejects.toMatchObject(error);
    await expect(source.digests!(target, { hashes: false })).rejects.toMatchObject(error);

    const [finding] = await source.check();
    expect(finding.code).toBe('ROW_SECURITY');
    await bench.query(statementsOf(finding).join(''));
    expect(await listedKeys(source, target)).toHaveLength(5);
  });
});

test.each<[string, string, Tables, Options, string[]]>([
  [
    'no replica identity',
    'ALTER TABLE shop.t REPLICA IDENTITY NOTHING',
    ['shop.t'],
    {},
    ['REPLICA_IDENTITY'],
  ],
  [
    'a deferrable key',
    'ALTER TABLE shop.t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id) DEFERRABLE',
    ['shop.t'],
    {},
    ['REPLICA_IDENTITY'],
  ],
  ['an unlogged table', 'ALTER TABLE shop.t SET UNLOGGED', ['shop.t'], {}, ['NOT_STREAMABLE']],
  [
    'a declared key that nothing enforces',
    'ALTER TABLE shop.t DROP CONSTRAINT t_pkey, ALTER id DROP NOT NULL',
    [{ name: 'shop.t', key: ['id'] }],
    {},
    ['INDEX_MISSING', 'KEY_NOT_UNIQUE', 'REPLICA_IDENTITY'],
  ],
  [
    'joins without indexes',
    `ALTER TABLE shop.t ADD "Kind" int; CREATE TABLE kinds (id int PRIMARY KEY);
     CREATE TABLE notes (t_id int REFERENCES shop.t)`,
    [
      {
        name: 'shop.t',
        embed: { notes: { table: 'notes' }, kind: { table: 'kinds', on: { Kind: 'id' } } },
      },
    ],
    {},
    ['INDEX_MISSING', 'INDEX_MISSING', 'REPLICA_IDENTITY'],
  ],
  [
    'a publication that lacks the table and deletes',
    `CREATE PUBLICATION mine WITH (publish = 'insert')`,
    ['shop.t'],
    { publication: 'mine' },
    ['PUBLICATION_INCOMPLETE', 'PUBLICATION_INCOMPLETE'],
  ],
  [
    'a publication with a row filter',
    'CREATE PUBLICATION mine FOR TABLE shop.t WHERE (id > 3)',
    ['shop.t'],
    { publication: 'mine' },
    ['PUBLICATION_INCOMPLETE'],
  ],
  [
    'a publication that would not send a generated column of the replica identity',
    `ALTER TABLE shop.t ADD twice int GENERATED ALWAYS AS (2 * id) STORED, REPLICA IDENTITY FULL;
     CREATE PUBLICATION mine FOR TABLE shop.t`,
    ['shop.t'],
    { publication: 'mine' },
    ['GENERATED_COLUMN'],
  ],
])(
  '%s: nothing is made, and the remedies work as printed',
  async (_name, sql, tables, options, codes) => {
    await bench.query(sql);
    const opened = bench.open(tables, options);
    await expect(opened.changes.publish()).rejects.toMatchObject({ blame: 'operator' });
    expect(await bench.query(`SELECT FROM pg_publication WHERE pubname <> 'mine'`)).toEqual([]);
    expect(await applyRemedies(opened)).toEqual(codes);
    await expectStreaming(opened);
  },
);

test("a partitioned table is refused if publishing it would break a later partition's updates", async () => {
  await bench.query(`
    CREATE TABLE p (id int NOT NULL UNIQUE) PARTITION BY RANGE (id);
    CREATE TABLE p_a PARTITION OF p FOR VALUES FROM (0) TO (10); ALTER TABLE p_a REPLICA IDENTITY FULL`);
  const opened = bench.open([{ name: 'p', key: ['id'] }]);
  expect(await applyRemedies(opened)).toEqual(['REPLICA_IDENTITY']);
  await expectStreaming(
    opened,
    'CREATE TABLE p_b PARTITION OF p DEFAULT; INSERT INTO p VALUES (11); UPDATE p SET id = 12',
  );
});

test.each<[string, Tables[number], string]>([
  ['TABLE_MISSING', 'shop.T', 'shop.T does not exist'],
  ['KEY_MISSING', 'keyless', 'public.keyless has no primary key'],
  ['COLUMN_MISSING', { name: 'shop.t', columns: ['nope'] }, 'no column "nope"'],
  ['QUERY_INVALID', { name: 'shop.t', where: 'nope = 1' }, '"nope" does not exist'],
  ['QUERY_INVALID', { name: 'shop.t', where: 'true) OR (true' }, 'syntax error'],
  ['QUERY_INVALID', { name: 'shop.t', where: 'true; SELECT 1' }, 'multiple commands'],
  ['QUERY_INVALID', { name: 'shop.t', where: 'id = $1' }, 'the where of shop.t'],
  ['JOIN_MISSING', { name: 'shop.t', embed: { k: { table: 'keyless' } } }, 'no foreign key'],
  ['FIELD_NAME', { name: 'shop.t', embed: { id: { table: 'keyless' } } }, 'same name'],
  ['NOT_STREAMABLE', { name: 'shown', key: ['id'] }, 'is a view'],
])('%s is reported for %j', async (code, table, cause) => {
  await bench.query('CREATE TABLE keyless (n int); CREATE VIEW shown AS TABLE shop.t');
  const [finding] = await allFindings(bench.open([table]));
  expect(finding).toMatchObject({ level: 'error', code, message: expect.stringContaining(cause) });
});

test('a slot of another kind under our name is reported and never dropped', async () => {
  const slot = bench.name;
  await bench.query(`SELECT pg_create_logical_replication_slot($1, 'test_decoding')`, [slot]);
  const opened = bench.open(['shop.t'], { slot });
  await expect(opened.changes.create()).rejects.toMatchObject({ code: 'SLOT_FOREIGN' });
  await opened.changes.drop({ everything: true });
  expect(await applyRemedies(opened)).toEqual(['SLOT_FOREIGN']);
});

test('a wrong database or user is named', async () => {
  const check = (change: Partial<URL>) =>
    bench.open(['t'], { url: Object.assign(new URL(bench.url), change).href }).source.check();
  await expect(check({ pathname: '/nope' })).rejects.toMatchObject({
    code: 'POSTGRES_NO_DATABASE',
  });
  await expect(check({ username: 'nope' })).rejects.toMatchObject({ code: 'POSTGRES_AUTH' });
  expect(() => bench.open(['t'], { url: 'host=db' })).toThrow('not a Postgres URL');
});
