import { z } from 'zod';
import type { VectorizeConfig } from '../config';
import { createHttpClient, jsonOf, parseHttpUrl, statusError } from '../../http';
import type { AdapterContext } from '../../model/context';
import { KeelsyncError } from '../../model/errors';
import type { Embedder } from './embedder';

const setting = 'pipeline.vectorize';

/** Some servers answer 500 to a text that is too long for their model. */
const MAY_BLAME_A_TEXT = [400, 413, 422, 500];
const BYTES_PER_NUMBER = 48;

const answer = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()) })),
});

export function openEndpoint(
  address: string,
  config: VectorizeConfig,
  context: AdapterContext,
): Embedder {
  const { model, dimensions, auth, tls, timeout } = config;
  const url = parseHttpUrl(address, `${setting}.url`);
  url.pathname = `${url.pathname.replace(/(\/embeddings)?\/?$/, '')}/embeddings`;
  const http = createHttpClient({
    origins: [url],
    config: { auth, tls, timeout, rateLimit: Infinity, retries: 2 },
    context,
    setting,
  });

  return {
    async embed(input) {
      const reply = await http.request(url, {
        method: 'POST',
        headers: { accept: 'application/json', 'content-type': 'application/json' },
        body: JSON.stringify({ model, input, ...(config.sendDimensions ? { dimensions } : {}) }),
        maxBytes: 1e6 + input.length * Math.max(dimensions, 4096) * BYTES_PER_NUMBER,
      });
      if (MAY_BLAME_A_TEXT.includes(reply.status)) {
        throw new KeelsyncError('operator', {
          code: 'EMBEDDER_REFUSED',
          message: statusError(reply, setting).message,
          remedy: `Check ${setting}.model, and that pipeline.chunk.size is within what it takes.`,
        });
      }
      if (reply.status === 429) {
        throw new KeelsyncError('transient', {
          code: 'HTTP_THROTTLED',
          message: statusError(reply, setting).message,
          remedy:
            "If it persists, raise the account's quota. Each sync embeds what is still missing.",
        });
      }
      const { data } = jsonOf(reply, answer, { setting });
      const byIndex = new Map(data.map((item, place) => [item.index ?? place, item.embedding]));
      return input.map((_text, index) => byIndex.get(index)).filter((row) => row !== undefined);
    },
    close: () => http.close(),
  };
}
