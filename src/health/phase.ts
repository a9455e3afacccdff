// Derives what a connector is doing from what was asked of it, what it owes and what is running.

import type { Mode, Phase } from '../model/lifecycle';
import type { RunKind } from '../model/run';
import { hasFailed } from '../state/connectors';
import { setsAside } from '../state/target-conditions';
import type { Observed } from './observe';

type Seen = Omit<Observed, 'phase'>;

function isRunning({ openRuns }: Seen, kind: RunKind): boolean {
  return openRuns.some((run) => run.kind === kind);
}

function streamPhase(seen: Seen): Phase {
  const { connector, facts } = seen;
  const aside = new Set(seen.targets.filter(setsAside).map(({ target }) => target));
  const active = seen.owed.filter(({ target }) => !aside.has(target));
  if (active.some(({ needsReconcile }) => needsReconcile)) return 'reconciling';
  if (active.some(({ needsBootstrap }) => needsBootstrap) || isRunning(seen, 'bootstrap'))
    return 'bootstrapping';
  if (active.some(({ needsVerify }) => needsVerify)) return 'reconciling';
  if (!connector.bootstrapped) return 'starting';
  // A bootstrap lasts until the stream has taken over from it.
  if (facts.advancedAt === null) return 'bootstrapping';
  return connector.settled < connector.wanted ? 'starting' : 'streaming';
}

function scanPhase(seen: Seen): Phase {
  if (isRunning(seen, 'sync')) return 'syncing';
  if (isRunning(seen, 'reconcile')) return 'reconciling';
  return seen.connector.settled < seen.connector.wanted ? 'starting' : 'idle';
}

const WHILE_RUNNING: Record<Mode, (seen: Seen) => Phase> = { stream: streamPhase, scan: scanPhase };

export function phaseOf(seen: Seen): Phase {
  const { connector, workers } = seen;
  const { desired, settled, wanted } = connector;
  if (hasFailed(connector)) return 'failed';
  if (desired === 'running' && workers === 0) return 'stopped';
  if (connector.drainPending || connector.retire) return 'draining';
  if (desired === 'running') return WHILE_RUNNING[connector.mode](seen);
  return desired === 'paused' && settled < wanted ? 'pausing' : desired;
}
