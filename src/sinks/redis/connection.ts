import { borrow, createConnections } from '../../connections';
import type { AdapterContext, Loan, Opened } from '../../model/context';
import type { Client, ClientFactory } from './client';
import { failureOf, isReply } from './failures';

export interface Connection {
  /** Connects if need be. After a failure the next call connects anew, and so finds a new master. */
  use<T>(work: (client: Client) => Promise<T>): Promise<T>;
  close(): void;
}

interface Shared {
  client: Client;
  ready: Promise<void>;
}

async function connect(client: Client): Promise<void> {
  // Only the event tells why a connection failed, or that the database could not be selected.
  const errors: unknown[] = [];
  client.on('error', (error: unknown) => errors.length < 10 && errors.push(error));
  client.on('node error', (error: unknown) => errors.length < 10 && errors.push(error));
  try {
    await client.connect();
    await client.ping();
  } catch (error) {
    throw errors.find(isReply) ?? errors[0] ?? error;
  }
  if (errors.some(isReply)) throw errors.find(isReply);
}

function open(factory: ClientFactory): Opened<Shared> {
  const client = factory.create();
  return {
    value: { client, ready: connect(client) },
    close: async () => void (client.status !== 'end' && client.disconnect()),
  };
}

/** Each call borrows the worker's client for these settings, or outside a worker this connection's own. */
export function openConnection(factory: ClientFactory, context: AdapterContext): Connection {
  const { signal } = context;
  const own = context.connections ? undefined : createConnections();
  const lender = { connections: context.connections ?? own };
  const take = (): Loan<Shared> => borrow(lender, ['redis', factory.settings], () => open(factory));

  /** Ends each running call at once. */
  const running = new Set<(reason: unknown) => void>();
  function stop(): void {
    for (const interrupt of running) interrupt(new Error('the sink was closed'));
  }
  signal.addEventListener('abort', stop);

  return {
    async use(work) {
      signal.throwIfAborted();
      let loan = take();
      if (loan.value.client.status === 'end') {
        loan.spoil();
        void loan.release();
        loan = take();
      }
      const { client, ready } = loan.value;
      let interrupt = (reason: unknown): void => void reason;
      try {
        return await new Promise((resolve, reject) => {
          running.add((interrupt = reject));
          ready
            .then(() => signal.throwIfAborted())
            .then(() => work(client))
            .then(resolve, reject);
        });
      } catch (error) {
        loan.spoil();
        signal.throwIfAborted();
        throw failureOf(error, factory.address);
      } finally {
        running.delete(interrupt);
        void loan.release();
      }
    },
    close() {
      signal.removeEventListener('abort', stop);
      stop();
      void own?.close();
    },
  };
}
