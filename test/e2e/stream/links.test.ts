import { agentId } from '../../../src/model/workflow-inputs';
import { eventually } from '../../support/eventually';
import { useShop } from './shop';

const shop = useShop();
const { keelsync, db } = shop;
const withinAMinute = (attempt: () => Promise<unknown>) =>
  eventually(attempt, { timeoutMs: 60_000 });
const id = () => agentId(keelsync.taskQueue, 'shop');
const agent = () => keelsync.temporal.workflow.getHandle(id());
const schedule = (mode: string) =>
  keelsync.temporal.schedule.getHandle(mode === 'scan' ? id() : `${id()}/schema`);

/** `status`, the agent's query and its details must all tell the same. */
function expectEverywhere(cause: RegExp | null) {
  return withinAMinute(async () => {
    const { health, reason, phase } = await shop.status();
    if (cause)
      expect([health, reason]).toEqual([
        expect.not.stringMatching('ok'),
        expect.stringMatching(cause),
      ]);
    else expect([health, reason]).toEqual(['ok', null]);
    expect(await agent().query('status')).toMatchObject({ health, reason, phase });
    const { currentDetails } = await agent().query<any>('__temporal_workflow_metadata');
    expect(currentDetails).toMatch(cause ?? /health: ok/);
  });
}

interface Link {
  name: string;
  cause: RegExp;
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
    async ({ cut, cause }) => {
      const mend = await cut(mode);
      await expectEverywhere(cause);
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

  test('is stopped while no worker runs', async () => {
    await keelsync.workers[0].signal('SIGKILL');
    await withinAMinute(async () =>
      expect(await shop.status()).toMatchObject({ phase: 'stopped', health: 'failing' }),
    );
    keelsync.workers.shift();
    await keelsync.startWorker();
    await expectEverywhere(null);
  });
});
