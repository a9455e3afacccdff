import { startBatch } from '../../model/batch';
import { KeelsyncError, messageOf } from '../../model/errors';
import type { Target } from '../../model/target';
import { deleteConnector } from '../../state/connectors';
import { listTargets } from '../../state/targets';
import { clearTarget, isOurs } from '../compare/clear';
import { fencedConnector, type Job } from '../job/job';
import { permitsFor } from '../job/permits';
import { finishRebuild } from '../rebuild/rebuild';
import { mayHaveCursor } from '../stream/cursor';

async function purge(job: Job, target: Target): Promise<void> {
  if (job.sink.ownership) {
    for await (const removed of clearTarget(job, target)) job.log.debug({ removed }, 'purging');
    return;
  }
  const permits = permitsFor(job, target);
  await job.sink.flush([target]);
  for await (const { ids } of job.sink.scroll(target, {
    slice: { index: 0, of: 1 },
    hashes: false,
  })) {
    const builder = startBatch();
    for (const { id, location } of ids) builder.remove(id, location);
    const { refused } = await job.sink.write(target, builder.build(), await permits.take());
    const [kept] = refused.values();
    if (!kept) continue;
    throw new KeelsyncError('transient', {
      code: 'SINK_BUSY',
      message: `the sink did not delete a document of ${target.name}: ${'reason' in kept ? kept.reason : kept.status}`,
      remedy: 'The purge is tried again.',
    });
  }
  await job.sink.flush([target]);
}

/** The cursor goes first, since it is what can fill a disk, and the state last, so a crash repeats it all. */
export async function retire(job: Job): Promise<void> {
  const { store, connector } = job;
  if (await mayHaveCursor(store, connector)) await job.source.changes?.drop({ everything: true });
  const targets = (await listTargets(store, connector.id)).map(({ target }) => target);
  if (connector.retire === 'purge') {
    for (const target of targets) if (await isOurs(job, target)) await purge(job, target);
  }
  try {
    await finishRebuild(job);
    await job.sink.release(targets);
  } catch (error) {
    job.signal.throwIfAborted();
    job.log.warn(
      { cause: messageOf(error) },
      'the sink keeps its note that this connector wrote there',
    );
  }
  await fencedConnector(job, (tx) => deleteConnector(tx, connector.id));
}
