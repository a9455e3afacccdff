import { blameOf } from '../../model/errors';
import { mayWrite } from '../../model/lifecycle';
import type { SchemaEntity } from '../../model/source';
import { confirmSchema, insertSchema, listSchemas } from '../../state/schemas';
import { fenced, type Job } from '../job/job';
import { movedTargets } from './sight';

function lacking<T>(these: T[], those: T[], nameOf: (item: T) => string): T[] {
  const names = new Set(those.map(nameOf));
  return these.filter((item) => !names.has(nameOf(item)));
}

function entityChanges(before: SchemaEntity, after: SchemaEntity): string[] {
  const types = new Map(before.fields.map(({ name, type }) => [name, type]));
  const changes = after.fields.flatMap(({ name, type }) => {
    if (!types.has(name)) return `${name} (${type}) was added`;
    return types.get(name) === type ? [] : `${name} changed from ${types.get(name)} to ${type}`;
  });
  for (const { name } of lacking(before.fields, after.fields, ({ name }) => name)) {
    changes.push(`${name} was removed`);
  }
  const [oldKey, newKey] = [before.key.join(', '), after.key.join(', ')];
  if (oldKey !== newKey) changes.push(`the key changed from (${oldKey}) to (${newKey})`);
  for (const name of lacking(after.partitions, before.partitions, String)) {
    changes.push(`partition ${name} was attached`);
  }
  for (const name of lacking(before.partitions, after.partitions, String)) {
    changes.push(`partition ${name} was detached`);
  }
  return changes.map((change) => `${after.name}: ${change}`);
}

function schemaChanges(before: SchemaEntity[], after: SchemaEntity[]): string[] {
  const earlier = new Map(before.map((entity) => [entity.name, entity]));
  return [
    ...after.flatMap((entity) => {
      const known = earlier.get(entity.name);
      return known ? entityChanges(known, entity) : `${entity.name} was added`;
    }),
    ...lacking(before, after, ({ name }) => name).map(({ name }) => `${name} was removed`),
  ];
}

export interface Discovery {
  entities: number;
  changes: number;
  /** The targets whose documents the changes have altered. */
  repairing: string[];
  /** True also for a change that cannot be repaired, on which the agent will stop with the reason. */
  needsSurvey: boolean;
}

/** Records the database's schema, and how it differs from the last record. */
export async function discover(job: Job): Promise<Discovery> {
  const { id, settled, wanted } = job.connector;
  const entities = (await job.source.discover?.()) ?? [];
  const [last] = await listSchemas(job.store, id, 1);
  const changes = last ? schemaChanges(last.entities, entities) : [];
  const found = {
    entities: entities.length,
    changes: changes.length,
    repairing: [] as string[],
    needsSurvey: false,
  };
  if (mayWrite(job.connector) && settled >= wanted) {
    try {
      found.repairing = await movedTargets(job);
      found.needsSurvey = found.repairing.length > 0;
    } catch (error) {
      // A sink that is down does not make the schema any less known.
      found.needsSurvey = blameOf(error) !== 'transient';
    }
  }
  await fenced(job, (tx) =>
    last && changes.length === 0
      ? confirmSchema(tx, id)
      : insertSchema(tx, id, { entities, changes }),
  );
  return found;
}
