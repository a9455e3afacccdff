import { globMatcher } from '../settings/globs';
import type { LabelRule } from './config';
import { KeelsyncError, messageOf } from '../model/errors';
import { oneLine } from './outline';

export type Classify = (document: { path: string; title: string; text: string }) => string[];

const folded = (text: string): string => oneLine(text).normalize().toLowerCase();

/** RE2 takes linear time, so no document can stall a worker through a careless pattern. */
async function compile(pattern: string, label: string): Promise<(text: string) => boolean> {
  const { RE2JS } = await import('re2js');
  try {
    const expression = RE2JS.compile(pattern);
    return (text) => expression.test(text);
  } catch (error) {
    throw new KeelsyncError('config', {
      code: 'RULE_INVALID',
      message: `the rule for the label "${label}" has an invalid pattern: ${messageOf(error)}`,
      remedy: 'Correct matches in pipeline.classify. RE2 has no backreferences or lookahead.',
    });
  }
}

export async function createClassifier(rules: LabelRule[]): Promise<Classify> {
  const compiled = await Promise.all(
    rules.map(async ({ label, path, contains, matches }) => ({
      label,
      path: path === undefined ? null : globMatcher([path].flat(), { dot: true }),
      phrases: contains === undefined ? null : [contains].flat().map(folded),
      pattern: matches === undefined ? null : await compile(matches, label),
    })),
  );
  return ({ path, title, text }) => {
    const relative = path.replace(/^\/+/, '');
    let content: string | undefined;
    const has = (phrase: string): boolean =>
      (content ??= `${folded(title)}\n${folded(text)}`).includes(phrase);
    return compiled
      .filter(
        (rule) =>
          (!rule.path || rule.path(relative)) &&
          (!rule.phrases || rule.phrases.some(has)) &&
          (!rule.pattern || rule.pattern(title) || rule.pattern(text)),
      )
      .map(({ label }) => label);
  };
}
