import fc from 'fast-check';
import { longMessageJoiner } from '../../../src/sources/postgres/long-messages';

function message(bytes: number, fill: number): Buffer {
  const whole = Buffer.alloc(5 + bytes, fill);
  whole.writeUInt32BE(4 + bytes, 1);
  return whole;
}

function join(stream: Buffer, sizes: number[]): Buffer[] {
  const pieces: Buffer[] = [];
  const take = longMessageJoiner((bytes) => pieces.push(Buffer.from(bytes)));
  for (let at = 0, turn = 0; at < stream.length; turn++)
    take(stream.subarray(at, (at += sizes[turn % sizes.length])));
  return pieces;
}

test('every byte is passed on in order, however the messages are cut', () => {
  const lengths = fc.array(fc.constantFrom(0, 1, 300, 140_000, 200_000), { maxLength: 6 });
  const cuts = fc.array(fc.constantFrom(1, 2, 3, 7, 305, 140_003), { maxLength: 5 });
  fc.assert(
    fc.property(lengths, cuts, (all, sizes) => {
      const stream = Buffer.concat(all.map((bytes, at) => message(bytes, at + 1)));
      expect(Buffer.concat(join(stream, [...sizes, 65_536])).equals(stream)).toBe(true);
    }),
    { numRuns: 300 },
  );
});

test('a long message arrives in one piece', () => {
  const stream = Buffer.concat([message(3, 1), message(500_000, 2), message(0, 3)]);
  expect(join(stream, [65_536]).map(({ length }) => length)).toEqual([8, 500_005, 5]);
});
