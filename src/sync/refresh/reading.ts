// Asks the source for items, in batches of bounded size.

import { KeelsyncError } from '../../model/errors';
import { isHashedId, type Ref } from '../../model/ids';
import type { Location } from '../../model/sink';
import type { ReadRequest, ReadResult } from '../../model/source';
import type { Key, Target } from '../../model/target';
import type { LedgerRow } from '../../state/ledger';
import { findUnlinked } from '../../state/unlinked';
import { type Job, keyOf } from '../job/job';
import { slices } from '../job/overlap';

const UNSIZED_DOCUMENTS = 16;

/** A document to bring up to date. */
export interface Item extends Ref {
  location?: Location | null;
  hint?: string | null;
  /** The version that the listing gave. */
  version?: string | null;
  known?: LedgerRow | null;
}

/** The ledger row that checks may rely on. */
export function trusted(item: Item): LedgerRow | null {
  return item.known && !item.known.dirty ? item.known : null;
}

/** Once a write was tried, the sink may hold anything, so no check may be skipped. */
export function distrusted(item: Item): Item {
  return { ...item, hint: null, known: item.known && { ...item.known, dirty: true } };
}

/** How many items to refresh at once when they are likely to exist and no listing gave their sizes. */
export function unsizedBatch({ source }: Job): number {
  return source.yields === 'documents'
    ? Math.min(source.batchSize, UNSIZED_DOCUMENTS)
    : source.batchSize;
}

type Status = ReadResult['status'] | 'barred';

/** The source's answers without their content, so that any number of items fit in memory. */
export async function readStatuses(job: Job, target: Target, items: Item[]): Promise<Status[]> {
  const statusOf = (answer: ReadResult): Status => {
    if (answer.status === 'unchanged') return 'found';
    return answer.status === 'gone' && answer.barred ? 'barred' : answer.status;
  };
  const { source } = job;
  const keys = items.flatMap(({ key }) => key ?? []);
  const statuses: Status[] = [];
  if (source.probe && keys.length === items.length) {
    for (const batch of slices(keys, source.batchSize))
      statuses.push(...(await source.probe(target, batch)).map(statusOf));
    return statuses;
  }
  for (const batch of slices(items, unsizedBatch(job)))
    statuses.push(...(await mapAnswers(job, target, batch, statusOf)));
  return statuses;
}

function withoutKey(target: Target, item: Item): ReadResult {
  return isHashedId(target.ids, item.id)
    ? { key: '', status: 'failed', reason: 'its id is a hash, and its key was not kept with it' }
    : { key: '', status: 'gone' };
}

/**
 * One answer for each item, in order. A missing answer is an error, never an absence. To bound
 * memory, some may be `postponed`, though never all.
 */
export async function readItems(job: Job, target: Target, items: Item[]): Promise<ReadResult[]> {
  const requests: ReadRequest[] = [];
  const answers = new Map<Key, ReadResult>();
  // An item that comes with its ledger row was reached by a crawl just now.
  const unlinked =
    job.source.crawl &&
    (await findUnlinked(
      job.store,
      keyOf(job, target),
      items.flatMap(({ id, known }) => (known === undefined ? id : [])),
    ));
  for (const item of items) {
    if (item.key === null) continue;
    if (unlinked?.has(item.id)) {
      answers.set(item.key, { key: item.key, status: 'gone' });
      continue;
    }
    const knownVersion = trusted(item)?.version ?? undefined;
    requests.push({ key: item.key, knownVersion, hint: item.hint ?? undefined });
  }
  let full = false;
  for (const batch of slices(requests, job.source.batchSize)) {
    const read: ReadResult[] = full
      ? batch.map(({ key }) => ({ key, status: 'postponed' }))
      : await job.source.read(target, batch);
    for (const answer of read) answers.set(answer.key, answer);
    full = read.some(({ status }) => status === 'postponed');
  }
  return items.map((item) => {
    const answer = item.key === null ? withoutKey(target, item) : answers.get(item.key);
    if (answer) return answer;
    throw new KeelsyncError('operator', {
      code: 'SOURCE_ANSWER_MISSING',
      message: `the source gave no answer for ${item.id}`,
      remedy: 'A source must answer each key that it is asked for. Report this to its author.',
    });
  });
}

/** What `use` makes of each item's answer, with only a bounded part of the answers in memory. */
export async function mapAnswers<T>(
  job: Job,
  target: Target,
  items: Item[],
  use: (answer: ReadResult) => T | Promise<T>,
): Promise<T[]> {
  const results = new Map<Item, T>();
  for (let open = items; open.length > 0; open = open.filter((item) => !results.has(item))) {
    const answers = await readItems(job, target, open);
    await Promise.all(
      open.map(async (item, at) => {
        const answer = answers[at] as ReadResult;
        if (answer.status !== 'postponed') results.set(item, await use(answer));
      }),
    );
  }
  return items.map((item) => results.get(item) as T);
}
