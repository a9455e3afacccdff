import type { Sink } from '../../model/sink';
import type { Target } from '../../model/target';
import type { Cluster } from './cluster';
import { differencesOf } from './differences';
import type { Index } from './indexes';
import { layoutOf } from './mapping';

/** An integer field, for one, takes 1.5 without complaint and then finds it as 1. */
export async function reviewIndex(
  cluster: Cluster,
  index: Index,
  target: Target,
): ReturnType<NonNullable<Sink['review']>> {
  const { misfits } = differencesOf(index, await layoutOf(cluster, [target]));
  if (misfits.length === 0) return null;
  const rebuildable = index.name !== index.concrete;
  const problem = {
    code: 'REBUILD_NEEDED',
    message: `index ${index.name} maps ${misfits.join(', ')} as a type that does not fit the source's values, so searches may be wrong`,
    remedy: rebuildable
      ? 'None is needed: it is rebuilt beside the live index. If that fails, keelsync runs says why.'
      : 'A concrete index cannot be rebuilt: set index to a new name, and move readers to it.',
  };
  return { problem, rebuildable };
}
