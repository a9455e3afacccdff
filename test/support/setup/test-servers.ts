import type { Progress } from '../../../src/dev/cache';
import {
  installPrograms,
  NEO4J_PASSWORD,
  SERVER_PACKAGES,
  type ServiceName,
  startServices,
} from '../../../src/dev/services';
import { messageOf } from '../../../src/model/errors';
import { FLAVORS, installMysql } from '../mysql';
import { MINIO_PACKAGES } from '../s3';

export const VARIABLES: Record<ServiceName, string> = {
  postgres: 'KEELSYNC_TEST_POSTGRES_URL',
  temporal: 'KEELSYNC_TEST_TEMPORAL_ADDRESS',
  opensearch: 'KEELSYNC_TEST_OPENSEARCH_URL',
  elasticsearch: 'KEELSYNC_TEST_ELASTICSEARCH_URL',
  neo4j: 'KEELSYNC_TEST_NEO4J_URL',
  redis: 'KEELSYNC_TEST_REDIS_URL',
  'redis-cluster': 'KEELSYNC_TEST_REDIS_CLUSTER',
};

export const WITH_PGVECTOR = ['postgresql=18', 'pgvector'];

export interface TestServers {
  /** What ../servers.ts reads, for the servers that were started. */
  env: Record<string, string>;
  stop(): Promise<void>;
}

/** Starts each server that the environment does not name. */
export async function startTestServers(dataDir: string, progress: Progress): Promise<TestServers> {
  const env: TestServers['env'] = {};
  if (!process.env.KEELSYNC_TEST_BIN) {
    env.KEELSYNC_TEST_BIN = await installPrograms(SERVER_PACKAGES, progress);
    // Tests start these themselves, and a download must not count against their time limit.
    for (const packages of [['postgresql=14'], WITH_PGVECTOR, MINIO_PACKAGES])
      await installPrograms(packages, progress);
    // One that cannot be had here fails only the tests that need it.
    for (const flavor of FLAVORS)
      await installMysql(flavor, progress).catch((error) => progress.report(messageOf(error)));
  }
  const all = Object.keys(VARIABLES) as ServiceName[];
  const names = all.filter((name) => !process.env[VARIABLES[name]]);
  if (names.length === 0) return { env, stop: async () => {} };

  const { urls, stop } = await startServices({ names, dataDir, disposable: true, ...progress });
  for (const name of names) env[VARIABLES[name]] = urls[name];
  if (names.includes('neo4j')) env.KEELSYNC_TEST_NEO4J_PASSWORD = NEO4J_PASSWORD;
  return { env, stop };
}
