// Makes any document of an open target land and be found, whatever its fields were mapped as.

import { membersOf } from '../../../model/raw-json';
import { type Aid, inPieces, leavesOf, objectsOf } from '../search-aids';
import { isMalformedName, isReservedName } from '../../../model/field-names';
import { isUnsearched, type OpenFields, standInsFor } from './fields';
import { takes, valuesOf } from './kinds';

/** What becomes of one member at the top of a document. */
interface Placing {
  /** Its value in the stored document, unless the index would refuse the document over it. */
  stored?: string;
  twin?: string;
  /** True if no field indexes all of its words. */
  worded: boolean;
}

function place({ support, kinds, others }: OpenFields, name: string, value: string): Placing {
  const kind = kinds.get(name);
  if (!kind) return { stored: value, worded: others.get(name) ?? true };
  const values = valuesOf(value);
  const taken = values.filter((one) => takes(kind, one));
  const fits = taken.length === values.length;
  const worded = kind === 'object' || !fits || isUnsearched(name, kind);
  if (support === 'twin') {
    const indexed = kind === 'object' ? taken.flatMap(objectsOf) : taken;
    return { stored: value, twin: `[${indexed.join()}]`, worded };
  }
  if (support === 'flat') return { stored: kind === 'object' ? inPieces(value) : value, worded };
  return { stored: kind === 'object' || fits ? value : undefined, worded };
}

/** Beside twins, nothing at the top of a document is mapped that a dotted name could collide with. */
function mayKeepName({ support, others }: OpenFields, name: string): boolean {
  const [first = ''] = name.split('.', 1);
  return (
    support === 'twin' && !isMalformedName(name) && !isReservedName(first) && !others.has(first)
  );
}

function aidOf(fields: OpenFields, original: string): ReturnType<Aid> {
  const given = membersOf(original);
  const standIns = standInsFor([...given.keys()]);
  const [members, twins, words] = [[] as string[], [] as string[], [] as string[][]];
  let changed = false;
  for (const [own, value] of given) {
    const name = standIns.get(own) ?? own;
    const { stored, twin, worded } = place(fields, name, value);
    const storedName = name !== own && mayKeepName(fields, own) ? own : name;
    changed ||= stored !== value || storedName !== own;
    if (stored !== undefined) members.push(`${JSON.stringify(storedName)}:${stored}`);
    if (twin !== undefined) twins.push(`${JSON.stringify(name)}:${twin}`);
    if (twin !== undefined && fields.kinds.get(name) === 'text')
      twins.push(`${JSON.stringify(`${name}.keyword`)}:${twin}`);
    if (worded) words.push(leavesOf(value));
  }
  const added = [
    words.some(({ length }) => length > 0) && `,"words":[${words.flat().join()}]`,
    twins.length > 0 && `,"json":{${twins.join()}}`,
    changed && `,"whole":${original}`,
  ];
  return {
    members: added.filter(Boolean).join(''),
    json: changed ? `{${members.join()}}` : undefined,
  };
}

export function openAidFor(fields: OpenFields): Aid {
  return (json) =>
    fields.support !== 'twin' && fields.isPlain(json) ? { members: '' } : aidOf(fields, json);
}
