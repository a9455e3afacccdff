// Resolves each configured collection against the server: what to ask for, and the target it makes.

import { BSON, type Document } from 'mongodb';
import { z } from 'zod';
import { hashOf } from '../../model/digest';
import { type Blame, faultOf, KeelsyncError, messageOf, type Problem } from '../../model/errors';
import type { Target } from '../../model/target';
import { recordStepsOf } from '../../settings/record-steps';
import type { CollectionConfig } from './config';
import type { Server } from './server';

/** Raise it if documents that are already indexed would come out differently. */
const REVISION = 1;

const entry = z.object({
  name: z.string(),
  /** `collection`, `view` or `timeseries`. */
  type: z.string().default('collection'),
  options: z.record(z.string(), z.unknown()).default({}),
  info: z.object({ uuid: z.coerce.string().optional() }).default({}),
});

export type CatalogEntry = z.output<typeof entry>;

export interface Plan {
  config: CollectionConfig;
  /** Undefined while the collection does not exist, which to MongoDB is the same as being empty. */
  stored: CatalogEntry | undefined;
  filter: Document | undefined;
  projection: Document | undefined;
  /** Whether a field that looks like a credential is indexed all the same. */
  admits(path: string): boolean;
  /** How many documents are worth asking for at once, going by the size of the last ones. */
  fitting: number;
}

/** A fault of one collection, which the connector's others need not wait for. */
export function collectionFault(blame: Blame, problem: Problem, cause?: unknown): KeelsyncError {
  return new KeelsyncError(blame, problem, { cause, confined: true });
}

export function invalidQuery({ place }: CollectionConfig, cause: unknown): KeelsyncError {
  const problem = {
    code: 'MONGODB_QUERY_INVALID',
    message: `the filter or project of ${place} cannot be used: ${messageOf(cause)}`,
    remedy:
      'Correct it. Both are written as for find(), in Extended JSON. $text and $near are not supported.',
  };
  return collectionFault('config', problem, cause);
}

/** All of the database's collections and views, or the named ones. */
export async function readCatalog(server: Server, names?: string[]): Promise<CatalogEntry[]> {
  const entries = await server.attempt(async (signal) =>
    server.client
      .db(server.database)
      .listCollections(names ? { name: { $in: names } } : {}, {
        nameOnly: false,
        signal,
        readPreference: 'primary',
      })
      .toArray(),
  );
  return z.array(entry).parse(entries);
}

/** The paths that a projection keeps or computes. */
function namedIn(projection: object, prefix = ''): string[] {
  return Object.entries(projection).flatMap(([name, value]: [string, unknown]) => {
    if (!value) return [];
    const nested = typeof value === 'object' && !/^(\$|0$)/.test(Object.keys(value)[0] ?? '$');
    return nested ? namedIn(value, `${prefix}${name}.`) : prefix + name;
  });
}

const TYPED_VALUE =
  /^\$(oid|date|uuid|binary|timestamp|regularExpression|number(Int|Long|Double|Decimal)|m(in|ax)Key)$/;

/** Only values are converted. Given a whole query, the library would drop what stands beside a $regex. */
function withTypes(given: unknown): unknown {
  if (Array.isArray(given)) return given.map(withTypes);
  if (typeof given !== 'object' || given === null) return given;
  const members = Object.entries(given);
  if (!TYPED_VALUE.test(members.map(([name]) => name).join()))
    return Object.fromEntries(members.map(([name, value]) => [name, withTypes(value)]));
  const value: unknown = BSON.EJSON.deserialize(given, { relaxed: false });
  if (value instanceof Date && Number.isNaN(value.getTime()))
    throw new Error(`${JSON.stringify(given)} is not a date`);
  return value;
}

function fromExtendedJson(config: CollectionConfig, given: Document = {}): Document | undefined {
  try {
    return Object.keys(given).length > 0 ? (withTypes(given) as Document) : undefined;
  } catch (error) {
    throw invalidQuery(config, error);
  }
}

export function planOf(config: CollectionConfig, stored: CatalogEntry | undefined): Plan {
  if (stored?.type === 'timeseries') {
    throw collectionFault('config', {
      code: 'MONGODB_TIME_SERIES',
      message: `${config.target} is a time series, whose _id is neither unique nor indexed`,
      remedy: 'Copy what is to be searched into an ordinary collection with $merge, and sync that.',
    });
  }
  const named = [...(config.allow ?? []), ...namedIn(config.project ?? {})];
  const whole = config.allow ?? [];
  return {
    config,
    stored,
    filter: fromExtendedJson(config, config.filter),
    projection: fromExtendedJson(config, config.project),
    admits: (path) =>
      named.some((one) => one === path || one.startsWith(`${path}.`)) ||
      whole.some((one) => path.startsWith(`${one}.`)),
    fitting: Infinity,
  };
}

function targetOf(config: CollectionConfig, stored: CatalogEntry | undefined): Target {
  const { target: name, idPrefix = name, ids, filter, project, allow, index, mappings } = config;
  const view = stored?.type === 'view' ? stored.options : undefined;
  return {
    name,
    ids: { prefix: idPrefix, parts: 1, ...(ids === 'plain' && { plain: true }) },
    fingerprint: hashOf(JSON.stringify([REVISION, config.name, filter, project, allow, view])),
    // A collection that was renamed, to this name or away from it, changes without an event for each document.
    layout: stored?.info.uuid ?? 'none',
    origin: stored?.info.uuid,
    fields: {},
    open: true,
    index,
    mappings,
    ...recordStepsOf(config, config.place),
  };
}

export interface Plans {
  /** Asks the server again. */
  targets(names?: string[]): Promise<Target[]>;
  of(target: Pick<Target, 'name'>): Promise<Plan>;
}

export function openPlans(server: Server, configs: CollectionConfig[]): Plans {
  const plans = new Map<string, Plan | KeelsyncError>();

  async function targets(names?: string[]): Promise<Target[]> {
    const wanted = configs.filter(({ target }) => names?.includes(target) ?? true);
    const catalog = await readCatalog(
      server,
      wanted.map(({ name }) => name),
    );
    const byName = new Map(catalog.map((stored) => [stored.name, stored]));
    return wanted.map((config) => {
      const stored = byName.get(config.name);
      try {
        plans.set(config.target, planOf(config, stored));
        return targetOf(config, stored);
      } catch (error) {
        if (!(error instanceof KeelsyncError)) throw error;
        plans.set(config.target, error);
        return { ...targetOf(config, stored), fault: faultOf(error) };
      }
    });
  }

  return {
    targets,
    async of({ name }) {
      if (!plans.has(name)) await targets([name]);
      const plan = plans.get(name) ?? new Error(`no collection is configured as ${name}`);
      if (plan instanceof Error) throw plan;
      return plan;
    },
  };
}
