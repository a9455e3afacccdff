// npm run bench:retrieval -- FOLDER [--sink elasticsearch]. See docs/benchmarks.md.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { searchConnector } from '../src/operations/search';
import { openSession } from '../src/operations/session';
import { createRunFolder } from '../test/support/setup/run-folder';
import { install } from './product';
import { baselinesFor, CHUNK_SIZE, MODEL, TOP, wordsOf } from './retrieval-baselines';
import { startMissingServers } from './servers';

const question = z.object({
  corpus: z.string(),
  question: z.string(),
  excerpts: z.array(z.string()),
});

function trigramsOf(texts: string[]): Set<string> {
  return new Set(
    texts
      .map(wordsOf)
      .flatMap((words) => words.slice(2).map((_, at) => words.slice(at, at + 3).join(' '))),
  );
}

/** The share of the answer's word trigrams that the passages hold. */
function coverage(excerpts: string[], passages: string[]): number {
  const [wanted, found] = [[...trigramsOf(excerpts)], trigramsOf(passages)];
  return wanted.filter((trigram) => found.has(trigram)).length / (wanted.length || 1);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { sink: { type: 'string', default: 'opensearch' } },
  });
  const kind = z.enum(['opensearch', 'elasticsearch']).parse(values.sink);
  const path = resolve(z.string('name the folder').parse(positionals[0]));
  const lines = readFileSync(join(path, 'questions.jsonl'), 'utf8').trim().split('\n');
  const questions = lines.map((line) => question.parse(JSON.parse(line)));
  const include = [...new Set(questions.map(({ corpus }) => corpus))];

  const folder = createRunFolder();
  process.env.TMPDIR = folder.path;
  // The model's process is started from the source too.
  const loader = `--require ${JSON.stringify(require.resolve('../test/pipeline/load-typescript'))}`;
  const stopServers = await startMissingServers(['postgres', 'temporal', kind], folder.path);
  const { createDestination } = await import('../test/support/destinations');
  const [keelsync, destination] = [await install(), createDestination(kind)];
  const session = openSession({ stateUrl: keelsync.state.url, log: console });
  try {
    await keelsync.startWorker();
    await keelsync.apply(
      {
        texts: {
          source: { kind: 'files', path, include },
          sink: destination.sink,
          pipeline: { chunk: { size: CHUNK_SIZE }, vectorize: { model: MODEL, dimensions: 384 } },
        },
      },
      '--skip-check',
    );
    const baselines = await baselinesFor(
      include.map((name) => readFileSync(join(path, name), 'utf8')),
    );
    await keelsync.ok('wait', 'texts');
    process.env.NODE_OPTIONS = loader;
    const totals = new Map<string, number>();
    for (const { question: text, excerpts } of questions) {
      const { hits, warnings } = await searchConnector(session, 'texts', { text, limit: TOP });
      if (warnings) throw new Error(warnings.join());
      const answers = {
        'keelsync search': hits.map(({ passage }) => passage),
        ...(await baselines(text)),
      };
      for (const [name, passages] of Object.entries(answers))
        totals.set(name, (totals.get(name) ?? 0) + coverage(excerpts, passages));
    }
    console.log(`${questions.length} questions, ${kind}\n\n| Method | Found |\n| --- | --- |`);
    for (const [name, total] of totals)
      console.log(`| ${name} | ${((100 * total) / questions.length).toFixed(1)} |`);
  } finally {
    await Promise.allSettled([session.close(), keelsync.close()]);
    await destination.destroy();
    await stopServers();
    await folder.sweep();
  }
}

main().then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
