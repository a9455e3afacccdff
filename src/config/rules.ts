// The rules of a config that its schema cannot state.

import { serverOf } from '../settings/addresses';
import { durationMs } from '../settings/shapes';
import { sourceDescriptor } from '../sources/registry';
import { hasPermissions } from './access';
import { cronFault, timeZoneFault } from './calendar';
import { type ConfigPath, type Fault, formatPath, textsOf } from './faults';
import type { Config, ConnectorConfig, ScheduleConfig } from './schema';
import {
  configuredTargets,
  isDatabase,
  modeOf,
  ownershipOf,
  sinkServerOf,
  storageOf,
} from './traits';

function at(path: ConfigPath, message: string | null | false): Fault[] {
  return message ? [{ path, message: `${formatPath(path)}: ${message}` }] : [];
}

function scheduleFaults(path: ConfigPath, schedule: ScheduleConfig | undefined): Fault[] {
  if (schedule === undefined) return [];
  const full = typeof schedule === 'string' ? { every: schedule } : schedule;
  if ('every' in full) return at(path, durationMs(full.every) < 1000 && 'must be at least 1s');
  return [
    ...at([...path, 'cron'], cronFault(full.cron)),
    ...at([...path, 'timezone'], full.timezone !== undefined && timeZoneFault(full.timezone)),
  ];
}

function connectorFaults(name: string, connector: ConnectorConfig): Fault[] {
  const path = ['connectors', name];
  const { kind } = connector.source;
  const records = sourceDescriptor(connector.source).yields === 'records';
  const targets = configuredTargets(name, connector);
  const hasRecordSteps = targets.some(
    ({ settings = {} }) => 'transform' in settings || 'vectorize' in settings,
  );
  return [
    ...scheduleFaults([...path, 'schedule'], connector.schedule),
    ...scheduleFaults([...path, 'schemaSchedule'], connector.schemaSchedule),
    ...scheduleFaults([...path, 'verify', 'schedule'], connector.verify?.schedule),
    ...at(
      [...path, 'source', 'access'],
      connector.source.access === true &&
        !sourceDescriptor(connector.source).permissions &&
        `a ${kind} source has no permissions to carry; give a list such as [group:staff], or give each table of a SQL database its own access`,
    ),
    ...at(
      [...path, 'sink'],
      hasPermissions(connector) &&
        ownershipOf(connector) !== null &&
        `a ${connector.sink.kind} sink cannot enforce access, because it is read by key and has no query that a filter could narrow; sync into OpenSearch or Elasticsearch, or remove access`,
    ),
    ...at(
      [...path, 'sink', 'adopt'],
      'adopt' in connector.sink &&
        !!connector.sink.adopt &&
        !(targets.length > 0 && targets.every(({ plain }) => plain)) &&
        'it takes over documents whose ids are bare keys; set ids: plain on each table, or remove it',
    ),
    ...at(
      [...path, 'pipeline'],
      records &&
        connector.pipeline !== undefined &&
        !hasRecordSteps &&
        `a pipeline is for files and pages, and for records whose target has transform or vectorize, which none here has; add one, or remove the pipeline`,
    ),
    ...at(
      [...path, 'pipeline', 'classify'],
      records &&
        hasRecordSteps &&
        Boolean(connector.pipeline?.classify.length) &&
        `labels are for files and pages, and a ${kind} source gives records; add the field in a transform`,
    ),
    ...at(
      [...path, 'schemaSchedule'],
      !isDatabase(connector) &&
        connector.schemaSchedule !== undefined &&
        `a ${kind} source has no schema to discover; remove it`,
    ),
  ];
}

/** Two connectors that share an id would share their state, and two that share a cursor, its changes. */
function sharingFaults(config: Config): Fault[] {
  const owners = new Map<string, string>();
  const earlierOwner = (thing: string, name: string): string | undefined => {
    if (!owners.has(thing)) owners.set(thing, name);
    return owners.get(thing) === name ? undefined : owners.get(thing);
  };
  return Object.entries(config.connectors).flatMap(([name, connector]) => {
    const { id = name, source } = connector;
    const sameId = earlierOwner(`id ${id}`, name);
    const cursor = sourceDescriptor(source).cursor?.(source);
    const sameCursor =
      cursor?.name !== undefined &&
      modeOf(connector) === 'stream' &&
      earlierOwner(`cursor ${serverOf(cursor.url).split('/')[0]} ${cursor.name}`, name);
    return [
      ...at(['connectors', name, 'id'], !!sameId && `${sameId} has the id ${id} too`),
      ...at(
        ['connectors', name, 'source', cursor?.key ?? ''],
        !!sameCursor && `${sameCursor} reads this ${cursor?.key} too; give each connector its own`,
      ),
    ];
  });
}

/** Each would take the other's documents for its own orphans, and delete them. */
function overlapFaults(config: Config): Fault[] {
  const faults: Fault[] = [];
  const writers = new Map<string, { name: string; target: string; ids: string }[]>();
  for (const [name, connector] of Object.entries(config.connectors)) {
    const path = ['connectors', name, 'source'];
    const names = new Set<string>();
    for (const target of configuredTargets(connector.id ?? name, connector)) {
      if (names.has(target.name)) {
        faults.push(
          ...at(
            path,
            `${target.name} is listed twice; give each further entry an idPrefix of its own`,
          ),
        );
        continue;
      }
      names.add(target.name);
      const storage = storageOf(connector.sink, target);
      const place = `${sinkServerOf(connector.sink)} ${storage}`;
      // A keyspace has the prefix in each key, whatever the id.
      const plain = target.plain && ownershipOf(connector) === null;
      const ids = plain ? '' : `${target.prefix}:`;
      const others = writers.get(place) ?? [];
      const other = others.find((them) => them.ids.startsWith(ids) || ids.startsWith(them.ids));
      writers.set(place, [...others, { name, target: target.name, ids }]);
      if (!other) continue;
      const who =
        other.name === name
          ? `${other.target} and ${target.name} of ${name}`
          : `the connectors ${other.name} and ${name}`;
      faults.push({
        path,
        code: 'IDS_OVERLAP',
        message:
          ids && other.ids
            ? `${who} would write the same ids (${ids}…) to ${storage}; give one another index, prefix or idPrefix`
            : `${who} would share ${storage}, and a table with plain ids needs an index of its own; give one another index`,
      });
    }
  }
  return faults;
}

/** `${VAR:-default}` and the like would otherwise reach a server as they are. */
function referenceFaults(config: Config): Fault[] {
  return [...textsOf(config)].flatMap(([path, text]) =>
    at(
      path,
      text.replace(/\$\$\{|\$\{[A-Za-z_]\w*\}/g, '').includes('${') &&
        'a reference is ${NAME}, with letters, digits and "_" only; write $${ for a literal ${',
    ),
  );
}

/** What the schema cannot say, because it concerns several keys or Temporal's own rules. */
export function ruleFaults(config: Config): Fault[] {
  return [
    ...at(
      ['temporal', 'heartbeatTimeout'],
      durationMs(config.temporal.heartbeatTimeout) < 3000 && 'must be at least 3s',
    ),
    ...Object.entries(config.connectors).flatMap(([name, one]) => connectorFaults(name, one)),
    ...sharingFaults(config),
    ...overlapFaults(config),
    ...referenceFaults(config),
  ];
}
