// Looks at suspect documents one by one, to tell drift from a change that is on its way.

import { isDeepStrictEqual } from 'node:util';
import { parse } from 'lossless-json';
import { hashOf } from '../../model/digest';
import type { Drift } from '../../model/run';
import type { StoredDocument } from '../../model/sink';
import type { Target } from '../../model/target';
import type { Job } from '../job/job';
import type { Item } from '../refresh/reading';

export interface Difference {
  item: Item;
  kind: keyof Drift;
  /** Equal on two looks only if neither side has changed. */
  sighting: string;
}

export interface ExpectedDocument {
  hash: number | null;
  bodyHash: string | null;
  json?: string;
  matches?: (storedJson: string) => boolean;
}

/** What the sink should hold: nothing, a document, or whatever it has, since nobody can tell. */
export type Expected = null | ExpectedDocument | 'unknown';

export function sameBody(expected: ExpectedDocument, json: string): boolean {
  if (expected.matches) return expected.matches(json);
  if (hashOf(json) === expected.bodyHash) return true;
  try {
    return expected.json !== undefined && isDeepStrictEqual(parse(json), parse(expected.json));
  } catch {
    // Someone has stored a value that is not JSON.
    return false;
  }
}

function kindOf(
  job: Job,
  expected: Expected,
  stored: StoredDocument | undefined,
): keyof Drift | null {
  if (expected === 'unknown') return null;
  if (expected === null) return stored ? 'orphaned' : null;
  if (!stored) return 'missing';
  if (job.sink.versioned && stored.hash !== expected.hash) return 'stale';
  return stored.json === undefined || sameBody(expected, stored.json) ? null : 'stale';
}

async function look(
  job: Job,
  target: Target,
  items: Item[],
  bodies: boolean,
): Promise<Difference[]> {
  const expected = await job.books.reference.expected(job, target, items);
  const fetched = await job.sink.fetch(
    target,
    items.map(({ id }) => id),
    { bodies },
  );
  const documents = new Map(fetched.map((document) => [document.id, document]));
  return items.flatMap((item, at) => {
    const wanted = expected[at] as Expected;
    // A fetch cannot see a document that another tool routed elsewhere, but the scroll did.
    const stored =
      documents.get(item.id) ?? (item.location && wanted === null ? { id: item.id } : undefined);
    const kind = kindOf(job, wanted, stored);
    if (kind === null) return [];
    const source = typeof wanted === 'object' ? wanted?.bodyHash : wanted;
    return { item, kind, sighting: `${source} ${stored?.stamp} ${hashOf(stored?.json ?? '')}` };
  });
}

/**
 * Which of some suspects have drifted. An item that changes on either side while it is watched is
 * in flight: the stream refreshes it anyway, so it is left out.
 */
export async function confirmDrift(
  job: Job,
  target: Target,
  suspects: Item[],
  bodies: boolean,
): Promise<Difference[]> {
  let differences = await look(job, target, suspects, bodies);
  const { reference } = job.books;
  for (let looks = 1; looks < reference.looks && differences.length > 0; looks++) {
    await reference.awaitCurrent(job);
    const before = new Map(differences.map(({ item, sighting }) => [item.id, sighting]));
    const again = await look(
      job,
      target,
      differences.map(({ item }) => item),
      bodies,
    );
    differences = again.filter(({ item, sighting }) => before.get(item.id) === sighting);
  }
  return differences;
}
