import { hashOf, type Marks, marksOf } from '../../model/digest';
import type { Steps } from '../../model/pipeline';
import type { Counts } from '../../model/run';
import type { Content, ReadResult, RecordContent, Source } from '../../model/source';
import type { Target } from '../../model/target';
import type { LedgerEntry } from '../../state/ledger';
import type { Job } from '../job/job';
import { type Item, trusted } from './reading';

/** What is to happen to a document. `entry` is for the ledger, so a stream has none. */
export type Rendered =
  | { action: 'put'; json: string; marks: Marks; entry: LedgerEntry | null; caveat?: string }
  /** `entry` is null when the ledger row stands as it is. */
  | { action: 'keep'; entry: LedgerEntry | null }
  /** With `reason`, it has closed to us. `barred` is evidence, for which no rail is needed. */
  | { action: 'gone'; reason?: string; barred?: boolean; skipped?: string }
  | { action: 'fail'; reason: string };

type Found = Extract<ReadResult, { status: 'found' }>;
type Draft = {
  action: 'draft';
  draft: unknown;
  marks: Marks;
  entry: LedgerEntry | null;
  caveat?: string;
};

/** A page that stands is checked half as often, and one that changed twice as often. */
function nextInterval(
  bounds: NonNullable<Source['crawl']>,
  last: number | null | undefined,
  changed: boolean,
): number {
  const next = last ? last * (changed ? 0.5 : 2) : bounds.minIntervalMs;
  return Math.min(bounds.maxIntervalMs, Math.max(bounds.minIntervalMs, next));
}

function entryOf(
  job: Job,
  item: Item,
  result: ReadResult,
  hashes: Partial<LedgerEntry>,
): LedgerEntry {
  const known = item.known;
  const changed = hashes.contentHash !== undefined && hashes.contentHash !== known?.contentHash;
  const { crawl } = job.source;
  const newVersion = result.status === 'unchanged' ? result.version : undefined;
  return {
    version:
      (result.status === 'found' ? result.version : (newVersion ?? known?.version)) ??
      item.version ??
      null,
    rawHash: hashes.rawHash ?? known?.rawHash ?? null,
    contentHash: hashes.contentHash ?? known?.contentHash ?? null,
    bodyHash: known?.bodyHash ?? null,
    bucket: known?.bucket ?? null,
    hash: known?.hash ?? null,
    intervalMs: crawl ? nextInterval(crawl, known?.intervalMs, changed) : null,
    links: result.links ?? known?.links ?? null,
  };
}

function keep(item: Item, entry: LedgerEntry, counts: Counts): Rendered {
  const sameVersion = entry.version === item.known?.version;
  if (!sameVersion && item.known?.version) counts.touched++;
  const stands = sameVersion && entry.rawHash === item.known?.rawHash && entry.intervalMs === null;
  return { action: 'keep', entry: stands ? null : entry };
}

/** A document whose routing alone has changed must be written too. */
function withRouting(hash: string, content: Content): string {
  return 'routing' in content ? hashOf(hash + content.routing) : hash;
}

function renderRecord(
  job: Job,
  item: Item,
  result: Found,
  { json, marks }: RecordContent,
  counts: Counts,
): Rendered {
  if (marks && !job.books.writes.wantsEntries) return { action: 'put', json, marks, entry: null };
  const bodyHash = hashOf(json);
  const contentHash = withRouting(bodyHash, result.content);
  const entry = entryOf(job, item, result, { contentHash });
  if (trusted(item)?.contentHash === contentHash) return keep(item, entry, counts);
  marks ??= marksOf(result.key, contentHash);
  return { action: 'put', json, marks, entry: { ...entry, ...marks, bodyHash } };
}

function rawHashOf(content: Content): string {
  if (content.type === 'record') return withRouting(hashOf(content.json), content);
  const { bytes, ...description } = content;
  return hashOf(hashOf(bytes) + JSON.stringify({ ...description, modified: undefined }));
}

async function project(
  job: Job,
  steps: Steps,
  item: Item,
  result: Found,
  counts: Counts,
): Promise<Rendered | Draft> {
  const { content, key } = result;
  const rawHash = rawHashOf(content);
  const known = trusted(item);
  if (known?.rawHash === rawHash) return keep(item, entryOf(job, item, result, {}), counts);
  if (content.type === 'document') counts.parsed++;
  const projection = await steps.project(content, key);
  if (projection.status === 'failed') {
    const { reason, closed, skipped } = projection;
    if (skipped !== undefined) return { action: 'gone', barred: item.known !== null, skipped };
    return closed ? { action: 'gone', reason, barred: true } : { action: 'fail', reason };
  }
  const [{ draft }, contentHash] = [projection, withRouting(projection.contentHash, content)];
  const entry = entryOf(job, item, result, { rawHash, contentHash });
  if (known?.contentHash === contentHash) return keep(item, entry, counts);
  // A source's own marks describe the record as it was read, which is what its digests sum.
  const own = content.type === 'record' ? content.marks : undefined;
  if (own && !job.books.writes.wantsEntries)
    return { action: 'draft', draft, marks: own, entry: null };
  return {
    action: 'draft',
    draft,
    marks: own ?? marksOf(key, contentHash),
    entry,
    caveat: projection.caveat,
  };
}

function renderOne(
  job: Job,
  steps: Steps | null,
  item: Item,
  result: ReadResult,
  counts: Counts,
): Rendered | Promise<Rendered | Draft> {
  switch (result.status) {
    case 'gone':
      return {
        action: 'gone',
        reason: result.reason,
        barred: result.barred,
        skipped: result.skipped,
      };
    case 'failed':
      return { action: 'fail', reason: result.reason };
    case 'postponed':
      throw new Error('a postponed item cannot be rendered');
    case 'unchanged':
      return keep(item, entryOf(job, item, result, {}), counts);
    case 'found':
      counts.fetched++;
      return steps
        ? project(job, steps, item, result, counts)
        : renderRecord(job, item, result, result.content as RecordContent, counts);
  }
}

/**
 * Decides each item's fate from the source's answer. Each check that says "unchanged" skips the
 * later ones: raw bytes, then projected content, then the vectors of single chunks.
 */
export async function render(
  job: Job,
  target: Target,
  items: Item[],
  results: ReadResult[],
  options: { freshVectors: boolean; counts: Counts },
): Promise<Rendered[]> {
  const { counts } = options;
  const steps = await job.pipeline.stepsFor(target);
  const started = items.map((item, at) =>
    renderOne(job, steps, item, results[at] as ReadResult, counts),
  );
  if (!steps) return started as Rendered[];

  const fates = await Promise.all(started.map((fate) => Promise.resolve(fate)));
  const drafts = fates.filter((fate) => fate.action === 'draft').map((fate) => fate.draft);
  const finished =
    drafts.length > 0 ? await steps.finish(drafts, { fresh: options.freshVectors }) : [];
  let next = 0;
  return fates.map((fate): Rendered => {
    if (fate.action !== 'draft') return fate;
    const document = finished[next++] as (typeof finished)[number];
    if (document.status === 'failed') return { action: 'fail', reason: document.reason };
    counts.embedded += document.embedded;
    counts.reused += document.reused;
    const { marks, caveat } = fate;
    const entry = fate.entry && { ...fate.entry, ...marks, bodyHash: hashOf(document.json) };
    return { action: 'put', json: document.json, marks, entry, caveat };
  });
}
