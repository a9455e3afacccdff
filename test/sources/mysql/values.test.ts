import { listAll, readAll } from '../../conformance/source';
import { FLAVORS, useMysqlServer } from '../../support/mysql';
import { casesOf, everyType, LENIENT } from './every-type';
import { useBench } from './harness';

describe.each(FLAVORS)('in %s', (flavor) => {
  const bench = useBench(useMysqlServer(flavor));

  test('every type keeps all its digits, and the log is read past each', async () => {
    const { create, insert, members, shapes } = everyType(flavor);
    await bench.query(create);
    const stream = await bench.mirror(['everything']);
    await bench.query(
      `${insert(1)}; INSERT INTO everything (id) VALUES (2); ${insert(3)}; UPDATE everything SET id = id + 10`,
    );
    await stream.catchUp();

    const { 11: full, 12: empty, ...others } = stream.texts();
    expect(Object.keys(others)).toEqual(['13']);
    // Only an index cannot take a name twice, so the document was written anew without spaces.
    const compact = (json: string) => json.replaceAll(', ', ',').replaceAll(': ', ':');
    expect(members.filter((member) => !compact(full).includes(compact(member)))).toEqual([]);
    for (const name of shapes)
      expect(JSON.parse(full)[name]).toMatchObject({ type: expect.any(String) });
    expect(new Set(Object.values(JSON.parse(empty)))).toEqual(new Set([null, 12]));

    const { source, targets } = stream;
    const [read] = (await readAll(source, targets[0], [{ key: '11' }])) as any[];
    const listed = (await listAll(source, targets[0])).get('11');
    expect(listed).toMatchObject({ version: read.version, hash: read.content.marks.hash });
  });

  test('a key of any type is spelled alike by the log, a listing and a read, alone and as a part', async () => {
    const cases = casesOf(flavor).filter(([, , , key]) => key !== undefined);
    const each = (sql: (type: string, value: string, at: number) => string) =>
      bench.query([LENIENT, ...cases.map(([type, value], at) => sql(type, value, at))].join(';'));
    await each(
      (type, _, at) =>
        `CREATE TABLE t${at} (k ${type} NOT NULL PRIMARY KEY, n int NOT NULL DEFAULT 7)`,
    );
    const stream = await bench.mirror(
      cases.flatMap((_, at) => [
        `t${at}`,
        { name: `t${at}`, key: ['k', 'n'], idPrefix: `pair${at}` },
      ]),
    );
    await each((_, value, at) => `INSERT INTO t${at} (k) VALUES (${value})`);
    const { keys } = await stream.catchUp();

    const seen = [];
    for (const target of stream.targets) {
      const listed = [...(await listAll(stream.source, target)).keys()];
      const behind = await stream.source.ranges!.read(target, { after: listed[0], until: null }, 1);
      // The server compares a list of several keys in another way than a single one.
      const among = await stream.source.packed!.byKeys(target, [
        listed[0].replace('"7"]', '"8"]'),
        listed[0],
      ]);
      seen.push([
        keys[target.name],
        listed,
        Object.keys(stream.texts(target.name)),
        among!.keys,
        behind,
      ]);
    }
    const spellings = cases.flatMap(([, , , key]) => [key, JSON.stringify([key, '7'])]);
    expect(seen).toEqual(spellings.map((key) => [[key], [key], [key], [key], []]));
  });

  test('pages follow the order of the index, whatever the order of the text', async () => {
    await bench.query(`
      CREATE TABLE t (size enum('small', 'medium', 'large'), name varchar(9), PRIMARY KEY (size, name));
      INSERT INTO t VALUES ('small', 'b'), ('small', 'C'), ('medium', 'a'), ('large', 'Á'), ('large', 'b')`);
    const keys = Object.keys(await bench.texts(['t'], {}, 1)).map((key) =>
      JSON.parse(key).join(' '),
    );
    expect(keys).toEqual(['small b', 'small C', 'medium a', 'large Á', 'large b']);
  });

  test('a key answers only for its own spelling', async () => {
    await bench.query(`
      CREATE TABLE t (code varchar(9) CHARACTER SET utf8mb3 PRIMARY KEY); INSERT INTO t VALUES ('abc'), ('?');
      CREATE TABLE n (id int PRIMARY KEY); INSERT INTO n VALUES (0), (7)`);
    const { source } = bench.open(['t', 'n']);
    const [texts, numbers] = await source.targets();
    const found = async (target: any, keys: string[]) => {
      const results = await readAll(
        source,
        target,
        keys.map((key) => ({ key })),
      );
      const packed = await source.packed!.byKeys(target, keys);
      const live = results.filter(({ status }) => status !== 'gone').map(({ key }) => key);
      expect(packed!.keys).toEqual(live);
      return live;
    };
    expect(await found(texts, ['ABC', 'abc ', 'ábc', '🚢', `a' OR '1`])).toEqual([]);
    expect(await found(texts, ['ABC', 'abc'])).toEqual(['abc']);
    expect(await found(numbers, ['007', '7.0', 'x', '', '7'])).toEqual(['7']);
    expect(await source.whyExcluded!(texts, 'ABC')).toMatchObject({
      reason: expect.stringContaining('abc'),
    });
  });
});
