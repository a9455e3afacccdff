// What Keelsync records about an index in its mapping's `_meta`.

import { isDeepStrictEqual } from 'node:util';
import type { Target } from '../../model/target';
import { isOwnClaim, ownClaim, refuseForeignClaim } from '../claims';
import { type Cluster, pathOf } from './cluster';
import { incomplete } from './failures';
import { acknowledged, claimOn, findIndex, type Index, type Note } from './indexes';

const MAX_ATTEMPTS = 5;

/** By index uuid: the last change of its note that this process began. */
const changes = new Map<string, Promise<unknown>>();

export function refuseClaimed(cluster: Cluster, index: Index, targets: Target[]): void {
  for (const target of targets) {
    refuseForeignClaim(claimOn(index, target), cluster, target.ids.prefix, `index ${index.name}`);
  }
}

export function claimsFor(cluster: Cluster, targets: Target[]): Note['claims'] {
  return targets.map(({ ids, routed }) => ({
    prefix: ids.prefix,
    ...ownClaim(cluster.context),
    ...(ids.plain && { plain: true }),
    ...(routed && { routed }),
  }));
}

/**
 * `_meta` can only be replaced whole, and without a version to compare. So the changes of one
 * process take turns, and each is read back, in case another process wrote over it.
 */
async function changeClaims(
  cluster: Cluster,
  { name, uuid }: Index,
  change: (index: Index) => Note['claims'],
): Promise<void> {
  async function settle(): Promise<void> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const index = await findIndex(cluster, name);
      if (index === null) return;
      const claims = change(index).sort((a, b) => (a.prefix < b.prefix ? -1 : 1));
      if (isDeepStrictEqual(claims, index.note.claims)) return;
      const body = { _meta: { ...index.meta, keelsync: { ...index.note, claims } } };
      const path = pathOf(index.concrete, '_mapping');
      await cluster.ask(name, { method: 'PUT', path, body }, acknowledged);
    }
    throw incomplete(`the _meta of ${name} keeps being overwritten`);
  }

  const turn = (changes.get(uuid) ?? Promise.resolve()).then(settle, settle);
  changes.set(uuid, turn);
  try {
    await turn;
  } finally {
    if (changes.get(uuid) === turn) changes.delete(uuid);
  }
}

const isAmong = (targets: Target[], prefix: string): boolean =>
  targets.some(({ ids }) => ids.prefix === prefix);

export async function addClaims(cluster: Cluster, index: Index, targets: Target[]): Promise<void> {
  const isNoted = (target: Target): boolean => {
    const claim = claimOn(index, target);
    return isOwnClaim(claim, cluster.context) && (!target.routed || !!claim?.routed);
  };
  if (targets.every(isNoted)) return;
  await changeClaims(cluster, index, (current) => {
    refuseClaimed(cluster, current, targets);
    const others = current.note.claims.filter(({ prefix }) => !isAmong(targets, prefix));
    const earlier = new Map(current.note.claims.map((claim) => [claim.prefix, claim]));
    const own = claimsFor(cluster, targets).map((claim) => {
      const before = earlier.get(claim.prefix);
      return isOwnClaim(before, cluster.context)
        ? { ...before, ...claim }
        : { ...(before?.routed && { routed: true }), ...claim };
    });
    return [...others, ...own];
  });
}

export function dropClaims(cluster: Cluster, index: Index, targets: Target[]): Promise<void> {
  return changeClaims(cluster, index, ({ note }) =>
    note.claims.filter(
      (claim) => !(isAmong(targets, claim.prefix) && isOwnClaim(claim, cluster.context)),
    ),
  );
}

export function noteReceipt(
  cluster: Cluster,
  index: Index,
  target: Target,
  receipt: number,
): Promise<void> {
  return changeClaims(cluster, index, ({ note }) =>
    note.claims.map((claim) =>
      isAmong([target], claim.prefix) && isOwnClaim(claim, cluster.context)
        ? { ...claim, receipt }
        : claim,
    ),
  );
}
