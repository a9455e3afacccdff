// Turns the principals that a caller names into readers, and gives the filter for them.

import { z } from 'zod';
import { accessOf, hasPermissions } from '../config/access';
import { withSink, withSource } from '../connectors/open';
import type { Reader } from '../model/access';
import type { AdapterContext } from '../model/context';
import { KeelsyncError } from '../model/errors';
import type { Target } from '../model/target';
import { PRINCIPAL } from '../settings/access';
import { sourceDescriptor } from '../sources/registry';
import { type Connector, hasFailed } from '../state/connectors';
import type { Db } from '../state/store';
import { listTargetConditions, setsAside } from '../state/target-conditions';
import { listTargets } from '../state/targets';
import { chooseTarget } from '../sync/job/named-item';
import { findApplied } from './applied';
import { forConnector } from './refusal';
import type { Session } from './session';

const TIMEOUT_MS = 60_000;
const MAX_PRINCIPALS = 5000;
/** Each user is looked up, and has a part of the filter. */
const MAX_USERS = 5;

export const filterShape = z.object({
  filter: z
    .record(z.string(), z.unknown())
    .describe('Query DSL, to be added to a query as a filter.'),
  warnings: z.array(z.string()).optional(),
});

function badInput(message: string, remedy: string): KeelsyncError {
  return new KeelsyncError('config', { code: 'BAD_INPUT', message, remedy });
}

/** Where the source knows users, each is a reader with the groups that were named. Together they find what any of them may. */
export async function readersOf(
  { config }: Connector,
  context: AdapterContext,
  given: string[],
): Promise<Reader[]> {
  if (!hasPermissions(config)) {
    throw new KeelsyncError('config', {
      code: 'NO_PERMISSIONS',
      message: 'it carries no permissions, so every reader would find everything',
      remedy: 'Set source.access, or access on its tables, and apply. Or leave out --as.',
    });
  }
  const principals = [...new Set(given)];
  const malformed = principals.find((one) => !PRINCIPAL.test(one));
  if (malformed !== undefined)
    throw badInput(
      `${JSON.stringify(malformed.slice(0, 100))} is no principal`,
      'Write user:NAME or group:NAME.',
    );
  if (principals.length > MAX_PRINCIPALS)
    throw badInput(
      `a filter takes at most ${MAX_PRINCIPALS} principals`,
      'Name only the groups that rules use.',
    );
  if (!sourceDescriptor(config.source).permissions) return [{ principals }];

  const namesOf = (start: string): string[] =>
    principals.flatMap((one) => (one.startsWith(start) ? one.slice(start.length) : []));
  const [users, groups] = [namesOf('user:'), namesOf('group:')];
  if (users.length > MAX_USERS)
    throw badInput(
      `a filter is for at most ${MAX_USERS} users`,
      'Make one filter for each reader.',
    );
  const readers = await withSource(config, context, async (source) =>
    Promise.all(
      (users.length > 0 ? users : [undefined]).flatMap(
        (user) => source.readerOf?.(user, groups) ?? [],
      ),
    ),
  );
  if (config.source.access === true) return readers;
  // A fixed list may name people whom the source does not know.
  return [
    { principals: [...new Set([...principals, ...readers.flatMap((one) => one.principals)])] },
  ];
}

export function doubtsAbout({ name }: Connector, readers: Reader[]): string[] {
  return [
    ...new Set(readers.flatMap(({ doubt }) => (doubt === undefined ? [] : `${name}: ${doubt}`))),
  ];
}

/** The recorded targets, all or the named one. */
export async function recordedTargets(
  db: Db,
  { id }: Connector,
  name: string | undefined,
): Promise<Target[]> {
  const all = (await listTargets(db, id)).flatMap(({ target, retired }) => (retired ? [] : target));
  return name === undefined ? all : [chooseTarget(all, name)];
}

/**
 * Those of the targets in which a reader can find anything. Their access is the applied config's,
 * so that it is in force before any worker has seen it.
 */
export async function ruledTargets(
  db: Db,
  connector: Connector,
  recorded: Target[],
): Promise<{ targets: Target[]; warnings: string[] }> {
  const configured = accessOf(connector.id, connector.config);
  const conditions = await listTargetConditions(db, connector.id);
  const ruled = { targets: [] as Target[], warnings: [] as string[] };
  for (const target of recorded) {
    const access = configured(target.name);
    const stuck =
      access?.rows &&
      (hasFailed(connector) ||
        conditions.some(
          (one) =>
            one.target === target.name && (setsAside(one) || one.kind === 'stall') && one.lasting,
        ));
    if (access && !stuck) ruled.targets.push({ ...target, access: { ...access, base: '' } });
    else {
      const cause = stuck
        ? 'it is at fault, so its permissions may be out of date'
        : 'it has no access';
      ruled.warnings.push(`${connector.name}: ${target.name} is left out, because ${cause}`);
    }
  }
  return ruled;
}

export async function accessFilter(
  session: Session,
  name: string,
  request: { as: string[]; target?: string },
): Promise<z.output<typeof filterShape>> {
  const { connector, context } = await findApplied(session, name, TIMEOUT_MS);
  return forConnector(name, async () => {
    const readers = await readersOf(connector, context, request.as);
    const recorded = await recordedTargets(session.store, connector, request.target);
    const { targets, warnings } = await ruledTargets(session.store, connector, recorded);
    if (recorded.length === 0)
      warnings.push(`${name}: no worker has begun to sync it, so this filter matches nothing`);
    warnings.push(...doubtsAbout(connector, readers));
    const should = await withSink(connector.config, context, (sink) =>
      Promise.all(targets.flatMap((target) => sink.filter?.(target, readers) ?? [])),
    );
    const filter =
      should.length > 1
        ? { bool: { should, minimum_should_match: 1 } }
        : { ...(should[0] ?? { match_none: {} }) };
    return warnings.length > 0 ? { filter, warnings } : { filter };
  });
}
