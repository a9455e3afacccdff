import type { ChangeBatch } from '../../../src/model/change-stream';
import { coalesced } from '../../../src/sync/stream/coalesce';

const batch = (keys: string, position: string | null, more = {}): ChangeBatch => ({
  keys: new Map([['t', [...keys]]]),
  truncated: [],
  position,
  committedAt: 1,
  marked: false,
  ...more,
});

/** Behind its batches, the feed fails or stays silent. */
function follow(batches: ChangeBatch[], limit: number, failure?: Error) {
  const next = async () =>
    batches.shift() ?? (failure ? Promise.reject(failure) : new Promise<never>(() => {}));
  const merged = coalesced({ next, acknowledge() {}, async close() {} }, limit);
  return async () => {
    const { keys, ...rest } = (await merged.next()).value as ChangeBatch;
    return { keys: keys.get('t')?.join(''), ...rest };
  };
}

test('waiting changes of one row are refreshed once, and the position comes behind them all', async () => {
  const fanOuts = new Map([['t', ['token']]]);
  const next = follow([batch('abc', '1'), batch('bcd', '2', { fanOuts }), batch('ae', null)], 3);
  expect(await next()).toMatchObject({ keys: 'abc', position: null });
  expect(await next()).toMatchObject({ keys: 'de', position: '2', fanOuts });
});

test('a small batch goes on at once, and a mark or a truncation ends the gathering', async () => {
  const next = follow(
    [
      ...[batch('a', '1'), batch('abcd', '2'), batch('a', '3', { marked: true })],
      ...[batch('abcd', '4', { truncated: ['t'] }), batch('a', '5')],
    ],
    4,
  );
  expect(await next()).toMatchObject({ keys: 'a', position: '1' });
  expect(await next()).toMatchObject({ keys: 'abcd', position: '3', marked: true });
  expect(await next()).toMatchObject({ keys: 'abcd', position: '4', truncated: ['t'] });
  expect(await next()).toMatchObject({ keys: 'a', position: '5' });
});

test('what was gathered before the feed failed is handed out before the failure', async () => {
  const next = follow([batch('ab', '1')], 2, new Error('cut off'));
  expect(await next()).toMatchObject({ keys: 'ab', position: '1' });
  await expect(next()).rejects.toThrow('cut off');
});
