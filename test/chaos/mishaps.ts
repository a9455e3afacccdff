// Faults that people cause, as opposed to those of processes and networks.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { agentId } from '../../src/model/workflow-inputs';
import { eventually } from '../support/eventually';
import type { Kind } from './faults';

const run = promisify(execFile);

export const restoreSource: Kind = {
  weight: 1,
  start({ world, dice, checker, on, struck }) {
    const lostMs = dice.int(2000, 6000);
    on('source', async () => {
      const { source } = world.site;
      const copy = `${source.dataDir}.copy`;
      await eventually(() => checker.rewinding().then(() => true));
      await source.stop();
      await run('cp', ['-a', source.dataDir, copy]);
      await source.start();
      await delay(lostMs);
      await source.stop();
      await run('sh', ['-c', 'rm -rf "$0" && mv "$1" "$0"', source.dataDir, copy]);
      // No delete will ever name a row of the lost history, so nothing could keep its late write out.
      for (const proxy of Object.values(world.http)) {
        proxy.clear();
        await proxy.drained();
      }
      await source.start();
      struck(`${lostMs} ms lost`);
    });
  },
};

export const resetAgent: Kind = {
  weight: 3,
  start({ world, dice, on, struck }) {
    const { temporal, taskQueue } = world.keelsync;
    const { name } = dice.pick(world.connectors);
    const workflowId = agentId(taskQueue, name);
    async function reset() {
      const { events } = await temporal.workflow.getHandle(workflowId).fetchHistory();
      const { eventId } = dice.pick(
        events!.filter((event) => event.workflowTaskCompletedEventAttributes),
      );
      await temporal.workflowService.resetWorkflowExecution({
        namespace: temporal.options.namespace,
        workflowExecution: { workflowId },
        workflowTaskFinishEventId: eventId,
        reason: 'simulation',
        requestId: randomUUID(),
      });
      struck(`${name} to event ${eventId}`);
    }
    // Temporal may be out of reach, or refuse the chosen event.
    on('temporal', () => reset().catch(() => {}));
  },
};

export const lockTable: Kind = {
  weight: 2,
  start({ world, dice, on, struck }) {
    const [table, seconds] = [dice.pick(['items', 'owners', 'pairs']), dice.int(3, 7)];
    on('source', () =>
      world.db.query(`do $$ begin lock table ${table}; perform pg_sleep(${seconds}); end $$`).then(
        () => struck(`${table} for ${seconds} s`),
        // It lost a deadlock, or met a connection that a restart had ended.
        () => {},
      ),
    );
  },
};

export const poisonRow: Kind = {
  weight: 2,
  start({ world: { db }, dice, rev, on, struck }) {
    const lastsMs = dice.int(1000, 5000);
    on('source', async () => {
      const poisoned = await eventually(() =>
        db.query(
          'update pairs set rev = -1 where (name, n) = (select name, n from pairs order by n limit 1) returning n',
        ),
      );
      if (poisoned.length > 0) struck();
      await delay(lastsMs);
      await eventually(() => db.query('update pairs set rev = $1 where rev = -1', [rev]));
    });
  },
};
