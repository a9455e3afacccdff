import { defineQuery, setCurrentDetails, setHandler } from '@temporalio/workflow';
import type { Problem } from '../model/errors';
import type { Desired, Phase } from '../model/lifecycle';
import type { Inbox } from './inbox';

export interface AgentStatus {
  connector: string;
  desired: Desired;
  phase: Phase;
  reason: string | null;
  remedy: string | null;
  /** As `keelsync status` has it. Unknown from each change of the agent until a worker has looked. */
  health: 'ok' | 'attention' | 'failing' | 'unknown';
}

export interface Agent {
  connector: string;
  inbox: Inbox;
  desired: Desired;
  phase: Phase;
  problem: Problem | null;
  /** Of the last signal. */
  refusal: Problem | null;
  /** What a worker derived from the state store since the agent's own last change. */
  report?: Pick<AgentStatus, 'phase' | 'health' | 'reason' | 'remedy'>;
}

function statusOf({ connector, desired, phase, problem, refusal, report }: Agent): AgentStatus {
  const shown = refusal ?? problem;
  const own = { phase, reason: shown?.message ?? null, remedy: shown?.remedy ?? null };
  return { connector, desired, health: 'unknown', ...own, ...report };
}

export function update(agent: Agent, change: Partial<Agent>): void {
  const { phase, desired, health, reason, remedy } = statusOf(
    Object.assign(agent, { report: undefined }, change),
  );
  // As a code block, since the UI renders Markdown and a reason may quote the source.
  const cause = reason === null ? '' : `\n\n    ${`${reason}. ${remedy}`.replaceAll(/\s+/g, ' ')}`;
  setCurrentDetails(`**${phase}** (desired: ${desired}), health: ${health}${cause}`);
}

export function showStatus(agent: Agent): void {
  setHandler(defineQuery<AgentStatus>('status'), () => statusOf(agent));
  agent.inbox.onReport = (report) => update(agent, { report, refusal: null });
}
