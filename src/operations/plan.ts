// Says in words what `apply` would change.

import { isDeepStrictEqual } from 'node:util';
import { hasPermissions } from '../config/access';
import type { LoadedConfig } from '../config/load';
import type { ConnectorConfig } from '../config/schema';
import { configuredTargets, modeOf, sinkServerOf, storageOf } from '../config/traits';
import { sourceDescriptor } from '../sources/registry';
import type { Connector } from '../state/connectors';
import { refused } from './refusal';

/** What `apply` does about one connector. */
export interface Step {
  action: 'create' | 'update' | 'unchanged' | 'remove';
  name: string;
  /** Null for a connector that is removed. */
  next: Pick<Connector, 'id' | 'name' | 'config' | 'baseDir'> | null;
  previous: Connector | null;
  /** What changes and what follows from it, in words. */
  changes: string[];
  /** What only --prune may retire: the connector, or some of its targets. */
  retires: string[];
}

function changedKeys(before: object, after: object, ignored: string[] = []): string[] {
  const [old, next] = [before, after] as Record<string, unknown>[];
  return Object.keys({ ...old, ...next }).filter(
    (key) => !ignored.includes(key) && !isDeepStrictEqual(old?.[key], next?.[key]),
  );
}

function targetChanges(
  id: string,
  before: ConnectorConfig,
  after: ConnectorConfig,
): Pick<Step, 'changes' | 'retires'> {
  const earlier = new Map(configuredTargets(id, before).map((target) => [target.name, target]));
  const changes: string[] = [];
  for (const target of configuredTargets(id, after)) {
    const { name } = target;
    const old = earlier.get(name);
    earlier.delete(name);
    if (!old) {
      changes.push(`${name} is added, and will be reconciled and bootstrapped`);
      continue;
    }
    const keys = changedKeys(old.settings ?? {}, target.settings ?? {}, ['index', 'place']);
    if (keys.length > 0) {
      const rewritten = keys.some((key) => key !== 'mappings');
      const effect = rewritten ? ', so it will be reconciled and bootstrapped' : '';
      changes.push(`${name} changes its ${keys.join(', ')}${effect}`);
    }
    if (old.prefix !== target.prefix) {
      changes.push(`${name} leaves its documents under the old ids, ${old.prefix}:…`);
    }
    const storage = storageOf(after.sink, target);
    if (
      storage !== storageOf(before.sink, old) ||
      sinkServerOf(after.sink) !== sinkServerOf(before.sink)
    ) {
      changes.push(`${name} will be bootstrapped into ${storage}; the old sink is left alone`);
    }
  }
  const retires = [...earlier.keys()];
  changes.push(...retires.map((name) => `${name} is removed; its documents stay`));
  return { changes, retires };
}

function otherChanges(previous: Connector, next: NonNullable<Step['next']>): string[] {
  const [before, after] = [previous.config, next.config];
  const lists = [before, after].flatMap(({ source }) => sourceDescriptor(source).targetsKey ?? []);
  const keys = [
    ...changedKeys(before.source, after.source, lists).map((key) => `source.${key}`),
    ...changedKeys(before.sink, after.sink).map((key) => `sink.${key}`),
    ...changedKeys(before, after, ['id', 'source', 'sink']),
  ];
  const switched =
    modeOf(after) === 'stream'
      ? 'switches to streaming, and creates a slot'
      : 'switches to scanning, and drops its slot';
  return [
    previous.name !== next.name && `is renamed from ${previous.name}`,
    previous.baseDir !== next.baseDir && `relative paths now start at ${next.baseDir}`,
    keys.length > 0 && `changes ${keys.join(', ')}`,
    previous.mode !== modeOf(after) && switched,
    hasPermissions(before) !== hasPermissions(after) &&
      (hasPermissions(after)
        ? 'turns permissions on, so each document is hidden from readers until it has its rule'
        : 'turns permissions off, so whoever can search the index will find every document'),
  ].filter((change) => change !== false);
}

function stepFor(next: NonNullable<Step['next']>, previous: Connector | undefined): Step {
  const step = { name: next.name, next, previous: previous ?? null, changes: [], retires: [] };
  if (!previous) return { ...step, action: 'create' };
  if (previous.retire) {
    throw refused(next.name, {
      code: 'HALTED',
      message: 'the connector is still being removed',
      remedy: `Apply it again once it is gone. That takes a worker, or keelsync remove ${previous.name} --force.`,
    });
  }
  // Compared as text: the order of embedded fields, for one, is part of a document.
  const same =
    JSON.stringify(previous.config) === JSON.stringify(next.config) &&
    previous.name === next.name &&
    previous.baseDir === next.baseDir;
  if (same) return { ...step, action: 'unchanged' };
  const { changes, retires } = targetChanges(next.id, previous.config, next.config);
  return {
    ...step,
    action: 'update',
    changes: [...otherChanges(previous, next), ...changes],
    retires,
  };
}

/** Compares a config with the applied one. Throws for a change that cannot be made. */
export function plan({ config, baseDir }: LoadedConfig, applied: Connector[]): Step[] {
  const left = new Map(applied.map((connector) => [connector.id, connector]));
  const steps = Object.entries(config.connectors).map(([name, connector]) => {
    const id = connector.id ?? name;
    const step = stepFor({ id, name, config: connector, baseDir }, left.get(id));
    left.delete(id);
    return step;
  });
  for (const previous of left.values()) {
    const { name, id } = previous;
    if (Object.hasOwn(config.connectors, name)) {
      throw refused(name, {
        code: 'NAME_TAKEN',
        message: `this name belongs to the applied connector with the id ${id}`,
        remedy: `Set id: ${id}, or run keelsync remove ${name} first to start afresh under another id.`,
      });
    }
    if (previous.retire) continue;
    const changes = ['its documents stay'];
    steps.push({ action: 'remove', name, next: null, previous, changes, retires: [name] });
  }
  return steps;
}
