import fc from 'fast-check';
import { startBatch } from '../../../src/model/batch';
import { encodeId } from '../../../src/model/ids';
import { actionsOf } from '../../../src/sinks/search/actions';
import { allStored } from '../../../src/sinks/search/bulk-reply';
import { requestsOf } from '../../../src/sinks/search/bulk-requests';
import { opensearchSink } from '../../../src/sinks/search/config';
import { plainBody, recycle } from '../../../src/sinks/search/plain-bulk';

const config = opensearchSink.parse({ kind: 'opensearch', url: 'http://search', index: 'i' });
const cluster: any = { config, context: { connectorId: 'shöp' } };
const target: any = { ids: { prefix: 'public.t', parts: 1 } };

const mark = fc.oneof(fc.constantFrom(0, 9, 10, 10 ** 9, 2 ** 32 - 1), fc.nat(2 ** 31 - 1));
const write = fc.record({
  key: fc.oneof(
    { arbitrary: fc.string(), weight: 20 },
    fc.string({ unit: 'binary' }),
    fc.constant('k'.repeat(600)),
  ),
  json: fc.oneof(
    { arbitrary: fc.string({ unit: 'grapheme' }).map((a) => JSON.stringify({ a })), weight: 20 },
    fc.constantFrom('{}', '{ }', '[1]', null),
  ),
  marks: fc.record({ bucket: mark, hash: mark }),
});

test('a plain body has the bytes of the ordinary request, or is not made', () => {
  let made = 0;
  fc.assert(
    fc.property(fc.array(write, { minLength: 1, maxLength: 5 }), (writes) => {
      const builder = startBatch();
      for (const { key, json, marks } of writes) {
        if (json === null) builder.remove(encodeId(target.ids, key));
        else builder.put(encodeId(target.ids, key), key, json, marks);
      }
      const [batch, refused] = [builder.build(), new Map()];
      const body = plainBody(cluster, target, batch, 17n);
      if (!body) return;
      made++;
      const requests = [...requestsOf(config.bulk, actionsOf('shöp', target, batch, 17n), refused)];
      expect([requests.map((one) => one.body.toString()), refused.size]).toEqual([
        [body.toString()],
        0,
      ]);
      recycle(body);
    }),
    { numRuns: 1000, seed: 1 },
  );
  expect(made).toBeGreaterThan(300);
});

test('only a reply of nothing but successes is counted without parsing', () => {
  const reply = (statuses: number[], more = {}) =>
    JSON.stringify({ ...more, items: statuses.map((status) => ({ index: { status } })) });
  expect(allStored(reply([201, 200, 201]), 3)).toMatchObject({ created: 2, updated: 1 });
  expect(allStored(reply([201, 201]), 2)).toMatchObject({ created: 2, updated: 0 });
  expect(allStored(reply([200]), 1)).toMatchObject({ created: 0, updated: 1 });
  for (const text of [
    reply([201]),
    reply([201, 401]),
    reply([200, 429]),
    reply([200, 200], { ingest_took: 1 }),
  ])
    expect(allStored(text, 2)).toBeNull();
});
