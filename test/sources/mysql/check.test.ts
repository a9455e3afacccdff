import { readStarter } from '../../../src/sources/mysql/starter';
import { FLAVORS, useMysqlServer } from '../../support/mysql';
import { type Tables, useBench } from './harness';

describe.each(FLAVORS)('in %s', (flavor) => {
  const bench = useBench(useMysqlServer(flavor));
  beforeEach(() =>
    bench.query(`
      CREATE TABLE shops (id int PRIMARY KEY);
      CREATE TABLE \`Odd \`\`one\` (id int PRIMARY KEY, shop int, api_key text, _id int, at datetime, ref int,
        FOREIGN KEY (shop) REFERENCES shops (id) ON DELETE CASCADE);
      CREATE TABLE loose (n int);
      CREATE VIEW shown AS SELECT id, EXTRACT(YEAR FROM at) AS year FROM \`Odd \`\`one\`;
      CREATE VIEW recent AS SELECT s.id FROM shown s, shops WHERE year > YEAR(NOW());
      INSERT INTO shops VALUES (1); INSERT INTO \`Odd \`\`one\` (id, shop) VALUES (1, 1)`),
  );
  const ODD = 'Odd `one';
  const codes = async (tables: Tables) => (await bench.findings(tables)).map(({ code }) => code);

  test('an account that has only what check prints can stream, with cascades and views', async () => {
    const user = `'${bench.name}'@'127.0.0.1'`;
    await bench.query(`CREATE USER ${user} IDENTIFIED BY 'p@ss/word'`);
    try {
      const url = bench.url.replace(/\/\/[^@]*/, `//${bench.name}:p%40ss%2Fword`);
      const tables = [
        { name: ODD, columns: ['shop'] },
        { name: 'shown', key: ['id'], follows: { [ODD]: 'id' } },
      ];
      await expect(readStarter(url)).rejects.toMatchObject({
        remedy: expect.stringContaining('GRANT SELECT'),
      });
      const granted: string[] = [];
      for (let findings; (findings = await bench.findings(tables, { url })).length > 0;) {
        const grants = findings.flatMap(({ remedy }) => remedy.match(/GRANT [^;]+;/g) ?? []);
        expect([findings, grants.filter((grant) => !granted.includes(grant)).length > 0]).toEqual([
          findings,
          true,
        ]);
        for (const grant of grants) await bench.query(grant);
        granted.push(...grants);
      }
      expect(granted.join()).not.toMatch(/loose|ALL|SUPER|PROCESS/);
      const stream = await bench.mirror(tables, { url });
      await bench.query('DELETE FROM shops');
      await stream.catchUp();
      expect([stream.documents(), stream.documents(`${bench.name}.shown`)]).toEqual([{}, {}]);
      await expect(bench.findings(tables, { url: url.replace('p%40', 'x') })).rejects.toMatchObject(
        { code: 'MYSQL_AUTH' },
      );
    } finally {
      await bench.query(`DROP USER ${user}`);
    }
  });

  test('each fault of a config is named', async () => {
    await bench.query(
      'CREATE FUNCTION shops() RETURNS int READS SQL DATA RETURN (SELECT COUNT(*) FROM shops)',
    );
    const odd = (more: object) => [{ name: ODD, columns: [], ...more }];
    const cases: [Tables, string[]][] = [
      [['nothing'], ['TABLE_MISSING']],
      [['loose'], ['KEY_MISSING']],
      [[ODD], ['CREDENTIAL_COLUMN', 'COLUMN_RENAMED']],
      [odd({ key: ['ref'] }), ['INDEX_MISSING', 'KEY_NOT_UNIQUE']],
      [odd({ where: 'nothing = 1' }), ['QUERY_INVALID']],
      [odd({ where: '1) OR (1' }), ['QUERY_INVALID']],
      [odd({ fields: { n: 'COUNT(*)' } }), ['QUERY_INVALID']],
      [odd({ embed: { n: { table: 'shops', aggregate: 'id' } } }), ['QUERY_INVALID']],
      [odd({ embed: { n: { table: 'shops', where: 'ref = 1' } } }), ['QUERY_INVALID']],
      [
        odd({ embed: { n: { table: 'loose', on: { ref: 'n' } } } }),
        ['INDEX_MISSING', 'INDEX_MISSING'],
      ],
      [odd({ where: 'at > now() - INTERVAL 1 DAY' }), ['WHERE_UNSTEADY']],
      [odd({ where: 'shop IN (SELECT id FROM shops)' }), ['WHERE_UNSTEADY']],
      [
        odd({ fields: { n: 'shops()', r: 'RAND()' } }),
        ['EXPRESSION_UNSTEADY', 'EXPRESSION_UNSTEADY'],
      ],
      [odd({ where: `UNIX_TIMESTAMP(at) > EXTRACT(DAY FROM at) OR api_key = 'now() ); --'` }), []],
      [[{ name: 'shown', key: ['id'] }], ['NOT_STREAMABLE']],
      [[{ name: 'recent', key: ['id'], follows: { shops: 'id' } }], ['FOLLOWS_INCOMPLETE']],
      [
        [{ name: 'recent', key: ['id'], follows: { shops: 'id', [ODD]: 'id' } }],
        ['EXPRESSION_UNSTEADY'],
      ],
      [
        [{ name: 'shown', key: ['id'], follows: { [ODD]: 'SELECT changed.id, 1' } }],
        ['QUERY_INVALID'],
      ],
    ];
    for (const [tables, expected] of cases)
      expect([tables, await codes(tables)]).toEqual([tables, expected]);
  });

  test('init and discovery find the tables, and a renamed table is known by its origin', async () => {
    const full = (table: string) => `${bench.name}.${table}`;
    expect(await readStarter(bench.url)).toMatchObject({
      facts: { tables: [full(ODD), full('shops')], withoutKey: [full('loose')] },
      notes: [expect.stringContaining('loose'), expect.stringContaining('api_key')],
    });
    const { source } = bench.open(['shops']);
    expect(await source.discover!()).toContainEqual({
      name: full('shops'),
      fields: [{ name: 'id', type: expect.stringMatching(/^int/) }],
      key: ['id'],
      partitions: [],
    });
    const [{ origin }] = await source.targets();
    await bench.query('RENAME TABLE shops TO stores');
    expect(await bench.open(['stores']).source.targets()).toMatchObject([{ origin: origin! }]);
  });

  test('a URL is refused before any connection unless it says all, and only what is understood', () => {
    for (const url of [
      'mysql:///shop',
      'mysql://db.invalid/shop',
      'mysql://u@db.invalid',
      'mysql://u@db.invalid/shop?ssl=true',
      'shop',
    ])
      expect(() => bench.open(['shops'], { url })).toThrow(
        expect.objectContaining({ code: 'MYSQL_URL' }),
      );
  });
});
