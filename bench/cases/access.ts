// What permissions cost: a folder's chmod, and a search as a reader who is in many groups.

import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createLog } from '../../src/logging/log';
import { type Rule, simplified } from '../../src/model/access';
import { withRule } from '../../src/model/stored-rule';
import { accessFilter } from '../../src/operations/access';
import { searchConnector } from '../../src/operations/search';
import { openSession } from '../../src/operations/session';
import { clausesOf, READ, SEARCH } from '../../src/sources/files/permissions';
import type { Installation } from '../../test/support/installation';
import { count, percentile, secondsOf, timed, verdict } from '../figures';
import { install, onNewWorker } from '../product';
import {
  awaitMerges,
  bulk,
  countOf,
  type Index,
  newIndex,
  refresh,
  search,
  sinkAt,
} from '../search';
import type { Bench } from '../session';

const NAME = 'share';
const FILES = 50_000;
const DOCUMENTS = 500_000;
const GROUPS = 1000;
const FIRST_GID = 70_000;
const FILES_PER_TEAM = 100;
const BULK_SIZE = 5000;
const QUESTIONS = 100;
const TIMES_AS_LONG = 2;

/** From 0 to 1, and the same for the same numbers. */
function chance(one: number, other: number): number {
  const mixed = Math.imul(one ^ Math.imul(other + 1, 0x9e3779b1), 0x85ebca6b);
  return (Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) >>> 0) / 2 ** 32;
}

/** Of 20,000 words, a few are common and most are rare, as in prose. */
const wordsOf = (seed: number, length: number): string =>
  Array.from({ length }, (_, at) => `word${Math.floor(20_000 ** chance(seed, at))}x`).join(' ');

const gidOf = (seed: number, salt: number): number =>
  FIRST_GID + Math.floor(chance(seed, salt) * GROUPS);

/** A department's folder, a team's within it, and the file. One file in fifty shuts its group out. */
function permissionsOf(file: number) {
  const team = Math.floor(file / FILES_PER_TEAM);
  const mode = file % 50 === 0 ? 0o604 : [0o644, 0o644, 0o640, 0o600][file % 4];
  return [
    { uid: 0, gid: gidOf(Math.floor(team / 25), -2), mode: 0o750 },
    { uid: 0, gid: gidOf(team, -3), mode: team % 2 === 0 ? 0o750 : 0o755 },
    { uid: 60_000 + (file % 2000), gid: gidOf(file, -4), mode },
  ];
}

/** Each reader is in another half of the groups, so that no cache knows their filter. The account is looked up. */
function groupsOf(reader: number): number[] {
  return Array.from({ length: GROUPS }, (_, at) => FIRST_GID + at)
    .sort((a, b) => chance(reader, a) - chance(reader, b))
    .slice(0, GROUPS / 2);
}
const principalsOf = (reader: number): string[] => [
  'user:daemon',
  ...groupsOf(reader).map((gid) => `group:${gid}`),
];

async function matching(index: Index, query: object): Promise<number> {
  return (await search('POST', `${index.name}/_count`, { query })).count;
}

async function chmod(
  bench: Bench,
  keelsync: Installation,
  index: Index,
  files: number,
): Promise<void> {
  const folder = join(keelsync.dir, NAME, 'department');
  for (let file = 0; file < files; file++) {
    const team = join(folder, String(Math.floor(file / FILES_PER_TEAM)));
    if (file % FILES_PER_TEAM === 0) mkdirSync(team, { recursive: true });
    writeFileSync(join(team, `${file}.txt`), wordsOf(file, 30));
  }
  const found = async () =>
    matching(index, (await keelsync.ok('access', NAME, '--as', 'user:daemon')).filter);
  const source = { kind: 'files', path: `./${NAME}`, access: true };
  const first = await onNewWorker(keelsync, async () => {
    await keelsync.apply({ [NAME]: { source, sink: sinkAt(index) } });
    await keelsync.ok('wait', NAME);
  });
  assert.equal(await found(), files);
  chmodSync(folder, 0o700);
  let parsed = NaN;
  const usage = await onNewWorker(keelsync, async () => {
    const { work, stats } = await keelsync.ok('sync', NAME);
    assert.equal(stats.modified, files);
    parsed = work.parsed;
  });
  assert.equal(await found(), 0);
  bench.report({
    work: `Sync after the \`chmod\` of a folder with ${count(files)} files`,
    measured: `${secondsOf([bench.sample('chmod', usage)])}, ${parsed} parsed`,
    baseline: `the first sync: ${secondsOf([bench.sample('first sync', first)])}`,
    target: 'nothing parsed',
    result: verdict(parsed === 0),
  });
}

/** Past the product, which would take minutes, but into its index and with its rules. */
async function load(index: Index, from: number, until: number): Promise<void> {
  const send = (start: number): Promise<void> => {
    const lines = Array.from({ length: Math.min(BULK_SIZE, until - start) }, (_, at) => {
      const [file, text] = [start + at, wordsOf(start + at, 30)];
      const rule: Rule = permissionsOf(file).flatMap((stats, level) =>
        clausesOf(stats, null, level === 2 ? READ : SEARCH, ''),
      );
      const document = {
        _keelsync: { connector: NAME, target: NAME },
        title: String(file),
        url: `file:///${file}.txt`,
        chunks: [{ text, position: 0 }],
      };
      return `{"index":{"_id":"${NAME}:${file}"}}\n${withRule(JSON.stringify(document), simplified(rule))}\n`;
    });
    return bulk(index.name, Buffer.from(lines.join('')));
  };
  for (let start = from; start < until; start += 2 * BULK_SIZE)
    await Promise.all([start, start + BULK_SIZE].filter((one) => one < until).map(send));
  await refresh(index.name);
  await awaitMerges(index);
  await refresh(index.name);
}

/** By the mode bits alone, for a reader who owns nothing. */
function readable(reader: number, from: number, until: number): number {
  const groups = new Set(groupsOf(reader));
  let sum = 0;
  for (let file = from; file < until; file++)
    sum += Number(
      permissionsOf(file).every(
        ({ gid, mode }, level) => (groups.has(gid) ? mode >> 3 : mode) & (level === 2 ? 4 : 1),
      ),
    );
  return sum;
}

/** Takes turns between the two. The first half of the questions only warms up. */
async function compare(
  bench: Bench,
  work: string,
  ask: (nth: number, filtered: boolean) => Promise<unknown>,
): Promise<void> {
  const times: Record<string, number[]> = { true: [], false: [] };
  for (let nth = 0; nth < 2 * QUESTIONS; nth++) {
    for (const filtered of nth % 2 === 0 ? [true, false] : [false, true]) {
      const { seconds } = await timed(() => ask(nth, filtered));
      if (nth >= QUESTIONS) times[String(filtered)].push(1000 * seconds);
    }
  }
  const [ms, without] = [percentile(times.true, 0.5), percentile(times.false, 0.5)];
  bench.sample(work, {
    ms,
    without,
    p95: percentile(times.true, 0.95),
    p95Without: percentile(times.false, 0.95),
  });
  bench.report({
    work,
    measured: `${ms.toFixed(1)} ms`,
    baseline: `unfiltered: ${without.toFixed(1)} ms`,
    target: `at most ${TIMES_AS_LONG} times as long`,
    result: `${(ms / without).toFixed(2)}, ${verdict(ms / without <= TIMES_AS_LONG)}`,
  });
}

export async function access(bench: Bench): Promise<void> {
  const [files, documents] = [bench.size(FILES), bench.size(DOCUMENTS)];
  const [index, keelsync] = [bench.own(newIndex()), bench.own(await install())];
  await chmod(bench, keelsync, index, files);
  await load(index, files, documents);
  assert.equal(await countOf(index.name), documents);

  const session = bench.own(openSession({ stateUrl: keelsync.state.url, log: createLog() }));
  const readers = Array.from({ length: 2 * QUESTIONS }, (_, nth) => principalsOf(nth));
  const { filter } = await accessFilter(session, NAME, { as: readers[0] });
  const visible = await matching(index, filter);
  assert.equal(visible, readable(0, files, documents));
  bench.sample('filter', { visible, bytes: JSON.stringify(filter).length });

  const question = (nth: number): string => wordsOf(-1 - nth, 4);
  const among = `in ${GROUPS / 2} groups, over ${count(documents)} documents`;
  await compare(bench, `\`search\` as a new user each time, ${among}`, (nth, filtered) =>
    searchConnector(session, NAME, {
      text: question(nth),
      ...(filtered ? { as: readers[nth] } : { unfiltered: true }),
    }),
  );
  await compare(
    bench,
    `An application's query with the filter of one user, ${among}`,
    (nth, filtered) => {
      const must = {
        nested: { path: 'chunks', query: { match: { 'chunks.text': question(nth) } } },
      };
      return search('POST', `${index.name}/_search`, {
        _source: ['title', 'url'],
        query: { bool: { must, filter: filtered ? filter : [] } },
      });
    },
  );
}
