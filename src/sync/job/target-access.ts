// Gives a target what its documents need in order to carry rules.

import { type Access, READERS_FIELD, RULE_FIELD } from '../../model/access';
import { hashOf } from '../../model/digest';
import { RULE_TYPE } from '../../model/stored-rule';
import type { Field, Target } from '../../model/target';

/** The types of SQL that can give texts or lists of them. */
const TEXTS: Field['type'][] = ['keyword', 'text', 'prose', 'json', 'dynamic'];

export function withAccess(target: Target, access: Access | undefined): Target {
  if (!access || target.fault) return target;
  const given = target.fields[READERS_FIELD]?.type ?? 'dynamic';
  if (access.rows && !TEXTS.includes(given)) {
    const problem = {
      code: 'ACCESS_INVALID',
      message: `the access of ${target.name} gives a value of the type ${given}, and no principals`,
      remedy: 'Write SQL that gives a list of texts, each user:NAME or group:NAME.',
    };
    return { ...target, fault: { problem, lasting: true } };
  }
  return {
    ...target,
    access: { ...access, base: target.fingerprint },
    fingerprint: hashOf(
      JSON.stringify([target.fingerprint, access.own, access.rows, access.fixed]),
    ),
    fields: {
      ...target.fields,
      ...(access.rows && { [READERS_FIELD]: { type: 'keyword' } }),
      ...((access.own || access.fixed) && { [RULE_FIELD]: RULE_TYPE }),
    },
  };
}
