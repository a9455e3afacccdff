// Ways to run parts of a job at the same time, so that a failure of one stops all.

import type { Job } from './job';

type Abortable = Pick<Job, 'signal' | 'abort'>;

/** Like `Promise.all`, but a failure stops the rest, and nothing is still running when it returns. */
export async function together<T extends readonly Promise<unknown>[] | []>(
  job: Abortable,
  parts: T,
): Promise<{ -readonly [Index in keyof T]: Awaited<T[Index]> }> {
  await Promise.all(parts.map((part) => part.catch((error: unknown) => job.abort(error))));
  job.signal.throwIfAborted();
  return Promise.all(parts);
}

/**
 * Works on up to `width` inputs at once, and finishes them strictly in order, so that a checkpoint
 * saved by `finish` never passes unfinished work. The first failure aborts the job.
 */
export async function inOrder<Input, Result>(
  job: Abortable,
  inputs: AsyncIterable<Input>,
  width: number,
  work: (input: Input) => Promise<Result>,
  finish: (result: Result, input: Input) => Promise<void>,
): Promise<void> {
  const stop = (error: unknown): undefined => void job.abort(error);
  const open: Promise<void>[] = [];
  let last = Promise.resolve();
  try {
    for await (const input of inputs) {
      job.signal.throwIfAborted();
      last = Promise.all([work(input).catch(stop), last])
        .then(([result]) => (job.signal.aborted ? undefined : finish(result as Result, input)))
        .catch(stop);
      open.push(last);
      if (open.length >= width) await open.shift();
      job.signal.throwIfAborted();
    }
  } catch (error) {
    stop(error);
  }
  await last;
  job.signal.throwIfAborted();
}

/** The pages of anything that is ordered by id, behind `after`. */
export async function* pagesAfter<Row extends { id: string }>(
  after: string,
  page: (after: string) => Promise<Row[]>,
): AsyncGenerator<{ rows: Row[]; last: string }> {
  for (let rows = await page(after); rows.length > 0; rows = await page(after)) {
    after = (rows.at(-1) as Row).id;
    yield { rows, last: after };
  }
}

export function* slices<T>(items: T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
