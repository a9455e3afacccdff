import { useDestination } from '../../support/destinations';
import { useInstallation } from '../../support/installation';
import { useDatabase } from '../../support/postgres';
import { NO_DRIFT } from './shop';

const keelsync = useInstallation();
const db = useDatabase();

describe.each(['opensearch', 'elasticsearch'] as const)('in %s', (kind) => {
  const index = useDestination(kind);
  const connector = (table: object, sink: object = {}, more: object = {}) => ({
    shop: {
      source: { kind: 'postgres', url: db.url, tables: [{ name: 't', ids: 'plain', ...table }] },
      sink: { ...index.sink, ...sink },
      ...more,
    },
  });
  async function hits(): Promise<string[]> {
    await keelsync.ok('wait', 'shop');
    const found = await index.rest('POST', `${index.name}/_search`, { size: 1000 });
    return found.hits.hits
      .map(({ _id, _routing }: any) => (_routing ? `${_id}@${_routing}` : _id))
      .sort();
  }
  const expectClean = async () =>
    expect(await keelsync.ok('verify', 'shop', '--deep')).toMatchObject({ drift: NO_DRIFT });

  test('a plain id is the bare key, with its separators escaped, and leads back to its row', async () => {
    await db.query(
      `CREATE TABLE t (a text, b text, PRIMARY KEY (a, b)); INSERT INTO t VALUES ('x|y', 'z'), ('x', 'y|z'), ('\\', ''), ('p', 'q'), (repeat('k', 600), '')`,
    );
    await keelsync.apply(connector({}));
    const ids = ['\\\\|', expect.stringMatching(/^public.t:#/), 'p|q', 'x\\|y|z', 'x|y\\|z'];
    expect(await hits()).toEqual(ids);
    await keelsync.ok('drain', 'shop');
    await db.query(`DELETE FROM t WHERE a = 'x|y' OR length(a) > 500`);
    await keelsync.ok('resume', 'shop');
    expect(await hits()).toEqual(['\\\\|', 'p|q', 'x|y\\|z']);

    keelsync.configure(connector({ ids: undefined }));
    expect((await keelsync.cli('apply')).notes).toContain('indexed twice');
  });

  test("another tool's documents are refused until adopt, and its orphans go through the rail", async () => {
    await db.query('CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)');
    for (const id of [1, 7, 8, 9])
      await index.rest('PUT', `${index.name}/_doc/${id}?refresh`, { id, theirs: true });
    keelsync.configure(connector({}, { allowForeign: true }));
    expect((await keelsync.cli('apply')).notes).toContain('sink.adopt');

    await keelsync.apply(connector({}, { adopt: true }));
    expect(await hits()).toEqual(['1', '2', '7', '8', '9']);
    expect(await keelsync.ok('holds', 'shop', '--all')).toMatchObject([{ ids: ['7', '8', '9'] }]);
    await keelsync.ok('approve', 'shop');
    expect(await index.documents({ refresh: true })).toEqual({ 1: { id: 1 }, 2: { id: 2 } });
  });

  test('without adopt, a document that somebody adds to the index is never deleted', async () => {
    await db.query('CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)');
    await keelsync.apply(connector({}));
    await hits();
    await index.rest('PUT', `${index.name}/_doc/9?refresh`, {});
    await keelsync.ok('reconcile', 'shop');
    expect(await hits()).toEqual(['1', '2', '3', '9']);
  });

  test.each(['stream', 'scan'])(
    'in a %s, a document whose routing changes leaves no twin',
    async (mode) => {
      await db.query(
        `CREATE TABLE t (id int PRIMARY KEY, tenant text); INSERT INTO t SELECT n, 't' || n FROM generate_series(1, 20) n`,
      );
      const config = (table: object) =>
        connector(
          { exclude: ['tenant'], ...table },
          { settings: { number_of_shards: 4 } },
          mode === 'scan' ? { schedule: '1d' } : {},
        );
      async function change(sql: string) {
        await keelsync.ok('wait', 'shop');
        await db.query(sql);
        if (mode === 'scan') await keelsync.ok('sync', 'shop');
      }
      const expected = async (hit = `id || '@' || coalesce(tenant, id::text)`) =>
        (await db.query(`SELECT (${hit})::text AS hit FROM t`)).map((row) => row.hit).sort();

      await keelsync.apply(config({ routing: 'tenant' }));
      for (const sql of [
        `UPDATE t SET tenant = 'u' || id`,
        'UPDATE t SET tenant = NULL WHERE id < 6',
        'DELETE FROM t WHERE id % 4 = 0',
      ]) {
        await change(sql);
        expect(await hits()).toEqual(await expected());
      }
      await expectClean();
      await keelsync.ok('rebuild', 'shop');
      expect(await hits()).toEqual(await expected());

      await keelsync.apply(config({}));
      expect(await hits()).toEqual(await expected('id'));
      await expectClean();
    },
  );
});

test('tables with plain ids cannot share an index, and adopt needs them', async () => {
  const sink = { kind: 'opensearch', url: 'http://search.invalid', index: 'all', adopt: true };
  keelsync.configure({
    shop: {
      source: { kind: 'postgres', url: db.url, tables: [{ name: 'a', ids: 'plain' }, 'b'] },
      sink,
    },
  });
  expect(await keelsync.cli('check')).toMatchObject({
    status: 2,
    notes: expect.stringMatching(/(?=[^]*index of its own)(?=[^]*sink.adopt)/),
  });
});
