// What the first and the latest documents of a collection say about its fields.

import type { SchemaEntity } from '../../model/source';
import { membersIn, Type, type Value } from './bson/elements';
import { JsonWriter } from './bson/json';
import { isQueryError } from './errors';
import { type CatalogEntry, type Plan, planOf, readCatalog } from './plans';
import { type Find, finderFor, shaped } from './read/find';
import type { Server } from './server';

const FROM_EACH_END = 200;
const MAX_NAMES = 500;

async function* sampleOf(find: Find, plan: Plan): AsyncGenerator<Value> {
  // Sorting a view could compute all of it.
  const orders =
    plan.stored?.type === 'view' ? [{}] : [{ sort: { _id: 1 } }, { sort: { _id: -1 } }];
  for (const order of orders) {
    yield* await find({ ...order, ...shaped(plan), limit: FROM_EACH_END }).catch(
      (error: unknown) => {
        // The document that a projection fails on becomes a dead letter, which says so.
        if (isQueryError(error)) return [];
        throw error;
      },
    );
  }
}

/** The paths in the sample that are left out because they look like credentials. */
export async function withheldIn(find: Find, plan: Plan): Promise<string[]> {
  const withheld = new Set<string>();
  const writer = new JsonWriter(0, (path) => {
    if (plan.admits(path)) return true;
    if (withheld.size < MAX_NAMES) withheld.add(path);
    return false;
  });
  for await (const document of sampleOf(find, plan)) {
    writer.length = 0;
    writer.add(document);
  }
  return [...withheld].sort();
}

/** The database's own collections and views, by name. */
export async function listCollections(server: Server): Promise<CatalogEntry[]> {
  const all = (await readCatalog(server)).filter(({ name }) => !/^(system|enxcol_)\./.test(name));
  return all.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The plan that reads all of a collection. */
export function wholePlan(server: Server, stored: CatalogEntry): Plan {
  return planOf(
    { name: stored.name, target: `${server.database}.${stored.name}`, place: 'source' },
    stored,
  );
}

export async function discoverCollections(server: Server): Promise<SchemaEntity[]> {
  const entities: SchemaEntity[] = [];
  for (const stored of await listCollections(server)) {
    if (stored.type !== 'collection') continue;
    const plan = wholePlan(server, stored);
    const types = new Map<string, Set<string>>();
    for await (const document of sampleOf(await finderFor(server, plan), plan)) {
      for (const [name, { type }] of membersIn(document)) {
        if (type === Type.Null || (!types.has(name) && types.size >= MAX_NAMES)) continue;
        types.set(name, (types.get(name) ?? new Set<string>()).add(Type[type]));
      }
    }
    const fields = [...types.keys()].sort().map((name) => ({
      name,
      type: [...(types.get(name) ?? [])].sort().join(' | '),
    }));
    entities.push({ name: plan.config.target, fields, key: ['_id'], partitions: [] });
  }
  return entities;
}
