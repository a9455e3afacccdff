import type { ConfiguredTarget } from '../../model/descriptor';
import { resolvedIfSet } from '../../settings/addresses';
import { indexNameOf } from './config';

/** The index that a target is written to, in words. */
export function indexInWords(sink: { index: string }, target: ConfiguredTarget): string {
  const index = resolvedIfSet(target.index ?? sink.index);
  return `the index ${indexNameOf({ index }, { name: target.name })}`;
}
