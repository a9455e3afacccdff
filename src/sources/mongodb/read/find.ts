// The queries by which documents are read. None leaves a cursor open on the server.

import type { Document } from 'mongodb';
import { blameOf, KeelsyncError } from '../../../model/errors';
import type { KeyRange } from '../../../model/source';
import type { Key } from '../../../model/target';
import { documentIn, memberAt, membersIn, type Value, valuesIn } from '../bson/elements';
import { idOf, keyOf } from '../bson/keys';
import { codeOf, isQueryError, UNAUTHORIZED } from '../errors';
import { collectionFault, invalidQuery, type Plan } from '../plans';
import type { Server } from '../server';

/** Runs `find` with these fields. It gives what fits one reply, which may be less than was asked for. */
export type Find = (query: Document) => Promise<Value[]>;

/** What it finds is at least as new as the source was when this was called. */
export async function finderFor(server: Server, plan: Plan): Promise<Find> {
  const run = await server.reader();
  return async (query) => {
    const { name } = plan.config;
    // A view does not take singleBatch. Its cursor ends with the limit, unless the reply is full first.
    const singleBatch = plan.stored?.type !== 'view';
    const command = { find: name, ...query, batchSize: Number(query.limit) + 1, singleBatch };
    const reply = await run(command).catch((error: unknown) => {
      const confined = error instanceof KeelsyncError && codeOf(error) === UNAUTHORIZED;
      throw confined ? collectionFault(blameOf(error), error, error.cause) : error;
    });
    const cursor = documentIn(reply.cursor as Buffer);
    const id = cursor.bytes.readBigInt64LE(memberAt(cursor, 'id').at);
    const { readPreference } = server.client;
    if (id !== 0n) await server.command({ killCursors: name, cursors: [id] }, { readPreference });
    return valuesIn(memberAt(cursor, 'firstBatch'));
  };
}

export const ONLY_KEYS = { _id: 1 };

export function keyOfDocument(plan: Plan, id: Value | undefined): Key {
  if (id) return keyOf(id);
  throw collectionFault('operator', {
    code: 'KEY_NULL',
    message: `a document of ${plan.config.target} has no _id`,
    remedy: "Keep _id in the view's pipeline.",
  });
}

export function keysOf(plan: Plan, documents: Value[]): Key[] {
  return documents.map((document) => keyOfDocument(plan, membersIn(document).get('_id')));
}

export function matching(...conditions: (Document | undefined | false)[]): Document {
  const given = conditions.filter(Boolean);
  return given.length > 0 ? { $and: given } : {};
}

/**
 * The documents from `after`, inclusive, to `until`, exclusive. A condition such as $gt compares
 * within one type only, while the bounds of an index and $expr order all types. A view has no index.
 */
export function between(plan: Plan, { after, until }: KeyRange, filter?: Document): Document {
  const [from, to] = [after, until].map((key) => (key === null ? undefined : idOf(key)));
  if (plan.stored?.type === 'view') {
    const bound = (operator: string, id: unknown): Document | false =>
      id !== undefined && { $expr: { [operator]: ['$_id', { $literal: id }] } };
    return { filter: matching(bound('$gte', from), bound('$lt', to), filter), sort: ONLY_KEYS };
  }
  return {
    filter: matching(filter),
    sort: ONLY_KEYS,
    hint: ONLY_KEYS,
    ...(from !== undefined && { min: { _id: from } }),
    ...(to !== undefined && { max: { _id: to } }),
  };
}

export function shaped({ projection }: Plan): Document {
  return projection ? { projection } : {};
}

/** Throws if the server refuses the plan's query even where it meets no document. */
export async function requireValidQuery(find: Find, plan: Plan): Promise<void> {
  const query = between(
    plan,
    { after: null, until: null },
    matching({ _id: { $in: [] } }, plan.filter),
  );
  await find({ ...query, ...shaped(plan), limit: 1 }).catch((error: unknown) => {
    throw isQueryError(error) ? invalidQuery(plan.config, error) : error;
  });
}
