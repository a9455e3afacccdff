// Decides whether a workflow may run on a connector.

import { isWatched } from '../../config/traits';
import { isDatabase, ownershipOf } from '../../config/traits';
import type { Problem } from '../../model/errors';
import { haltedRefusal, mayWrite } from '../../model/lifecycle';
import type { WorkflowName } from '../../model/workflow-inputs';
import type { Connector } from '../../state/connectors';
import type { Db } from '../../state/store';
import { listTargets } from '../../state/targets';
import { bookkeepingOf } from '../bookkeeping';
import { chosenHolds, noHoldRefusal, unknownTargetRefusal } from './commands';

/** The parts of a workflow's input that decide whether it may run. */
export interface Request {
  trigger?: 'schedule' | 'agent';
  target?: string;
  hold?: string;
  dryRun?: boolean;
  repair?: boolean;
}

export function writesToSink(workflow: WorkflowName, request: Request): boolean {
  if (workflow === 'verify') return request.repair === true;
  return workflow !== 'discoverSchema' && workflow !== 'catchUp' && request.dryRun !== true;
}

function inapplicable(
  connector: Connector,
  workflow: WorkflowName,
  request: Request,
): Problem | null {
  const { name, config } = connector;
  const ownership = ownershipOf(config);
  const refusal = (message: string, remedy: string): Problem => ({
    code: 'NOT_APPLICABLE',
    message,
    remedy,
  });
  const refill =
    ownership === 'exclusive'
      ? `keelsync rebootstrap ${name} clears this exclusive keyspace, target by target, and fills it again.`
      : 'A shared keyspace is never cleared; set sink.ownership: exclusive to allow rebootstrap.';
  const byMode = bookkeepingOf(connector).control.refusal(name, workflow);
  if (byMode) return refusal(byMode.message, byMode.remedy);
  if (ownership && workflow === 'reconcile' && request.trigger !== 'agent') {
    return refusal(
      'a Redis keyspace is not reconciled: it is rebuilt by clearing it and bootstrapping',
      `${refill} keelsync verify ${name} compares it with the source.`,
    );
  }
  if (ownership && workflow === 'rebuild') {
    return refusal('a Redis keyspace has no alias to swap', refill);
  }
  if (workflow === 'syncChanged' && !isWatched(config)) {
    return refusal('its source is not watched', `Use keelsync sync ${name}.`);
  }
  if (workflow === 'discoverSchema' && !isDatabase(config)) {
    return refusal('its source is not a database', 'Only a database has a schema to discover.');
  }
  return null;
}

/** Why a workflow may not run on a connector as it is now. */
export async function refusalOf(
  db: Db,
  connector: Connector,
  workflow: WorkflowName,
  request: Request,
): Promise<Problem | null> {
  const unfit = inapplicable(connector, workflow, request);
  if (unfit) return unfit;
  // A stream that stands still cannot tell drift from changes that wait in the log.
  const needsRunning =
    writesToSink(workflow, request) ||
    (workflow === 'verify' && bookkeepingOf(connector).control.keepsCursor);
  if (connector.retire || (needsRunning && !mayWrite(connector))) return haltedRefusal(connector);
  if (
    workflow === 'approveHold' &&
    (await chosenHolds(db, connector.id, request.hold)).length === 0
  ) {
    return noHoldRefusal(request.hold);
  }
  if (request.target === undefined) return null;
  const names = (await listTargets(db, connector.id)).flatMap((state) =>
    state.retired ? [] : state.name,
  );
  // Before the first survey, no name is known to be wrong.
  if (names.length === 0 || names.includes(request.target)) return null;
  return unknownTargetRefusal(request.target, names);
}
