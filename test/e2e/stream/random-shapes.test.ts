// Random shapes under random changes. What the index should hold is worked out here in JavaScript,
// from plain dumps of the tables, and shares no SQL with the product.
import fc from 'fast-check';
import { NO_DRIFT, useShop } from './shop';

const shop = useShop();
const { keelsync, db, index } = shop;

const [CHANGES, PER_TRANSACTION, KILLS, SHAPES] = [2000, 8, 3, 8];
const SIZES = { makers: 8, parts: 40, notes: 80, labels: 10, links: 60 };
type Name = keyof typeof SIZES;
type Dump = Record<Name, any[]>;

/** No table logs its join columns: each has only a surrogate key. */
const REFERENCES: Record<Name, Record<string, Name>> = {
  makers: {},
  parts: { maker_id: 'makers', parent_id: 'parts' },
  notes: { part_id: 'parts' },
  labels: {},
  links: { part_id: 'parts', label_id: 'labels' },
};

const direct = (table: Name, outer: string, inner: string) => ({
  table,
  many: inner !== 'id',
  config: { table, on: { [outer]: inner } },
  rows: (row: any, all: Dump) =>
    all[table].filter((other) => row[outer] !== null && other[inner] === row[outer]),
});
const linked = (table: Name, outer: string, inner: string) => ({
  table,
  many: true,
  config: { table, through: { table: 'links', on: { id: outer } }, on: { [inner]: 'id' } },
  rows: (row: any, all: Dump) =>
    all.links
      .filter((link) => link[outer] === row.id)
      .flatMap((link) => all[table].filter(({ id }) => id === link[inner])),
});
const JOINS: Record<Name, ReturnType<typeof linked | typeof direct>[]> = {
  makers: [direct('parts', 'id', 'maker_id')],
  parts: [
    direct('makers', 'maker_id', 'id'),
    direct('notes', 'id', 'part_id'),
    direct('parts', 'id', 'parent_id'),
    linked('labels', 'part_id', 'label_id'),
  ],
  notes: [direct('parts', 'part_id', 'id')],
  labels: [linked('parts', 'label_id', 'part_id')],
  links: [],
};

type Roll = (below: number) => number;
interface Shape {
  config: any;
  counts(row: any): boolean;
  render(row: any, all: Dump): any;
}

function filter(roll: Roll): Omit<Shape, 'render'> {
  const least = roll(2) * roll(6);
  return { config: least > 0 ? { where: `n >= ${least}` } : {}, counts: (row) => row.n >= least };
}

function randomShape(roll: Roll, table: Name, depth: number): Shape {
  const { config, counts } = filter(roll);
  const columns = ['id', 'n', 'word'].filter(() => roll(3) > 0);
  const computes = roll(2) === 0;
  const embeds =
    depth === 0
      ? []
      : JOINS[table].filter(() => roll(3) > 0).map((join) => randomEmbed(roll, join, depth - 1));
  return {
    counts,
    config: {
      ...config,
      columns,
      ...(computes && { fields: { 'made.loud': 'upper(word)', 'made.next': 'n + 1' } }),
      embed: Object.fromEntries(embeds.map((embed, at) => [`e${at}`, embed.config])),
    },
    render: (row, all) => ({
      ...Object.fromEntries(columns.map((name) => [name, row[name]])),
      ...(computes && { made: { loud: row.word.toUpperCase(), next: row.n + 1 } }),
      ...Object.fromEntries(embeds.map((embed, at) => [`e${at}`, embed.render(row, all)])),
    }),
  };
}

function randomEmbed(
  roll: Roll,
  join: (typeof JOINS)[Name][number],
  depth: number,
): Omit<Shape, 'counts'> {
  const kind = ['object', 'object', 'value', 'count', 'sum'][roll(5)];
  const own = filter(roll);
  const inner =
    kind === 'object'
      ? randomShape(roll, join.table, depth)
      : { ...own, render: (row: any) => row.word };
  const limit = roll(2) === 0 ? 1 + roll(3) : undefined;
  const how = {
    value: { value: 'word' },
    count: { aggregate: 'count(*)' },
    sum: { aggregate: 'sum(n * 2)' },
  }[kind];
  return {
    config: { ...join.config, ...inner.config, ...how, orderBy: 'n desc', limit },
    render(row, all) {
      const rows = join
        .rows(row, all)
        .filter(inner.counts)
        .sort((a, b) => b.n - a.n || a.id - b.id)
        .slice(0, limit);
      if (kind === 'count') return rows.length;
      if (kind === 'sum')
        return rows.length === 0 ? null : rows.reduce((sum, { n }) => sum + 2 * n, 0);
      const rendered = rows.map((one) => inner.render(one, all));
      return join.many ? rendered : (rendered[0] ?? null);
    },
  };
}

const VIEW = {
  config: {
    name: 'summary',
    key: ['id'],
    follows: {
      parts: 'id',
      notes: 'part_id',
      makers: 'SELECT id FROM parts WHERE maker_id = changed.id',
    },
  },
  sql: `CREATE VIEW summary AS SELECT p.id, m.word, (SELECT count(*) FROM notes WHERE part_id = p.id) AS notes
    FROM parts p JOIN makers m ON m.id = p.maker_id WHERE m.n > 1`,
  rows: (all: Dump) =>
    all.parts.flatMap(({ id, maker_id }) =>
      all.makers
        .filter((maker) => maker.id === maker_id && maker.n > 1)
        .map(({ word }) => ({
          id,
          word,
          notes: all.notes.filter((note) => note.part_id === id).length,
        })),
    ),
};

function randomChange(
  roll: Roll,
  table = Object.keys(SIZES)[roll(5)] as Name,
  kind = roll(10),
): string {
  const idIn = (name: Name) => 1 + roll(SIZES[name]);
  const references = Object.entries(REFERENCES[table]).map(([column, to]) => [
    column,
    roll(8) === 0 ? 'NULL' : idIn(to),
  ]);
  const values = [['n', roll(10)], ['word', `'w${roll(50)}'`], ...references];
  const [id, other] = [idIn(table), idIn(table)];
  if (kind < 3)
    return `INSERT INTO ${table} (id, ${values.map(([name]) => name)}) VALUES (${id}, ${values.map(([, value]) => value)}) ON CONFLICT DO NOTHING`;
  if (kind < 8)
    return `UPDATE ${table} SET ${values[roll(values.length)].join(' = ')} WHERE id BETWEEN ${id} AND ${id + roll(2)}`;
  if (kind < 9) return `DELETE FROM ${table} WHERE id = ${id}`;
  return `UPDATE ${table} SET id = ${other} WHERE id = ${id} AND NOT EXISTS (SELECT FROM ${table} WHERE id = ${other})`;
}

const seeds = process.env.KEELSYNC_TEST_SEEDS?.split(',').map(Number) ?? [1];

test.each(seeds)(
  'random shapes stay exact through 2,000 changes and worker kills, with seed %i',
  async (seed) => {
    const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 40_000 });
    const roll: Roll = (below) => numbers.pop()! % below;
    const names = Object.keys(SIZES) as Name[];
    for (const name of names) {
      await db.query(
        `CREATE TABLE ${name} (id int PRIMARY KEY, n int, word text${Object.keys(REFERENCES[name])
          .map((column) => `, ${column} int`)
          .join('')})`,
      );
      await db.query(
        Array.from({ length: 2 * SIZES[name] }, () => randomChange(roll, name, 0)).join(';'),
      );
    }
    await db.query(VIEW.sql);
    const shapes = Array.from({ length: SHAPES }, (_, at) => ({
      name: names[at % 4],
      idPrefix: `s${at}`,
      ...randomShape(roll, names[at % 4], 2),
    }));
    const tables = [
      ...shapes.map(({ name, idPrefix, config }) => ({ name, idPrefix, ...config })),
      VIEW.config,
    ];
    // The shapes give one name several types, so the index only stores them.
    const stored = Object.fromEntries(
      [0, 1, 2, 3].map((at) => [`e${at}`, { type: 'object', enabled: false }]),
    );
    await keelsync.apply({ shop: shop.connector(tables, { mappings: { properties: stored } }) });

    async function expectExact() {
      await keelsync.ok('wait', 'shop');
      const all = {} as Dump;
      for (const name of names) all[name] = await db.query(`SELECT * FROM ${name}`);
      const expected = [
        ...shapes.flatMap(({ name, idPrefix, counts, render }) =>
          all[name].filter(counts).map((row) => [`${idPrefix}:["${row.id}"]`, render(row, all)]),
        ),
        ...VIEW.rows(all).map((row) => [`public.summary:["${row.id}"]`, row]),
      ];
      expect(await index.documents()).toEqual(Object.fromEntries(expected));
    }

    // The first changes meet the bootstrap. A later change would mend a missed one, so it looks often.
    const transactions = CHANGES / PER_TRANSACTION;
    for (let done = 1; done <= transactions; done++) {
      await db.query(
        `${Array.from({ length: PER_TRANSACTION }, () => randomChange(roll)).join(';')}; SELECT pg_sleep(0.02)`,
      );
      const kills = done % Math.ceil(transactions / (KILLS + 1)) === 0;
      if (kills) {
        await keelsync.workers[0].signal('SIGKILL');
        await keelsync.startWorker();
      }
      if (kills || (done > 40 && done % 10 === 0)) await expectExact();
    }
    expect(await keelsync.ok('verify', 'shop', '--deep')).toMatchObject({ drift: NO_DRIFT });
    expect((await shop.runs()).map(({ kind }) => kind)).toEqual(['bootstrap', 'verify']);
  },
);
