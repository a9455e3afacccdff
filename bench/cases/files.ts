import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Installation } from '../../test/support/installation';
import { addDocument, noDocuments, requireExact } from '../exactness';
import { comparison, count, memory, secondsOf } from '../figures';
import { install, onNewWorker, type Usage } from '../product';
import { countOf, type Index, newIndex, sinkAt } from '../search';
import type { Bench } from '../session';

const FILES = 500_000;
const FILES_PER_FOLDER = 1000;
const EDIT_EVERY = 50;
const NAME = 'notes';

const WORDS = Array.from({ length: 5000 }, (_, at) => (at * 7919 + 50_000).toString(36));
const PARAGRAPHS = Array.from({ length: 1009 }, (_, paragraph) =>
  Array.from({ length: 85 }, (_, at) => WORDS[(paragraph * 31 + at * at * 17) % WORDS.length]).join(
    ' ',
  ),
);

interface Corpus {
  keelsync: Installation;
  index: Index;
  files: number;
  edits: number;
}

const pathOf = (file: number): string => `${Math.floor(file / FILES_PER_FOLDER)}/${file}.txt`;

/** About 2 kB. */
function textOf(file: number, edits: number): string {
  const paragraphs = [1, 7, 31, 101].map((step) => PARAGRAPHS[(file * step) % PARAGRAPHS.length]);
  return [`Note ${file}, edit ${file % EDIT_EVERY === 0 ? edits : 0}`, ...paragraphs].join('\n\n');
}

function writeFiles({ keelsync, files, edits }: Corpus, step: number): void {
  const folder = join(keelsync.dir, NAME);
  for (let file = 0; file < files; file += step) {
    if (file % FILES_PER_FOLDER === 0)
      mkdirSync(join(folder, pathOf(file), '..'), { recursive: true });
    writeFileSync(join(folder, pathOf(file)), textOf(file, edits));
  }
}

function check({ index, files, edits }: Corpus): Promise<void> {
  const expected = noDocuments();
  for (let file = 0; file < files; file++) {
    addDocument(expected, `${NAME}:["${pathOf(file)}"]`, textOf(file, edits));
  }
  return requireExact(index, expected, ({ text }) => text);
}

async function createCorpus(bench: Bench, files: number): Promise<Corpus> {
  const [index, keelsync] = [bench.own(newIndex()), bench.own(await install())];
  const corpus = { keelsync, index, files, edits: 0 };
  writeFiles(corpus, 1);
  const source = { kind: 'files', path: `./${NAME}` };
  // A leap day's midnight, so that no tick falls into a measurement.
  const schedule = { cron: '0 0 29 2 *' };
  const usage = await onNewWorker(keelsync, async () => {
    await keelsync.apply({ [NAME]: { source, sink: sinkAt(index), schedule } });
    await keelsync.ok('wait', NAME);
  });
  bench.sample(`first sync of ${files}`, usage);
  return corpus;
}

async function scan(bench: Bench, corpus: Corpus, full: boolean): Promise<Usage> {
  const { keelsync, files } = corpus;
  if (!full) writeFiles({ ...corpus, edits: ++corpus.edits }, EDIT_EVERY);
  const parsed = full ? files : Math.ceil(files / EDIT_EVERY);
  const usage = await onNewWorker(keelsync, async () => {
    const { work, stats } = await keelsync.ok('sync', NAME, ...(full ? ['--full'] : []));
    assert.deepEqual([work.parsed, stats.modified], [parsed, parsed]);
  });
  return bench.sample(`${full ? 'full' : 'edited'} of ${files}`, { ...usage, parsed });
}

export async function files(bench: Bench): Promise<void> {
  const tenth = await createCorpus(bench, bench.size(FILES / 10));
  const corpus = await createCorpus(bench, bench.size(FILES));
  const [edited, full, editedTenth, fullTenth]: Usage[][] = [[], [], [], []];
  for (let round = 0; round < bench.rounds; round++) {
    fullTenth.push(await scan(bench, tenth, true));
    editedTenth.push(await scan(bench, tenth, false));
    full.push(await scan(bench, corpus, true));
    edited.push(await scan(bench, corpus, false));
    // After the edits, which a full sync would otherwise cover up.
    for (const each of [tenth, corpus]) await check(each);
  }
  const all = `${count(corpus.files)} files`;
  const work = `Sync ${all}, 2% edited: exactly ${count(corpus.files / EDIT_EVERY)} parsed`;
  bench.report(comparison(work, edited, { name: '`--full`', samples: full }, { timesAsFast: 25 }));
  bench.report(memory(`scan of ${all}, 2% edited`, edited, editedTenth));
  bench.report(memory(`full scan of ${all}`, full, fullTenth));
}

/** Just under half of the files go, so that the rail lets them through. */
export async function removal(bench: Bench): Promise<void> {
  const { keelsync, index, files } = await createCorpus(bench, bench.size(FILES / 5));
  const folders = Math.floor((0.45 * files) / FILES_PER_FOLDER);
  for (let folder = 0; folder < folders; folder++)
    rmSync(join(keelsync.dir, NAME, String(folder)), { recursive: true });
  const removed = folders * FILES_PER_FOLDER;
  const usage = await onNewWorker(keelsync, async () => {
    assert.equal((await keelsync.ok('sync', NAME)).stats.deleted, removed);
  });
  assert.equal(await countOf(index.name), files - removed);
  bench.report({
    work: `Confirm and delete ${count(removed)} of ${count(files)} files`,
    measured: secondsOf([bench.sample('keelsync', usage)]),
  });
}
