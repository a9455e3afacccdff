// Says why one item is or is not in the sink. It changes nothing, and needs no lease.

import type { Reader } from '../../model/access';
import { hasCode, problemOf } from '../../model/errors';
import { mayWrite } from '../../model/lifecycle';
import type { ReadResult } from '../../model/source';
import type { Key, Target } from '../../model/target';
import type { Connector } from '../../state/connectors';
import { findExcuse } from '../../state/differences';
import type { Db } from '../../state/store';
import { type Adapters, resolveTargets } from '../job/adapters';
import { chooseTarget, namedRef, type Naming } from '../job/named-item';
import { expectedFrom } from './against-source';
import { sameBody } from './drift';
import { type AccessExplanation, explainAccess } from './explain-access';

export const VERDICTS = [
  'synced',
  'stale',
  'missing',
  'orphaned',
  'excluded',
  'held',
  'deadLetter',
  'unknown',
] as const;

export interface Explanation {
  verdict: (typeof VERDICTS)[number];
  reason: string;
  remedy: string;
  /** Only if it was asked for readers. */
  access?: AccessExplanation;
}

interface Asking extends Adapters {
  store: Db;
  connector: Connector;
}

/** What mends one document, given what the connector is doing. */
function mending(connector: Connector): string {
  const { name } = connector;
  if (!mayWrite(connector))
    return `The connector is not running. Run keelsync resume ${name}, which catches up.`;
  return `Run keelsync refresh ${name} with the same key to mend it now. If others are affected too, see keelsync status ${name}.`;
}

async function fromRecords(
  { store, connector: { id: connectorId, name } }: Asking,
  target: Target,
  id: string,
): Promise<Explanation | null> {
  const { hold, deadLetter } = await findExcuse(store, { connectorId, target: target.name }, id);
  if (hold === 'rejected') {
    return {
      verdict: 'held',
      reason: 'the source no longer has it, and an operator chose to keep its document',
      remedy: `To have it judged again, run keelsync reconcile ${name}.`,
    };
  }
  if (hold !== null) {
    return {
      verdict: 'held',
      reason:
        'the source no longer has it, but so many items went at once that their deletion waits for a decision',
      remedy: `See keelsync holds ${name}, then approve or reject.`,
    };
  }
  if (deadLetter === null) return null;
  return {
    verdict: 'deadLetter',
    reason: `it could not be synced: ${deadLetter}`,
    remedy: `Mend that, then run keelsync refresh ${name} with the same key.`,
  };
}

async function ofGone(
  { source, connector }: Asking,
  target: Target,
  answer: ReadResult & { status: 'gone' },
  stored: boolean,
): Promise<Explanation> {
  const closed =
    answer.reason === undefined
      ? null
      : {
          reason: answer.reason,
          remedy: "Give the connector's account access, if readers should find it.",
        };
  const why = closed ?? (await source.whyExcluded?.(target, answer.key));
  if (stored)
    return {
      verdict: 'orphaned',
      reason: `the sink still holds its document, but ${why?.reason ?? 'the source no longer has it'}`,
      remedy: mending(connector),
    };
  if (why) return { verdict: 'excluded', ...why };
  return {
    verdict: 'unknown',
    reason: `neither the source nor the sink has an item of ${target.name} with this key`,
    remedy:
      'Check the key and --target. keelsync preview shows how the ids of some items are spelled.',
  };
}

async function compare(
  asking: Asking,
  target: Target,
  { id, key }: { id: string; key: Key },
): Promise<Explanation> {
  const { source, sink, pipeline, connector } = asking;
  const [[answer], [stored]] = await Promise.all([
    source.read(target, [{ key }]),
    sink.fetch(target, [id], { bodies: true }),
  ]);
  if (answer?.status === 'gone') return ofGone(asking, target, answer, stored !== undefined);
  const expected = answer && (await expectedFrom(answer, await pipeline.stepsFor(target), target));
  if (!expected || 'failure' in expected) {
    const reason = `it cannot be made into a document: ${expected?.failure}`;
    return {
      verdict: stored ? 'stale' : 'missing',
      reason,
      remedy: `Mend that. ${mending(connector)}`,
    };
  }
  if (!stored)
    return {
      verdict: 'missing',
      reason: `the source has it, and the sink has no document ${id} yet`,
      remedy:
        (source.crawl ? 'If no link leads to it, add it to source.urls. ' : '') +
        mending(connector),
    };
  // A document without marks was written by another tool.
  const same =
    (!sink.versioned || stored.hash === expected.hash) &&
    (stored.json === undefined || sameBody(expected, stored.json));
  if (same)
    return {
      verdict: 'synced',
      reason: `the document ${id} equals what the source has now`,
      remedy: 'None is needed.',
    };
  return {
    verdict: 'stale',
    reason: `the document ${id} differs from what the source has now`,
    remedy: mending(connector),
  };
}

/** A dead letter's reason may quote the item, so a reader who is kept out is told only by what. */
function forReader(
  { connector }: Asking,
  found: Explanation,
  access: AccessExplanation,
): Explanation {
  const { allowed, finds, clauses } = access;
  const told = (some: typeof clauses): string =>
    some.map(({ origin, reason }) => `${origin} ${reason}`).join('; ');
  if (allowed) {
    const lag = finds ? '' : ' Their filter does not match a document of it yet.';
    return {
      ...found,
      reason: `${found.reason}. They may read it: ${told(clauses)}.${lag}`,
      access,
    };
  }
  const cause =
    told(clauses.filter((clause) => !clause.passes)) ||
    'the source gives no rule for this key, and a document without one matches nobody';
  return {
    verdict: found.verdict,
    reason: `they may not read it: ${cause}${finds ? '. Its document still has an earlier rule, which lets them find it' : ''}`,
    remedy: finds
      ? mending(connector)
      : 'If they should, give them access in the source. Without --as, explain tells the state of the item itself.',
    access,
  };
}

/** Throws only for a target or a key that is misnamed. What cannot be found out is `unknown`. */
export async function explain(
  asking: Asking,
  naming: Naming,
  readers?: Reader[],
): Promise<Explanation> {
  try {
    const target = chooseTarget(await resolveTargets(asking), naming.target);
    const ref = namedRef(target, naming.key);
    const found =
      (await fromRecords(asking, target, ref.id)) ?? (await compare(asking, target, ref));
    return readers
      ? forReader(asking, found, await explainAccess(asking, target, ref, readers))
      : found;
  } catch (error) {
    if (hasCode(error, 'UNKNOWN_TARGET', 'KEY_PARTS')) throw error;
    const { message, remedy } = problemOf(error);
    return { verdict: 'unknown', reason: `it could not be looked up: ${message}`, remedy };
  }
}
