// Keeps count of the shelves in the state store on which a stream remembers what its log will not say.

import type { Memory } from '../../model/memory';

const indexOf = (target: string): string => `former shelves of ${target}`;

/** The shelves of a target that were filled to the end. */
export async function filledShelves(memory: Memory, target: string): Promise<Map<string, string>> {
  return memory.page(indexOf(target), '', 10_000);
}

/** Has each shelf filled, in order, and empties those of other generations or configs first. */
export async function fillShelves(
  memory: Memory,
  { target, generation }: { target: string; generation: number },
  shelves: Map<string, () => Promise<void>>,
): Promise<void> {
  for (const [shelf, filledIn] of await filledShelves(memory, target)) {
    if (shelves.has(shelf) && filledIn === String(generation)) continue;
    await memory.clear(shelf);
    await memory.delete(indexOf(target), [shelf]);
  }
  for (const [shelf, fill] of shelves) {
    await fill();
    await memory.put(indexOf(target), new Map([[shelf, String(generation)]]));
  }
}
