import { eventually } from '../../../support/eventually';
import { memoryInProcess } from '../../../support/memory';
import { allFindings, mirror, untilNow, useBench } from '../harness';

const bench = useBench();
const TABLES = [{ name: 'orders', embed: { lines: { table: 'lines', value: 'id' } } }];

beforeEach(() =>
  bench.query(`
    CREATE TABLE orders (id int PRIMARY KEY);
    CREATE TABLE lines (id int PRIMARY KEY, order_id int REFERENCES orders, note text);
    CREATE INDEX ON lines (order_id);
    INSERT INTO orders VALUES (1), (2), (3); INSERT INTO lines VALUES (10, 1), (11, 1), (12, NULL)`),
);

const linesOf = (copy: any) => Object.values(copy.documents()).map(({ lines }: any) => lines);

test.each([
  ['UPDATE lines SET order_id = 2 WHERE id = 10', ['1', '2'], [[11], [10], []]],
  ['DELETE FROM lines WHERE id = 10', ['1'], [[11], [], []]],
  ['UPDATE lines SET order_id = NULL WHERE id = 10', ['1'], [[11], [], []]],
  ['UPDATE lines SET id = 20, order_id = 3 WHERE id = 10', ['1', '3'], [[11], [], [20]]],
  ['UPDATE lines SET order_id = 3 WHERE id = 12', ['3'], [[10, 11], [], [12]]],
])('%s refreshes exactly its parents, with no ALTER', async (change, keys, lines) => {
  const opened = bench.open(TABLES);
  expect(await allFindings(opened)).toEqual([]);
  const copy = await mirror(opened);
  await bench.query(change);
  expect(await copy.catchUp()).toMatchObject({ keys: { 'public.orders': keys }, truncated: [] });
  expect(linesOf(copy)).toEqual(lines);
});

test('a move that is replayed after a crash still finds the former parent', async () => {
  const copy = await mirror(bench.open(TABLES));
  await bench.query('UPDATE lines SET order_id = 2 WHERE id = 10');
  for (let feeds = 0, feed = copy.feed; feeds < 2; feeds++) {
    const keys = [];
    for await (const batch of untilNow(copy.changes, feed))
      keys.push(...(batch.keys.get('public.orders') ?? []));
    expect(keys.sort()).toEqual(['1', '2']);
    await feed.close();
    if (feeds === 0) feed = await bench.open(TABLES).changes.follow(copy.start);
  }
});

test('a former parent is forgotten once its change is acknowledged', async () => {
  const memory = memoryInProcess();
  const copy = await mirror(bench.open(TABLES, { context: { memory } }));
  await bench.query('UPDATE lines SET order_id = 2 WHERE id = 10; DELETE FROM lines WHERE id = 11');
  await eventually(async () => {
    await copy.catchUp();
    expect([...memory.shelves.values()]).toContainEqual(new Map([['10', '["2"]']]));
  });
});

test('a child that logs its join columns costs the state store nothing', async () => {
  await bench.query('ALTER TABLE lines REPLICA IDENTITY FULL');
  const memory = memoryInProcess();
  const copy = await mirror(bench.open(TABLES, { context: { memory } }));
  await bench.query('UPDATE lines SET order_id = 2');
  await copy.catchUp();
  expect(linesOf(copy)).toEqual([[], [10, 11, 12], []]);
  expect([...memory.shelves.values()].flatMap((shelf) => [...shelf])).toEqual([]);
});

test('a child whose log does not even name its rows is refused', async () => {
  await bench.query('ALTER TABLE lines DROP CONSTRAINT lines_pkey');
  await expect(bench.open(TABLES).changes.publish()).rejects.toMatchObject({
    code: 'REPLICA_IDENTITY',
  });
  await bench.query('UPDATE lines SET order_id = 2');
});
