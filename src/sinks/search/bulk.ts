import { emptyReport, type Refusal, type WriteReport } from '../../model/batch';
import type { Action } from './actions';
import { addAnswers, bulkReply, replyFilter, uniformEffect } from './bulk-reply';
import { type BulkRequest, GUARD, halvesOf, requestsOf } from './bulk-requests';
import { bodyOf, type Cluster, pathOf, succeeded } from './cluster';
import { errorOf, failureOf, isPassing, reasonOf } from './failures';

/** Connections on which an ingest pipeline has run that the index's settings did not show. */
const piped = new WeakSet<Cluster>();

function post(
  cluster: Cluster,
  alias: string,
  bulkBody: Buffer,
  withIds = true,
): ReturnType<Cluster['send']> {
  return cluster.send({
    method: 'POST',
    path: pathOf(alias, '_bulk'),
    querystring: { require_alias: true, filter_path: replyFilter(withIds) },
    bulkBody,
  });
}

async function sendOne(
  cluster: Cluster,
  alias: string,
  request: BulkRequest,
  report: WriteReport,
  withIds: boolean,
): Promise<void> {
  const { body, parts } = request;
  const refuseAll = (refusal: Refusal): void =>
    parts.forEach(({ position }) => report.refused.set(position, refusal));
  const guarded = parts.every((part) => part.deletes);
  const reply = await post(cluster, alias, guarded ? Buffer.concat([body, GUARD]) : body, withIds);
  const effect = succeeded(reply) && !guarded && uniformEffect(reply.text, parts.length);

  if (effect) {
    report.applied[effect] += parts.length;
  } else if (reply.status === 413 && parts.length === 1) {
    refuseAll({ status: 'rejected', reason: 'the document is larger than the cluster accepts' });
  } else if (reply.status === 413) {
    for (const half of halvesOf(request)) await sendOne(cluster, alias, half, report, withIds);
  } else if (!succeeded(reply) && isPassing(reply.status, errorOf(reply))) {
    refuseAll({ status: 'retry', reason: reasonOf(errorOf(reply)) });
  } else {
    const { items, ingest_took } = bodyOf(alias, reply, bulkReply);
    if (ingest_took !== undefined && !withIds) {
      piped.add(cluster);
      return refuseAll({ status: 'retry', reason: `${alias} has a new ingest pipeline` });
    }
    addAnswers(report, alias, parts, guarded ? items.slice(0, -1) : items);
  }
}

/**
 * An entry that is a refusal already is passed through. `bytes` is roughly how long all the actions
 * are. Without `mayPipe`, the answers are matched to the actions by their order alone.
 */
export async function sendBulk(
  cluster: Cluster,
  alias: string,
  entries: Iterable<Action | Refusal>,
  { mayPipe = true, bytes = 0 } = {},
): Promise<WriteReport> {
  const report = emptyReport();
  for (const request of requestsOf(cluster.config.bulk, entries, report.refused, bytes))
    await sendOne(cluster, alias, request, report, mayPipe || piped.has(cluster));
  return report;
}

/** Throws what a write would, unless that is only that the alias is not there yet. */
export async function probeWrite(cluster: Cluster, alias: string): Promise<void> {
  const { items } = bodyOf(alias, await post(cluster, alias, GUARD), bulkReply);
  const answer = items[0]?.update;
  if (answer?.error && answer.status !== 404) {
    throw failureOf(answer.status, answer.error, alias);
  }
}
