import { z } from 'zod';

/** What the agent's survey found to do. */
export const needsShape = z.object({
  /** False if it stopped short, because a cursor has to be made first. */
  surveyed: z.boolean(),
  /** The cursor was lost, and the agent must plan again. */
  restarted: z.boolean(),
  reconcile: z.boolean(),
  bootstrap: z.boolean(),
  verify: z.boolean(),
  /** The stream may run beside that work. */
  streamBeside: z.boolean(),
});

export type Needs = z.output<typeof needsShape>;
