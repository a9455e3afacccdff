import { setTimeout as delay } from 'node:timers/promises';
import { eventually } from '../../support/eventually';
import type { ProxyRequest } from '../../support/fault-proxy';
import { startTcpProxy } from '../../support/tcp-proxy';
import { BULK, idsSent, useShop } from './shop';

const shop = useShop();
const { keelsync, db, index } = shop;

const nameAs = (type: string) => ({ mappings: { properties: { name: { type } } } });
const serving = async () => Object.keys(await index.rest('GET', `_alias/${index.name}`));
const indexes = async () => Object.keys(await index.rest('GET', `${index.name}*/_alias`)).sort();
const outcomeOf = (id: string) =>
  eventually(async () => (await shop.runs()).find((run) => run.id === id)?.outcome ?? false);
const fillsLastRow = ({ path, body }: ProxyRequest) => BULK.test(path) && body.includes('"v3000"');

test('a rebuild under writes survives a kill, and a searching client never sees a gap', async () => {
  await shop.createTable('items', 3000);
  await shop.start(['items']);
  const applied = await keelsync.cli('apply', '--dry-run');
  expect(JSON.stringify(applied)).not.toContain('rebuild');
  keelsync.configure({ shop: shop.connector(['items'], nameAs('keyword')) });
  expect(JSON.stringify(await keelsync.cli('apply'))).toContain('keelsync rebuild');
  await keelsync.ok('wait', 'shop');

  const answers = new Set<unknown>();
  let searching = true;
  const client = (async () => {
    const query = { range: { id: { gt: 100 } } };
    for (; searching; await delay(20)) {
      const answer = index.rest('POST', `${index.name}/_count`, { query });
      answers.add(await answer.then(({ count }) => count, String));
    }
  })();
  const stop = shop.keepWriting('items', 100);
  try {
    const fill = shop.proxy().hold(fillsLastRow);
    const { id } = await keelsync.ok('rebuild', 'shop', '--no-wait');
    await fill.hit;
    await keelsync.workers[0].signal('SIGKILL');
    expect(await serving()).toEqual([`${index.name}-000001`]);
    await keelsync.startWorker();
    expect(await outcomeOf(id)).toBe('succeeded');
  } finally {
    searching = false;
    await client;
    await stop();
  }
  expect([...answers]).toEqual([2900]);
  await shop.expectExact('items');
  const next = `${index.name}-000002`;
  expect(await serving()).toEqual([next]);
  const { [next]: built } = await index.rest('GET', `${next}/_mapping`);
  expect(built.mappings.properties.name.type).toBe('keyword');
  expect((await shop.runs()).map(({ kind }) => kind)).toEqual(['bootstrap', 'rebuild']);
  expect(await shop.status()).toMatchObject({ health: 'ok', reason: null });
});

test('a rebuild that is cancelled, paused or refused leaves only the old index', async () => {
  await shop.createTable('items', 3000);
  await shop.start(['items']);
  const old = await indexes();
  const cancel = (workflowId: string) => keelsync.temporal.workflow.getHandle(workflowId).cancel();
  for (const interrupt of [cancel, () => keelsync.ok('pause', 'shop')]) {
    // A cancelled fill runs on until its next heartbeat, so the first request held may be its own.
    const fill = shop.proxy().hold(fillsLastRow, { times: Infinity });
    const { id, workflowId } = await keelsync.ok('rebuild', 'shop', '--no-wait');
    await fill.hit;
    await eventually(async () => expect(await indexes()).toHaveLength(2));
    await interrupt(workflowId);
    expect(await outcomeOf(id)).toBe('cancelled');
    fill.release();
    await eventually(async () => expect(await indexes()).toEqual(old));
  }
  await keelsync.ok('resume', 'shop');

  keelsync.configure({ shop: shop.connector(['items'], nameAs('integer')) });
  await keelsync.cli('apply');
  await keelsync.ok('wait', 'shop');
  expect(await keelsync.cli('rebuild', 'shop')).toMatchObject({
    status: 1,
    json: { error: { code: 'REBUILD_REJECTED' } },
  });
  await db.query(`UPDATE items SET name = 'still followed' WHERE id = 1`);
  await shop.expectExact('items');
  expect(await shop.slots()).toHaveLength(1);

  await shop.tamper([{ index: { _id: 'a-note' } }, { name: 'not ours' }]);
  expect((await keelsync.cli('rebuild', 'shop')).status).toBe(1);
  expect([await indexes(), await serving()]).toEqual([old, old]);
});

test('a rebuild on a slow sink copies each row once', async () => {
  await shop.createTable('items', 50);
  await shop.start(['items']);
  const before = shop.proxy().requests.length;
  shop.proxy().delay(BULK, 800, { times: Infinity });
  await keelsync.ok('rebuild', 'shop');
  await shop.expectExact('items');
  expect(idsSent(shop.proxy().requests.slice(before), 'index')).toHaveLength(50);
});

test('a rebuild outlives an outage of the source', async () => {
  const source = await startTcpProxy(db.url);
  try {
    await shop.createTable('items', 5000);
    const connector = shop.connector(['items']);
    await keelsync.apply({
      shop: { ...connector, source: { ...connector.source, url: source.url } },
    });
    await keelsync.ok('wait', 'shop');
    const held = shop.proxy().hold(BULK);
    const rebuilt = keelsync.cli('rebuild', 'shop');
    await held.hit;
    source.refuse();
    held.release();
    await eventually(
      async () => {
        const [{ failures }] = await keelsync.state.query(
          `SELECT failures FROM keelsync.runs WHERE kind = 'rebuild' ORDER BY started_at DESC`,
        );
        return failures > 4;
      },
      { timeoutMs: 200_000 },
    );
    source.restore();
    expect((await rebuilt).json).toMatchObject({ outcome: 'succeeded' });
    await keelsync.ok('drain', 'shop');
  } finally {
    await source.close();
  }
});
