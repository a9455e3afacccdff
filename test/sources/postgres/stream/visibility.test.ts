import { seesAll } from '../../../../src/sources/postgres/stream/visibility';

const EPOCH = 3n * 2n ** 32n;
const LAST = 2 ** 32 - 1;

test('32-bit transaction ids are placed rightly in a snapshot that spans their wraparound', () => {
  const snapshot = `${EPOCH - 2n}:${EPOCH + 10n}:${EPOCH - 2n},${EPOCH + 5n}`;
  const ids = [LAST - 2, LAST - 1, LAST, 4, 5, 9, 10, 11];
  expect(ids.filter((xid) => seesAll(snapshot, [xid]))).toEqual([LAST - 2, LAST, 4, 9]);
  expect(seesAll(`${EPOCH - 1n}:${EPOCH - 1n}:`, [3])).toBe(false);
});
