import type { z } from 'zod';
import type { AdapterContext } from '../../../src/model/context';
import type { Source } from '../../../src/model/source';
import { openMysqlSource } from '../../../src/sources/mysql';
import { mysqlSource } from '../../../src/sources/mysql/config';
import { mirror, readWhole } from '../../conformance/mirror';
import { adapterContext } from '../../support/adapter-context';
import { memoryInProcess } from '../../support/memory';
import { createMysqlDatabase, type MysqlDatabase } from '../../support/mysql';

type Config = Omit<z.input<typeof mysqlSource>, 'kind'>;
export type Tables = Config['tables'];
type Options = Partial<Config> & { context?: Partial<AdapterContext> };

/** Gives each test a database, and closes whatever it opened. All sources of a test are one connector. */
export function useBench(server: { url: string }, charset?: string) {
  let sources: Source[];

  function open(tables: Tables, { context, ...rest }: Options = {}) {
    const config = mysqlSource.parse({ kind: 'mysql', url: bench.url, tables, ...rest });
    const source = openMysqlSource(config, adapterContext({ memory: bench.memory, ...context }));
    sources.push(source);
    return { source, changes: source.changes! };
  }

  const bench = {
    ...({} as MysqlDatabase),
    memory: memoryInProcess(),
    open,
    mirror: (tables: Tables, options?: Options) => mirror(open(tables, options)),
    /** The documents of the first table as text, by key. */
    async texts(tables: Tables, options?: Options, limit?: number) {
      const { source } = open(tables, options);
      const [target] = await source.targets();
      const items = await readWhole(source, target, undefined, limit);
      return Object.fromEntries(items.map(({ key, content }) => [key, content.json]));
    },
    async documents(tables: Tables, options?: Options): Promise<Record<string, any>> {
      const texts = Object.entries(await bench.texts(tables, options));
      return Object.fromEntries(texts.map(([key, json]) => [key, JSON.parse(json)]));
    },
    /** As `keelsync check` asks: the stream only once the tables can be read. */
    async findings(tables: Tables, options?: Options) {
      const { source, changes } = open(tables, options);
      const own = await source.check();
      return own.some(({ level }) => level === 'error')
        ? own
        : [...own, ...(await changes.check())];
    },
  };

  beforeEach(async () => {
    sources = [];
    Object.assign(bench, await createMysqlDatabase(server.url, charset), {
      memory: memoryInProcess(),
    });
  });
  afterEach(async () => {
    await Promise.all(sources.map((source) => source.close()));
    await bench.drop();
  });
  return bench;
}
