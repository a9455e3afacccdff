import { emptyReport, type Refusal, type WriteReport } from '../../model/batch';
import type { Action } from './actions';
import { addAnswers, BULK_FILTER, bulkReply } from './bulk-reply';
import { type BulkRequest, GUARD, halvesOf, requestsOf } from './bulk-requests';
import { bodyOf, type Cluster, pathOf, succeeded } from './cluster';
import { errorOf, failureOf, isPassing, reasonOf } from './failures';

function post(cluster: Cluster, alias: string, bulkBody: Buffer): ReturnType<Cluster['send']> {
  return cluster.send({
    method: 'POST',
    path: pathOf(alias, '_bulk'),
    querystring: { require_alias: true, filter_path: BULK_FILTER },
    bulkBody,
  });
}

async function sendOne(
  cluster: Cluster,
  alias: string,
  request: BulkRequest,
  report: WriteReport,
): Promise<void> {
  const { body, parts } = request;
  const refuseAll = (refusal: Refusal): void =>
    parts.forEach(({ position }) => report.refused.set(position, refusal));
  const guarded = parts.every((part) => part.deletes);
  const reply = await post(cluster, alias, guarded ? Buffer.concat([body, GUARD]) : body);

  if (reply.status === 413 && parts.length === 1) {
    refuseAll({ status: 'rejected', reason: 'the document is larger than the cluster accepts' });
  } else if (reply.status === 413) {
    for (const half of halvesOf(request)) await sendOne(cluster, alias, half, report);
  } else if (!succeeded(reply) && isPassing(reply.status, errorOf(reply))) {
    refuseAll({ status: 'retry', reason: reasonOf(errorOf(reply)) });
  } else {
    const { items } = bodyOf(alias, reply, bulkReply);
    addAnswers(report, alias, parts, guarded ? items.slice(0, -1) : items);
  }
}

/** An entry that is a refusal already is passed through. */
export async function sendBulk(
  cluster: Cluster,
  alias: string,
  entries: Iterable<Action | Refusal>,
): Promise<WriteReport> {
  const report = emptyReport();
  for (const request of requestsOf(cluster.config.bulk, entries, report.refused))
    await sendOne(cluster, alias, request, report);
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
