import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { useDestination } from '../../support/destinations';
import { useInstallation } from '../../support/installation';
import { BIN } from '../../support/worker-process';
import { sourceFixtures } from '../source-fixtures';

const keelsync = useInstallation();
const index = useDestination();

test("a Neo4j projection's transform shapes its documents, in a preview as in a sync", async () => {
  const graph = await sourceFixtures.Neo4j(keelsync.dir);
  try {
    await graph.put('a', 'rope');
    writeFileSync(
      join(keelsync.dir, 'loud.js'),
      'module.exports = async ({ text }, { target }) => ({ loud: text.toUpperCase(), target })',
    );
    Object.assign((graph.connector.source as any).projections[0], { transform: './loud.js' });
    await keelsync.apply({ graph: { ...graph.connector, sink: index.sink } }, '--skip-check');
    await keelsync.ok('wait', 'graph');
    const documents = await index.documents();
    expect(Object.values(documents)).toEqual([{ loud: 'ROPE', target: 'items' }]);
    const { stdout } = await promisify(execFile)(process.execPath, [
      BIN,
      'preview',
      'graph',
      '--json',
      '-c',
      keelsync.configFile,
    ]);
    expect(JSON.parse(stdout).documents).toEqual(
      Object.entries(documents).map(([id, document]) => ({ id, document, target: 'items' })),
    );
  } finally {
    await graph.close();
  }
});
