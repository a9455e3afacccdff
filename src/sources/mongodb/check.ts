// Tests that each collection can be read as it is configured.

import { type Finding, isConfined, problemOf } from '../../model/errors';
import type { Plan, Plans } from './plans';
import { finderFor, requireValidQuery } from './read/find';
import { withheldIn } from './sample';
import type { Server } from './server';

async function inspect(server: Server, plan: Plan): Promise<Finding[]> {
  const { target, place } = plan.config;
  const find = await finderFor(server, plan);
  await requireValidQuery(find, plan);
  if (!plan.stored) {
    return [
      {
        level: 'warning',
        code: 'MONGODB_NO_COLLECTION',
        message: `${target} does not exist, so it counts as empty until its first document is written`,
        remedy: `If it should exist, correct the database in source.url or the name in ${place}. Both are case-sensitive.`,
      },
    ];
  }
  const withheld = await withheldIn(find, plan);
  if (withheld.length === 0) return [];
  return [
    {
      level: 'warning',
      code: 'CREDENTIAL_COLUMN',
      message: `these fields of ${target} look like credentials and are not indexed: ${withheld.join(', ')}`,
      remedy: `To index one all the same, list it in ${place}.allow. To say that it is left out, set it to 0 in project.`,
    },
  ];
}

export async function checkCollections(server: Server, plans: Plans): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const target of await plans.targets()) {
    try {
      findings.push(...(await inspect(server, await plans.of(target))));
    } catch (error) {
      if (!isConfined(error)) throw error;
      findings.push({ level: 'error', ...problemOf(error) });
    }
  }
  return findings;
}
