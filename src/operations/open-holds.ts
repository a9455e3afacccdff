import { getConnector } from '../state/connectors';
import type { Hold } from '../state/holds';
import type { Db } from '../state/store';
import { chosenHolds, noHoldRefusal } from '../sync/control/commands';
import { refused } from './refusal';

/** The open holds that a command means. Refused here, a mistyped id leaves no notice in `status`. */
export async function requireHolds(db: Db, name: string, hold?: string): Promise<Hold[]> {
  const holds = await chosenHolds(db, (await getConnector(db, name)).id, hold);
  if (holds.length === 0) throw refused(name, noHoldRefusal(hold));
  return holds;
}
