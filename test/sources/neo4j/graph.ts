import { randomBytes } from 'node:crypto';
import { auth, driver, type Driver } from 'neo4j-driver';
import type { z } from 'zod';
import { neo4jSource, type ProjectionConfig } from '../../../src/sources/neo4j/config';
import type { Source } from '../../../src/model/source';
import { openNeo4jSource } from '../../../src/sources/neo4j';
import { firstTargetOf } from '../../support/first-target';
import { adapterContext } from '../../support/adapter-context';
import { servers } from '../../support/servers';

export type Settings = Partial<z.input<typeof neo4jSource>>;
export type Projection = Partial<ProjectionConfig>;

/**
 * Community has one database, which all tests share. So each test has a label of its own, and
 * `:Own` in its Cypher stands for it. Every node that a test makes must have that label or a
 * longer one, such as `:OwnTag`.
 */
export function useGraph() {
  let admin: Driver;
  const opened: Source[] = [];
  const labels = new Set<string>();

  const graph = {
    label: '',

    async run(cypher: string, parameters?: object) {
      const text = cypher.replace(/\bOwn(\w*)/g, (_, suffix) => {
        labels.add(graph.label + suffix);
        return graph.label + suffix;
      });
      const { records } = await admin.executeQuery(text, parameters);
      return records.map((record) => record.toObject());
    },

    source(projections: Projection[], settings: Settings = {}, signal?: AbortSignal) {
      const config = neo4jSource.parse({
        kind: 'neo4j',
        url: servers.neo4jUrl,
        password: servers.neo4jPassword,
        projections: projections.map((it) => ({ name: 'items', label: graph.label, ...it })),
        ...settings,
      });
      const source = openNeo4jSource(config, adapterContext(signal && { signal }));
      opened.push(source);
      return source;
    },

    async open(projection: Projection = {}, settings?: Settings, signal?: AbortSignal) {
      const source = graph.source([projection], settings, signal);
      return firstTargetOf(source);
    },
  };

  beforeAll(() => {
    admin = driver(servers.neo4jUrl, auth.basic(servers.neo4jUser, servers.neo4jPassword));
  });
  beforeEach(() => {
    graph.label = `Test${randomBytes(6).toString('hex')}`;
  });
  afterEach(async () => {
    await Promise.all(opened.splice(0).map((source) => source.close()));
    for (const label of labels) await admin.executeQuery(`MATCH (n:${label}) DETACH DELETE n`);
    await admin.executeQuery(`DROP CONSTRAINT ${graph.label} IF EXISTS`);
    labels.clear();
  });
  afterAll(() => admin.close());
  return graph;
}
