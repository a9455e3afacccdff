import { setFlagsFromString } from 'node:v8';

const GROWTH_PERCENT = 80;

/**
 * On a large machine V8 lets the heap grow to four times what is alive before it collects. Batches
 * outlive the young generation while they wait for the sink, so a long run would fill all of that.
 */
export function restrainHeap(): void {
  setFlagsFromString(`--heap-growing-percent=${GROWTH_PERCENT}`);
  // Helper threads spin while they wait for each other, which on a busy machine costs more than they save.
  setFlagsFromString('--no-parallel-scavenge');
}
