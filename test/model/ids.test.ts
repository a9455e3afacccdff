import fc from 'fast-check';
import { encodeId, isHashedId, joinKey, ownsId, parseId, splitKey } from '../../src/model/ids';

const options = { seed: 1, numRuns: 500 };
const part = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.string({ unit: fc.constantFrom('"', '\\', ':', ',', '[', ']', '#', '\0', ' ') }),
  fc.string({ minLength: 450, maxLength: 600 }),
);
const prefix = fc.constantFrom('shop.orders', 'shop.orders2', 'a[1]*', 'wiki');
const parts = (count: number) => fc.array(part, { minLength: count, maxLength: count });
const keyed = fc
  .tuple(prefix, fc.integer({ min: 1, max: 3 }))
  .chain(([prefix, count]) =>
    fc.tuple(fc.constant({ prefix, parts: count }), parts(count), parts(count)),
  );

test('an id fits 512 bytes, and gives its key back unless it is a hash', () => {
  fc.assert(
    fc.property(keyed, ([form, parts]) => {
      const key = joinKey(parts);
      const id = encodeId(form, key);
      const spelled = `${form.prefix}:${JSON.stringify(parts)}`;
      expect(splitKey(form, key)).toEqual(parts);
      expect(Buffer.byteLength(id)).toBeLessThanOrEqual(512);
      expect(isHashedId(form, id)).toBe(Buffer.byteLength(spelled) > 512);
      if (isHashedId(form, id)) expect(parseId(form, id)).toBeNull();
      else expect([id, parseId(form, id)]).toEqual([spelled, key]);
    }),
    options,
  );
});

test('two keys have one id only if they are equal', () => {
  fc.assert(
    fc.property(keyed, ([form, one, other]) => {
      const same = encodeId(form, joinKey(one)) === encodeId(form, joinKey(other));
      expect(same).toBe(JSON.stringify(one) === JSON.stringify(other));
    }),
    options,
  );
});

test('an id belongs to its own prefix alone', () => {
  fc.assert(
    fc.property(keyed, prefix, ([form, parts], other) => {
      const id = encodeId(form, joinKey(parts));
      expect(ownsId({ ...form, prefix: other }, id)).toBe(other === form.prefix);
    }),
    options,
  );
});

test('an id that is spelled in any other way names no key', () => {
  const form = { prefix: 't', parts: 1 };
  for (const id of ['t:[1]', 't:[ "1"]', 't:["1","2"]', 't:["\\u0031"]', 't:1', 't:', 'u:["1"]']) {
    expect(parseId(form, id)).toBeNull();
  }
});
