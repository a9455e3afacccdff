// Health: facts in, phase and verdict out. `observe` gathers the facts from the state store, and
// everything else in this folder is a pure function of them.

import { redact } from '../logging/secrets';
import type { Phase } from '../model/lifecycle';
import type { Connector } from '../state/connectors';
import { type Condition, conditionsOf, levelOf } from './conditions';
import type { Observed } from './observe';

/** A stream reports every few seconds, even when idle. */
const LONGEST_REPORT_GAP_SECONDS = 15;

type Health = 'ok' | 'attention' | 'failing';

export interface Verdict {
  phase: Phase;
  health: Health;
  reason: string | null;
  remedy: string | null;
  lagSeconds: number | null;
  conditions: Condition[];
  targets: { target: string; health: Health; reason: string | null }[];
}

/** A stream that has stopped reporting is at least as far behind as it has been silent. */
function lagOf({ facts: { now, lagSeconds, advancedAt }, queueAge }: Observed): number | null {
  if (lagSeconds === null || advancedAt === null) return null;
  const silence = (now.getTime() - advancedAt.getTime()) / 1000;
  return Math.max(
    queueAge,
    silence > LONGEST_REPORT_GAP_SECONDS ? lagSeconds + silence : lagSeconds,
  );
}

/** A target has its own faults, and is no better than a connector that does not run. */
function targetsOf({ targets, owed }: Observed, conditions: Condition[]): Verdict['targets'] {
  const worst = conditions.find(
    ({ code }) => !targets.some(({ problem }) => problem.code === code),
  );
  return [...new Set([...owed, ...targets].map(({ target }) => target))].sort().map((target) => {
    const own = targets.find((condition) => condition.target === target);
    if (own) return { target, health: levelOf(own), reason: redact(own.problem.message) };
    if (worst?.level === 'failing') return { target, health: 'failing', reason: worst.message };
    return { target, health: 'ok', reason: null };
  });
}

/** The worst condition, and the notice too: a refused command must show whatever else is wrong. */
function headline(
  { notice }: Connector,
  conditions: Condition[],
): Pick<Verdict, 'reason' | 'remedy'> {
  const shown = conditions.filter(({ code }, index) => index === 0 || code === notice?.code);
  if (shown.length === 0) return { reason: null, remedy: null };
  return {
    reason: shown.map(({ message }) => message).join('; '),
    remedy: shown.map(({ remedy }) => remedy).join(' Also: '),
  };
}

/** The one judgement of a connector, which every surface shows. */
export function verdictOf(seen: Observed): Verdict {
  const conditions = conditionsOf(seen);
  const worst = conditions[0]?.level ?? 'info';
  return {
    phase: seen.phase,
    health: worst === 'info' ? 'ok' : worst,
    ...headline(seen.connector, conditions),
    lagSeconds: lagOf(seen),
    conditions,
    targets: targetsOf(seen, conditions),
  };
}
