import type { Fence, Sink, Stamp } from '../../model/sink';
import type { Target } from '../../model/target';
import { takeStamp } from '../../state/leases';
import { type Job, leaseLost } from './job';

/** Leave to write what a read that starts afterwards returns. */
export interface Permit extends Fence {
  takenAt: number;
  /** The new index of a rebuild, which must get the same writes. */
  mirror: Sink | null;
}

export interface Permits {
  take(floor?: Stamp): Promise<Permit>;
  /** After a refused or failed write, which may yet land: the next permit outranks this one. */
  discard(permit: Permit): void;
}

/**
 * A versioned sink orders writes by their stamps. A keyspace accepts only the latest claim on a
 * target, so there a permit also carries a claim that was made before the read.
 */
export function permitsFor(job: Job, target: Target): Permits {
  const { sink } = job;
  let claim: { epoch: Stamp; made: Promise<void> } | null = null;
  return {
    async take(floor = 0n) {
      const takenAt = Date.now();
      const taken = await takeStamp(job.store, job.lease, floor);
      if (!taken) throw leaseLost();
      const { stamp, mirror: rebuild } = taken;
      const mirrored = rebuild?.targets.includes(target.name) ? rebuild.plan : null;
      const mirror = mirrored && (sink.rebuilder?.open(mirrored) ?? null);
      if (!sink.claim) return { stamp, epoch: stamp, takenAt, mirror };
      const current = (claim ??= { epoch: stamp, made: sink.claim(target, stamp) });
      await current.made.catch((error: unknown) => {
        if (claim === current) claim = null;
        throw error;
      });
      return { stamp, epoch: current.epoch, takenAt, mirror };
    },
    discard(permit) {
      if (claim?.epoch === permit.epoch) claim = null;
    },
  };
}

/** No write is late within this time of its stamp. */
const SURELY_IN_TIME_MS = 500;

export function isFresh(permit: Permit): boolean {
  return Date.now() - permit.takenAt < SURELY_IN_TIME_MS;
}
