import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { createDatabase } from '../support/postgres';
import { startPrivatePostgres } from '../support/private-postgres';
import { useProject } from './project';

const project = useProject();
const SECRET = 'tangerine-42';

const hangsUp = createServer((socket) => socket.destroy());
let broken: string;
beforeAll(async () => {
  await once(hangsUp.listen(0, '127.0.0.1'), 'listening');
  broken = `127.0.0.1:${(hangsUp.address() as AddressInfo).port}`;
});
afterAll(() => void hangsUp.close());

async function expectRefusal(line: string, status: number, error: object, env = {}) {
  const ended = await project.run(`${line} --json`, env);
  expect(ended).toMatchObject({ status, json: { error } });
  expect(ended.json.error.remedy).toMatch(/\w/);
  expect(ended.stderr).toContain(ended.json.error.message.split('\n')[0]);
  expect(ended.stdout + ended.stderr).not.toContain(SECRET);
  return ended.json;
}

afterEach(async () => {
  const made = await project.db.query(`
    SELECT nspname FROM pg_namespace WHERE nspname = 'keelsync'
    UNION ALL SELECT pubname FROM pg_publication
    UNION ALL SELECT slot_name FROM pg_replication_slots WHERE database = current_database()`);
  expect(made).toEqual([]);
  expect((await fetch(`${project.sink.url}/${project.sink.index}`)).status).toBe(404);
  const agent = project.temporal.workflow.getHandle(`${project.db.name}/shop`);
  await expect(agent.describe()).rejects.toThrow(/not found/);
});

describe('bad input gets its cause and remedy, shows no secret, and leaves nothing half made', () => {
  test.each([
    '',
    'statsu',
    'pause',
    'sync shop --ful',
    'wait shop --timeout soon',
    'dashboard --port 70000',
    'reconcile shop --target=',
    'remove shop --purge --force',
    'remove shop --leave-slot',
  ])('keelsync %s', async (line) => void (await expectRefusal(line, 2, { code: 'USAGE' })));

  test('no config file', async () => {
    await expectRefusal('apply --config absent.yaml', 2, { code: 'CONFIG_UNREADABLE' });
  });

  test('an unknown key', async () => {
    project.configure({ shop: { shedule: '5m' } });
    const message = expect.stringMatching(/^keelsync\.yaml:\d+:5: .*did you mean "schedule"/);
    await expectRefusal('apply', 2, { message });
  });

  test('an unset variable', async () => {
    project.configure({ shop: { source: { ...project.source, url: '${NEVER_SET}' } } });
    await expectRefusal('apply', 2, { message: expect.stringContaining('NEVER_SET') });
  });

  test('no state store, a malformed one, or one out of reach', async () => {
    project.configure({ shop: {} });
    const state = (url: string) => ({ KEELSYNC_STATE_URL: url });
    await expectRefusal('apply', 2, { code: 'NO_STATE' }, state(''));
    const malformed = state(`postgres://app:${SECRET}#/@${broken}/x`);
    await expectRefusal('status', 2, { code: 'STATE_URL_INVALID' }, malformed);
    const unreachable = state(`postgres://app:${SECRET}@${broken}/x`);
    await expectRefusal('apply', 1, { code: 'STATE_UNREACHABLE' }, unreachable);
  });

  test('an unknown log level', async () => {
    await expectRefusal('status', 2, { code: 'LOG_LEVEL_INVALID' }, { KEELSYNC_LOG_LEVEL: 'loud' });
  });

  test('a command before the first apply', async () => {
    await expectRefusal('pause shop', 1, { code: 'NOT_APPLIED' });
  });

  test('a Temporal namespace that does not exist', async () => {
    project.configure({ shop: {} }, { temporal: { namespace: project.db.name } });
    await expectRefusal('apply', 1, { code: 'TEMPORAL_NAMESPACE' });
  });

  test('a source and a sink out of reach are both reported', async () => {
    const source = { ...project.source, url: `postgres://app:${SECRET}@${broken}/x` };
    const sink = { ...project.sink, url: `http://app:${SECRET}@${broken}` };
    project.configure({ shop: { source, sink } });
    const { findings } = await expectRefusal('apply', 1, { code: 'POSTGRES_UNREACHABLE' });
    expect(findings.map(({ code }: any) => code)).toEqual([
      'LITERAL_SECRET',
      'LITERAL_SECRET',
      'POSTGRES_UNREACHABLE',
      'SINK_UNREACHABLE',
    ]);
  });

  test('a table without a key, even beside a sound connector', async () => {
    await project.db.query('CREATE TABLE notes (body text)');
    project.configure({ shop: {}, notes: { source: { ...project.source, tables: ['notes'] } } });
    await expectRefusal('apply', 2, {
      message: 'notes: source.tables[0].key: public.notes has no primary key',
    });
  });

  test('a missing privilege, which the printed GRANT mends', async () => {
    const role = project.db.name;
    await project.db.query(`CREATE ROLE ${role} LOGIN`);
    try {
      const url = Object.assign(new URL(project.db.url), { username: role }).href;
      project.configure({ shop: { source: { ...project.source, url }, schedule: '1h' } });
      const { error } = await expectRefusal('apply', 1, {});
      await project.db.query(/GRANT .*;/.exec(error.remedy)![0]);
      expect(await project.run('check --json')).toMatchObject({ status: 0, json: { ok: true } });
    } finally {
      await project.db.query(`DROP OWNED BY ${role}; DROP ROLE ${role}`);
    }
  });

  test('a wal_level that is not logical', async () => {
    const server = await startPrivatePostgres({ settings: { wal_level: 'replica' } });
    try {
      const other = await createDatabase(server.url);
      await other.query('CREATE TABLE items (id int PRIMARY KEY)');
      await other.pool.end();
      project.configure({ shop: { source: { ...project.source, url: other.url } } });
      await expectRefusal('apply', 1, { remedy: expect.stringContaining('SET wal_level') });
    } finally {
      await server.close();
    }
  });
});
