// The commands that look at single items.

import { accessFilter } from '../../operations/access';
import { searchConnector } from '../../operations/search';
import { stringify } from 'lossless-json';
import { loadConfig } from '../../config/load';
import { createLog } from '../../logging/log';
import { redact } from '../../logging/secrets';
import { explainItem } from '../../operations/explain';
import { previewOf } from '../../operations/preview';
import type { Invocation } from '../invocation';
import { EXIT, formatProblem, type Result, shownProblem } from '../output';
import { configFile, withSession } from '../whereabouts';

const DEFAULT_PREVIEW = 3;

const warningsOf = ({ warnings }: { warnings?: string[] }): string[] | undefined =>
  warnings?.map((warning) => `warning: ${warning}`);

export async function preview({ name, flags }: Invocation): Promise<Result> {
  const { target, key, limit = DEFAULT_PREVIEW } = flags;
  const found = await previewOf(
    loadConfig(configFile(flags)),
    name,
    { target, key, limit },
    createLog(),
  );
  const failures = found.failures.map((failure) => ({
    ...failure,
    reason: redact(failure.reason),
  }));
  const warnings = found.warnings.map(shownProblem);
  const text = found.targets.flatMap(({ target: own, index, mapping, query }) => [
    `# ${own}${index ? `, into ${index}` : ''}`,
    ...(query ? [`Query:\n${query}`] : []),
    ...(mapping ? [`Mapping: ${JSON.stringify(mapping)}`] : []),
    ...found.documents
      .filter((one) => one.target === own)
      .map(
        ({ id, routing, document }) =>
          `${id}${routing ? `, routed by ${routing}` : ''}\n${stringify(document, null, 2)}`,
      ),
    ...failures
      .filter((one) => one.target === own)
      .map(({ id, reason }) => `${id} gives no document: ${reason}`),
  ]);
  return {
    status: key && failures.length > 0 ? EXIT.failed : EXIT.done,
    json: { ...found, failures, warnings },
    text: text.join('\n\n'),
    notes: warnings.map((warning) => formatProblem('warning', warning)),
  };
}

export async function explain({ name, flags }: Invocation): Promise<Result> {
  const { target, key = [], as } = flags;
  const found = await withSession(flags, (session) =>
    explainItem(session, name, { target, key, as }),
  );
  return {
    status: EXIT.done,
    json: found,
    text: formatProblem(found.verdict, { code: '', message: found.reason, remedy: found.remedy }),
    notes: warningsOf(found),
  };
}

export async function search({ name, rest, flags }: Invocation): Promise<Result> {
  const { target, limit, as, unfiltered } = flags;
  const found = await withSession(flags, (session) =>
    searchConnector(session, name, { text: rest.join(' '), target, limit, as, unfiltered }),
  );
  const shown = found.hits.map(({ id, title, url, passage, headings = [], page }, index) => {
    const place = [...new Set([title, ...headings]), page && `page ${page}`]
      .filter(Boolean)
      .join(' > ');
    return [`${index + 1}. ${place}`, url ?? id, ...passage.split(/\n+/)].join('\n   ');
  });
  return {
    status: EXIT.done,
    json: found,
    // A document must not be able to steer the terminal.
    text: shown.join('\n\n').replace(/[^\P{Cc}\n\t]/gu, '') || 'Nothing was found.',
    notes: warningsOf(found),
  };
}

export async function access({ name, flags }: Invocation): Promise<Result> {
  const { target, as = [] } = flags;
  const found = await withSession(flags, (session) => accessFilter(session, name, { as, target }));
  return {
    status: EXIT.done,
    json: found,
    text: JSON.stringify(found.filter),
    notes: warningsOf(found),
  };
}
