// Delivers one batch of a round, and leaves what the sink did not settle to the next round.

import type { WriteBatch } from '../../model/batch';
import { KeelsyncError } from '../../model/errors';
import type { Target } from '../../model/target';
import type { Job } from '../job/job';
import type { Permit } from '../job/permits';
import type { ItemOutcome, Round } from './attempt';
import { allRetried, cameLate, deliver, type Delivery, isRetried } from './deliver';
import { distrusted } from './reading';

export interface Sending {
  job: Job;
  target: Target;
  permit: Permit;
  round: Round;
}

export function sinkBusy(reason: string): KeelsyncError {
  return new KeelsyncError('transient', {
    code: 'SINK_BUSY',
    message: `the sink does not accept writes now: ${reason}`,
    remedy: 'They are retried. If it lasts, look at the health and the load of the sink.',
  });
}

/** `sent` belongs to the batch's writes. `settle` is called for each that was applied or rejected. */
export async function send(
  { job, target, permit, round }: Sending,
  sent: ItemOutcome[],
  batch: WriteBatch,
  settle: (outcome: ItemOutcome, rejection?: string, mirrorRefusal?: string) => void,
): Promise<Delivery> {
  const items = sent.map(({ item }) => item);
  const delivery = await deliver(job, target, items, batch, permit).catch(
    (error: unknown): Delivery => {
      if (!isRetried(error)) throw error;
      round.trouble = error;
      return allRetried(batch, '');
    },
  );
  const late = sent.length > 0 && (await cameLate(job, target, permit));
  const repeat = late && (await job.books.writes.afterLateWrite(job, target, items, permit));
  round.late ||= late;
  sent.forEach((outcome, at) => {
    const refusal = delivery.refused.get(at);
    if (refusal?.status === 'retry') round.trouble ??= sinkBusy(refusal.reason);
    if (refusal?.status === 'conflict' && refusal.stamp > round.floor) round.floor = refusal.stamp;
    if (repeat || (refusal && refusal.status !== 'rejected'))
      round.again.push(distrusted(outcome.item));
    else settle(outcome, refusal?.reason, delivery.mirrorRefusals?.get(at));
  });
  return delivery;
}
