/** The deletions that a diff inferred for one target. */
export interface Inference {
  target: string;
  deletions: number;
  /** Counted before the run's additions, without those that an earlier hold keeps. */
  documents: number;
  /** The source is not the one that the documents came from. */
  suspect: boolean;
}

export interface Verdict {
  /** The targets of which nothing may be deleted. */
  held: string[];
  reason: string;
  /** Of the held targets together. */
  deletions: number;
  documents: number;
}

function sum(inferences: Inference[]): Pick<Inference, 'deletions' | 'documents'> {
  return {
    deletions: inferences.reduce((total, { deletions }) => total + deletions, 0),
    documents: inferences.reduce((total, { documents }) => total + documents, 0),
  };
}

/** The rail. A share of exactly `maxRatio` passes. */
export function judge(inferences: Inference[], maxRatio: number): Verdict {
  const exceeds = ({ deletions, documents }: ReturnType<typeof sum>): boolean =>
    deletions > 0 && deletions / Math.max(documents, deletions) > maxRatio;
  const all = exceeds(sum(inferences));
  const held = inferences.filter(
    (one) => one.deletions > 0 && (all || one.suspect || exceeds(one)),
  );
  const { deletions, documents } = sum(held);
  const names = held.map(({ target }) => target);
  const cause =
    all || held.some(exceeds)
      ? `more than the ${Number((maxRatio * 100).toFixed(4))}% that may be deleted unasked`
      : 'and the source is another database, site or account than before';
  const reason = `${deletions} of ${documents} documents of ${names.join(', ')} are gone from the source, ${cause}`;
  return { held: names, reason, deletions, documents };
}
