import { z } from 'zod';
import { NO_CACHE, withAdapters } from '../connectors/open';
import { redact } from '../logging/secrets';
import { explain, VERDICTS } from '../sync/compare/explain';
import type { Naming } from '../sync/job/named-item';
import { doubtsAbout, readersOf } from './access';
import { findApplied } from './applied';
import { forConnector } from './refusal';
import type { Session } from './session';

const TIMEOUT_MS = 120_000;

export const explanationShape = z.object({
  verdict: z.enum(VERDICTS),
  reason: z.string(),
  remedy: z.string(),
  access: z
    .object({
      allowed: z.boolean().describe('Whether the source lets them read it now.'),
      finds: z.boolean().describe('Whether their filter matches the document as it is stored.'),
      clauses: z.array(z.object({ origin: z.string(), passes: z.boolean(), reason: z.string() })),
    })
    .optional()
    .describe('Only with `as`.'),
  warnings: z.array(z.string()).optional(),
});

/** Opens the connector's source and sink in this process, which therefore needs their secrets. */
export async function explainItem(
  session: Session,
  name: string,
  { as, ...naming }: Naming & { as?: string[] },
): Promise<z.output<typeof explanationShape>> {
  const { store } = session;
  const { connector, context } = await findApplied(session, name, TIMEOUT_MS);
  const { config } = connector;
  const readers = as && (await forConnector(name, () => readersOf(connector, context, as)));
  const warnings = doubtsAbout(connector, readers ?? []);
  const { verdict, reason, remedy, access } = await forConnector(name, () =>
    withAdapters(config, context, NO_CACHE, (adapters) =>
      explain({ ...adapters, store, connector }, naming, readers),
    ),
  );
  return {
    verdict,
    reason: redact(`${name}: ${reason}`),
    remedy: redact(remedy),
    ...(access && { access }),
    ...(warnings.length > 0 && { warnings }),
  };
}
