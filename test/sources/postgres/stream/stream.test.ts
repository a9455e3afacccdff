import { placeOf } from '../../../../src/sources/postgres/stream/position';
import { eventually } from '../../../support/eventually';
import { mirror, untilNow, useBench } from '../harness';

const bench = useBench();

beforeEach(() => bench.query('CREATE TABLE t (id int PRIMARY KEY, body text)'));

test('inserts, updates and deletes arrive as keys, with their commit time and the mark', async () => {
  await bench.query(`INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')`);
  const copy = await mirror(bench.open(['t']));
  const before = Date.now();
  await bench.query(`
    INSERT INTO t VALUES (4, 'd'); UPDATE t SET body = 'x' WHERE id = 1; DELETE FROM t WHERE id = 2`);
  const { keys, batches } = await copy.catchUp();
  expect(keys).toEqual({ 'public.t': ['1', '2', '4'] });
  expect(Object.values(copy.documents()).map(({ body }) => body)).toEqual(['x', 'c', 'd']);
  const { committedAt } = batches.find((batch) => batch.keys.size > 0)!;
  expect(committedAt).toBeGreaterThanOrEqual(before);
  expect(committedAt).toBeLessThanOrEqual(Date.now());
  expect(batches.at(-1)!.marked).toBe(true);
});

test('a key that changes and is taken again in one transaction leaves both documents', async () => {
  await bench.query(`INSERT INTO t VALUES (1, 'first')`);
  const copy = await mirror(bench.open(['t']));
  await bench.query(`UPDATE t SET id = 2; INSERT INTO t VALUES (1, 'second')`);
  await copy.catchUp();
  expect(copy.documents()).toEqual({ 1: { id: 1, body: 'second' }, 2: { id: 2, body: 'first' } });
});

test('an untouched out-of-line value, even in the key, and a generated column stay right', async () => {
  await bench.query(`
    CREATE TABLE big (k text PRIMARY KEY, body text, n int, twice int GENERATED ALWAYS AS (2 * n) STORED);
    ALTER TABLE big ALTER k SET STORAGE EXTERNAL, ALTER body SET STORAGE EXTERNAL;
    INSERT INTO big VALUES (repeat('k', 2500), repeat('b', 50000), 1)`);
  const copy = await mirror(bench.open(['big']));
  await bench.query('UPDATE big SET n = 21');
  await copy.catchUp();
  const k = 'k'.repeat(2500);
  expect(copy.documents()).toEqual({ [k]: { k, body: 'b'.repeat(50000), n: 21, twice: 42 } });
});

test('a row enters and leaves with its where, and shows only its columns', async () => {
  await bench.query(`INSERT INTO t VALUES (1, 'draft'), (2, 'sent')`);
  const where = `t.body <> 'draft' -- hidden`;
  const copy = await mirror(bench.open([{ name: 't', columns: ['body'], where }]));
  expect(copy.documents()).toEqual({ 2: { body: 'sent' } });
  await bench.query(`UPDATE t SET body = CASE id WHEN 1 THEN 'paid' ELSE 'draft' END`);
  await copy.catchUp();
  expect(copy.documents()).toEqual({ 1: { body: 'paid' } });
});

test('TRUNCATE CASCADE names exactly the tables that it emptied', async () => {
  await bench.query(`
    CREATE TABLE child (id int PRIMARY KEY REFERENCES t); CREATE TABLE third (id int PRIMARY KEY);
    INSERT INTO t VALUES (1); INSERT INTO child VALUES (1); INSERT INTO third VALUES (1)`);
  const copy = await mirror(bench.open(['t', 'child', 'third']));
  await bench.query('TRUNCATE t CASCADE; INSERT INTO t VALUES (9)');
  const { keys, truncated } = await copy.catchUp();
  expect(truncated).toEqual(['public.child', 'public.t']);
  expect(keys).toEqual({ 'public.t': ['9'] });
});

test('partitions, old and new and in any column order, stream under their parent', async () => {
  await bench.query(`
    CREATE TABLE p (id int, region text, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
    CREATE TABLE p_eu PARTITION OF p FOR VALUES IN ('eu');
    CREATE TABLE p_us (region text NOT NULL, id int NOT NULL);
    ALTER TABLE p ATTACH PARTITION p_us FOR VALUES IN ('us');
    INSERT INTO p VALUES (1, 'eu'), (2, 'eu')`);
  const copy = await mirror(bench.open(['p']));
  await bench.query(`UPDATE p SET region = 'us' WHERE id = 1`);
  await bench.query(`
    CREATE TABLE p_jp PARTITION OF p FOR VALUES IN ('jp'); INSERT INTO p VALUES (3, 'jp')`);
  expect((await copy.catchUp()).truncated).toEqual([]);
  expect(Object.keys(copy.documents()).sort()).toEqual(['["1","us"]', '["2","eu"]', '["3","jp"]']);
  await bench.query('TRUNCATE p_eu');
  expect((await copy.catchUp()).truncated).toEqual(['public.p']);
});

test('a large transaction comes in bounded batches, with no position inside it', async () => {
  const copy = await mirror(bench.open(['t']));
  await bench.query('INSERT INTO t SELECT generate_series(1, 5000)');
  const { batches, keys } = await copy.catchUp(500);
  const filled = batches.filter((batch) => batch.keys.size > 0);
  expect(keys['public.t']).toHaveLength(5000);
  expect(Math.max(...filled.map((batch) => batch.keys.get('public.t')!.length))).toBe(500);
  // The first batch may carry the position of what came before the transaction.
  expect(filled.slice(1, -1).filter(({ position }) => position !== null)).toEqual([]);
});

test('a read of large documents is bounded in bytes, and postpones the rest', async () => {
  await bench.query(`INSERT INTO t SELECT generate_series(1, 60), repeat('x', 400000)`);
  const { source } = bench.open(['t']);
  const [target] = await source.targets();
  const requests = Array.from({ length: 61 }, (_, n) => ({ key: String(n) }));
  const statuses = (await source.read(target, requests)).map(({ status }) => status);
  const count = (wanted: string) => statuses.filter((status) => status === wanted).length;
  expect([count('gone'), count('found'), count('postponed')]).toEqual([1, 21, 39]);
});

describe('the slot', () => {
  const lsnOf = (position: string) => placeOf(position).lsn;
  async function follow(url = bench.url) {
    const { changes } = bench.open(['t'], { url });
    await changes.publish();
    const start = await changes.create();
    const position = async () =>
      lsnOf(((await changes.inspect()) as { position: string }).position);
    return { changes, start, position, feed: await changes.follow(start) };
  }
  async function keysUntilNow(...args: Parameters<typeof untilNow>) {
    const keys: string[] = [];
    for await (const batch of untilNow(...args)) keys.push(...(batch.keys.get('public.t') ?? []));
    return keys;
  }
  async function sender() {
    const [row] = await bench.query(
      `SELECT pid, (extract(epoch FROM reply_time) * 1000)::float8 AS "repliedAt",
         sent_lsn - '0/0' AS sent
       FROM pg_stat_replication JOIN pg_replication_slots ON active_pid = pid
       WHERE database = current_database()`,
    );
    return row;
  }

  test('moves only when acknowledged, and then to exactly that position', async () => {
    const { changes, start, position, feed } = await follow();
    await bench.query('INSERT INTO t VALUES (1)');
    let first = start;
    for await (const batch of untilNow(changes, feed)) first = batch.position ?? first;
    await bench.query('INSERT INTO t VALUES (2)');
    expect(await keysUntilNow(changes, feed)).toEqual(['2']);
    const readAt = Date.now();
    await eventually(async () => (await sender()).repliedAt > readAt);
    expect(await position()).toBe(lsnOf(start));

    feed.acknowledge(first);
    await feed.close();
    await eventually(async () => expect(await position()).toBe(lsnOf(first)));
    expect(await keysUntilNow(changes, await changes.follow(first))).toEqual(['2']);
  });

  test('replays a commit that starts exactly at the acknowledged position', async () => {
    const { changes, start, feed } = await follow();
    await feed.close();
    const one = await bench.begin('INSERT INTO t VALUES (1)');
    const two = await bench.begin('INSERT INTO t VALUES (2), (3)');
    await one.query('COMMIT');
    await two.query('COMMIT');

    // A feed may put both commits in one batch, so the end of the first is asked of the server.
    const [{ end }] = await eventually(() =>
      bench.query(
        `SELECT min(lsn - '0/0') AS "end" FROM pg_logical_slot_peek_binary_changes(
           $1::text::name, NULL, NULL, 'proto_version', '1', 'publication_names', $1::text)
         WHERE get_byte(data, 0) = ascii('C')`,
        [changes.describe().name],
      ),
    );
    const acknowledging = await changes.follow(start);
    acknowledging.acknowledge(end);
    await acknowledging.close();
    expect(await keysUntilNow(changes, await changes.follow(start))).toEqual(['2', '3']);
  });

  test('advances while only other tables are written', async () => {
    const { feed, position } = await follow();
    await bench.query('CREATE TABLE other AS SELECT generate_series(1, 10000)');
    const [{ lsn }] = await bench.query(`SELECT pg_current_wal_lsn() - '0/0' AS lsn`);
    await eventually(async () => {
      const batch = await feed.next(100);
      if (batch.position !== null) feed.acknowledge(batch.position);
      return (await position()) >= BigInt(lsn);
    });
  });

  test('outlives wal_sender_timeout while nobody reads, and holds the server back', async () => {
    const { changes, feed } = await follow(`${bench.url}?options=-c%20wal_sender_timeout%3D2s`);
    const { pid } = await sender();
    await bench.query(`INSERT INTO t SELECT n, repeat('x', 1500) FROM generate_series(1, 40000) n`);
    const mark = await changes.mark();
    const stalledAt = Date.now();
    await eventually(async () => ((await sender())?.repliedAt ?? Infinity) > stalledAt + 4000);
    expect(await sender()).toMatchObject({ pid });
    expect(BigInt((await sender()).sent)).toBeLessThan(lsnOf(mark));
    expect(await keysUntilNow(changes, feed)).toHaveLength(40000);
  });

  test('is taken from a reader that still holds it, which then fails', async () => {
    const { start, feed: stale } = await follow();
    const { changes } = bench.open(['t']);
    const feed = await changes.follow(start);
    await bench.query('INSERT INTO t VALUES (1)');
    expect(await keysUntilNow(changes, feed)).toEqual(['1']);
    await expect(stale.next(10)).rejects.toMatchObject({ blame: 'transient' });
  });

  test('can be dropped under its reader, which reports the loss', async () => {
    const { changes, start, feed } = await follow();
    await bench.open(['t']).changes.drop({ everything: true });
    await expect(feed.next(10)).rejects.toMatchObject({ code: 'CURSOR_LOST' });
    await expect(changes.follow(start)).rejects.toMatchObject({ code: 'CURSOR_LOST' });
    expect(await changes.inspect()).toEqual({ status: 'absent' });
    expect(await bench.query('SELECT FROM pg_publication')).toEqual([]);
  });

  test('that somebody dropped and made again shows a position past ours', async () => {
    const { changes, start, feed, position } = await follow();
    await feed.close();
    await changes.drop({ everything: false });
    await bench.query('INSERT INTO t VALUES (1)');
    await bench.query(`SELECT pg_create_logical_replication_slot($1, 'pgoutput')`, [
      changes.describe().name,
    ]);
    expect(await position()).toBeGreaterThan(lsnOf(start));
  });

  test('is adopted by a second create, and is another for each installation and connector', async () => {
    const { changes, start } = await follow();
    expect(await changes.create()).toBe(start);
    const contexts = [
      {},
      { installation: '00000000' },
      { connectorId: 'a-b' },
      { connectorId: 'a_b' },
    ];
    const names = contexts.map((context) => bench.open(['t'], { context }).changes.describe().name);
    expect(new Set(names).size).toBe(4);
  });

  test('is let go when the work is aborted', async () => {
    const { feed, context } = await mirror(bench.open(['t']));
    const next = feed.next(10);
    context.abort(new Error('lease lost'));
    await expect(next).rejects.toThrow('lease lost');
    await eventually(async () => (await sender()) === undefined);
  });
});

describe('the publication', () => {
  test('waits for a transaction that wrote to a table before it joined', async () => {
    await bench.query('CREATE TABLE late (id int PRIMARY KEY)');
    await (await mirror(bench.open(['t']))).feed.close();
    const writer = await bench.begin('INSERT INTO late VALUES (1)');

    // The first attempt dies while waiting; the second must wait although the table has joined.
    const first = bench.open(['t', 'late']);
    const dying = first.changes.publish();
    await eventually(() => first.context.logged.length > 0);
    first.context.abort(new Error('killed'));
    await expect(dying).rejects.toThrow('killed');

    const second = bench.open(['t', 'late']);
    let published = false;
    const publishing = second.changes.publish().then(() => (published = true));
    await eventually(() => second.context.logged.length > 0);
    await writer.query('INSERT INTO late VALUES (2)');
    expect(published).toBe(false);
    await writer.query('COMMIT');
    await publishing;
    expect(Object.keys((await mirror(second)).documents('public.late'))).toEqual(['1', '2']);
  });

  test('follows the config, and keeps the slot when a table leaves it', async () => {
    await bench.query('CREATE TABLE other (id int PRIMARY KEY)');
    await mirror(bench.open(['t', 'other']));
    const { changes } = bench.open(['t']);
    await changes.publish();
    expect(await bench.query('SELECT tablename FROM pg_publication_tables')).toEqual([
      { tablename: 't' },
    ]);
    expect(await changes.inspect()).toMatchObject({ status: 'present' });
  });

  test('that lost a table behind our back yields no position, and costs the slot', async () => {
    const { changes, catchUp, start } = await mirror(bench.open(['t']));
    await bench.query(`ALTER PUBLICATION ${changes.describe().name} DROP TABLE t`);
    await bench.query('INSERT INTO t VALUES (1)');
    await expect(catchUp()).rejects.toMatchObject({ code: 'PUBLICATION_CHANGED' });
    await expect(changes.follow(start)).rejects.toMatchObject({ code: 'PUBLICATION_CHANGED' });
    await changes.publish();
    expect(await changes.inspect()).toEqual({ status: 'absent' });
  });

  test("and slot may be the user's own, in either order of making, and the publication stays", async () => {
    const slot = bench.name;
    await bench.query(`SELECT pg_create_logical_replication_slot($1, 'pgoutput')`, [slot]);
    await bench.query('INSERT INTO t VALUES (1)');
    await bench.query(`CREATE PUBLICATION "It's ""mine""" FOR ALL TABLES`);
    const copy = await mirror(bench.open(['t'], { slot, publication: `It's "mine"` }));
    await bench.query('CREATE TABLE other AS SELECT 1 AS n; INSERT INTO t VALUES (2)');
    await copy.catchUp();
    expect(Object.keys(copy.documents())).toEqual(['1', '2']);
    await copy.changes.drop({ everything: true });
    expect(await bench.query('SELECT FROM pg_publication')).toHaveLength(1);
  });
});
