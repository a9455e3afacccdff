// Searches what a connector has indexed. It opens the sink and the embedder in this process.

import { z } from 'zod';
import { openQuestionEmbedder, withSink } from '../connectors/open';
import { redact } from '../logging/secrets';
import type { AdapterContext } from '../model/context';
import { KeelsyncError, messageOf } from '../model/errors';
import type { Hit } from '../model/search';
import type { Target } from '../model/target';
import type { Connector } from '../state/connectors';
import { listTargets } from '../state/targets';
import { chooseTarget } from '../sync/job/named-item';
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

export async function searchConnector(
  session: Session,
  name: string,
  request: SearchRequest,
): Promise<z.output<typeof answerShape>> {
  const { store } = session;
  const { connector, context } = await findApplied(session, name, TIMEOUT_MS);
  const { id: connectorId, config } = connector;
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
      const all = (await listTargets(store, connectorId)).flatMap(({ target, retired }) =>
        retired ? [] : target,
      );
      const targets = request.target === undefined ? all : [chooseTarget(all, request.target)];
      const warnings: string[] = [];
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
            await search(target, { ...question, vector: hasVectors(target) ? vector : undefined })
          ).map((hit) => ({ ...hit, target: target.name })),
        ),
      );
      const hits = found
        .flat()
        .sort((a, b) => b.score - a.score)
        .slice(0, question.limit);
      return warnings.length > 0 ? { hits, warnings } : { hits };
    }),
  );
}
