import type { z } from 'zod';
import type { ChangeBatch, ChangeFeed, ChangeStream } from '../../../src/model/change-stream';
import type { AdapterContext } from '../../../src/model/context';
import type { Finding } from '../../../src/model/errors';
import type { KeyRange, RecordContent, Source } from '../../../src/model/source';
import type { Key, Target } from '../../../src/model/target';
import { openPostgresSource } from '../../../src/sources/postgres';
import { postgresSource } from '../../../src/sources/postgres/config';
import { listAll, readAll } from '../../conformance/source';
import { adapterContext, type TestContext } from '../../support/adapter-context';
import { memoryInProcess } from '../../support/memory';
import { createDatabase, type TestDatabase } from '../../support/postgres';

type Config = Omit<z.input<typeof postgresSource>, 'kind'>;
export type Tables = Config['tables'];
export type Options = Partial<Config> & { context?: Partial<AdapterContext> };

export interface Opened {
  source: Source;
  changes: ChangeStream;
  context: TestContext;
}

export interface Bench extends Omit<TestDatabase, 'drop'> {
  /** A source on this test's database. All of one test are the same connector. */
  open(tables: Tables, options?: Options): Opened;
  /** A connection of its own, for a transaction that stays open. */
  begin(sql: string): Promise<{ query(sql: string): Promise<unknown> }>;
  /** Runs after the database is dropped. */
  afterwards(step: () => Promise<unknown>): void;
}

/** Gives each test a database, and closes whatever it opened. */
export function useBench(serverUrl: () => string | undefined = () => undefined): Bench {
  const bench = {} as Bench;
  let db: TestDatabase;
  let sources: Source[];
  let steps: (() => Promise<unknown>)[];
  beforeEach(async () => {
    [sources, steps] = [[], []];
    db = await createDatabase(serverUrl());
    const [{ installation }, memory] = [adapterContext(), memoryInProcess()];
    Object.assign(bench, db);
    bench.open = (tables, { context: overrides, ...rest } = {}) => {
      const context = adapterContext({ installation, memory, ...overrides });
      const config = postgresSource.parse({ kind: 'postgres', url: db.url, tables, ...rest });
      const source = openPostgresSource(config, context);
      sources.push(source);
      return { source, changes: source.changes!, context };
    };
    bench.begin = async (sql) => {
      const client = await db.pool.connect();
      steps.push(async () => client.release(true));
      await client.query(`BEGIN; ${sql}`);
      return client;
    };
    bench.afterwards = (step) => steps.push(step);
  });
  afterEach(async () => {
    await Promise.all(sources.map((source) => source.close()));
    await db.drop();
    for (const step of steps) await step();
  });
  return bench;
}

export async function listedKeys(source: Source, target: Target): Promise<Key[]> {
  return [...(await listAll(source, target, false)).keys()];
}

export async function readWhole(
  source: Source,
  target: Target,
  range: KeyRange = { after: null, until: null },
  limit = 1000,
) {
  const items: { key: Key; content: RecordContent }[] = [];
  for (;;) {
    const after = items.at(-1)?.key ?? range.after;
    const page = await source.ranges!.read(target, { ...range, after }, limit);
    if (page.length === 0) return items;
    for (const item of page) {
      if (item.status === 'failed') throw new Error(item.reason);
      items.push(item);
    }
  }
}

/** The batches up to everything committed so far. */
export async function* untilNow(changes: ChangeStream, feed: ChangeFeed, limit = 1000) {
  const mark = await changes.mark();
  for (let position = '0'; changes.compare(position, mark) < 0;) {
    const batch = await feed.next(limit);
    position = batch.position ?? position;
    yield batch;
  }
}

export interface Caught {
  batches: ChangeBatch[];
  /** By target, sorted. */
  keys: Record<string, Key[]>;
  truncated: string[];
}

/**
 * Bootstraps, then keeps a copy in memory by doing only what the feed says. The copy is right only
 * if the feed names every document that changed.
 */
export async function mirror(opened: Opened) {
  const { source, changes } = opened;
  await changes.publish();
  const start = await changes.create();
  let targets = await source.targets();
  const copies = new Map<string, Map<Key, string>>();
  const targetOf = (name: string) => targets.find((target) => target.name === name)!;
  async function bootstrap(name: string) {
    const items = await readWhole(source, targetOf(name));
    copies.set(name, new Map(items.map(({ key, content }) => [key, content.json])));
  }
  for (const target of targets) await changes.prime!(target, 1);
  for (const { name } of targets) await bootstrap(name);
  const feed = await changes.follow(start);

  async function catchUp(limit?: number): Promise<Caught> {
    const batches: ChangeBatch[] = [];
    const keys: Record<string, Key[]> = {};
    for await (const batch of untilNow(changes, feed, limit)) {
      batches.push(batch);
      for (const [name, changed] of batch.keys) {
        keys[name] = [...new Set([...(keys[name] ?? []), ...changed])].sort();
        const requests = changed.map((key) => ({ key }));
        for (const result of await readAll(source, targetOf(name), requests)) {
          if (result.status !== 'found') copies.get(name)!.delete(result.key);
          else copies.get(name)!.set(result.key, (result.content as RecordContent).json);
        }
      }
      if (batch.truncated.length > 0) targets = await source.targets();
      for (const name of batch.truncated) await bootstrap(name);
      if (batch.position !== null) feed.acknowledge(batch.position);
    }
    const truncated = [...new Set(batches.flatMap((batch) => batch.truncated))].sort();
    return { batches, keys, truncated };
  }

  const texts = (name = targets[0].name) => Object.fromEntries(copies.get(name)!);
  const documents = (name?: string): Record<Key, any> =>
    Object.fromEntries(Object.entries(texts(name)).map(([key, json]) => [key, JSON.parse(json)]));
  return { ...opened, feed, start, targets, catchUp, texts, documents };
}

export async function allFindings({ source, changes }: Opened): Promise<Finding[]> {
  const findings = [...(await source.check()), ...(await changes.check())];
  return findings.filter(({ code }) => code !== 'WAL_UNLIMITED');
}

/** The SQL that a remedy tells the user to run, statement by statement. */
export function statementsOf({ remedy }: Finding): string[] {
  return remedy.match(/\b(?:ALTER|CREATE|GRANT|SELECT) [^;]+;/g) ?? [];
}
