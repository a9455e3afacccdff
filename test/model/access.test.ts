import fc from 'fast-check';
import { EVERYONE, hashOfRule, passes, type Rule, simplified } from '../../src/model/access';
import { ruleIn, withoutRule, withRule } from '../../src/model/stored-rule';

const names = fc.subarray(['user:a', 'user:b', 'group:"x"', 'group:}', 'group:z']);
const rules = fc.array(
  fc.record({ allow: names, deny: fc.oneof(names, fc.constant([EVERYONE])) }),
  { maxLength: 6 },
);
const admits = (rule: Rule, principals: string[]) =>
  rule.every((clause) => passes(clause, { principals }));

test('a simplified rule admits the same readers, and has one spelling', () => {
  fc.assert(
    fc.property(rules, names, (rule, principals) => {
      expect(admits(simplified(rule), principals)).toBe(admits(rule, principals));
      expect(hashOfRule([...rule, ...rule].reverse())).toBe(hashOfRule(simplified(rule)));
    }),
    { numRuns: 3000, seed: 1 },
  );
});

test('a reader in doubt passes only what they would pass in any further group', () => {
  fc.assert(
    fc.property(rules, names, names, (rule, principals, more) => {
      const inDoubt = simplified(rule).every((clause) =>
        passes(clause, { principals, doubt: 'unknown' }),
      );
      expect(!inDoubt || admits(rule, [...principals, ...more])).toBe(true);
    }),
    { numRuns: 3000, seed: 1 },
  );
});

test('a rule goes into a document and out again, and every other byte stays', () => {
  fc.assert(
    fc.property(
      rules,
      fc.constantFrom('{}', '{"n": 12345678901234567890.10,"_keelsync_rules":"{"}'),
      (rule, json) => {
        const stored = withRule(json, simplified(rule));
        expect([ruleIn(stored), withoutRule(stored)]).toEqual([simplified(rule), json]);
      },
    ),
  );
});
