// Calls the procedures of Neo4j's change data capture, and says what their errors mean.

import { Neo4jError } from 'neo4j-driver';
import { z } from 'zod';
import { KeelsyncError, messageOf } from '../../../model/errors';
import { quote } from '../cypher';
import type { Graph, Query } from '../graph';

const names = z
  .array(z.string())
  .nullable()
  .transform((list) => list ?? []);

const change = z.object({
  id: z.string(),
  txId: z.bigint(),
  committedAt: z
    .unknown()
    .transform((time) => Date.parse(String(time).replace(/\[.*/, '')) || null),
  /** In the mode DIFF, the states of an update hold only what has changed. */
  mode: z.string().nullable(),
  kind: z.enum(['n', 'r']),
  operation: z.enum(['c', 'u', 'd']),
  element: z.string(),
  /** All that a node had before, in either mode. */
  labels: names,
  labelsBefore: names,
  labelsAfter: names,
  /** The values of the properties that were asked for, in their order. */
  before: z.array(z.unknown()),
  after: z.array(z.unknown()),
  type: z.string().nullable(),
  start: z.string().nullable(),
  end: z.string().nullable(),
});

export type Change = z.output<typeof change>;

/** Only what names documents leaves the server, so a page is small however large the nodes are. */
const COLUMNS = `id, txId, metadata.txCommitTime AS committedAt, metadata.captureMode AS mode,
  event.eventType AS kind, event.operation AS operation, event.elementId AS element,
  event.labels AS labels, event.state.before.labels AS labelsBefore, event.state.after.labels AS labelsAfter,
  [name IN $properties | event.state.before.properties[name]] AS before,
  [name IN $properties | event.state.after.properties[name]] AS after,
  event.type AS type, event.start.elementId AS start, event.end.elementId AS end`;

/** A server that has caught up with its leader and calls an id future has gone back in time. */
const LOSSES: Record<string, string> = {
  InvalidIdentifier: 'its change id is void, as after a restore, a copy or a pause of the database',
  FutureIdentifier: 'the database has gone back to a time before its change id',
  ScanFailure: 'the transaction log no longer reaches back to its change id',
  Disabled: 'change capture was turned off',
};

export interface ChangeLog {
  /** The id of the last transaction that is committed. */
  current(): Promise<string>;
  /** The changes behind an id, oldest first. The last page may be empty. Throws `CURSOR_LOST`. */
  pages(from: string, properties: string[]): AsyncGenerator<Change[]>;
  /** Those among them that set or remove one of the properties on one of the nodes. */
  history(from: string, properties: string[], elements: string[]): Promise<Change[]>;
  /** Throws `CURSOR_LOST` unless the log goes on from the id. */
  requireContinues(from: string): Promise<void>;
  /** Throws unless changes can be read. */
  requireUsable(): Promise<void>;
}

function statusOf(error: unknown): string {
  const { cause } = error as Error;
  return cause instanceof Neo4jError ? `${cause.code} ${cause.message}` : '';
}

export function openChangeLog(graph: Graph, user: string): ChangeLog {
  async function explained(error: unknown, continuing: boolean): Promise<unknown> {
    const status = statusOf(error);
    const problem = (code: string, message: string, remedy: string): KeelsyncError =>
      new KeelsyncError('operator', { code, message, remedy }, { cause: error });
    const loss = LOSSES[/ChangeDataCapture\.(\w+)/.exec(status)?.[1] ?? ''];
    if (loss && continuing) {
      const remedy = 'None is needed: it reconciles and bootstraps again by itself.';
      return new KeelsyncError('transient', { code: 'CURSOR_LOST', message: loss, remedy });
    }
    if (status.includes('ProcedureNotFound')) {
      return problem(
        'NEO4J_NO_CHANGE_CAPTURE',
        'this Neo4j has no change capture, which needs Enterprise 5.17 or later, or a tier of Aura that has it',
        'Remove source.changeCapture and give the connector a schedule, such as schedule: 5m.',
      );
    }
    if (status.includes('ChangeDataCapture.Disabled')) {
      const [{ name = '' } = {}] = await graph.rows<{ name: string }>({
        text: 'CALL db.info() YIELD name RETURN name',
      });
      return problem(
        'NEO4J_CHANGE_CAPTURE_OFF',
        `change capture is off for the database ${name}`,
        `Run ALTER DATABASE ${quote(name)} SET OPTION txLogEnrichment "FULL", or set the CDC mode in Aura's console. Or give the connector a schedule.`,
      );
    }
    if (status.includes('Security.Forbidden')) {
      return problem(
        'NEO4J_FORBIDDEN',
        `the user ${user} may not read changes: ${messageOf((error as Error).cause)}`,
        'For one of its roles, run GRANT EXECUTE PROCEDURE db.cdc.* ON DBMS TO <role>; GRANT EXECUTE BOOSTED PROCEDURE db.cdc.query ON DBMS TO <role>.',
      );
    }
    return error;
  }

  async function* pagesOf(query: Query, continuing: boolean): AsyncGenerator<unknown[]> {
    try {
      yield* graph.pages(query);
    } catch (error) {
      throw await explained(error, continuing);
    }
  }

  async function rowsOf(query: Query, continuing: boolean): Promise<unknown[]> {
    const rows: unknown[] = [];
    for await (const page of pagesOf(query, continuing)) rows.push(...page);
    return rows;
  }

  async function current(): Promise<string> {
    const [row] = await rowsOf({ text: 'CALL db.cdc.current() YIELD id RETURN id' }, false);
    return z.object({ id: z.string() }).parse(row).id;
  }

  const CHANGES = 'CALL db.cdc.query($from, []) YIELD id, txId, metadata, event';
  const first = (from: string): Query => ({
    text: `${CHANGES} RETURN id LIMIT 1`,
    parameters: { from },
  });

  return {
    current,
    async *pages(from, properties) {
      const query = { text: `${CHANGES} RETURN ${COLUMNS}`, parameters: { from, properties } };
      for await (const page of pagesOf(query, true)) yield page.map((row) => change.parse(row));
    },
    async history(from, properties, elements) {
      const text = `${CHANGES} WHERE event.elementId IN $elements AND any(name IN $properties WHERE
        coalesce(event.state.before.properties[name], event.state.after.properties[name]) IS NOT NULL)
        RETURN ${COLUMNS}`;
      const rows = await rowsOf({ text, parameters: { from, properties, elements } }, true);
      return rows.map((row) => change.parse(row));
    },
    requireContinues: async (from) => void (await rowsOf(first(from), true)),
    requireUsable: async () => void (await rowsOf(first(await current()), false)),
  };
}
