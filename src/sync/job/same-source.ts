import { KeelsyncError } from '../../model/errors';
import { getConnector, updateConnector } from '../../state/connectors';
import { markTargetsSuspect } from '../../state/targets';
import { checkpoint, fencedConnector, type RunJob } from './job';

/**
 * Throws unless the source is the one that this run began with. A source that changed between two
 * scans is accepted, but what it lacks is then held for an operator, however little that is.
 */
export async function requireSameSource(job: RunJob): Promise<void> {
  const identity = await job.source.identity();
  const first = checkpoint<string>(job, job.runId, 'source');
  const known =
    job.connector.mode === 'stream'
      ? (await getConnector(job.store, job.connector.name)).sourceIdentity
      : await first.load();
  if (known === identity) return;
  if (known !== undefined && known !== null) {
    throw new KeelsyncError('operator', {
      code: 'SOURCE_CHANGED',
      message: 'another database or account answers than when the work began',
      remedy: "Nothing was deleted. Check the source's address and credentials, then run it again.",
    });
  }
  await fencedConnector(job, async (tx, { id, mode, sourceIdentity }) => {
    await first.save(tx, identity);
    if (mode === 'stream' || job.source.fleetingIdentity || sourceIdentity === identity) return;
    if (sourceIdentity !== null) await markTargetsSuspect(tx, id);
    await updateConnector(tx, id, { sourceIdentity: identity });
  });
}
