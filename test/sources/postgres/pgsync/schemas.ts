// PGSync documents that together use every attribute of its schema.json. `compare.ts` runs the real
// PGSync on them, and records its documents for `convert.test.ts`.

const related =
  (variant: string, type: string) =>
  (table: string, node: object = {}, relationship: object = {}) => ({
    table,
    ...node,
    relationship: { variant, type, ...relationship },
  });
const [one, many] = [related('object', 'one_to_one'), related('object', 'one_to_many')];
const [value, values] = [related('scalar', 'one_to_one'), related('scalar', 'one_to_many')];
const inPlaylist = { through_tables: ['playlist_track'] };
const yard = { schema: 'yard' };

export const SCHEMAS: Record<string, any> = {
  rows: { nodes: { table: 'track' } },
  objects: {
    nodes: {
      table: 'album',
      columns: ['title'],
      children: [
        one('artist', { label: 'by' }),
        many('track', { label: 'tracks', columns: ['name', 'unit_price'] }),
      ],
    },
  },
  scalars: {
    nodes: {
      table: 'album',
      children: [
        value('artist', { columns: ['name'] }),
        values('track', { label: 'composers', columns: ['composer'] }),
      ],
    },
  },
  deep: {
    nodes: {
      table: 'customer',
      columns: ['customer_id', 'country'],
      children: [
        one('employee', { label: 'agent', columns: ['last_name', 'hire_date'] }),
        many('invoice', {
          columns: ['total', 'invoice_date'],
          children: [
            many('invoice_line', {
              columns: ['quantity'],
              children: [value('track', { columns: ['name'] })],
            }),
          ],
        }),
      ],
    },
  },
  through: {
    nodes: {
      table: 'playlist',
      children: [
        many(
          'track',
          { columns: ['track_id', 'name'], children: [value('genre', { columns: ['name'] })] },
          inPlaylist,
        ),
      ],
    },
  },
  through_one: {
    nodes: {
      table: 'track',
      columns: ['name'],
      children: [
        values('playlist', { label: 'names', columns: ['name'] }, inPlaylist),
        one('playlist', { label: 'firsts', columns: ['playlist_id', 'name'] }, inPlaylist),
      ],
    },
  },
  rename: {
    nodes: {
      table: 'track',
      transform: {
        rename: { track_id: 'id', name: 'title', genre: 'style', album: { title: 'called' } },
      },
      children: [
        value('genre', { columns: ['name'] }),
        one('album', { columns: ['title', 'album_id'] }),
      ],
    },
  },
  replace: {
    nodes: {
      table: 'customer',
      columns: ['phone', 'country'],
      transform: {
        replace: { phone: { '(': '', ')': '', ' ': '-' }, dates: { '-': '/' } },
        rename: { phone: 'dial' },
      },
      children: [
        values('invoice', { label: 'dates', columns: ['invoice_date'] }),
        one('employee', {
          columns: ['first_name'],
          transform: { replace: { first_name: { s: "'" } } },
        }),
      ],
    },
  },
  concat: {
    nodes: {
      table: 'customer',
      columns: ['first_name', 'last_name', 'company'],
      transform: {
        rename: { first_name: 'given' },
        concat: {
          columns: ['given', 'last_name', 'of', 'company'],
          destination: 'label',
          delimiter: ' ',
        },
      },
      children: [
        many('invoice', {
          columns: ['invoice_id', 'total', 'invoice_date'],
          transform: {
            concat: [
              { columns: ['invoice_id', 'total'], destination: 'brief', delimiter: ':' },
              { columns: ['brief', 'invoice_date'], destination: 'long' },
            ],
          },
        }),
      ],
    },
  },
  mapped: {
    setting: {
      analysis: { analyzer: { loose: { tokenizer: 'standard', filter: ['lowercase'] } } },
    },
    nodes: {
      table: 'album',
      transform: {
        mapping: { title: { type: 'text', analyzer: 'loose' } },
        move: { title: '$root' },
      },
      children: [one('artist', { transform: { mapping: { name: { type: 'keyword' } } } })],
    },
  },
  routed: {
    routing: 'land',
    setting: { number_of_shards: 3 },
    mapping: { land: { type: 'keyword' } },
    plugins: [],
    nodes: {
      table: 'customer',
      columns: ['customer_id', 'country'],
      transform: { rename: { country: 'land' } },
    },
  },
  composite: {
    nodes: { table: 'playlist_track', children: [value('playlist', { columns: ['name'] })] },
  },
  sorted_key: { nodes: { ...yard, table: 'berth' } },
  json_paths: {
    nodes: {
      ...yard,
      table: 'boat',
      columns: [
        'name',
        'specs->hull',
        'specs->sails->0',
        'specs#>{hull,wood}',
        'flags',
        'afloat',
        'length',
      ],
      transform: {
        replace: { flags: { '-': '.' } },
        concat: { columns: ['afloat', 'length', '${as typed}'], destination: 'text' },
      },
    },
  },
  types: {
    nodes: {
      ...yard,
      table: 'boat',
      children: [one('dock', yard, { foreign_key: { parent: ['dock_code'], child: ['code'] } })],
    },
  },
  materialized: {
    nodes: { ...yard, table: 'dock_copy', primary_key: ['code'], base_tables: ['dock'] },
  },
};

/** Without PGSync's own `_meta`, and with lists in one order, since PGSync gives them in any. */
export function comparable(value: any): any {
  if (Array.isArray(value))
    return value.map(comparable).sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
  if (typeof value !== 'object' || value === null) return value;
  const names = Object.keys(value).filter((name) => name !== '_meta');
  return Object.fromEntries(names.sort().map((name) => [name, comparable(value[name])]));
}
