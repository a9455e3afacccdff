// Sets of global transaction ids. MySQL lists the numbers of each server, as in `uuid:1-5:7:tag:1`.
// MariaDB names the last transaction of each domain, as in `0-1-5`, which stands for all before it.

export interface Gtid {
  /** A server's UUID with any tag, or MariaDB's domain. */
  source: string;
  number: number;
  /** In MariaDB, the server that wrote it. */
  writer?: string;
}

type Span = [first: number, last: number];

/** The spans of a source are in order, and no two touch. */
export type Gtids = Map<string, { spans: Span[]; writer?: string }>;

function addSpan(set: Gtids, source: string, [first, last]: Span): void {
  const spans = set.get(source)?.spans ?? [];
  const newest = spans.at(-1);
  if (newest?.[1] === first - 1) return void (newest[1] = last);
  const touching = spans.filter((span) => span[0] <= last + 1 && span[1] >= first - 1);
  const merged: Span = [
    Math.min(first, touching[0]?.[0] ?? first),
    Math.max(last, touching.at(-1)?.[1] ?? last),
  ];
  const others = spans.filter((span) => !touching.includes(span));
  set.set(source, { spans: [...others, merged].sort((a, b) => a[0] - b[0]) });
}

export function addGtid(set: Gtids, { source, number, writer }: Gtid): void {
  if (writer === undefined) addSpan(set, source, [number, number]);
  else set.set(source, { spans: [[0, number]], writer });
}

export function parseGtids(text: string): Gtids {
  const set: Gtids = new Map();
  for (const member of text.match(/[^\s,]+/g) ?? []) {
    const [uuid = '', ...parts] = member.toLowerCase().split(':');
    if (parts.length === 0) {
      const [source = '', writer, number] = member.split('-');
      addGtid(set, { source, writer, number: Number(number) });
    }
    let source = uuid;
    for (const part of parts) {
      const [first, last = first] = part.split('-').map(Number) as [number, number?];
      if (/^\d/.test(part)) addSpan(set, source, [first, last]);
      else source = `${uuid}:${part}`;
    }
  }
  return set;
}

export function formatGtids(set: Gtids): string {
  const members = [...set].map(([source, { spans, writer }]) =>
    writer === undefined
      ? [source, ...spans.map((span) => span.join('-'))].join(':')
      : `${source}-${writer}-${spans[0]?.[1]}`,
  );
  return members.join(',');
}

/** True if `whole` has every transaction of `part`. */
export function covers(whole: string, part: string): boolean {
  const set = parseGtids(whole);
  return [...parseGtids(part)].every(([source, { spans }]) =>
    spans.every(([first, last]) =>
      set.get(source)?.spans.some((span) => span[0] <= first && last <= span[1]),
    ),
  );
}

function eightBytes(value: number | bigint): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(value));
  return bytes;
}

/** As MySQL takes a set in a request for its log. Only 8.3 and later know the form with tags. */
export function encodeGtids(text: string): Buffer {
  const members = [...parseGtids(text)];
  const tagged = members.some(([source]) => source.includes(':'));
  const count = BigInt(members.length);
  return Buffer.concat([
    eightBytes(tagged ? (1n << 56n) | (count << 8n) | 1n : count),
    ...members.flatMap(([source, { spans }]) => {
      const [uuid = '', tag = ''] = source.split(':');
      return [
        Buffer.from(uuid.replaceAll('-', ''), 'hex'),
        ...(tagged ? [Buffer.of(tag.length << 1), Buffer.from(tag)] : []),
        eightBytes(spans.length),
        ...spans.flatMap(([first, last]) => [eightBytes(first), eightBytes(last + 1)]),
      ];
    }),
  ]);
}
