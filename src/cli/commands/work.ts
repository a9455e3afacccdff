import { followRun, followWorkflow } from '../../operations/follow';
import { requireHolds } from '../../operations/open-holds';
import { schemaView } from '../../operations/read/schema';
import {
  type RunInput,
  type RunWorkflow,
  type StartedRun,
  startRun,
} from '../../operations/start-run';
import { findRun } from '../../state/runs';
import { confirm } from '../confirm';
import type { Invocation } from '../invocation';
import { EXIT, type Result } from '../output';
import { withProgress } from '../progress';
import { runResult } from '../run-result';
import { counted, table } from '../text';
import { withSession } from '../whereabouts';

function requested(name: string, { runId, workflowId }: StartedRun): Result {
  return {
    status: EXIT.done,
    json: { id: runId, connector: name, outcome: null, workflowId },
    text: `${name}: started ${workflowId}`,
  };
}

function run<Name extends RunWorkflow>(
  invocation: Invocation,
  workflow: Name,
  input: RunInput<Name>,
): Promise<Result> {
  const { name, flags } = invocation;
  return withSession(flags, async (session) => {
    const started = await startRun(session, name, workflow, input);
    if (!flags.wait) return requested(name, started);
    const result = await withProgress(invocation, (watch) =>
      followRun(session, name, started, watch),
    );
    const row = result.drift ? await findRun(session.store, result.id) : null;
    return runResult(result, row?.samples ?? null);
  });
}

export function sync(invocation: Invocation): Promise<Result> {
  return run(invocation, 'syncConnector', invocation.flags.full ? { mode: 'full' } : {});
}

export function reconcile(invocation: Invocation): Promise<Result> {
  const { target, dryRun } = invocation.flags;
  return run(invocation, 'reconcile', { target, dryRun });
}

export function verify(invocation: Invocation): Promise<Result> {
  const { target, repair, deep } = invocation.flags;
  return run(invocation, 'verify', { target, repair, deep });
}

export function rebuild(invocation: Invocation): Promise<Result> {
  return run(invocation, 'rebuild', { target: invocation.flags.target });
}

export function refresh(invocation: Invocation): Promise<Result> {
  const { target, key = [] } = invocation.flags;
  return run(invocation, 'refresh', { target, key });
}

export function retryErrors(invocation: Invocation): Promise<Result> {
  return run(invocation, 'retryErrors', {});
}

export async function approve(invocation: Invocation): Promise<Result> {
  const { name, flags } = invocation;
  const holds = await withSession(flags, ({ store }) => requireHolds(store, name, flags.hold));
  const documents = holds.reduce((sum, hold) => sum + hold.count, 0);
  await confirm(flags, `${name}: approve deletes up to ${counted(documents, 'held document')}`);
  // Named, so that a hold that opens while the question is on screen is not approved unseen.
  return run(invocation, 'approveHold', { hold: holds.length === 1 ? holds[0]?.id : undefined });
}

export function discover(invocation: Invocation): Promise<Result> {
  const { name, flags } = invocation;
  return withSession(flags, async (session) => {
    const started = await startRun(session, name, 'discoverSchema', {});
    if (!flags.wait) return requested(name, started);
    const found = await withProgress(invocation, (watch) =>
      followWorkflow<{ changes: number; repairing: string[] }>(
        session,
        name,
        started.workflowId,
        watch,
      ),
    );
    const view = await schemaView(session.store, name);
    const [latest] = view.history;
    const changes = found.changes > 0 ? (latest?.changes ?? []) : [];
    const text = [
      ...view.entities.flatMap((entity) => [
        entity.name + (entity.key.length > 0 ? `  key: ${entity.key.join(', ')}` : ''),
        table(entity.fields.map((field) => [`  ${field.name}`, field.type])),
      ]),
      '',
      changes.length > 0 ? 'Changed since it was last read:' : 'No change since it was last read.',
      changes.length === 0 && latest ? `The last change, found at ${latest.foundAt}:` : [],
      (latest?.changes ?? []).map((change) => `  ${change}`),
      found.repairing.length > 0 ? `Being repaired: ${found.repairing.join(', ')}` : [],
    ];
    const json = { ...view, changes, repairing: found.repairing };
    return { status: EXIT.done, json, text: text.flat().join('\n') };
  });
}
