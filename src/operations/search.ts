// Searches what a connector has indexed. It opens the sink and the embedder in this process.

import { z } from 'zod';
import { hasPermissions } from '../config/access';
import { openQuestionEmbedder, withSink } from '../connectors/open';
import { redact } from '../logging/secrets';
import type { AdapterContext } from '../model/context';
import { KeelsyncError, messageOf } from '../model/errors';
import type { Hit, Question } from '../model/search';
import type { Target } from '../model/target';
import type { Connector } from '../state/connectors';
import { doubtsAbout, readersOf, recordedTargets, ruledTargets } from './access';
import { findApplied } from './applied';
import { forConnector } from './refusal';
import type { Session } from './session';

const TIMEOUT_MS = 60_000;
const MAX_HITS = 100;
const LONGEST_TEXT = 1000;
/** Each form of each word is a clause, and a cluster takes only so many. */
const MAX_WORDS = 64;

export const answerShape = z.object({
  hits: z.array(
    z.object({
      id: z.string(),
      target: z.string(),
      score: z.number(),
      title: z.string(),
      url: z.string().nullable(),
      passage: z.string(),
      headings: z.array(z.string()).optional(),
      page: z.int().optional(),
      anchor: z.string().optional(),
    }) satisfies z.ZodType<Hit>,
  ),
  warnings: z.array(z.string()).optional(),
});

export interface SearchRequest {
  text: string;
  limit?: number;
  target?: string;
  /** The principals of the reader. */
  as?: string[];
  unfiltered?: boolean;
}

function checked({ text, limit = 10 }: SearchRequest): { text: string; limit: number } {
  const words = text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0;
  if (text.length <= LONGEST_TEXT && words <= MAX_WORDS && limit <= MAX_HITS)
    return { text, limit };
  throw new KeelsyncError('config', {
    code: 'BAD_INPUT',
    message: `a search takes at most ${LONGEST_TEXT} characters in ${MAX_WORDS} words, and gives at most ${MAX_HITS} hits`,
    remedy: 'Shorten the text, or lower the limit.',
  });
}

const hasVectors = ({ vectorize, fields: { chunks } }: Target): boolean =>
  vectorize !== undefined || (chunks?.type === 'nested' && chunks.fields.vector?.type === 'vector');

/** A local model takes seconds to load, so the session keeps it. */
async function embed(
  session: Session,
  { id, config }: Connector,
  context: AdapterContext,
  text: string,
): Promise<number[] | undefined> {
  const signal = new AbortController().signal;
  const embedder = await session.keep(
    `embedder ${id}`,
    JSON.stringify([config.pipeline, context.baseDir]),
    () => openQuestionEmbedder(config, { ...context, signal }),
  );
  return embedder.embed(text);
}

/** Where to look, and for whom. */
async function audienceOf(
  { store }: Session,
  connector: Connector,
  context: AdapterContext,
  { as, unfiltered, target }: SearchRequest,
): Promise<{ targets: Target[]; readers: Question['readers']; warnings: string[] }> {
  if (as ? unfiltered : !unfiltered && hasPermissions(connector.config)) {
    throw new KeelsyncError('config', {
      code: 'READER_NEEDED',
      message: as
        ? 'a search is either for a reader or unfiltered'
        : 'it has permissions, so a search must say whom it is for',
      remedy:
        'Give either --as with user:NAME or group:NAME, or --unfiltered to search as an operator.',
    });
  }
  const recorded = await recordedTargets(store, connector, target);
  if (!as)
    return { targets: recorded, readers: unfiltered ? 'unfiltered' : undefined, warnings: [] };
  const readers = await readersOf(connector, context, as);
  const { targets, warnings } = await ruledTargets(store, connector, recorded);
  return { targets, readers, warnings: [...warnings, ...doubtsAbout(connector, readers)] };
}

export async function searchConnector(
  session: Session,
  name: string,
  request: SearchRequest,
): Promise<z.output<typeof answerShape>> {
  const { connector, context } = await findApplied(session, name, TIMEOUT_MS);
  const { config } = connector;
  return forConnector(name, () =>
    withSink(config, context, async (sink) => {
      const search = sink.search?.bind(sink);
      if (!search) {
        throw new KeelsyncError('operator', {
          code: 'NOT_APPLICABLE',
          message: 'a Redis keyspace cannot be searched',
          remedy: 'Sync the source into OpenSearch or Elasticsearch too.',
        });
      }
      const question = checked(request);
      const { targets, readers, warnings } = await audienceOf(session, connector, context, request);
      const vector = targets.some(hasVectors)
        ? await embed(session, connector, context, question.text).catch((error: unknown) => {
            warnings.push(
              redact(
                `${name}: only words were searched, because the embedder failed: ${messageOf(error)}`,
              ),
            );
            return undefined;
          })
        : undefined;
      const found = await Promise.all(
        targets.map(async (target) =>
          (
            await search(target, {
              ...question,
              readers,
              vector: hasVectors(target) ? vector : undefined,
            })
          ).map((hit) => ({ ...hit, target: target.name })),
        ),
      );
      const hits = found
        .flat()
        .sort((a, b) => b.score - a.score)
        .slice(0, question.limit)
        // The weight of a word tells how many documents have it, hidden ones too. So a reader gets only ranks.
        .map((hit, at) => (request.as ? { ...hit, score: 1 / (at + 1) } : hit));
      return warnings.length > 0 ? { hits, warnings } : { hits };
    }),
  );
}
