import { type Answer, json } from '../site-server';
import { type Call, groupOf, labelsOf, linksOf, paged, type Route, storageOf } from './call';
import type { Edition, Item } from './wiki';

// /rest/api: developer.atlassian.com/server/confluence/rest, and what Cloud still serves of it.

/** How many entries an expanded collection holds. */
const EMBEDDED = 200;

export const refuse = (statusCode: number, message: string) =>
  json({ statusCode, message }, statusCode);
const notFound = () => refuse(404, 'No content found, or no permission to view it');
const expansions = ({ query }: Call) => query.get('expand')?.split(',') ?? [];

function collection(all: object[], start = 0) {
  const results = all.slice(start, start + EMBEDDED);
  return { results, start, limit: EMBEDDED, size: results.length };
}

export function userOf({ edition }: Call, name: string) {
  const ids =
    edition === 'cloud' ? { accountId: `id-${name}` } : { username: name, userKey: `key-${name}` };
  return { type: 'known', displayName: name, ...ids };
}

/** Only the item's own, never an inherited one. */
function restrictionOf(call: Call, { readers }: Item, prefix: string) {
  const expands = (part: string) => expansions(call).includes(`${prefix}restrictions.${part}`);
  const start = prefix === '' ? Number(call.query.get('start')) : 0;
  const user = collection(
    readers.users.map((name) => userOf(call, name)),
    start,
  );
  const group = collection(
    readers.groups.map((name) => groupOf(call, name)),
    start,
  );
  return {
    operation: 'read',
    restrictions: { ...(expands('user') && { user }), ...(expands('group') && { group }) },
  };
}

/** Whatever is not expanded is absent. */
function render(call: Call, item: Item, expand = expansions(call)): object {
  const has = (name: string) => expand.some((one) => `${one}.`.startsWith(`${name}.`));
  const { id, type, status, title } = item;
  const isFile = type === 'attachment';
  const { id: spaceId, key } = call.wiki.spaceOf(item);
  const space = { id: Number(spaceId), key };
  const ancestors = isFile ? [] : call.wiki.ancestorsOf(item);
  return {
    id: isFile && call.edition === 'cloud' ? `att${id}` : id,
    type,
    status,
    title,
    ...(has('version') && { version: { number: item.version } }),
    ...(has('space') && { space }),
    ...(has('container') && { container: isFile ? render(call, item.parent!, []) : space }),
    ...(has('ancestors') && { ancestors: ancestors.map((one) => render(call, one, [])) }),
    ...(has('metadata.labels') && { metadata: { labels: collection(labelsOf(item)) } }),
    ...(has('restrictions.read') && {
      restrictions: { read: restrictionOf(call, item, 'restrictions.read.') },
    }),
    ...(has('body.storage') && !isFile && { body: storageOf(call, item) }),
    extensions: isFile ? { fileSize: Buffer.byteLength(item.body) } : { position: 'none' },
    _links: linksOf(call, item),
  };
}

/** The next link lacks the context path. */
function reply<T extends { id: string }>(
  call: Call,
  all: T[],
  style: 'cursor' | 'offset',
  render: (one: T) => object,
): Answer {
  const expand = expansions(call);
  const most = expand.some((one) => one.startsWith('body')) ? 50 : expand.length > 0 ? 200 : 1000;
  const { results, start, limit, next } = paged(call, all, style, most);
  const _links = { base: call.base, next: next && `${call.path}?${next}` };
  return json({ results: results.map(render), start, limit, size: results.length, _links });
}

/** Clauses joined by `and`, on id, type and space. Null for anything else. */
function parseCql(call: Call): ((item: Item) => boolean) | null {
  const clauses = (call.query.get('cql') ?? '').replace(/ order by created$/, '').split(' and ');
  const tests = clauses.map((clause) => {
    const ids = /^id in \((\d{1,19}(?:,\d{1,19})*)\)$/.exec(clause)?.[1].split(',');
    const wanted = new Set(ids);
    if (ids) return (item: Item) => wanted.has(item.id);
    const type = /^type = (\w+)$/.exec(clause)?.[1];
    if (type) return (item: Item) => item.type === type;
    const key = /^space = "((?:[^"\\]|\\.)*)"$/.exec(clause)?.[1].replace(/\\(.)/g, '$1');
    return key ? (item: Item) => call.wiki.spaceOf(item)?.key === key : null;
  });
  return tests.includes(null) ? null : (item) => tests.every((matches) => matches!(item));
}

function search(call: Call): Answer {
  const { wiki, caller, edition } = call;
  const matches = parseCql(call);
  if (matches === null) return refuse(400, 'Could not parse cql');
  const indexed = (item: Item) =>
    item.searchable && item.status === 'current' && wiki.spaceOf(item)?.status === 'current';
  const items = wiki.visible(caller, (item) => matches(item) && indexed(item));
  return reply(call, items, edition === 'cloud' ? 'cursor' : 'offset', (it) => render(call, it));
}

function browse(call: Call, style: 'cursor' | 'offset', type: string): Answer {
  const { wiki, caller, query } = call;
  const space = wiki.spaces.get(query.get('spaceKey') ?? '');
  if (!wiki.mayEnter(caller, space)) return refuse(404, 'No space with that key');
  const status = query.get('status') ?? 'current';
  const items = wiki.visible(
    caller,
    (item) => item.type === type && item.space === space.key && item.status === status,
  );
  return reply(call, items, style, (item) => render(call, item));
}

function onItem(answer: (call: Call, item: Item) => Answer): Route[1] {
  return (call, id) => {
    const item = call.wiki.items.get(id);
    const shown =
      call.wiki.mayView(call.caller, item) &&
      (item.status !== 'trashed' || call.query.get('status') === 'any');
    return shown ? answer(call, item) : notFound();
  };
}

const shared: Route[] = [
  [
    /^\/rest\/api\/user\/current$/,
    (call) => json(call.caller ? userOf(call, call.caller.name) : { type: 'anonymous' }),
  ],
  [/^\/rest\/api\/content\/search$/, search],
  [
    /^\/rest\/api\/content\/(\d+)\/restriction\/byOperation\/read$/,
    onItem((call, item) => json(restrictionOf(call, item, ''))),
  ],
];

/** Cloud has retired these in favour of v2. */
const dataCenterOnly: Route[] = [
  [
    /^\/rest\/api\/space\/([^/]+)$/,
    ({ wiki, caller }, key) => {
      const space = wiki.spaces.get(decodeURIComponent(key));
      if (!wiki.mayEnter(caller, space)) return refuse(404, 'No space with that key');
      return json({ id: Number(space.id), key: space.key, status: space.status, type: 'global' });
    },
  ],
  [/^\/rest\/api\/content\/scan$/, (call) => browse(call, 'cursor', 'page')],
  [/^\/rest\/api\/content$/, (call) => browse(call, 'offset', call.query.get('type') ?? 'page')],
  [/^\/rest\/api\/content\/(\d+)$/, onItem((call, item) => json(render(call, item)))],
  [
    /^\/rest\/api\/content\/(\d+)\/label$/,
    onItem((call, item) => reply(call, labelsOf(item), 'offset', (label) => label)),
  ],
];

export const v1 = (edition: Edition) =>
  edition === 'cloud' ? shared : [...shared, ...dataCenterOnly];
