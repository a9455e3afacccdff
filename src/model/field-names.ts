// The names that a search index cannot give to a field.

const RESERVED =
  /^_(keelsync|id|index|source|routing|version|seq_no|primary_term|field_names|ignored|nested_path|doc_count|tier|feature|data_stream_timestamp)$/;

/** At the top of a document. */
export function isReservedName(name: string): boolean {
  return RESERVED.test(name);
}

/** An index reads `a.b` as `b` inside `a`, and no part may be blank. */
export function isMalformedName(name: string): boolean {
  return name.split('.').some((part) => part.trim() === '');
}

/**
 * For each of an object's `names` that an index cannot hold: the name that stands in for it.
 * `others` are further members, which keep theirs.
 */
export function standInNames(names: string[], others: string[], top: boolean): Map<string, string> {
  const taken = new Set([...names, ...others]);
  const renamed = new Map<string, string>();
  for (const name of names) {
    const parts = name.split('.');
    const inside = parts.some(
      (_, length) => length > 0 && taken.has(parts.slice(0, length).join('.')),
    );
    const reserved = top && isReservedName(parts[0] as string);
    if (!reserved && !inside && !isMalformedName(name)) continue;
    let standIn = (reserved ? `${name.slice(1)}_` : name).replaceAll('.', '_').trim() || '_';
    while (taken.has(standIn) || (top && isReservedName(standIn))) standIn += '_';
    taken.add(standIn);
    renamed.set(name, standIn);
  }
  return renamed;
}
