import { updateConnector } from '../../state/connectors';
import { markTargetsSuspect } from '../../state/targets';
import { checkpoint, fencedConnector, type RunJob, sourceChanged } from '../job/job';

/**
 * Throws unless the source is the one that this run began with. A source that changed between two
 * scans is accepted, but what it lacks is then held for an operator, however little that is.
 */
export async function requireSourceOfRun(job: RunJob): Promise<void> {
  const identity = await job.source.identity();
  const first = checkpoint<string>(job, job.runId, 'source');
  const known = await first.load();
  if (known === identity) return;
  if (known !== undefined) throw sourceChanged();
  await fencedConnector(job, async (tx, { id, sourceIdentity }) => {
    await first.save(tx, identity);
    if (job.source.fleetingIdentity || sourceIdentity === identity) return;
    if (sourceIdentity !== null) await markTargetsSuspect(tx, id);
    await updateConnector(tx, id, { sourceIdentity: identity });
  });
}
