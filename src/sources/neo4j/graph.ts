import { addAbortListener } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import {
  bookmarkManager,
  session as access,
  type Result,
  type Session,
  type SessionMode,
} from 'neo4j-driver';
import { durationMs } from '../../settings/shapes';
import type { Neo4jSourceConfig } from './config';
import type { AdapterContext } from '../../model/context';
import { borrowDriver } from './driver';
import { explain } from './errors';

/** The driver asks for more rows only as these are consumed, which bounds memory. */
const PAGE_ROWS = 1000;

export interface Query {
  text: string;
  parameters?: Record<string, unknown>;
  /** Set when the text holds this projection's Cypher, so that an error can name it. */
  projection?: string;
}

/** Runs queries in read-only sessions, and never retries. */
export interface Graph {
  /** Streams one query. The last page may be empty. */
  pages<Row>(query: Query): AsyncGenerator<Row[]>;
  rows<Row>(query: Query): Promise<Row[]>;
  /** Plans a query without running it. */
  onlyReads(query: Query): Promise<boolean>;
  /** The time on the leader's clock. Later queries see all that was committed before it. */
  now(): Promise<number>;
  /**
   * Gives that time once any reader of the server sees those commits. A transaction is in the log,
   * and so among the changes, before it is applied to the graph.
   */
  awaitVisible(): Promise<number>;
  close(): Promise<void>;
}

export function openGraph(config: Neo4jSourceConfig, context: AdapterContext): Graph {
  const { signal } = context;
  const loan = borrowDriver(config, context);
  const unclosed = new Set<Session>();
  // In a cluster, a read must not be answered by a member that is behind the listing.
  const bookmarks = bookmarkManager();
  const timeout = config.timeout === undefined ? undefined : durationMs(config.timeout);

  // A stream's bootstrap must not write what it read from a member that is behind the stream.
  const followsLeader = config.changeCapture === true && /^neo4j/i.test(config.url);

  function openSession(defaultAccessMode: SessionMode = access.READ): Session {
    signal.throwIfAborted();
    const session = loan.value.session({
      database: config.database,
      defaultAccessMode,
      bookmarkManager: bookmarks,
      fetchSize: PAGE_ROWS,
    });
    unclosed.add(session);
    return session;
  }

  function run(session: Session, query: Query): Result {
    return session.run(query.text, query.parameters, { timeout, metadata: { app: 'keelsync' } });
  }

  /** The driver takes no signal, and a silent server would hold the wait for ever. */
  function settle<T>(work: Promise<T>, query: Query): Promise<T> {
    return new Promise((resolve, reject) => {
      const listener = addAbortListener(signal, () => reject(signal.reason));
      work
        .then(resolve, (error: unknown) => reject(explain(error, query.projection)))
        .finally(() => listener[Symbol.dispose]());
    });
  }

  /** Not awaited: it waits for the server, and `close` ends whatever is left. */
  function release(session: Session): void {
    void Promise.allSettled([session.close()]).then(() => unclosed.delete(session));
  }

  /** Its bookmark names the last commit, and the server holds later queries until that is applied. */
  async function now(): Promise<number> {
    // The driver sends a session that may write to the leader. It runs only this text.
    const session = openSession(followsLeader ? access.WRITE : access.READ);
    try {
      const query = { text: 'RETURN timestamp() AS now' };
      return Number((await settle(run(session, query), query)).records[0]?.get('now'));
    } finally {
      release(session);
    }
  }

  async function* pages<Row>(query: Query): AsyncGenerator<Row[]> {
    if (followsLeader) await now();
    const session = openSession();
    try {
      const records = run(session, query)[Symbol.asyncIterator]();
      const nextPage = async (): Promise<Row[]> => {
        const page: Row[] = [];
        while (page.length < PAGE_ROWS) {
          const next = await records.next();
          if (next.done) break;
          page.push(next.value.toObject() as Row);
        }
        return page;
      };
      for (let more = true; more;) {
        const page = await settle(nextPage(), query);
        more = page.length === PAGE_ROWS;
        yield page;
        signal.throwIfAborted();
      }
    } finally {
      release(session);
    }
  }

  return {
    pages,
    now,
    async awaitVisible() {
      const time = await now();
      await now();
      return time;
    },
    async rows<Row>(query: Query): Promise<Row[]> {
      const all: Row[] = [];
      for await (const page of pages<Row>(query)) all.push(...page);
      return all;
    },
    async onlyReads(query) {
      const session = openSession();
      try {
        const plan = run(session, { ...query, text: `EXPLAIN ${query.text}` });
        return (await settle(plan.summary(), query)).queryType === 'r';
      } finally {
        release(session);
      }
    },
    async close() {
      // A session that has read to its end closes without asking the server, within this turn.
      await setImmediate();
      // Only closing the driver ends a session whose server has gone silent.
      if (unclosed.size > 0) loan.spoil();
      await loan.release();
    },
  };
}
