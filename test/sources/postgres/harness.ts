import type { z } from 'zod';
import type { ChangeStream } from '../../../src/model/change-stream';
import type { AdapterContext } from '../../../src/model/context';
import type { Finding } from '../../../src/model/errors';
import type { Source } from '../../../src/model/source';
import { openPostgresSource } from '../../../src/sources/postgres';
import { postgresSource } from '../../../src/sources/postgres/config';
import { adapterContext, type TestContext } from '../../support/adapter-context';
import { memoryInProcess } from '../../support/memory';
import { createDatabase, type TestDatabase } from '../../support/postgres';

export * from '../../conformance/mirror';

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

export async function allFindings({ source, changes }: Opened): Promise<Finding[]> {
  const findings = [...(await source.check()), ...(await changes.check())];
  return findings.filter(({ code }) => code !== 'WAL_UNLIMITED');
}

/** The SQL that a remedy tells the user to run, statement by statement. */
export function statementsOf({ remedy }: Finding): string[] {
  return remedy.match(/\b(?:ALTER|CREATE|GRANT|SELECT) [^;]+;/g) ?? [];
}
