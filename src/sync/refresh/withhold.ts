// A document that stays in the sink although its item has gone or failed must not keep readers whom
// the source may no longer admit. It is written again, for those alone whom both its earlier rule
// and the present one let in. If the present one is unknown, that is nobody.

import {
  type Access,
  hashOfRule,
  MAX_CLAUSES,
  READERS_FIELD,
  type Rule,
  simplified,
  versionOfContent,
  versionWithRule,
} from '../../model/access';
import { startBatch } from '../../model/batch';
import { hashOf, type Marks, marksOf } from '../../model/digest';
import { withMember, withoutMember } from '../../model/raw-json';
import type { StoredDocument } from '../../model/sink';
import type { ReadResult } from '../../model/source';
import { readersIn, ruleIn, withoutRule, withRule } from '../../model/stored-rule';
import { type LedgerEntry, type LedgerRow, lookUp, WITHHELD } from '../../state/ledger';
import type { Key } from '../../model/target';
import { keyOf } from '../job/job';
import { slices } from '../job/overlap';
import type { ItemOutcome } from './attempt';
import { rulingOf } from './rules';
import { send, type Sending } from './send';

const FETCHED_AT_ONCE = { documents: 16, records: 100 };
const BATCH_CHARACTERS = 4 * 2 ** 20;

/** Who may read an item now, if that is known. A row's readers are looked up in `record` only if it fails. */
export type Seen = { rule: Rule | null; record?: string } | null;

export function seenIn(access: Access, result: ReadResult): Seen {
  const ruling = rulingOf(access, result);
  if (result.status === 'gone' || 'failure' in ruling) return null;
  const record =
    result.status === 'found' && result.content.type === 'record' ? result.content.json : undefined;
  return { rule: ruling.rule, record: access.rows && record };
}

/** The same text if nobody is to lose access. */
function narrowed(json: string, seen: Seen): string {
  const [ruleBefore, readersBefore] = [ruleIn(json), readersIn(json)];
  const both = ruleBefore && seen?.rule && simplified([...ruleBefore, ...seen.rule]);
  const rule = both && both.length <= MAX_CLAUSES ? both : null;
  const readersNow = new Set(seen?.record ? readersIn(seen.record) : []);
  const readers = readersBefore.filter((one) => readersNow.has(one));
  const sameRule = (rule && hashOfRule(rule)) === (ruleBefore && hashOfRule(ruleBefore));
  if (sameRule && readers.length === readersBefore.length) return json;
  let body = withoutMember(withoutRule(json), READERS_FIELD);
  if (readers.length > 0) body = withMember(body, READERS_FIELD, JSON.stringify(readers));
  return rule ? withRule(body, rule) : body;
}

interface Write {
  outcome: ItemOutcome;
  /** Absent for a delete. */
  put?: { json: string; marks: Marks };
  location?: string;
  entry?: LedgerEntry;
}

/** With its hashes kept, the document gets a rule back without being parsed. */
function entryAfter(
  { target }: Sending,
  known: LedgerRow,
  put: NonNullable<Write['put']>,
  seen: Seen,
  gone: boolean,
): LedgerEntry {
  const content = gone && target.access?.own && versionOfContent(known.version ?? undefined);
  return {
    ...known,
    ...put.marks,
    version: content ? versionWithRule(content, '') : null,
    intervalMs: null,
    bodyHash: hashOf(put.json),
    ruleHash: seen ? WITHHELD.narrowed : WITHHELD.hidden,
  };
}

function writeFor(
  sending: Sending,
  outcome: ItemOutcome,
  seen: Seen,
  stored: StoredDocument | undefined,
  known: LedgerRow | undefined,
): Write | null {
  // A stream reads a dead letter again only when it changes. So it writes in any case, lest a slower
  // writer that read the row earlier bring back the readers of that time.
  const fences = outcome.status === 'failed' && !sending.job.books.writes.wantsEntries;
  if (!stored) return fences ? { outcome } : null;
  const { bucket, hash, location, json: before } = stored;
  // Another tool wrote it, and no filter matches it.
  if (bucket === undefined || hash === undefined) return null;
  if (before === undefined) return { outcome, location };
  const json = narrowed(before, seen);
  if (json === before && !fences) return null;
  // Another hash lets a comparison notice when the item can be written again.
  const put = {
    json,
    marks: { bucket, hash: json === before ? hash : marksOf('', hashOf(json)).hash },
  };
  const vouched = known && !known.dirty && known.bodyHash === hashOf(before);
  const entry = vouched
    ? entryAfter(sending, known, put, seen, outcome.status === 'gone')
    : undefined;
  return { outcome, put, location, entry };
}

/** A document that the sink will not take back is deleted: there is no other way to hide it. */
async function flush(sending: Sending, writes: Write[]): Promise<void> {
  if (writes.length === 0) return;
  const builder = startBatch();
  for (const {
    outcome: { item },
    put,
    location,
  } of writes) {
    if (put)
      builder.put(
        item.id,
        item.key as Key,
        put.json,
        put.marks,
        sending.target.routed && (location ?? item.id),
      );
    else builder.remove(item.id, location);
  }
  const byOutcome = new Map(writes.map((write) => [write.outcome, write]));
  const refused: Write[] = [];
  await send(sending, [...byOutcome.keys()], builder.build(), (outcome, rejection) => {
    const { put, location, entry } = byOutcome.get(outcome) as Write;
    if (put && rejection !== undefined) refused.push({ outcome, location });
    else sending.round.outcomes.push({ ...outcome, withheld: entry });
  });
  await flush(sending, refused);
}

/** Ends a round of a target that has permissions. `seen` is by id. */
export async function withhold(sending: Sending, seen: Map<string, Seen>): Promise<void> {
  const { job, target, round } = sending;
  // What a new index lacks is copied from the one that serves, where it has been seen to.
  if (job.rebuilding) return;
  const stays = ({ status }: ItemOutcome): boolean => status === 'gone' || status === 'failed';
  const staying = round.outcomes.filter(stays);
  round.outcomes = round.outcomes.filter((outcome) => !stays(outcome));
  let [writes, characters] = [[] as Write[], 0];
  for (const some of slices(staying, FETCHED_AT_ONCE[job.source.yields])) {
    const ids = some.map(({ item }) => item.id);
    const documents = await job.sink.fetch(target, ids, { bodies: true, processed: true });
    const ledger = job.books.writes.wantsEntries
      ? await lookUp(job.store, keyOf(job, target), ids)
      : undefined;
    for (const outcome of some) {
      const { id } = outcome.item;
      const stored = documents.find((document) => document.id === id);
      const present = outcome.status === 'gone' ? null : (seen.get(id) ?? null);
      const write = writeFor(sending, outcome, present, stored, ledger?.get(id));
      if (write) writes.push(write);
      else round.outcomes.push(outcome);
      characters += write?.put?.json.length ?? 0;
    }
    if (characters < BATCH_CHARACTERS) continue;
    await flush(sending, writes);
    [writes, characters] = [[], 0];
  }
  await flush(sending, writes);
}
