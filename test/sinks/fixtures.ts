import { randomBytes } from 'node:crypto';
import { redisSink } from '../../src/sinks/redis/config';
import { elasticsearchSink, opensearchSink } from '../../src/sinks/search/config';
import { hashOf, marksOf } from '../../src/model/digest';
import { encodeId } from '../../src/model/ids';
import type { ScrollOptions, Sink, StoredId, Write } from '../../src/model/sink';
import type { Fields, Target } from '../../src/model/target';
import { openSink } from '../../src/sinks/registry';
import { adapterContext } from '../support/adapter-context';

export const INSTALLATION = '0a1b2c3d';
const SCHEMAS = { opensearch: opensearchSink, elasticsearch: elasticsearchSink, redis: redisSink };

export const uniqueName = () => `sink${randomBytes(5).toString('hex')}`;

export function table(name: string, fields: Fields = { n: { type: 'long' } }): Target {
  return { name, ids: { prefix: name, parts: 1 }, fingerprint: '1', fields };
}

export const idOf = (target: Target, key: string | number) => encodeId(target.ids, String(key));

export function put(target: Target, key: string | number, json = '{"n":1}') {
  const marks = marksOf(String(key), hashOf(json));
  return { op: 'put', id: idOf(target, key), key: String(key), json, marks } satisfies Write;
}

export function puts(target: Target, count: number) {
  return Array.from({ length: count }, (_, n) => put(target, n, `{"n":${n}}`));
}

export const remove = (target: Target, key: string | number): Write => ({
  op: 'delete',
  id: idOf(target, key),
});

export const at = (stamp: number | bigint) => ({ stamp: BigInt(stamp), epoch: BigInt(stamp) });

export const statuses = (results: { status: string }[]) => results.map(({ status }) => status);
export const codes = (findings: { code: string }[]) => findings.map(({ code }) => code);
export const sortedIds = (items: { id: string }[]) => items.map(({ id }) => id).sort();

export async function listed(sink: Sink, target: Target, options: Partial<ScrollOptions> = {}) {
  await sink.flush([target]);
  const ids: StoredId[] = [];
  const all = { slice: { index: 0, of: 1 }, hashes: false, ...options };
  for await (const page of sink.scroll(target, all)) ids.push(...page.ids);
  return ids;
}

export async function cleared(sink: Sink, target: Target, epoch: number) {
  let total = 0;
  for await (const count of sink.clear!(target, BigInt(epoch))) total += count;
  return total;
}

/** Call once in a file. What `defer` is given runs after the test, last first. */
export function useSinks() {
  const deferred: (() => unknown)[] = [];
  const defer = (cleanUp: () => unknown) => void deferred.unshift(cleanUp);
  afterEach(async () => {
    for (const cleanUp of deferred.splice(0)) await cleanUp();
  });

  async function open(config: Record<string, unknown>, context: object = {}) {
    const parsed = SCHEMAS[config.kind as keyof typeof SCHEMAS].parse(config);
    const sink = await openSink(parsed, adapterContext({ installation: INSTALLATION, ...context }));
    defer(() => sink.close());
    return sink;
  }
  return { open, defer };
}
