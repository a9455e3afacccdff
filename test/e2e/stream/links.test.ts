import { type Dashboard, startDashboard } from '../../../src/dashboard/server';
import { agentId } from '../../../src/model/workflow-inputs';
import { openSession, type Session } from '../../../src/operations/session';
import { silent } from '../../dashboard/seeded';
import { eventually } from '../../support/eventually';
import { servers } from '../../support/servers';
import { startTcpProxy, type TcpProxy } from '../../support/tcp-proxy';
import { useShop } from './shop';

let temporal: TcpProxy;
beforeAll(async () => void (temporal = await startTcpProxy(servers.temporalAddress)));

// A test that fails while Temporal is cut off must not take the later ones with it.
afterEach(() => temporal.restore());

const shop = useShop(() => ({ temporalAddress: temporal.url }));
const { keelsync, db } = shop;
const withinAMinute = (attempt: () => Promise<unknown>) =>
  eventually(attempt, { timeoutMs: 60_000 });
const id = () => agentId(keelsync.taskQueue, 'shop');
const agent = () => keelsync.temporal.workflow.getHandle(id());
const schedule = (mode: string) =>
  keelsync.temporal.schedule.getHandle(mode === 'scan' ? id() : `${id()}/schema`);

let session: Session;
let dashboard: Dashboard;
beforeAll(async () => {
  session = openSession({ stateUrl: keelsync.state.url, log: silent, quick: true });
  dashboard = await startDashboard({ session, host: '127.0.0.1', port: 0 });
});
afterAll(async () => {
  await dashboard.close();
  await session.close();
  await temporal.close();
});
const served = (path: string) => fetch(new URL(path, dashboard.url));

/** `status`, the API, the metrics, the agent's query and its details must all tell the same. */
function expectEverywhere(cause: RegExp | null, { agentAnswers = true } = {}) {
  return withinAMinute(async () => {
    const { health, reason, phase } = await shop.status();
    if (cause)
      expect([health, reason]).toEqual([
        expect.not.stringMatching('ok'),
        expect.stringMatching(cause),
      ]);
    else expect([health, reason]).toEqual(['ok', null]);
    expect(await (await served('/api/v1/connectors/shop')).json()).toMatchObject({
      health,
      reason,
    });
    expect(await (await served('/metrics')).text()).toMatch(new RegExp(`health="${health}".*} 1`));
    if (!agentAnswers) return;
    expect(await agent().query('status')).toMatchObject({ health, reason, phase });
    const { currentDetails } = await agent().query<any>('__temporal_workflow_metadata');
    expect(currentDetails).toMatch(cause ?? /health: ok/);
  });
}

interface Link {
  name: string;
  cause: RegExp;
  agentAnswers?: boolean;
  /** Breaks it, and gives what mends it. */
  cut(mode: string): Promise<() => unknown>;
}

const LINKS: Link[] = [
  {
    name: 'the sink',
    cause: /cannot serve/,
    async cut() {
      shop.proxy().fail(/./, { status: 503, times: Infinity });
      return () => shop.proxy().clear();
    },
  },
  {
    name: 'the source',
    cause: /items/,
    async cut() {
      await db.query('ALTER TABLE items RENAME TO elsewhere');
      return () => db.query('ALTER TABLE elsewhere RENAME TO items');
    },
  },
  {
    name: 'Temporal',
    cause: /cannot use Temporal/,
    agentAnswers: false,
    async cut() {
      temporal.refuse();
      return () => temporal.restore();
    },
  },
  {
    name: 'the worker',
    cause: /no worker/,
    agentAnswers: false,
    async cut() {
      await keelsync.workers.shift()!.signal('SIGKILL');
      await withinAMinute(async () => expect((await shop.status()).phase).toBe('stopped'));
      return () => keelsync.startWorker();
    },
  },
  {
    name: 'the Schedule',
    cause: /paused the Schedule/,
    async cut(mode) {
      await schedule(mode).pause();
      return () => schedule(mode).unpause();
    },
  },
];

describe.each(['stream', 'scan'])('a %s', (mode) => {
  beforeEach(async () => {
    await shop.createTable('items', 3);
    await shop.start(['items'], {}, mode === 'scan' ? { schedule: '10s' } : {});
  });

  test.each(LINKS)(
    'shows everywhere that $name is broken, and then that it is mended',
    async ({ cut, cause, agentAnswers }) => {
      const mend = await cut(mode);
      await expectEverywhere(cause, { agentAnswers });
      await mend();
      await expectEverywhere(null);
    },
  );

  test('gets back its agent, and a Schedule that was edited or deleted', async () => {
    const { spec } = await schedule(mode).describe();
    const restored = () =>
      withinAMinute(async () => expect((await schedule(mode).describe()).spec).toEqual(spec));
    await agent().terminate();
    await schedule(mode).update((old) => ({ ...old, spec: { intervals: [{ every: '100d' }] } }));
    await restored();
    await schedule(mode).delete();
    await restored();
    await db.query(`UPDATE items SET name = 'later'`);
    await withinAMinute(() => shop.expectExact('items'));
    await expectEverywhere(null);
  });

  test('shows a dead letter to the agent too', async () => {
    await db.query(`INSERT INTO items VALUES (4, repeat('x', 21000000))`);
    await expectEverywhere(/1 item could not be synced/);
    await db.query('DELETE FROM items WHERE id = 4');
    await expectEverywhere(null);
  });
});

test('a lost slot is named and made again', async () => {
  await shop.createTable('items', 3);
  await shop.start(['items']);
  await shop.dropSlot();
  await db.query('DELETE FROM items WHERE id = 1');
  await withinAMinute(async () => expect((await shop.status()).reason).toMatch(/slot .* is gone/));
  await shop.expectExact('items');
});

test('a request that no worker has taken shows as waiting, and the WAL figure carries its time', async () => {
  await shop.createTable('items', 3);
  await shop.start(['items']);
  await keelsync.workers.shift()!.signal('SIGTERM');
  await keelsync.ok('drain', 'shop', '--no-wait');
  await withinAMinute(async () =>
    expect(await shop.status()).toMatchObject({
      phase: 'draining',
      reason: expect.stringContaining('is waiting'),
      walMeasuredAt: expect.any(String),
    }),
  );
  await keelsync.startWorker();
});
