// Lets the adapters of one worker share drivers' clients and pools, between steps and connectors.
import type { AdapterContext, Connections, Loan, Opened } from '../model/context';
import { hashOf } from '../model/digest';

const IDLE_MS = 30_000;

interface Entry {
  opened: Opened<unknown>;
  borrowers: number;
  closed?: Promise<void>;
  idleTimer?: NodeJS.Timeout;
}

/** What is shared stays open until nobody has borrowed it for `idleMs`, or until `close`. */
export function createConnections(idleMs = IDLE_MS): Connections & { close(): Promise<void> } {
  const entries = new Map<string, Entry>();

  function withdraw(key: string, entry: Entry): void {
    if (entries.get(key) === entry) entries.delete(key);
  }

  async function end(key: string, entry: Entry): Promise<void> {
    withdraw(key, entry);
    clearTimeout(entry.idleTimer);
    // No caller is left to hear that an idle connection failed to close.
    await Promise.allSettled([(entry.closed ??= entry.opened.close())]);
  }

  return {
    borrow<T>(settings: unknown[], open: () => Opened<T>): Loan<T> {
      const key = hashOf(JSON.stringify(settings));
      const entry: Entry = entries.get(key) ?? { opened: open(), borrowers: 0 };
      entries.set(key, entry);
      entry.borrowers++;
      clearTimeout(entry.idleTimer);
      let released = false;
      return {
        value: entry.opened.value as T,
        async release() {
          if (released) return;
          released = true;
          if (--entry.borrowers > 0) return;
          if (entries.get(key) !== entry) return end(key, entry);
          entry.idleTimer = setTimeout(() => void end(key, entry), idleMs).unref();
        },
        spoil: () => withdraw(key, entry),
      };
    },
    close: async () =>
      void (await Promise.all([...entries].map(([key, entry]) => end(key, entry)))),
  };
}

/**
 * The worker's client for these settings, or one of the caller's own outside a worker. `settings`
 * starts with the driver's name and holds all that `open` depends on, credentials and PEM texts too.
 * What is shared must not hold a piece of work's signal, log or connector.
 */
export function borrow<T>(
  { connections }: Pick<AdapterContext, 'connections'>,
  settings: unknown[],
  open: () => Opened<T>,
): Loan<T> {
  if (connections) return connections.borrow(settings, open);
  const { value, close } = open();
  let closed: Promise<void> | undefined;
  return { value, release: () => (closed ??= close()), spoil: () => undefined };
}
