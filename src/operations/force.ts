// Drains or removes a connector from this process, for when no worker can.

import { randomUUID } from 'node:crypto';
import type { ChangeStream } from '../model/change-stream';
import type { Command } from '../model/lifecycle';
import { deleteConnector, getConnector } from '../state/connectors';
import { recordCommand } from '../sync/control/commands';
import { drain } from '../sync/control/drain';
import { wakeAgent } from '../temporal/agents';
import { deleteSchedules } from '../temporal/schedules';
import { callTemporal } from './call-temporal';
import { refused } from './refusal';
import type { Session } from './session';
import { withChanges } from './slots';

export interface Forced {
  /** False if Temporal was out of reach. The agent then finds out when it next wakes. */
  toldTemporal: boolean;
}

/** Recording the command revokes the leases, so that no worker makes the slot again. */
async function recordThen(
  session: Session,
  name: string,
  command: Command,
  work: (changes: ChangeStream | null, connectorId: string) => Promise<void>,
): Promise<void> {
  const { store, log } = session;
  const { id: installation } = await session.installation();
  const connector = await getConnector(store, name);
  await withChanges(connector, { installation, log }, async (changes) => {
    const { refusal } = await recordCommand(store, name, randomUUID(), command);
    if (refusal) throw refused(name, refusal);
    await work(changes, connector.id);
  });
}

async function tell(session: Session, name: string, removed: boolean): Promise<Forced> {
  try {
    await callTemporal(session, async (client, taskQueue) => {
      if (removed) await deleteSchedules(client, taskQueue, name);
      await wakeAgent(client, taskQueue, name);
    });
    return { toldTemporal: true };
  } catch {
    return { toldTemporal: false };
  }
}

/** Drops the slot from this process, with no worker and no Temporal. */
export async function forceDrain(session: Session, name: string): Promise<Forced> {
  await recordThen(session, name, { name: 'drain' }, (changes) =>
    drain(session.store, name, changes),
  );
  return tell(session, name, false);
}

/** `leaveSlot` is for a source that will never answer again. Documents stay. */
export async function forceRemove(
  session: Session,
  name: string,
  options: { leaveSlot?: boolean },
): Promise<Forced> {
  const forget = (id: string): Promise<void> =>
    session.store.transaction((tx) => deleteConnector(tx, id));
  if (options.leaveSlot) {
    await session.installation();
    await forget((await getConnector(session.store, name)).id);
  } else {
    await recordThen(session, name, { name: 'remove', purge: false }, async (changes, id) => {
      await changes?.drop({ everything: true });
      await forget(id);
    });
  }
  return tell(session, name, true);
}
