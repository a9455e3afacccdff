// A schema in which nearly every change sets off a cascade, random changes to it, and the documents
// that it should give, worked out in plain JavaScript from the rows.

import type { MysqlDatabase } from '../../support/mysql';

type Db = Pick<MysqlDatabase, 'query'>;

const BOTH = 'ON DELETE CASCADE ON UPDATE CASCADE';

export const SCHEMA = `
  CREATE TABLE regions (code varchar(9) PRIMARY KEY, name varchar(20));
  CREATE TABLE customers (code varchar(9) PRIMARY KEY, region varchar(9), name varchar(20),
    FOREIGN KEY (region) REFERENCES regions (code) ${BOTH});
  CREATE TABLE couriers (id int PRIMARY KEY, name varchar(20));
  CREATE TABLE orders (id int PRIMARY KEY, customer varchar(9), courier int, name varchar(20),
    FOREIGN KEY (customer) REFERENCES customers (code) ${BOTH},
    FOREIGN KEY (courier) REFERENCES couriers (id) ON UPDATE CASCADE);
  CREATE TABLE categories (id int PRIMARY KEY, parent int, name varchar(20),
    FOREIGN KEY (parent) REFERENCES categories (id) ON DELETE CASCADE);
  CREATE TABLE products (sku varchar(9) CHARACTER SET latin1 PRIMARY KEY, category int, name varchar(20),
    FOREIGN KEY (category) REFERENCES categories (id) ON DELETE SET NULL ON UPDATE SET NULL);
  CREATE TABLE items (order_id int, sku varchar(9) CHARACTER SET latin1, quantity int, name varchar(20),
    PRIMARY KEY (order_id, sku),
    FOREIGN KEY (order_id) REFERENCES orders (id) ${BOTH}, FOREIGN KEY (sku) REFERENCES products (sku) ${BOTH});
  CREATE TABLE notes (id int PRIMARY KEY, order_id int, sku varchar(9) CHARACTER SET latin1, name varchar(20),
    FOREIGN KEY (order_id, sku) REFERENCES items (order_id, sku) ${BOTH});
  CREATE TABLE tags (id int PRIMARY KEY, name varchar(20));
  CREATE TABLE order_tags (order_id int, tag int, name varchar(20),
    FOREIGN KEY (order_id) REFERENCES orders (id) ${BOTH}, FOREIGN KEY (tag) REFERENCES tags (id) ${BOTH});
  CREATE VIEW buyers AS SELECT c.code, COUNT(*) AS orders
    FROM customers c JOIN orders o ON o.customer = c.code GROUP BY c.code`;

export const TABLES = [
  {
    name: 'orders',
    columns: ['customer', 'courier'],
    where: `name NOT LIKE '%7'`,
    fields: { 'loud.name': 'UPPER(orders.name)' },
    embed: {
      buyer: { table: 'customers', embed: { area: { table: 'regions', value: 'name' } } },
      carrier: { table: 'couriers', value: 'name' },
      lines: {
        table: 'items',
        columns: ['sku'],
        orderBy: 'quantity desc',
        embed: { product: { table: 'products', columns: ['name', 'category'] } },
      },
      pieces: { table: 'items', aggregate: 'SUM(quantity)' },
      least: { table: 'items', value: 'quantity', orderBy: 'quantity', limit: 2 },
      tags: { table: 'tags', through: 'order_tags', value: 'name' },
    },
  },
  'items',
  'notes',
  {
    name: 'categories',
    embed: { children: { table: 'categories', on: { id: 'parent' }, value: 'id' } },
  },
  { name: 'customers', embed: { orders: { table: 'orders', value: 'id' } } },
  { name: 'buyers', key: ['code'], follows: { customers: 'code', orders: 'customer' } },
];

const KEYS: Record<string, string[]> = {
  regions: ['code'],
  customers: ['code'],
  couriers: ['id'],
  orders: ['id'],
  categories: ['id'],
  products: ['sku'],
  items: ['order_id', 'sku'],
  notes: ['id'],
  tags: ['id'],
  order_tags: ['order_id', 'tag'],
};

/** For each table, its parents and the columns that lead to them. */
const PARENTS: Record<string, Record<string, string[]>> = {
  customers: { regions: ['region'] },
  orders: { customers: ['customer'], couriers: ['courier'] },
  categories: { categories: ['parent'] },
  products: { categories: ['category'] },
  items: { orders: ['order_id'], products: ['sku'] },
  notes: { items: ['order_id', 'sku'] },
  order_tags: { orders: ['order_id'], tags: ['tag'] },
};

/** Returns a function that makes one change, which the server accepted and which met a row. */
export function randomChanges(db: Db, seed: number) {
  let [state, serial] = [seed, 0];
  const below = (limit: number) =>
    Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * limit);
  const pick = <T>(list: T[]) => list[below(list.length)];
  const recased = (value: unknown) =>
    typeof value === 'string'
      ? value.replace(/./g, (sign) => (below(2) ? sign.toUpperCase() : sign.toLowerCase()))
      : value;
  const fresh = (column: string) => (column === 'id' ? ++serial : recased(`køy${++serial}`));
  const anyOf = async (table: string) =>
    pick(await db.query(`SELECT ?? FROM ?? ORDER BY ??`, [KEYS[table], table, KEYS[table]]));
  const tables = [
    ...Object.keys(KEYS),
    'customers',
    'orders',
    'orders',
    'items',
    'items',
    'items',
    'notes',
    'order_tags',
  ];

  async function parentsOf(table: string) {
    const row: Record<string, unknown> = {};
    for (const [parent, columns] of Object.entries(PARENTS[table] ?? {})) {
      const values = Object.values((await anyOf(parent)) ?? {});
      columns.forEach((column, at) => (row[column] = recased(values[at]) ?? null));
    }
    return row;
  }

  async function attempt(): Promise<string | undefined> {
    const table = pick(tables);
    const own = KEYS[table].length === 1 ? KEYS[table][0] : undefined;
    const kind = pick([
      'insert',
      'insert',
      'insert',
      'insert',
      'insert',
      'edit',
      'move',
      'rekey',
      'recase',
      'delete',
    ]);
    const row = await anyOf(table);
    const values = { name: `name ${++serial}`, ...(table === 'items' && { quantity: serial }) };
    if (kind === 'insert' || !row) {
      await db.query('INSERT INTO ?? SET ?', [
        table,
        { ...values, ...(await parentsOf(table)), ...(own && { [own]: fresh(own) }) },
      ]);
      return 'insert';
    }
    const where = KEYS[table].map((column) => `${column} <=> ?`).join(' AND ');
    const changes = {
      edit: values,
      move: await parentsOf(table),
      rekey: own ? { [own]: fresh(own) } : {},
      recase: Object.fromEntries(
        Object.entries(row).flatMap(([column, value]) =>
          typeof value === 'string' ? [[column, recased(value)]] : [],
        ),
      ),
    }[kind];
    if (changes && Object.keys(changes).length === 0) return undefined;
    const result: any = await (changes
      ? db.query(`UPDATE ?? SET ? WHERE ${where}`, [table, changes, ...Object.values(row)])
      : db.query(`DELETE FROM ?? WHERE ${where}`, [table, ...Object.values(row)]));
    return (changes ? result.changedRows : result.affectedRows) > 0 ? kind : undefined;
  }

  return async () => {
    for (;;) {
      // A duplicate, a null key, or a foreign key that forbids it.
      const kind = await attempt().catch((error) => {
        if (error.sqlState !== '23000') throw error;
      });
      if (kind) return kind;
    }
  };
}

/** By table and key. */
export async function expectedDocuments(db: Db): Promise<Record<string, Record<string, any>>> {
  const all: Record<string, any[]> = {};
  for (const table of Object.keys(KEYS))
    all[table] = await db.query('SELECT * FROM ?? ORDER BY ??', [table, KEYS[table]]);
  const having = (table: string, column: string, value: unknown) =>
    all[table].filter(
      (row) => value !== null && String(row[column]).toLowerCase() === String(value).toLowerCase(),
    );
  const byKey = (rows: any[], key: (row: any) => string, document = (row: any) => row) =>
    Object.fromEntries(rows.map((row) => [key(row), document(row)]));

  function order({ id, customer, courier, name }: any) {
    const [buyer] = having('customers', 'code', customer);
    const items = having('items', 'order_id', id).sort((a, b) => b.quantity - a.quantity);
    const quantities = items.map(({ quantity }) => quantity).reverse();
    const tags = having('order_tags', 'order_id', id).flatMap(({ tag }) =>
      having('tags', 'id', tag),
    );
    return {
      customer,
      courier,
      loud: { name: name.toUpperCase() },
      buyer: buyer
        ? { ...buyer, area: having('regions', 'code', buyer.region)[0]?.name ?? null }
        : null,
      carrier: having('couriers', 'id', courier)[0]?.name ?? null,
      lines: items.map(({ sku }) => {
        const [product] = having('products', 'sku', sku);
        return { sku, product: { name: product.name, category: product.category } };
      }),
      pieces: items.length > 0 ? quantities.reduce((sum, one) => sum + one) : null,
      least: quantities.slice(0, 2),
      tags: tags.sort((a, b) => a.id - b.id).map((tag) => tag.name),
    };
  }

  const [id, code] = [(row: any) => String(row.id), (row: any) => row.code];
  const ordersOf = (row: any) => having('orders', 'customer', row.code).map((one) => one.id);
  return {
    orders: byKey(
      all.orders.filter(({ name }) => !name.endsWith('7')),
      id,
      order,
    ),
    items: byKey(all.items, (row) => JSON.stringify([String(row.order_id), row.sku])),
    notes: byKey(all.notes, id),
    categories: byKey(all.categories, id, (row) => ({
      ...row,
      children: having('categories', 'parent', row.id).map((one) => one.id),
    })),
    customers: byKey(all.customers, code, (row) => ({ ...row, orders: ordersOf(row) })),
    buyers: byKey(
      all.customers.filter((row) => ordersOf(row).length > 0),
      code,
      (row) => ({ code: row.code, orders: ordersOf(row).length }),
    ),
  };
}
