import { largeValueFilter } from '../../../../src/sources/postgres/stream/large-values';
import { decode } from '../../../../src/sources/postgres/stream/pgoutput';

const int32 = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
const text = (value: string) =>
  Buffer.concat([Buffer.from('t'), int32(value.length), Buffer.from(value)]);

function insert(...values: Buffer[]) {
  const tuple = Buffer.concat([Buffer.from('N'), Buffer.of(0, values.length), ...values]);
  const body = Buffer.concat([
    Buffer.from('w'),
    Buffer.alloc(24),
    Buffer.from('I'),
    int32(7),
    tuple,
  ]);
  return Buffer.concat([Buffer.from('d'), int32(body.length + 4), body]);
}

test.each([3, 4096, Infinity])(
  'a large value is cut out of bytes that come %s at a time',
  (size) => {
    const small = insert(text('2'), text('b'));
    const sent = Buffer.concat([
      insert(text(''), text('x'.repeat(1_100_000)), Buffer.from('n'), text('1')),
      small,
    ]);
    const filter = largeValueFilter();
    const pieces: Buffer[] = [];
    for (let at = 0; at < sent.length; at += size) {
      const kept = filter(sent.subarray(at, at + size));
      if (kept.length > 0) pieces.push(kept);
    }
    const got = Buffer.concat(pieces);
    const end = 1 + got.readUInt32BE(1);

    const row = decode(got.subarray(30, end), () => [true, true, true, true]);
    expect(row).toMatchObject({ oid: 7, after: ['', expect.any(Symbol), null, '1'] });
    expect(got.subarray(end)).toEqual(small);
  },
);
