// What `keelsync init` writes for a MongoDB database.

import type { Starter } from '../../model/descriptor';
import { KeelsyncError } from '../../model/errors';
import { withoutReferences } from '../../settings/references';
import { yamlScalar } from '../../settings/yaml-scalar';
import { finderFor } from './read/find';
import { listCollections, wholePlan, withheldIn } from './sample';
import { openServer, type Server } from './server';

async function starterOf(server: Server): Promise<Starter> {
  const { setName } = await server.greet();
  const listed = await listCollections(server);
  // The chunks of GridFS are the bytes of files, which no search can use.
  const wanted = listed.filter(
    ({ name, type }) => type === 'collection' && !name.endsWith('.chunks'),
  );
  if (wanted.length === 0) {
    throw new KeelsyncError('operator', {
      code: 'NO_TABLES',
      message: `the database ${server.database} has no collection`,
      remedy: 'Check the database name in the URL, or run keelsync init without one.',
    });
  }
  const withheld: string[] = [];
  for (const stored of wanted) {
    const plan = wholePlan(server, stored);
    const paths = await withheldIn(await finderFor(server, plan), plan);
    withheld.push(...paths.map((path) => `${stored.name}.${path}`));
  }
  const collections = wanted.map(({ name }) => name);
  const others = listed.filter((stored) => !wanted.includes(stored)).map(({ name }) => name);
  return {
    name: server.database,
    lines: [
      'collections:',
      ...collections.map((name) => `  - ${yamlScalar(withoutReferences(name))}`),
    ],
    indexSuffix: '-{table}',
    schedule: setName === undefined ? '5m' : undefined,
    content: `${collections.length} ${collections.length === 1 ? 'collection' : 'collections'}`,
    facts: { collections },
    notes: [
      setName === undefined && 'The server is no replica set, so it is scanned every 5 minutes.',
      others.length > 0 &&
        `Left out as views, time series or the chunks of files: ${others.join(', ')}`,
      withheld.length > 0 &&
        `Left out because they look like credentials, unless you list them in allow: ${withheld.join(', ')}`,
    ].filter((note) => note !== false),
  };
}

export async function readStarter(url: string): Promise<Starter> {
  const context = { baseDir: '.', signal: new AbortController().signal };
  const server = openServer({ url, timeout: '60s' }, context);
  return starterOf(server).finally(() => server.close());
}
