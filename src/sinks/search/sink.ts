// The sink for OpenSearch and Elasticsearch. What differs between the two is a `Vendor`.

import { z } from 'zod';
import { emptyReport } from '../../model/batch';
import type { AdapterContext } from '../../model/context';
import { ownsId } from '../../model/ids';
import type { Sink, StoredDocument } from '../../model/sink';
import type { Target } from '../../model/target';
import { collectFindings } from '../claims';
import { actionsOf } from './actions';
import { sendBulk } from './bulk';
import { checkIndex } from './check';
import { type Cluster, connectCluster } from './cluster';
import { indexNameOf, type SearchSinkConfig } from './config';
import { getDocuments } from './documents';
import { countForeign } from './foreign';
import {
  claimOn,
  configuredName,
  findIndex,
  groupByIndex,
  requireIndex,
  tombstoneMsOf,
  writeAlias,
} from './indexes';
import { dropClaims, noteReceipt, refuseClaimed } from './notes';
import { admit, prepareExisting, prepareIndex } from './prepare';
import { anyOf, count, digestsOf, markedAs, refresh, UNMARKED } from './queries';
import { withoutMember } from './raw-json';
import { rebuilderOf } from './rebuilder';
import { reviewIndex } from './review';
import { scrollTarget } from './scroll';
import type { Vendor } from './vendor';

/** A sink over the indexes that `nameOf` names. It does not own the connection. */
function sinkAt(cluster: Cluster, nameOf: (target: Target) => string): Sink {
  /** By index name. Forgotten after a failure, since the name may since mean something else. */
  const writeAliases = new Map<string, string>();

  async function aliasFor(name: string, target: Target): Promise<string> {
    const known = writeAliases.get(name);
    if (known !== undefined) return known;
    const index = await requireIndex(cluster, name);
    refuseClaimed(cluster, index, [target]);
    writeAliases.set(name, writeAlias(index));
    return writeAlias(index);
  }

  return {
    versioned: true,

    check: (targets) =>
      collectFindings(
        cluster.context,
        // The name is judged inside the check, so that a bad one is a finding.
        groupByIndex(targets, (target) => indexNameOf(cluster.config, target)).map(
          ([, group]) =>
            async () =>
              checkIndex(cluster, nameOf(group[0] as Target), group),
        ),
      ),

    async prepare(targets) {
      for (const [name, group] of groupByIndex(targets, nameOf)) {
        await prepareExisting(cluster, await requireIndex(cluster, name), group);
      }
    },

    async identity(target) {
      const index = await findIndex(cluster, nameOf(target));
      // This is how a running connector learns that it was taken over.
      if (index) refuseClaimed(cluster, index, [target]);
      return index?.uuid ?? null;
    },

    // A restore in place keeps the uuid, and gives the index a new history.
    async history(target) {
      const index = await findIndex(cluster, nameOf(target));
      return index && z.string().catch('first').parse(index.settings['index.history.uuid']);
    },

    async receipt(target) {
      const index = await findIndex(cluster, nameOf(target));
      return (index && claimOn(index, target)?.receipt) ?? 0;
    },

    async leaveReceipt(target, receipt) {
      const index = await findIndex(cluster, nameOf(target));
      if (index) await noteReceipt(cluster, index, target, receipt);
    },

    async review(target) {
      const index = await findIndex(cluster, nameOf(target));
      return index && reviewIndex(cluster, index, target);
    },

    async mayHold(target) {
      const name = nameOf(target);
      if ((await findIndex(cluster, name)) === null) return false;
      await refresh(cluster, name);
      return (await count(cluster, name, anyOf(markedAs([target.ids]), UNMARKED))) > 0;
    },

    tombstoneMs: async (target) => tombstoneMsOf(await requireIndex(cluster, nameOf(target))),

    async write(target, batch, { stamp }) {
      if (batch.ids.length === 0) return emptyReport();
      const name = nameOf(target);
      const alias = await aliasFor(name, target);
      try {
        const actions = actionsOf(cluster.context.connectorId, target, batch, stamp);
        return await sendBulk(cluster, alias, actions);
      } catch (error) {
        writeAliases.delete(name);
        throw error;
      }
    },

    async flush(targets) {
      for (const [name] of groupByIndex(targets, nameOf)) await refresh(cluster, name);
    },

    async *scroll(target, options) {
      yield* scrollTarget(cluster, await requireIndex(cluster, nameOf(target)), target, options);
    },

    async fetch(target, ids, { bodies }) {
      const wanted = ids.filter((id) => ownsId(target.ids, id)).map((id) => ({ id }));
      const documents: StoredDocument[] = [];
      const what = bodies ? 'bodies' : 'marks';
      for await (const found of getDocuments(cluster, nameOf(target), wanted, what)) {
        for (const { id, stamp, hash, source } of found) {
          const body = bodies && source && { json: withoutMember(source, '_keelsync') };
          documents.push({ id, stamp, hash, ...body });
        }
      }
      return documents;
    },

    async digests(target, { hashes }) {
      const [digests, unmarked] = await Promise.all([
        digestsOf(cluster, nameOf(target), target, hashes),
        count(cluster, nameOf(target), UNMARKED),
      ]);
      return { digests, unmarked };
    },

    async countForeign(targets) {
      let foreign = 0;
      for (const [name, group] of groupByIndex(targets, nameOf)) {
        const index = await findIndex(cluster, name);
        const owners = group.map(({ ids }) => ids);
        if (index) foreign += await countForeign(cluster, index, owners);
      }
      return foreign;
    },

    async release(targets) {
      for (const [name, group] of groupByIndex(targets, nameOf)) {
        const index = await findIndex(cluster, name);
        if (index) await dropClaims(cluster, index, group);
      }
    },

    close: async () => undefined,
  };
}

/** The sink for both vendors. */
export function openSearchSink(
  vendor: Vendor,
  config: SearchSinkConfig,
  context: AdapterContext,
): Sink {
  const cluster = connectCluster(vendor, config, context);
  const nameOf = (target: Target): string => configuredName(cluster, target);
  return {
    ...sinkAt(cluster, nameOf),
    async prepare(targets) {
      const groups = groupByIndex(targets, nameOf);
      // A refusal of the last index must not leave the first one half made.
      for (const [name, group] of groups.length > 1 ? groups : []) {
        const index = await findIndex(cluster, name);
        if (index) await admit(cluster, index, group);
      }
      for (const [name, group] of groups) await prepareIndex(cluster, name, group);
    },
    rebuilder: rebuilderOf(cluster, (newNameOf) => sinkAt(cluster, newNameOf)),
    close: () => cluster.close(),
  };
}
