// One try at a refresh: renders what was read, writes it, and sorts the items by what happened.

import { type Applied, emptyReport, startBatch } from '../../model/batch';
import { type Counts, noCounts } from '../../model/run';
import type { Stamp } from '../../model/sink';
import type { ReadResult } from '../../model/source';
import type { Key, Target } from '../../model/target';
import type { LedgerEntry } from '../../state/ledger';
import type { Job } from '../job/job';
import type { Permit } from '../job/permits';
import type { Item } from './reading';
import { render, type Rendered } from './render';
import { renderRuled } from './rules';
import { send } from './send';
import { seenIn, withhold } from './withhold';

/** How a refresh ended for one item. */
export interface ItemOutcome {
  item: Item;
  /** `gone` is an item that the source lacks and that was kept, as the options asked. */
  status: 'written' | 'removed' | 'unchanged' | 'gone' | 'failed';
  stamp: Stamp;
  entry?: LedgerEntry | null;
  reason?: string;
  links?: Key[];
  mirrorRefusal?: string;
  /** Its extension, if no parser takes it. */
  skipped?: string;
  /** What its document lacks. */
  caveat?: string;
  /** The ledger's entry for a document that was kept, and written again for fewer readers. */
  withheld?: LedgerEntry;
}

/** What a refresh did to the sink. Nothing of it is on record until it is committed. */
export interface Refreshed {
  target: Target;
  outcomes: ItemOutcome[];
  /** Documents that were written without an outcome of their own, since nothing more is to be said of them. */
  packed?: { ids: string[]; stamp: Stamp };
  applied: Applied;
  work: Counts;
}

export interface RefreshOptions {
  /** Leaves the documents of gone items for a diff and the rail to judge. */
  keepGone?: boolean;
  freshVectors?: boolean;
  /** Takes every item for gone without asking the source. With `keepGone`, that hides their documents. */
  unasked?: boolean;
  /** The answers of a read that began after its permit was taken. The refresh empties the list. */
  first?: { permit: Permit; results: ReadResult[] };
}

export interface Round {
  outcomes: ItemOutcome[];
  again: Item[];
  floor: Stamp;
  /** Set if the sink asked for a retry, and not only for a later stamp. */
  trouble: unknown;
  /** It took longer than the sink remembers a delete. */
  late: boolean;
  applied: Applied;
  work: Counts;
}

/** An index that requires a routing takes the id, which also chooses the shard where none is given. */
function routingOf(result: ReadResult | undefined, { id }: Item): string {
  return (
    (result?.status === 'found' && result.content.type === 'record' && result.content.routing) || id
  );
}

export async function attempt(
  job: Job,
  target: Target,
  items: Item[],
  { permit, results }: NonNullable<RefreshOptions['first']>,
  options: RefreshOptions,
): Promise<Round> {
  const [outcomes, work] = [[] as ItemOutcome[], noCounts()];
  const freshVectors = options.freshVectors ?? false;
  const { access } = target;
  const rendered = await (access ? renderRuled : render)(job, target, items, results, {
    freshVectors,
    counts: work,
  });

  const builder = startBatch();
  const sent: ItemOutcome[] = [];
  items.forEach((item, at) => {
    const fate = rendered[at] as Rendered;
    const outcome: ItemOutcome = {
      item,
      status: 'gone',
      stamp: permit.stamp,
      links: results[at]?.links,
      reason: fate.action === 'gone' || fate.action === 'fail' ? fate.reason : undefined,
      entry: fate.action === 'put' || fate.action === 'keep' ? fate.entry : undefined,
    };
    if (fate.action === 'gone') outcome.skipped = fate.skipped;
    if (fate.action === 'put') {
      outcome.status = 'written';
      outcome.caveat = fate.caveat;
      builder.put(
        item.id,
        item.key as Key,
        fate.json,
        fate.marks,
        target.routed && routingOf(results[at], item),
      );
    } else if (fate.action === 'gone' && (fate.barred || !options.keepGone)) {
      outcome.status = 'removed';
      builder.remove(item.id, item.location ?? undefined);
    } else {
      if (fate.action !== 'gone') outcome.status = fate.action === 'keep' ? 'unchanged' : 'failed';
      return void outcomes.push(outcome);
    }
    sent.push(outcome);
  });

  const seen =
    access && new Map(items.map(({ id }, at) => [id, seenIn(access, results[at] as ReadResult)]));
  // Whatever is still referred to while the sink works is copied by the garbage collector, twice.
  results.length = rendered.length = 0;

  const { applied } = emptyReport();
  const round: Round = {
    outcomes,
    again: [],
    floor: 0n,
    trouble: null,
    late: false,
    applied,
    work,
  };
  const sending = { job, target, permit, round };
  const delivery = await send(sending, sent, builder.build(), (outcome, reason, mirrorRefusal) => {
    if (reason !== undefined) Object.assign(outcome, { status: 'failed', reason });
    outcome.mirrorRefusal = mirrorRefusal;
    outcomes.push(outcome);
  });
  round.applied = delivery.applied;
  if (seen) await withhold(sending, seen);
  return round;
}
