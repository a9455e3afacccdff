// Says which clause of an item's rule lets a reader in, or keeps them out.

import { type Clause, EVERYONE, only, passes, type Reader, type Rule } from '../../model/access';
import type { ReadResult } from '../../model/source';
import { readersIn, ruleIn } from '../../model/stored-rule';
import type { Key, Target } from '../../model/target';
import type { Adapters } from '../job/adapters';

const NAMES_SHOWN = 6;

export interface AccessExplanation {
  /** Whether the source lets them read it now. */
  allowed: boolean;
  /** Whether their filter matches the document as it is stored. */
  finds: boolean;
  clauses: { origin: string; passes: boolean; reason: string }[];
}

/** Null if a part of it is unknown. */
function wholeRule(
  { access }: Target,
  own: Rule | null | undefined,
  record: string | undefined,
): Rule | null {
  if (!access || (access.rows && record === undefined)) return null;
  if ((access.own || access.fixed) && !own) return null;
  return [
    ...(own ?? []),
    ...(access.fixed ? [only(access.fixed, 'source.access')] : []),
    ...(access.rows ? [only(readersIn(record as string), "the row's access")] : []),
  ];
}

function presentRule(target: Target, answer: ReadResult | undefined): Rule | null {
  if (!answer || answer.status === 'gone') return null;
  const record =
    answer.status === 'found' && answer.content.type === 'record' ? answer.content.json : undefined;
  return wholeRule(target, target.access?.own ? answer.rule : [], record);
}

function reasonOf(clause: Clause, reader: Reader, spell: (names: string[]) => string): string {
  const held = (names: string[]): string[] =>
    names.filter((one) => reader.principals.includes(one));
  if (held(clause.allow).length > 0) return `lets them in as ${spell(held(clause.allow))}`;
  if (passes(clause, reader))
    return clause.deny.length === 0 ? 'lets everyone in' : `shuts out only ${spell(clause.deny)}`;
  if (clause.deny.includes(EVERYONE))
    return `keeps them out: it admits ${clause.allow.length === 0 ? 'nobody' : `only ${spell(clause.allow)}`}`;
  return held(clause.deny).length > 0
    ? `keeps them out as ${spell(held(clause.deny))}`
    : `shuts out ${spell(clause.deny)}, which may include them`;
}

export async function explainAccess(
  { source, sink }: Adapters,
  target: Target,
  { id, key }: { id: string; key: Key },
  readers: Reader[],
): Promise<AccessExplanation> {
  const [[answer], [stored]] = await Promise.all([
    source.read(target, [{ key }]),
    sink.fetch(target, [id], { bodies: true, processed: true }),
  ]);
  const admitted = (rule: Rule | null): Reader | undefined =>
    readers.find((reader) => rule?.every((clause) => passes(clause, reader)));
  const rule = presentRule(target, answer);
  const reader = admitted(rule) ?? (readers[0] as Reader);
  const names = await source.namesOf?.(
    (rule ?? []).flatMap(({ allow, deny }) => [...allow, ...deny]),
  );
  const spell = (list: string[]): string =>
    list
      .slice(0, NAMES_SHOWN)
      .map((one) => names?.get(one) ?? one)
      .join(', ') + (list.length > NAMES_SHOWN ? ` and ${list.length - NAMES_SHOWN} more` : '');
  const json = stored?.json;
  return {
    allowed: admitted(rule) !== undefined,
    finds: json !== undefined && admitted(wholeRule(target, ruleIn(json), json)) !== undefined,
    clauses: (rule ?? []).map((clause) => ({
      origin: clause.origin ?? 'the source',
      passes: passes(clause, reader),
      reason: reasonOf(clause, reader, spell),
    })),
  };
}
