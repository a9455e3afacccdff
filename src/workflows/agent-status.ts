// What the agent shows in its `status` query and in its details in the Temporal UI.

import { defineQuery, setCurrentDetails, setHandler } from '@temporalio/workflow';
import type { Problem } from '../model/errors';
import type { Report } from '../model/lifecycle';
import { type Inbox, openInbox } from './inbox';

export interface AgentStatus extends Omit<Report, 'health'> {
  connector: string;
  /** Unknown until the first report. */
  health: Report['health'] | 'unknown';
}

export interface Agent {
  connector: string;
  inbox: Inbox;
  status: AgentStatus;
}

/** A refusal is shown in place of the report's reason. Results that 0.1.0 recorded have no report. */
export function show(agent: Agent, report?: Report | null, refusal?: Problem | null): void {
  const refused = refusal && { reason: refusal.message, remedy: refusal.remedy };
  const { phase, desired, health, reason, remedy } = Object.assign(agent.status, report, refused);
  // As a code block, since the UI renders Markdown and a reason may quote the source.
  const cause = reason === null ? '' : `\n\n    ${`${reason}. ${remedy}`.replaceAll(/\s+/g, ' ')}`;
  setCurrentDetails(`**${phase}** (desired: ${desired}), health: ${health}${cause}`);
}

export function openAgent(connector: string): Agent {
  const agent: Agent = {
    connector,
    inbox: openInbox(),
    status: {
      connector,
      desired: 'running',
      phase: 'starting',
      health: 'unknown',
      reason: null,
      remedy: null,
    },
  };
  setHandler(defineQuery<AgentStatus>('status'), () => agent.status);
  agent.inbox.onReport = (report) => show(agent, report);
  return agent;
}
