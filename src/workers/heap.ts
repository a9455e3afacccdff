import { setFlagsFromString } from 'node:v8';

const GROWTH_PERCENT = 80;

/**
 * On a large machine V8 lets the heap grow to four times what is alive before it collects. Batches
 * outlive the young generation while they wait for the sink, so a long run would fill all of that.
 */
export function restrainHeap(): void {
  setFlagsFromString(`--heap-growing-percent=${GROWTH_PERCENT}`);
  // These two apply to threads that start later. That of the workflows would otherwise gather hundreds
  // of MiB before its first collection.
  setFlagsFromString('--initial-old-space-size=48');
  setFlagsFromString('--max-semi-space-size=4');
  // Helper threads spin while they wait for each other, which on a busy machine costs more than they save.
  setFlagsFromString('--no-parallel-scavenge');
}
