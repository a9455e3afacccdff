export type Edition = 'cloud' | 'datacenter';

/** Change its fields freely: as in Confluence, only `edit` raises the version. */
export interface Item {
  id: string;
  type: 'page' | 'blogpost' | 'attachment' | 'folder';
  /** The key of its space. An attachment is in the space of its page. */
  space: string;
  title: string;
  status: 'current' | 'archived' | 'trashed' | 'draft';
  version: number;
  /** Storage format, or the bytes of an attachment. */
  body: string | Uint8Array;
  /** The page or folder above it, or the page that an attachment belongs to. */
  parent?: Item;
  /** `my:` in front makes a personal label. */
  labels: string[];
  /** Its own read restriction. None if both are empty. */
  readers: { users: string[]; groups: string[] };
  /** False while the search index lags behind. */
  searchable: boolean;
}

export interface Space {
  id: string;
  key: string;
  status: 'current' | 'archived';
  /** Whether accounts may view it. */
  members: boolean;
  /** Whether anonymous visitors may view it. */
  anonymous: boolean;
  /** Who else has View on it, as its permissions report. `licensed` exists only on Cloud. */
  viewers: { users: string[]; groups: string[]; licensed?: boolean };
  /** These may do something else in it, which gives no View. */
  commenters: string[];
  /** Whether Cloud reports its viewers as holders of roles. */
  byRoles: boolean;
  /** Whether the account may read its permissions. */
  administered: boolean;
}

export interface Person {
  groups: string[];
  /** A guest exists only on Cloud. */
  standing: 'licensed' | 'guest' | 'deactivated';
}

/** Null is the anonymous visitor. */
export type Caller = { name: string; groups: string[] } | null;

/** The content of the test server, with Confluence's rules for who sees what. */
export function createWiki() {
  const spaces = new Map<string, Space>();
  /** In the order of their ids. Deleting an entry purges the item. */
  const items = new Map<string, Item>();
  let lastId = 100_000;

  function addSpace(key: string, more: Partial<Space> = {}): Space {
    const id = String(++lastId);
    const space: Space = {
      id,
      key,
      status: 'current',
      members: true,
      anonymous: false,
      viewers: { users: [], groups: [] },
      commenters: [],
      byRoles: false,
      administered: true,
      ...more,
    };
    spaces.set(key, space);
    return space;
  }

  /** By default a page at the top of the first space. */
  function add(fields: Partial<Item> = {}): Item {
    const id = String(++lastId);
    const item: Item = {
      id,
      type: 'page',
      space: fields.parent?.space ?? [...spaces.keys()][0],
      title: `Page ${id}`,
      status: 'current',
      version: 1,
      body: `<p>Text of ${id}</p>`,
      labels: [],
      readers: { users: [], groups: [] },
      searchable: true,
      ...fields,
    };
    items.set(id, item);
    return item;
  }

  const spaceOf = (item: Item): Space =>
    spaces.get((item.type === 'attachment' ? item.parent! : item).space)!;
  const mayEnter = (caller: Caller, space?: Space): space is Space =>
    space !== undefined && (caller === null ? space.anonymous : space.members);
  const ancestorsOf = ({ parent }: Item): Item[] =>
    parent ? [...ancestorsOf(parent), parent] : [];

  /** A read restriction binds everything beneath its page. A draft is its author's alone. */
  function mayView(caller: Caller, item?: Item): item is Item {
    if (item === undefined || item.status === 'draft') return false;
    const admits = ({ readers: { users, groups } }: Item) =>
      users.length + groups.length === 0 ||
      (caller !== null &&
        (users.includes(caller.name) || groups.some((group) => caller.groups.includes(group))));
    return mayEnter(caller, spaceOf(item)) && [...ancestorsOf(item), item].every(admits);
  }

  return {
    spaces,
    items,
    /** By name. */
    people: new Map<string, Person>(),
    addSpace,
    add,
    attach: (parent: Item, title: string, body: Item['body'], more: Partial<Item> = {}) =>
      add({ type: 'attachment', parent, title, body, ...more }),
    edit: (item: Item, body: Item['body']) =>
      void Object.assign(item, { body, version: item.version + 1 }),
    spaceOf,
    ancestorsOf,
    mayEnter,
    mayView,
    visible: (caller: Caller, wanted: (item: Item) => boolean) =>
      [...items.values()].filter((item) => wanted(item) && mayView(caller, item)),
  };
}

export type Wiki = ReturnType<typeof createWiki>;
