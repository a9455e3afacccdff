/** The deletions that a diff inferred for one target. */
export interface Inference {
  target: string;
  deletions: number;
  /** Counted before the run's additions, without those that an earlier hold keeps. */
  documents: number;
  /** Deletions that earlier runs made without a listing. They count with these, or many small runs would pass. */
  earlier?: number;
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
  const exceeds = ({
    deletions,
    documents,
    earlier = 0,
  }: Omit<Inference, 'target' | 'suspect'>): boolean =>
    deletions > 0 && (deletions + earlier) / (Math.max(documents, deletions) + earlier) > maxRatio;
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
  const earlier = held.reduce((total, one) => total + (one.earlier ?? 0), 0);
  const besides = earlier > 0 ? `which with ${earlier} that went since the last listing is ` : '';
  const reason = `${deletions} of ${documents} documents of ${names.join(', ')} are gone from the source, ${besides}${cause}`;
  return { held: names, reason, deletions, documents };
}
