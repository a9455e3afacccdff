import fc from 'fast-check';
import { bucketOf, RANGE_SHIFT, type Digest } from '../../../src/model/digest';
import { planSearch } from '../../../src/sync/compare/narrowing';

const rangeOf = (key: string) => bucketOf(key) >>> RANGE_SHIFT;

function digestsOf(keys: string[]): Digest[] {
  const digests = new Map<number, Digest>();
  for (const key of keys) {
    const range = rangeOf(key);
    const { count = 0, bucketSum = 0 } = digests.get(range) ?? {};
    digests.set(range, {
      range,
      count: count + 1,
      bucketSum: bucketSum + bucketOf(key),
      hashSum: 0,
    });
  }
  return [...digests.values()];
}

test('the ranges that digests choose hold every orphan that a full scroll finds', () => {
  let narrowed = 0;
  const few = (kind: string) =>
    fc.uniqueArray(
      fc.nat().map((n) => `${kind}${n}`),
      { maxLength: 30 },
    );
  fc.assert(
    fc.property(fc.nat(2000), few('orphan'), few('missing'), (size, orphans, missing) => {
      const shared = Array.from({ length: size }, (_, n) => `key${n}`);
      const [source, sink] = [
        [...shared, ...missing],
        [...shared, ...orphans],
      ];
      const { ranges, slices, passedOver } = planSearch(
        { digests: digestsOf(sink), unmarked: 0 },
        digestsOf(source),
      );
      const within = (key: string) => slices > 0 && (ranges?.includes(rangeOf(key)) ?? true);
      const listed = new Set(source.filter(within));
      const scrolled = sink.filter(within);
      expect(scrolled.filter((key) => !listed.has(key))).toEqual(orphans);
      expect(passedOver + scrolled.length).toBe(sink.length);
      if (ranges) narrowed++;
    }),
    { seed: 3, numRuns: 60 },
  );
  expect(narrowed).toBeGreaterThan(20);
});
