import { randomBytes } from 'node:crypto';
import { startBatch } from '../../src/model/batch';
import { hashOf, type Marks, marksOf } from '../../src/model/digest';
import { encodeId } from '../../src/model/ids';
import type { Fence, ScrollOptions, Sink, StoredId } from '../../src/model/sink';
import type { Fields, Target } from '../../src/model/target';
import { redisSink } from '../../src/sinks/redis/config';
import { openSink } from '../../src/sinks/registry';
import { elasticsearchSink, opensearchSink } from '../../src/sinks/search/config';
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
  return { op: 'put', id: idOf(target, key), key: String(key), json, marks };
}

export function puts(target: Target, count: number) {
  return Array.from({ length: count }, (_, n) => put(target, n, `{"n":${n}}`));
}

export const remove = (target: Target, key: string | number) => ({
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

export interface Write {
  id: string;
  key?: string;
  json?: string;
  marks?: Marks;
  location?: string;
}

export function batchOf(writes: Write[]) {
  const batch = startBatch();
  for (const { id, key, json, marks, location } of writes) {
    if (json === undefined) batch.remove(id, location);
    else batch.put(id, key!, json, marks!, location);
  }
  return batch.build();
}

/** Spells a sink's report out for each write. Where the counts leave two effects open, it names both. */
export async function write(sink: Sink, target: Target, writes: Write[], fence: Fence) {
  const { applied, refused } = await sink.write(target, batchOf(writes), fence);
  const total = Object.values(applied).reduce((sum, count) => sum + count);
  expect(total + refused.size).toBe(writes.length);
  return writes.map(({ json }, place): any => {
    const effects =
      json === undefined ? (['deleted', 'absent'] as const) : (['created', 'updated'] as const);
    return (
      refused.get(place) ?? { status: effects.filter((effect) => applied[effect] > 0).join(' or ') }
    );
  });
}
