import fc from 'fast-check';
import { judge } from '../../../src/sync/compare/rail';

const options = { seed: 2, numRuns: 2000 };
const inferences = fc
  .array(
    fc.nat(40).chain((documents) =>
      fc.record({
        documents: fc.constant(documents),
        deletions: fc.nat(documents),
        suspect: fc.nat(9).map((roll) => roll === 0),
      }),
    ),
    { maxLength: 5 },
  )
  .map((all) => all.map((one, at) => ({ ...one, target: `t${at}` })));
const percent = fc.integer({ min: 0, max: 100 });
const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

test('a target is held exactly when it or the connector exceeds the ratio, or its source is suspect', () => {
  fc.assert(
    fc.property(inferences, percent, (all, percent) => {
      // In whole numbers, so that no rounding is shared with the product.
      const whole =
        sum(all.map((one) => one.deletions)) * 100 > percent * sum(all.map((one) => one.documents));
      const held = all.filter(
        ({ deletions, documents, suspect }) =>
          deletions > 0 && (whole || suspect || deletions * 100 > percent * documents),
      );
      expect(judge(all, percent / 100)).toMatchObject({
        held: held.map(({ target }) => target),
        deletions: sum(held.map(({ deletions }) => deletions)),
      });
    }),
    options,
  );
});

test('exactly half passes, and one more is held', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1e9 }), (half) => {
      const held = (deletions: number) =>
        judge([{ target: 't', deletions, documents: 2 * half, suspect: false }], 0.5).held;
      expect([held(half), held(half + 1)]).toEqual([[], ['t']]);
    }),
    options,
  );
});
