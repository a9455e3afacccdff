import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import type { Installation } from '../../../support/installation';
import { servers } from '../../../support/servers';

export const sqlOf = (name: string) => readFileSync(join(__dirname, `${name}.sql`), 'utf8');

/** Runs `init --from-pgsync`, and gives its answer and its connectors, pointed at the test's OpenSearch. */
export async function convert(keelsync: Installation, url: string, schema: object[] | string) {
  const file = join(keelsync.dir, 'schema.json');
  writeFileSync(file, typeof schema === 'string' ? schema : JSON.stringify(schema));
  rmSync(keelsync.configFile);
  try {
    const answer = await keelsync.cli('init', url, '--from-pgsync', file);
    const { connectors = {} } =
      answer.status === 0 ? parse(readFileSync(keelsync.configFile, 'utf8')) : {};
    for (const { sink } of Object.values<any>(connectors)) sink.url = servers.opensearchUrl;
    return { ...answer, connectors: connectors as Record<string, any> };
  } finally {
    keelsync.configure({});
  }
}
