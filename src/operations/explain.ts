import { z } from 'zod';
import { NO_CACHE, withAdapters } from '../connectors/open';
import { redact } from '../logging/secrets';
import { getConnector } from '../state/connectors';
import { explain, type Explanation, VERDICTS } from '../sync/compare/explain';
import type { Naming } from '../sync/job/named-item';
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
  const { store, log } = session;
  const { id: installation } = await session.installation();
  const connector = await getConnector(store, name);
  const { id: connectorId, config, baseDir } = connector;
  const context = {
    connectorId,
    installation,
    baseDir,
    log,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  const { verdict, reason, remedy } = await forConnector(name, () =>
    withAdapters(config, context, NO_CACHE, (adapters) =>
      explain({ ...adapters, store, connector }, naming),
    ),
  );
  return { verdict, reason: redact(`${name}: ${reason}`), remedy: redact(remedy) };
}
