import { eventually } from '../../support/eventually';
import { type PrivatePostgres, startPrivatePostgres } from '../../support/private-postgres';
import { allFindings, listedKeys, mirror, statementsOf, useBench } from './harness';

let server: PrivatePostgres;
beforeAll(async () => void (server = await startPrivatePostgres()));
afterAll(() => server.close());

const bench = useBench(() => server.url);

beforeEach(() =>
  bench.query(`CREATE TABLE t (id int PRIMARY KEY, body text); INSERT INTO t VALUES (1, 'old')`),
);

async function configure(name: string, value: string) {
  await bench.query(`ALTER SYSTEM SET ${name} = '${value}'`);
  await bench.query('SELECT pg_reload_conf()');
  await eventually(async () => (await bench.query(`SHOW ${name}`))[0][name] === value);
}

describe('with a synchronous standby that never answers', () => {
  const release = () => configure('synchronous_standby_names', '');
  afterEach(release);

  /** Leaves a commit that is in the log and that no query can see. Gives the body that it wrote. */
  async function stallCommit(): Promise<string> {
    await configure('synchronous_standby_names', 'absent');
    const waiting = () => bench.query(`SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'`);
    // Commits still pass until the checkpointer has read the setting too.
    for (let attempt = 1; ; attempt++) {
      const body = `new ${attempt}`;
      let passed = false;
      void bench.query('UPDATE t SET body = $1', [body]).then(() => (passed = true));
      await eventually(async () => passed || (await waiting()).length > 0);
      if ((await bench.query('SELECT body FROM t'))[0].body !== body) return body;
    }
  }

  /** Returns once the source has asked, several times over, whether the commit is visible. */
  async function sourceIsWaiting() {
    const asked = new Set<string>();
    await eventually(
      async () => {
        const [{ last }] =
          await bench.query(`SELECT max(query_start)::text AS last FROM pg_stat_activity
        WHERE application_name = 'keelsync' AND backend_type = 'client backend'`);
        return asked.add(last).size > 3;
      },
      { timeoutMs: 20_000 },
    );
  }

  test('a streamed key is held back until a read can see its change', async () => {
    const copy = await mirror(bench.open(['t']));
    const body = await stallCommit();
    let caught = false;
    const catching = copy.catchUp().then(() => (caught = true));
    await sourceIsWaiting();
    expect(caught).toBe(false);
    await release();
    await catching;
    expect(copy.documents()[1].body).toBe(body);
  });

  test('a new cursor is not handed out before the commits behind it are visible', async () => {
    await bench.query('CREATE PUBLICATION mine FOR TABLE t');
    await bench.query(`SELECT pg_create_logical_replication_slot('mine', 'pgoutput')`);
    const body = await stallCommit();
    const mirroring = mirror(bench.open(['t'], { slot: 'mine', publication: 'mine' }));
    await sourceIsWaiting();
    await release();
    expect((await mirroring).documents()[1].body).toBe(body);
  });

  test('Keelsync refuses to count as that standby', async () => {
    const copy = await mirror(bench.open(['t']));
    await configure('synchronous_standby_names', 'ANY 1 (other, *)');
    const error = { code: 'SYNCHRONOUS_STANDBY' };
    await expect(copy.catchUp()).rejects.toMatchObject(error);
    await expect(copy.changes.follow(copy.start)).rejects.toMatchObject(error);
    expect(await allFindings(copy)).toMatchObject([error]);
  });
});

test('a stalled reader does not hold up a shutdown, is told to retry, and loses nothing', async () => {
  const copy = await mirror(bench.open(['t']));
  const identity = await copy.source.identity();
  await copy.catchUp();
  await bench.query('INSERT INTO t VALUES (2); CREATE UNLOGGED TABLE witness AS SELECT 1');
  await server.restart();
  // Only a clean shutdown keeps the rows of an unlogged table.
  expect(await bench.query('TABLE witness')).toHaveLength(1);
  await expect(copy.feed.next(10)).rejects.toMatchObject({ blame: 'transient' });
  const again = await mirror(bench.open(['t']));
  expect((await again.catchUp()).keys).toEqual({ 'public.t': ['2'] });
  expect(await again.source.identity()).toBe(identity);
});

test('unlimited retention is warned of, and a slot beyond the limit is lost and made again', async () => {
  const opened = bench.open(['t']);
  const { changes } = opened;
  const [warning] = await changes.check();
  expect(warning).toMatchObject({ level: 'warning', code: 'WAL_UNLIMITED' });
  for (const sql of statementsOf(warning)) await bench.query(sql);
  await eventually(async () => expect(await changes.check()).toEqual([]));

  const copy = await mirror(opened);
  await copy.feed.close();
  await bench.query('CREATE TABLE filler AS SELECT generate_series(1, 30000) AS n');
  const state = await changes.inspect();
  expect(state.status === 'present' && state.retainedBytes).toBeGreaterThan(1_000_000);

  await configure('max_slot_wal_keep_size', '1MB');
  await eventually(async () => {
    await bench.query('INSERT INTO filler VALUES (0); SELECT pg_switch_wal()');
    await bench.query('CHECKPOINT');
    return (await changes.inspect()).status === 'lost';
  });
  await configure('max_slot_wal_keep_size', '-1');
  await expect(changes.follow(copy.start)).rejects.toMatchObject({ code: 'CURSOR_LOST' });
  expect(changes.compare(await changes.create(), copy.start)).toBeGreaterThan(0);
});

test('without logical wal_level or a free slot, streaming is refused and scanning works', async () => {
  await server.restart({ wal_level: 'replica', max_replication_slots: 0 });
  const opened = bench.open(['t']);
  const findings = await allFindings(opened);
  expect(findings.map(({ code }) => code)).toEqual(['WAL_LEVEL', 'NO_FREE_SLOT']);
  await expect(opened.changes.publish()).rejects.toMatchObject({ code: 'WAL_LEVEL' });
  expect(await bench.query('SELECT FROM pg_publication')).toEqual([]);
  expect(await listedKeys(opened.source, (await opened.source.targets())[0])).toEqual(['1']);

  // Flags on the command line outrank ALTER SYSTEM, so the server is given what the remedies wrote.
  for (const sql of findings.flatMap(statementsOf)) await bench.query(sql);
  const written = await bench.query(
    `SELECT name, setting FROM pg_file_settings WHERE sourcefile LIKE '%auto.conf'`,
  );
  await server.restart(Object.fromEntries(written.map(({ name, setting }) => [name, setting])));
  expect(await allFindings(bench.open(['t']))).toEqual([]);
});
