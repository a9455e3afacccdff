import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createDestination } from '../../test/support/destinations';
import { eventually } from '../../test/support/eventually';
import { count, secondsOf, timed, type Timed, verdict } from '../figures';
import { install } from '../product';
import type { Bench } from '../session';

const FILES_PER_FOLDER = 200;
const SAVES = 10;
const TARGET_SECONDS = 5;

/** From the save of one file until a search finds its new word, with no refresh asked for. */
export async function watch(bench: Bench): Promise<void> {
  const files = bench.size(100_000);
  const keelsync = bench.own(await install());
  const destination = createDestination();
  bench.own({ close: () => destination.destroy() });
  const path = join(keelsync.dir, 'watched');
  const folderOf = (n: number) => join(path, String(Math.floor(n / FILES_PER_FOLDER)));
  for (let n = 0; n < files; n++) {
    if (n % FILES_PER_FOLDER === 0) mkdirSync(folderOf(n), { recursive: true });
    writeFileSync(join(folderOf(n), `${n}.txt`), `Note ${n}`);
  }
  await keelsync.startWorker();
  await keelsync.apply({
    notes: { source: { kind: 'files', path, watch: true }, sink: destination.sink },
  });
  await keelsync.ok('wait', 'notes');

  const samples: Timed[] = [];
  for (let save = 0; save < SAVES; save++) {
    const n = Math.floor((save * files) / SAVES);
    const query = { match: { text: `saved${save}` } };
    const sample = await timed(async () => {
      writeFileSync(join(folderOf(n), `${n}.txt`), `saved${save}`);
      await eventually(
        async () =>
          (await destination.rest('POST', `${destination.name}/_count`, { query })).count === 1,
      );
    });
    samples.push(bench.sample('save', sample));
  }
  const runs: { kind: string; action?: string }[] = await keelsync.ok('runs', 'notes');
  if (runs.filter(({ kind, action }) => kind === 'sync' && action !== 'watch').length !== 1)
    throw new Error('the folder was listed again');
  bench.report({
    work: `A saved file is searchable, among ${count(files)} watched`,
    measured: secondsOf(samples),
    target: `${TARGET_SECONDS} s`,
    result: verdict(samples.every(({ seconds }) => seconds <= TARGET_SECONDS)),
  });
}
