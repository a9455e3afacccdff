import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makeServerFolder, writeServerFile } from '../account';
import { HOST } from '../ports';
import type { Plan, Site } from '../server';
import { jvmOptions } from './jvm';

/** Shipped options that choose the heap and its collector, or write into the installation. */
const REPLACED_OPTIONS = /^-Xm[sx]|G1|InitiatingHeap|gc\.log|HeapDump|ErrorFile/;

const LOG_TO_CONSOLE = `appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d{ISO8601} %p %c{1} %m%n
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
`;

export interface SearchNode {
  product: 'opensearch' | 'elasticsearch';
  home: string;
  env: NodeJS.ProcessEnv;
  heap: string;
  settings?: Record<string, unknown>;
}

/** The part that OpenSearch and Elasticsearch share. It makes `config` and `tmp` in the site's folder. */
export async function planSearchNode(node: SearchNode, site: Site): Promise<Plan> {
  const { product, home, env } = node;
  const port = await site.portOf(product);
  const settings = {
    'discovery.type': 'single-node',
    'network.host': HOST,
    'http.port': port,
    'transport.port': await site.portOf(`${product}-transport`),
    'path.data': join(site.folder, 'data'),
    'path.logs': join(site.folder, 'logs'),
    'path.repo': join(site.folder, 'snapshots'),
    // A nearly full laptop disk would turn every index read-only.
    'cluster.routing.allocation.disk.threshold_enabled': false,
    // The serial collector fills the heap with garbage before it runs, and requests would be refused.
    'indices.breaker.total.limit': '100%',
    ...node.settings,
  };
  const shipped = (await readFile(join(home, 'config', 'jvm.options'), 'utf8')).split('\n');
  const options = [
    ...shipped.filter((line) => !REPLACED_OPTIONS.test(line)),
    ...jvmOptions(node.heap, site),
  ];

  const config = join(site.folder, 'config');
  await makeServerFolder(config);
  await makeServerFolder(join(site.folder, 'tmp'));
  await makeServerFolder(settings['path.logs']);
  await makeServerFolder(settings['path.repo']);
  await writeServerFile(join(config, `${product}.yml`), JSON.stringify(settings, null, 2));
  await writeServerFile(join(config, 'jvm.options'), options.join('\n'));
  await writeServerFile(join(config, 'log4j2.properties'), LOG_TO_CONSOLE);

  const url = `http://${HOST}:${port}`;
  return {
    url,
    commands: [{ program: 'bash', args: [join(home, 'bin', product)], env }],
    async isReady() {
      const response = await fetch(`${url}/_cluster/health?wait_for_status=yellow&timeout=2s`, {
        signal: AbortSignal.timeout(10_000),
      });
      await response.arrayBuffer();
      return response.ok;
    },
  };
}
