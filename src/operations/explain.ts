import { z } from 'zod';
import { NO_CACHE, withAdapters } from '../connectors/open';
import { redact } from '../logging/secrets';
import { explain, type Explanation, VERDICTS } from '../sync/compare/explain';
import type { Naming } from '../sync/job/named-item';
import { findApplied } from './applied';
import { forConnector } from './refusal';
import type { Session } from './session';

const TIMEOUT_MS = 120_000;

export const explanationShape = z.object({
  verdict: z.enum(VERDICTS),
  reason: z.string(),
  remedy: z.string(),
});

/** Opens the connector's source and sink in this process, which therefore needs their secrets. */
export async function explainItem(
  session: Session,
  name: string,
  naming: Naming,
): Promise<Explanation> {
  const { store } = session;
  const { connector, context } = await findApplied(session, name, TIMEOUT_MS);
  const { config } = connector;
  const { verdict, reason, remedy } = await forConnector(name, () =>
    withAdapters(config, context, NO_CACHE, (adapters) =>
      explain({ ...adapters, store, connector }, naming),
    ),
  );
  return { verdict, reason: redact(`${name}: ${reason}`), remedy: redact(remedy) };
}
