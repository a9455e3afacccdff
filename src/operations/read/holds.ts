import { z } from 'zod';
import { redact } from '../../logging/secrets';
import { getConnector } from '../../state/connectors';
import { listHolds } from '../../state/holds';
import { sampleHeld } from '../../state/reports/held-samples';
import type { Db } from '../../state/store';
import { count, time } from './shapes';

const SAMPLE_SIZE = 10;

export const holdShape = z.object({
  id: z.string(),
  status: z.enum(['open', 'rejected']),
  reason: z.string(),
  count: count.describe('How many documents it still holds.'),
  size: count.describe('How many it began with.'),
  documents: count.describe('How many documents there were before its run.'),
  share: z.number().describe('`count` over `documents`, from 0 to 1.'),
  samples: z.array(z.string()).describe(`Up to ${SAMPLE_SIZE} of the held ids.`),
  ids: z.array(z.string()).optional().describe('Every held id, for `holds --all`.'),
  runId: z.string(),
  createdAt: time,
});

export type HoldView = z.output<typeof holdShape>;

/** Open and rejected holds, oldest first. */
export async function listHoldViews(db: Db, name: string, all = false): Promise<HoldView[]> {
  const holds = await listHolds(db, (await getConnector(db, name)).id);
  const ids = holds.map((hold) => hold.id);
  const samples = await sampleHeld(db, ids, all ? null : SAMPLE_SIZE);
  return holds.map((hold) => ({
    ...hold,
    status: hold.status === 'open' ? 'open' : 'rejected',
    share: hold.count / Math.max(hold.documents, hold.count, 1),
    samples: (samples.get(hold.id) ?? []).slice(0, SAMPLE_SIZE).map(redact),
    ...(all && { ids: (samples.get(hold.id) ?? []).map(redact) }),
    createdAt: hold.createdAt.toISOString(),
  }));
}
