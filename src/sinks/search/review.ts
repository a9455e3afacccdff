import type { Review } from '../../model/sink';
import type { Target } from '../../model/target';
import type { Cluster } from './cluster';
import { differencesOf } from './differences';
import { type Index, numbered } from './indexes';
import { layoutOf } from './mapping';

/** An integer field, for one, takes 1.5 without complaint and then finds it as 1. */
export async function reviewIndex(cluster: Cluster, index: Index, target: Target): Promise<Review> {
  const { misfits, gains } = differencesOf(index, await layoutOf(cluster, [target]));
  const advice = {
    code: 'REBUILD_WOULD_HELP',
    message: `a new index would map ${gains.join(', ')} better than ${index.name} does`,
    remedy:
      'Run keelsync rebuild if it is an alias, or else set index to a new name. To keep the mapping, state it in mappings.',
  };
  if (misfits.length === 0) return gains.length > 0 ? { advice } : {};
  // An index that somebody else made may have analyzers and mappings that a rebuild would drop.
  const rebuildable = index.concrete === numbered(index.name, Number(index.concrete.slice(-6)));
  const problem = {
    code: 'REBUILD_NEEDED',
    message: `index ${index.name} maps ${misfits.join(', ')} as a type that does not fit the source's values, so searches may be wrong`,
    remedy: rebuildable
      ? 'None is needed: it is rebuilt beside the live index. If that fails, keelsync runs says why.'
      : 'Run keelsync rebuild if it is an alias, or else set index to a new name. If the type is meant, state it in mappings.',
  };
  return { misfit: { problem, rebuildable } };
}
