import { canStream } from '../config/traits';
import { withSource } from '../connectors/open';
import type { ChangeStream } from '../model/change-stream';
import type { Log } from '../model/context';
import { type Connector, listConnectors } from '../state/connectors';
import { bookkeepingOf } from '../sync/bookkeeping';
import type { Session } from './session';

/** Opens only the source. `changes` is null for one that cannot have a slot. */
export function withChanges<T>(
  connector: Connector,
  context: { installation: string; log: Log },
  work: (changes: ChangeStream | null) => Promise<T>,
): Promise<T> {
  const { id: connectorId, config, baseDir } = connector;
  if (!canStream(config)) return work(null);
  const signal = new AbortController().signal;
  return withSource(config, { ...context, connectorId, baseDir, signal }, (source) =>
    work(source.changes ?? null),
  );
}

export interface Slot {
  connector: string;
  name: string;
  dropStatement: string;
}

/** The slots that exist, and those of a database that cannot be asked just now. */
export async function listSlots(session: Session): Promise<Slot[]> {
  const context = { installation: (await session.installation()).id, log: session.log };
  const streams = (await listConnectors(session.store)).filter(
    (connector) => bookkeepingOf(connector).control.keepsCursor,
  );
  const found = await Promise.allSettled(
    streams.map((connector) =>
      withChanges(connector, context, async (changes) => {
        const state = await changes?.inspect().catch(() => undefined);
        if (!changes || state?.status === 'absent') return [];
        return [{ connector: connector.name, ...changes.describe() }];
      }),
    ),
  );
  return found.flatMap((one) => (one.status === 'fulfilled' ? one.value : []));
}
