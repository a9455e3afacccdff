// Times the Neo4j source's listing alone, in this process, to show that its cost is linear.
import assert from 'node:assert/strict';
import { auth, driver } from 'neo4j-driver';
import { neo4jSource } from '../../src/sources/neo4j/config';
import { openNeo4jSource } from '../../src/sources/neo4j';
import { adapterContext } from '../../test/support/adapter-context';
import { uniqueName } from '../../test/support/postgres';
import { servers } from '../../test/support/servers';
import { count, median, secondsOf, timed, type Timed } from '../figures';
import type { Bench } from '../session';

const NODES = 500_000;

async function list(label: string, nodes: number): Promise<Timed> {
  const cypher = 'RETURN n { .*, tags: [(n)-[:TAGGED]->(t) | t.name] } AS doc';
  const config = neo4jSource.parse({
    kind: 'neo4j',
    url: servers.neo4jUrl,
    password: servers.neo4jPassword,
    projections: [{ name: 'products', label, cypher }],
  });
  const source = openNeo4jSource(config, adapterContext());
  try {
    const [target] = await source.targets();
    await source.identity();
    return await timed(async () => {
      let listed = 0;
      for await (const { items } of source.list(target, { versions: true })) {
        listed += items.filter(({ version }) => version !== undefined).length;
      }
      assert.equal(listed, nodes);
    });
  } finally {
    await source.close();
  }
}

export async function neo4jListing(bench: Bench): Promise<void> {
  const admin = bench.own(
    driver(servers.neo4jUrl, auth.basic(servers.neo4jUser, servers.neo4jPassword)),
  );
  const session = bench.own(admin.session());
  const sizes = [bench.size(NODES), bench.size(NODES / 10)];
  const labels = sizes.map(() => uniqueName('Bench'));
  for (const [at, label] of labels.entries()) {
    const remove = `MATCH (n:${label}) CALL { WITH n DELETE n } IN TRANSACTIONS OF 10000 ROWS`;
    bench.own({ close: async () => void (await session.run(remove)) });
    await session.run(`UNWIND range(1, ${sizes[at]}) AS i CALL { WITH i
      CREATE (:${label} {sku: 'sku-' + i, name: 'Product number ' + i, price: i / 100.0})
    } IN TRANSACTIONS OF 10000 ROWS`);
  }
  // Untimed, so that neither size pays for compiling the code.
  await list(labels[1], sizes[1]);
  const samples: Timed[][] = [[], []];
  for (let round = 0; round < bench.rounds; round++) {
    for (const [at, nodes] of sizes.entries()) {
      samples[at].push(bench.sample(`${nodes} nodes`, await list(labels[at], nodes)));
    }
  }
  const [full, tenth] = samples.map((own) => median(own, 'seconds'));
  bench.report({
    work: `List ${count(sizes[0])} Neo4j nodes`,
    measured: secondsOf(samples[0]),
    baseline: `a tenth of the size: ${secondsOf(samples[1])}`,
    result: `${(full / tenth).toFixed(1)} times as long`,
  });
}
