import { eventually } from '../../support/eventually';
import { FLAVORS, useMysqlServer } from '../../support/mysql';
import { useBench } from './harness';
import { expectedDocuments, randomChanges, SCHEMA, TABLES } from './random-shop';

const SEED = Number(process.env.KEELSYNC_TEST_SEED ?? 20_240_229);

describe.each(FLAVORS)('in %s', (flavor) => {
  const bench = useBench(useMysqlServer(flavor));
  const remembered = () =>
    [...bench.memory.shelves]
      .filter(([name]) => name.startsWith('children'))
      .reduce((sum, [, shelf]) => sum + shelf.size, 0);

  test('documents equal their rows through 2,000 random changes with cascades, new letter cases and replays', async () => {
    await bench.query(SCHEMA);
    const change = randomChanges(bench, SEED);
    for (let n = 0; n < 150; n++) await change();
    expect(await bench.findings(TABLES)).toEqual([]);
    const stream = await bench.mirror(TABLES);
    const kinds = new Set<string>();
    for (let round = 0; round < 40; round++) {
      for (let n = 0; n < 50; n++) kinds.add(await change());
      const crashes = round % 7 === 3;
      expect((await stream.catchUp(round % 2 ? 20 : 1000, !crashes)).truncated).toEqual([]);
      if (crashes) await stream.restart();
      for (const [table, documents] of Object.entries(await expectedDocuments(bench)))
        expect({ round, [table]: stream.documents(`${bench.name}.${table}`) }).toEqual({
          round,
          [table]: documents,
        });
    }
    expect([...kinds].sort()).toEqual(['delete', 'edit', 'insert', 'move', 'recase', 'rekey']);
  });

  test('a large cascade comes in bounded batches, names only its own rows, and is forgotten afterwards', async () => {
    await bench.query(`
      CREATE TABLE tenants (id int PRIMARY KEY); INSERT INTO tenants VALUES (1), (2);
      CREATE TABLE things (id int PRIMARY KEY, tenant int, FOREIGN KEY (tenant) REFERENCES tenants (id) ON DELETE CASCADE)`);
    await bench.query('INSERT INTO things VALUES ?', [
      Array.from({ length: 5005 }, (_, id) => [id, id < 5 ? 2 : 1]),
    ]);
    const stream = await bench.mirror(['things']);
    await bench.query('DELETE FROM tenants WHERE id = 1');
    const { batches, keys } = await stream.catchUp(500);
    expect(Object.values(keys)[0]).toHaveLength(5000);
    expect(Math.max(...batches.map((batch) => [...batch.keys.values()].flat().length))).toBe(500);
    expect(Object.keys(stream.texts())).toHaveLength(5);
    await eventually(async () => (await stream.catchUp(), expect(remembered()).toBe(5)));
  });

  test('nothing is remembered of children whose parent says all, or that only follow its key', async () => {
    await bench.query(`
      CREATE TABLE kinds (id int PRIMARY KEY); INSERT INTO kinds VALUES (1);
      CREATE TABLE boxes (id int PRIMARY KEY, kind int, FOREIGN KEY (kind) REFERENCES kinds (id) ON UPDATE CASCADE);
      CREATE TABLE parts (id int PRIMARY KEY, box int, FOREIGN KEY (box) REFERENCES boxes (id) ON DELETE CASCADE);
      INSERT INTO boxes VALUES (1, 1), (2, 1); INSERT INTO parts VALUES (1, 1), (2, 2)`);
    const stream = await bench.mirror([
      { name: 'boxes', embed: { parts: { table: 'parts', value: 'id' } } },
    ]);
    await bench.query('UPDATE kinds SET id = 5; DELETE FROM boxes WHERE id = 1');
    await stream.catchUp();
    expect(stream.documents()).toEqual({ 2: { id: 2, kind: 5, parts: [2] } });
    expect(remembered()).toBe(0);
  });
});
