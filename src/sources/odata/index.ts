// The source for OData services, versions 2 and 4, such as those of SAP.

import { entitySetsOf, type OdataSourceConfig } from './config';
import type { AdapterContext } from '../../model/context';
import { blameOf, problemOf, type Finding } from '../../model/errors';
import type { Source } from '../../model/source';
import type { Target } from '../../model/target';
import { recordStepsOf } from '../../settings/record-steps';
import { resolveEntitySet, type EntitySet } from './entity-set';
import { listEntities } from './list';
import { probe, readEntities } from './read';
import { openService } from './service';

export function openOdataSource(config: OdataSourceConfig, context: AdapterContext): Source {
  const service = openService(config, context);
  const configs = entitySetsOf(config);
  let sets: EntitySet[] | undefined;

  async function describe(): Promise<EntitySet[]> {
    const metadata = await service.metadata();
    return (sets = configs.map((set) => resolveEntitySet(metadata, set)));
  }

  async function setOf(target: Target): Promise<EntitySet> {
    const set = (sets ?? (await describe())).find(({ name }) => name === target.name);
    if (set === undefined) throw new Error(`no entity set is named ${target.name}`);
    return set;
  }

  async function check(): Promise<Finding[]> {
    const metadata = await service.metadata();
    const findings: Finding[] = [];
    for (const set of configs) {
      try {
        if ((await probe(service, resolveEntitySet(metadata, set))) > 0) continue;
        findings.push({
          level: 'warning',
          code: 'ODATA_NO_ENTITIES',
          message: `${set.name} has no entities for this account`,
          remedy:
            "If it should, check its filter, source.sapClient and the account's authorizations.",
        });
      } catch (error) {
        if (blameOf(error) === 'transient') throw error;
        findings.push({ level: 'error', ...problemOf(error) });
      }
    }
    return findings;
  }

  return {
    yields: 'records',
    // Confirming that an entity is gone takes a request of its own.
    batchSize: 200,
    check,
    targets: async () =>
      (await describe()).map(({ target }, position) => ({
        ...target,
        ...recordStepsOf(configs[position] ?? {}, `source.entitySets[${position}]`),
      })),
    async identity() {
      await service.ping();
      return service.name;
    },
    async *list(target, options) {
      yield* listEntities(service, await setOf(target), config, options);
    },
    read: async (target, requests) => readEntities(service, await setOf(target), requests),
    close: () => service.close(),
  };
}
