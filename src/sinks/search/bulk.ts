import type { WriteResult } from '../../model/sink';
import type { Action } from './actions';
import { BULK_FILTER, bulkReply, resultsOf } from './bulk-reply';
import { GUARD, halvesOf, requestsOf, type BulkRequest } from './bulk-requests';
import { bodyOf, pathOf, succeeded, type Cluster } from './cluster';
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
): Promise<WriteResult[]> {
  const { body, parts } = request;
  const guarded = parts.every((part) => part.deletes);
  const reply = await post(cluster, alias, guarded ? Buffer.concat([body, GUARD]) : body);

  if (reply.status === 413) {
    if (parts.length === 1) {
      return [{ status: 'rejected', reason: 'the document is larger than the cluster accepts' }];
    }
    const results: WriteResult[][] = [];
    for (const half of halvesOf(request)) results.push(await sendOne(cluster, alias, half));
    return results.flat();
  }
  if (!succeeded(reply) && isPassing(reply.status, errorOf(reply))) {
    const reason = reasonOf(errorOf(reply));
    return parts.map(() => ({ status: 'retry', reason }));
  }
  const { items } = bodyOf(alias, reply, bulkReply);
  return resultsOf(alias, parts, guarded ? items.slice(0, -1) : items);
}

/** One result for each entry, in order. An entry that is already a result is passed through. */
export async function sendBulk(
  cluster: Cluster,
  alias: string,
  entries: Iterable<Action | WriteResult>,
): Promise<WriteResult[]> {
  const results: (WriteResult | null)[] = [];
  for (const request of requestsOf(cluster.config.bulk, entries, results)) {
    const answers = await sendOne(cluster, alias, request);
    request.parts.forEach(({ position }, nth) => (results[position] = answers[nth] ?? null));
  }
  return results as WriteResult[];
}

/** Throws what a write would, unless that is only that the alias is not there yet. */
export async function probeWrite(cluster: Cluster, alias: string): Promise<void> {
  const { items } = bodyOf(alias, await post(cluster, alias, GUARD), bulkReply);
  const answer = items[0]?.update;
  if (answer?.error && answer.status !== 404) {
    throw failureOf(answer.status, answer.error, alias);
  }
}
