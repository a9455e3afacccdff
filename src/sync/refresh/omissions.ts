// Counts what a scan leaves out of the index although it is no dead letter, so that none of it is silent.

import { addDetails, findRun } from '../../state/runs';
import type { Db } from '../../state/store';
import type { RunJob } from '../job/job';
import type { Refreshed } from './attempt';

const MAX_EXTENSIONS = 50;
const LONGEST_EXTENSION = 40;
const MAX_WARNINGS = 10;

/** Call it in the transaction that saves the checkpoint, so that a retry counts nothing twice. */
export async function noteSkipped(tx: Db, job: RunJob, extensions: string[]): Promise<void> {
  if (extensions.length === 0) return;
  const before = (await findRun(tx, job.runId))?.details.skipped;
  const counts = new Map(Object.entries(before?.byExtension ?? {}));
  for (const given of extensions) {
    const own = given.replace(/[^\w./+-]/g, '?').slice(0, LONGEST_EXTENSION) || '(none)';
    const name = counts.has(own) || counts.size < MAX_EXTENSIONS ? own : '(other)';
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  await addDetails(tx, job.runId, {
    skipped: {
      count: (before?.count ?? 0) + extensions.length,
      byExtension: Object.fromEntries(counts),
    },
  });
}

export async function noteOmissions(tx: Db, job: RunJob, { outcomes }: Refreshed): Promise<void> {
  await noteSkipped(
    tx,
    job,
    outcomes.flatMap(({ skipped }) => skipped ?? []),
  );
  const caveats = outcomes.flatMap(({ item, caveat }) =>
    caveat ? `${job.connector.name}: ${item.id}: ${caveat}` : [],
  );
  if (caveats.length === 0) return;
  const { warnings = [], partial = 0 } = (await findRun(tx, job.runId))?.details ?? {};
  await addDetails(tx, job.runId, {
    partial: partial + caveats.length,
    warnings: [...warnings, ...caveats].slice(0, MAX_WARNINGS),
  });
}
