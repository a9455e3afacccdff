// The binary log omits what foreign keys do to the children of a changed row. This finds the foreign
// keys through which that can reach a plan's documents, and how to learn of each one's children.

import { hashOf } from '../../../model/digest';
import { columnOf, keyColumnsOf } from '../../sql/schema';
import { watchedTables, watchesOf } from '../../sql/watches';
import { type Column, describeTables, type Reference, type Table } from '../catalog/catalog';
import { isHidden, type Plan } from '../catalog/plan';
import type { Session } from '../database';

export interface Link extends Pick<Reference, 'onDelete' | 'onUpdate'> {
  child: Table;
  parent: Table;
  columns: Column[];
  referenced: Column[];
  /**
   * `derived`: the parent's values say all that matters of its children. `queried`: they are never
   * deleted, and are found under the parent's new values. `shadowed`: the state store remembers them.
   */
  way: 'derived' | 'queried' | 'shadowed';
}

export interface Lineage {
  plan: Plan;
  links: Link[];
  /** For each child, the columns that lead to its documents and its own children. */
  columns: Map<Table, Column[]>;
  /** The shelf of each child that is remembered, with parents before their children. */
  shelves: Map<Table, string>;
  /** Parents whose changes matter, and which the account may not read as a whole. */
  hidden: string[];
}

const overlap = (some: Column[], others: Column[]): boolean =>
  some.some((one) => others.includes(one));
const within = (some: Column[], all: Column[]): boolean => some.every((one) => all.includes(one));
const columnsOf = (table: Table, names: string[]): Column[] =>
  names.map((name) => columnOf(table, name));

/** Whether a foreign key of a table that is in no document can set off one of the links. */
function setsOff(table: Table, key: Reference, links: Link[]): boolean {
  const own = columnsOf(table, key.columns);
  return links.some(
    (link) =>
      (link.child === table && overlap(own, link.columns)) ||
      (link.parent === table &&
        ((key.onDelete === 'cascade' && link.onDelete !== 'none') ||
          (link.onUpdate !== 'none' && overlap(own, link.referenced)))),
  );
}

async function linksOf(
  db: Session,
  plan: Plan,
  known: Map<string, Table | undefined>,
): Promise<Pick<Lineage, 'links' | 'hidden'>> {
  const watched = watchedTables([plan]);
  const [links, hidden, seen] = [[] as Link[], new Set<string>(), new Set<Reference>()];
  for (;;) {
    const found = [...new Set([...watched, ...links.map(({ parent }) => parent)])].flatMap(
      (child) =>
        child.foreignKeys
          .filter((key) => !seen.has(key) && (key.onDelete !== 'none' || key.onUpdate !== 'none'))
          .filter((key) => watched.includes(child) || setsOff(child, key, links))
          .map((key) => ({ child, key })),
    );
    if (found.length === 0) return { links, hidden: [...hidden] };
    const unknown = found.map(({ key }) => key.parent).filter((name) => !known.has(name));
    const described = await describeTables(db, unknown);
    for (const name of unknown) known.set(name, described.get(name));
    for (const { child, key } of found) {
      seen.add(key);
      const parent = known.get(key.parent);
      // A parent can be dropped while foreign key checks are off.
      if (!parent && !(await isHidden(db, key.parent))) continue;
      if (!parent?.whole) hidden.add(key.parent);
      else {
        // A foreign key may name its parent's columns in another case than they have.
        const referenced = key.referenced.map(
          (name) =>
            parent.columns.find((one) => one.name.toLowerCase() === name.toLowerCase())?.name ??
            name,
        );
        links.push({
          ...key,
          child,
          parent,
          columns: columnsOf(child, key.columns),
          referenced: columnsOf(parent, referenced),
          way: 'shadowed',
        });
      }
    }
  }
}

/** Chooses the way of each link of one child, and gives the columns that must be known of its rows. */
function chooseWays(plan: Plan, child: Table, links: Link[]): Column[] {
  const own = links.filter((link) => link.child === child);
  const watches = watchesOf([plan]).filter(({ table }) => table === child);
  const referenced = links.flatMap((link) => (link.parent === child ? link.referenced : []));
  // A child's text may differ from its parent's in letter case, which a join ignores and a key does not.
  const follows = (link: Link, { path, columns }: (typeof watches)[number]): boolean =>
    within(columns, link.columns) && (path.length > 0 || columns.every(({ charset }) => !charset));
  for (const link of own) {
    const others = own.flatMap((other) => (other === link ? [] : other.columns));
    const apart =
      !overlap(link.columns, [...others, ...referenced]) &&
      watches.every((watch) => !overlap(watch.columns, link.columns) || follows(link, watch));
    if (link.onDelete === 'none' && link.onUpdate === 'cascade' && apart) link.way = 'queried';
  }
  const rest = own.filter(({ way }) => way !== 'queried');
  const says = (link: Link): boolean =>
    within(referenced, link.columns) && watches.every((watch) => follows(link, watch));
  if (rest.every(says)) for (const link of own.filter(says)) link.way = 'derived';
  const shadowed = rest.filter(({ way }) => way === 'shadowed');
  const needed = [
    ...watches.flatMap(({ columns }) => columns),
    ...referenced,
    ...shadowed.flatMap(({ columns }) => columns),
    ...(shadowed.length > 0 ? columnsOf(child, keyColumnsOf(child) ?? []) : []),
  ];
  return child.columns.filter((column) => needed.includes(column));
}

function parentsFirst(links: Link[]): Table[] {
  const [ordered, entered] = [[] as Table[], new Set<Table>()];
  function visit(table: Table): void {
    if (entered.has(table)) return;
    entered.add(table);
    for (const { child, parent } of links) if (child === table) visit(parent);
    ordered.push(table);
  }
  for (const { child } of links) visit(child);
  return ordered;
}

/** The plans must come from one look at the catalog. */
export async function lineagesOf(db: Session, plans: Plan[]): Promise<Lineage[]> {
  const known = new Map<string, Table | undefined>(
    watchedTables(plans).map((table) => [table.name, table]),
  );
  const lineages: Lineage[] = [];
  for (const plan of plans) {
    const { links, hidden } = await linksOf(db, plan, known);
    const lineage: Lineage = { plan, links, hidden, columns: new Map(), shelves: new Map() };
    for (const child of parentsFirst(links)) {
      const columns = chooseWays(plan, child, links);
      lineage.columns.set(child, columns);
      const shadowed = links.filter((link) => link.child === child && link.way === 'shadowed');
      if (shadowed.length === 0) continue;
      const traits = [columns, ...shadowed.map((link) => link.columns)].map((some) =>
        some.map(({ name, type, collation }) => [name, type.declared, collation]),
      );
      lineage.shelves.set(
        child,
        `children ${hashOf(JSON.stringify([plan.name, child.name, traits]))}`,
      );
    }
    lineages.push(lineage);
  }
  return lineages;
}
