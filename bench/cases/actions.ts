// Counts what Temporal Cloud bills, from the histories and from the worker's own request counter.
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { scheduleId } from '../../src/temporal/schedules';
import { eventually } from '../../test/support/eventually';
import type { Installation } from '../../test/support/installation';
import { requireExact, tableChecksum } from '../exactness';
import { count } from '../figures';
import { install } from '../product';
import { createTable, TABLE } from '../rows';
import { newIndex, sinkAt } from '../search';
import type { Bench } from '../session';

/** Two of a stream's heartbeats. */
const IDLE_MS = 150_000;
const DAY_MS = 86_400_000;
/** What a Schedule's tick costs beyond the workflow that it starts. */
const TICK = 2;
/** Temporal lists a new workflow with a delay. */
const LISTING_MS = 2000;

async function freeAddress(): Promise<string> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return `127.0.0.1:${port}`;
}

async function heartbeatsAt(address: string): Promise<number> {
  const metrics = await (await fetch(`http://${address}/metrics`)).text();
  const counters = metrics.matchAll(
    /^temporal_request\{.*"RecordActivityTaskHeartbeat".*\} (\d+)/gm,
  );
  return [...counters].reduce((sum, [, value]) => sum + Number(value), 0);
}

/** A child workflow counts twice: in its parent's history, and in its own. */
async function recordedActions({ temporal, taskQueue }: Installation): Promise<number> {
  await delay(LISTING_MS);
  let actions = 0;
  for await (const run of temporal.workflow.list({ query: `TaskQueue = '${taskQueue}'` })) {
    const { events } = await temporal.workflow.getHandle(run.workflowId, run.runId).fetchHistory();
    for (const event of events ?? []) {
      const billed =
        event.workflowExecutionStartedEventAttributes ??
        event.startChildWorkflowExecutionInitiatedEventAttributes ??
        event.activityTaskScheduledEventAttributes ??
        event.timerStartedEventAttributes ??
        event.workflowExecutionSignaledEventAttributes;
      const retries = (event.activityTaskStartedEventAttributes?.attempt ?? 1) - 1;
      actions += (billed ? 1 : 0) + retries;
    }
  }
  return actions;
}

export async function actions(bench: Bench): Promise<void> {
  const { db, source } = bench.own(await createTable(1000));
  const indexes = [bench.own(newIndex()), bench.own(newIndex())];
  const keelsync = bench.own(await install());
  const address = await freeAddress();
  await keelsync.startWorker('--sdk-metrics', address);
  const stream = { source, sink: sinkAt(indexes[0]) };
  const scan = { source, sink: sinkAt(indexes[1]), schedule: { cron: '0 0 29 2 *' } };

  let recorded = 0;
  async function measure(job: string, work: () => Promise<unknown>, extra = 0): Promise<number> {
    await work();
    const before = recorded;
    recorded = await recordedActions(keelsync);
    const { actions } = bench.sample(job, { actions: recorded - before + extra });
    bench.report({ work: `Actions: ${job}`, measured: count(actions) });
    return actions;
  }
  const reach = (name: string, phase: string): Promise<unknown> =>
    eventually(async () => (await keelsync.ok('status', name)).phase === phase, {
      timeoutMs: 300_000,
    });
  const command = (...args: string[]): Promise<number> =>
    measure(`\`${args.join(' ')}\``, () => keelsync.ok(...args));
  async function tick(name: string, workflow: 'syncConnector' | 'discoverSchema'): Promise<void> {
    const { temporal, taskQueue } = keelsync;
    const schedule = temporal.schedule.getHandle(scheduleId(taskQueue, name, workflow));
    const before = (await schedule.describe()).info.numActionsTaken;
    await schedule.trigger();
    const { recentActions } = await eventually(async () => {
      const { info } = await schedule.describe();
      return info.numActionsTaken > before && info;
    });
    await temporal.workflow.getHandle(recentActions.at(-1)!.action.workflow.workflowId).result();
  }

  await measure('first start of a scan', () =>
    keelsync.apply({ scan }).then(() => keelsync.ok('wait', 'scan')),
  );
  const scanTick = await measure('scheduled sync', () => tick('scan', 'syncConnector'), TICK);
  await command('sync', 'scan');
  await requireExact(indexes[1], tableChecksum(db, TABLE));
  await command('remove', 'scan');
  await measure('first start of a stream', () =>
    keelsync.apply({ stream }).then(() => reach('stream', 'streaming')),
  );
  const schemaTick = await measure(
    'scheduled schema check',
    () => tick('stream', 'discoverSchema'),
    TICK,
  );
  for (const name of ['wait', 'reconcile', 'verify', 'rebuild', 'pause', 'resume', 'rebootstrap']) {
    await command(name, 'stream');
  }
  await keelsync.ok('wait', 'stream');
  await requireExact(indexes[0], tableChecksum(db, TABLE));

  recorded = await recordedActions(keelsync);
  let heartbeats = 0;
  const idle = await measure('150 idle seconds of a stream, without heartbeats', async () => {
    const before = await heartbeatsAt(address);
    await delay(IDLE_MS);
    heartbeats = (await heartbeatsAt(address)) - before;
  });
  bench.sample('150 idle seconds', { heartbeats });
  const streamDay = ((idle + heartbeats) * DAY_MS) / IDLE_MS + 24 * schemaTick;
  bench.report({
    work: 'Actions: an idle day of a stream, extrapolated',
    measured: count(streamDay),
  });
  bench.report({
    work: 'Actions: an idle day of a database scanned every 15 minutes, extrapolated',
    measured: count(96 * scanTick + 24 * schemaTick),
  });
}
