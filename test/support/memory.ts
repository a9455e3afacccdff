import type { Memory } from '../../src/model/memory';

/** The state store's memory, for tests of an adapter alone. */
export function memoryInProcess(): Memory & { shelves: Map<string, Map<string, string>> } {
  const shelves = new Map<string, Map<string, string>>();
  const on = (shelf: string) => shelves.get(shelf) ?? shelves.set(shelf, new Map()).get(shelf)!;
  return {
    shelves,
    get: async (shelf, keys) =>
      new Map(keys.filter((key) => on(shelf).has(key)).map((key) => [key, on(shelf).get(key)!])),
    put: async (shelf, entries) => entries.forEach((value, key) => on(shelf).set(key, value)),
    delete: async (shelf, keys) => keys.forEach((key) => on(shelf).delete(key)),
    page: async (shelf, after, limit) =>
      new Map(
        [...on(shelf)]
          .filter(([key]) => key > after)
          .sort()
          .slice(0, limit),
      ),
    clear: async (shelf) => void shelves.delete(shelf),
  };
}
