import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { makeServerFolder, writeServerFile } from '../account';
import type { Command } from '../child';
import { javaHome, mavenJars } from '../maven';
import { HOST } from '../ports';
import { type Plan, runSetup, type Site } from '../server';
import { jvmOptions } from './jvm';

export const NEO4J_USER = 'neo4j';
export const NEO4J_PASSWORD = 'keelsync-dev';

export const NEO4J = {
  title: 'Neo4j Community',
  group: 'org.neo4j',
  name: 'neo4j',
  version: '5.26.30',
};
const OPENED_PACKAGES = ['java.nio', 'java.io', 'sun.nio.ch'];

export async function planNeo4j(site: Site, moreSettings: string[] = []): Promise<Plan> {
  const { folder } = site;
  const jars = await mavenJars(NEO4J, site);
  const program = join(await javaHome(site), 'bin', 'java');
  const address = `${HOST}:${await site.portOf('neo4j')}`;
  const settings = [
    `server.bolt.listen_address=${address}`,
    `server.bolt.advertised_address=${address}`,
    'server.http.enabled=false',
    'server.memory.pagecache.size=256m',
    'db.tx_log.preallocate=false',
    'dbms.usage_report.enabled=false',
    // Three wrong passwords would otherwise lock out every other client too.
    'dbms.security.auth_max_failed_attempts=0',
    ...moreSettings,
  ];
  const config = join(folder, 'conf');
  await makeServerFolder(config);
  await writeServerFile(join(config, 'neo4j.conf'), settings.join('\n'));

  const java = (...args: string[]): Command => ({
    program,
    args: [
      ...jvmOptions('1g', site),
      ...OPENED_PACKAGES.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
      ...['-cp', join(jars, '*'), ...args],
    ],
    env: { NEO4J_HOME: folder, NEO4J_CONF: config },
  });
  if (!existsSync(join(folder, 'data', 'databases'))) {
    await runSetup(
      java('org.neo4j.cli.AdminTool', 'dbms', 'set-initial-password', NEO4J_PASSWORD),
      site,
    );
  }

  const url = `bolt://${address}`;
  return {
    url,
    commands: [
      java(
        'org.neo4j.server.CommunityEntryPoint',
        `--home-dir=${folder}`,
        `--config-dir=${config}`,
      ),
    ],
    async isReady() {
      // Loaded here so that a run without Neo4j does not pay for it.
      const { auth, driver } = await import('neo4j-driver');
      const client = driver(url, auth.basic(NEO4J_USER, NEO4J_PASSWORD));
      try {
        await client.session().run('RETURN 1');
        return true;
      } finally {
        await client.close();
      }
    },
  };
}
