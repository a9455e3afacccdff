// The simulation's MySQL: its tables, their changes, and the faults that only it has.
import { setTimeout as delay } from 'node:timers/promises';
import { eventually } from '../../support/eventually';
import type { MysqlDatabase } from '../../support/mysql';
import type { Kind } from '../faults';
import { type Changes, ITEMS, range, someItems, type Turn } from '../turn';

const OWNERS = 20;
const TAGS = ['red', 'blue', 'é:1'];

export const MYSQL_TABLES = [{ name: 'items', embed: { owner: { table: 'owners' } } }, 'labels'];

/** An item's owner follows from its id, so that it is known which items a cascade takes. */
const putItems = (from: number, to: number, rev: number) =>
  `insert ignore into owners (id) values ${range(0, OWNERS - 1).map((id) => `(${id})`)};
   insert into items values ${range(from, to).map((id) => `(${id}, ${id % OWNERS}, ${rev})`)}
   on duplicate key update rev = ${rev}`;

export const MYSQL_SCHEMA = `
  create table owners (id int primary key, rev int not null default 0);
  create table items (id int primary key, owner_id int not null, rev int not null,
    foreign key (owner_id) references owners (id) on delete cascade);
  create table tags (name varchar(10) primary key);
  create table labels (tag varchar(10), n int, primary key (tag, n),
    foreign key (tag) references tags (name) on update cascade);
  insert into tags values ${TAGS.map((tag) => `('${tag}')`)};
  insert into labels values ${TAGS.flatMap((tag) => range(0, 4).map((n) => `('${tag}', ${n})`))};
  ${putItems(0, 199, 0)}`;

export async function readMysql(db: MysqlDatabase): Promise<[string, unknown[], object][]> {
  const owners = await db.query('select * from owners');
  const items = (await db.query('select * from items')).map((row) => ({
    ...row,
    owner: { ...owners.find(({ id }) => id === row.owner_id) },
  }));
  const labels = await db.query('select * from labels');
  return [
    ...items.map((row): [string, unknown[], object] => [`${db.name}.items`, [row.id], row]),
    ...labels.map((row): [string, unknown[], object] => [
      `${db.name}.labels`,
      [row.tag, row.n],
      { ...row },
    ]),
  ];
}

/** The server may be down or shutting down, or a table locked. Any other error is the test's. */
async function run({ world }: Turn, sql: string): Promise<boolean> {
  try {
    await world.mysql.query(`set lock_wait_timeout = 1; ${sql}`);
    return true;
  } catch (error: any) {
    if (/^(2|42)/.test(error.sqlState ?? '')) throw error;
    return false;
  }
}

function removeItems({ world, removing }: Turn, ids: number[]): void {
  for (const id of ids) removing(`${world.mysql.name}.items`, [id]);
}

export const MYSQL_CHANGES: Changes = {
  'write MySQL rows': {
    weight: 12,
    make: (turn) => run(turn, putItems(...someItems(turn.dice, 40), turn.rev)),
  },
  'update a joined MySQL row': {
    weight: 3,
    make: (turn) =>
      run(turn, `update owners set rev = ${turn.rev} where id = ${turn.dice.int(0, OWNERS - 1)}`),
  },
  'delete MySQL rows': {
    weight: 4,
    make(turn) {
      const [from, to] = someItems(turn.dice, 10);
      removeItems(turn, range(from, to));
      return run(turn, `delete from items where id between ${from} and ${to}`);
    },
  },
  'delete MySQL rows by a cascade': {
    weight: 3,
    make(turn) {
      const owner = turn.dice.int(0, OWNERS - 1);
      removeItems(
        turn,
        range(0, ITEMS).filter((id) => id % OWNERS === owner),
      );
      return run(turn, `delete from owners where id = ${owner}`);
    },
  },
  'change the case of MySQL keys by a cascade': {
    weight: 2,
    make(turn) {
      const spellings = [turn.dice.pick(TAGS)].flatMap((tag) => [tag, tag.toUpperCase()]);
      for (const tag of spellings)
        for (const n of range(0, 4)) turn.removing(`${turn.world.mysql.name}.labels`, [tag, n]);
      const name = turn.dice.pick(spellings);
      return run(turn, `update tags set name = '${name}' where name = '${name}'`);
    },
  },
  'truncate a MySQL table': {
    weight: 1,
    make(turn) {
      removeItems(turn, range(0, ITEMS));
      return run(turn, `truncate items; ${putItems(...someItems(turn.dice, 200), turn.rev)}`);
    },
  },
};

export const MYSQL_FAULTS = {
  'purge the binary log': {
    weight: 1,
    start: ({ world, checker, on, struck }) =>
      on('mysql', async () => {
        // A reader keeps its file from being purged, and one that is current loses nothing.
        world.tcp.mysql.refuse();
        checker.rebuilding(world.connectors.find(({ source }) => source === 'mysql')!);
        await delay(1500);
        await eventually(async () => {
          const readers = await world.mysql.query(
            "select id from information_schema.processlist where command like 'Binlog Dump%'",
          );
          for (const { id } of readers) await world.mysql.query(`kill ${id}`);
          const [{ File: file }] = await world.mysql.query(
            'flush binary logs; show binary log status',
          );
          await world.mysql.query(`purge binary logs to '${file}'`);
        });
        world.tcp.mysql.restore();
        struck();
      }),
  },
  'lock a MySQL table': {
    weight: 2,
    start({ world, dice, on, struck }) {
      const [table, ms] = [dice.pick(['items', 'owners', 'labels']), dice.int(1500, 4000)];
      on('mysql', async () => {
        const session = await eventually(() => world.mysql.session());
        await session.query(`lock tables ${table} write`);
        struck(`${table} for ${ms} ms`);
        await delay(ms);
        await session.end();
      });
    },
  },
} satisfies Record<string, Kind>;
