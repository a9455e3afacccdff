// A claim is the note in a sink that says which connector writes a target there.

import type { AdapterContext } from '../model/context';
import { KeelsyncError, problemOf, type Finding } from '../model/errors';

/** Who writes a target's ids, as noted in the sink. */
export interface Claim {
  installation: string;
  connector: string;
}

export function ownClaim(context: AdapterContext): Claim {
  if (context.installation === null) {
    throw new KeelsyncError('config', {
      code: 'NOT_APPLIED',
      message: 'the sink cannot be written before the first apply',
      remedy: 'Run keelsync apply.',
    });
  }
  return { installation: context.installation, connector: context.connectorId };
}

export function isOwnClaim(claim: Claim | undefined, context: AdapterContext): boolean {
  return claim?.installation === context.installation && claim.connector === context.connectorId;
}

export function claimedError(
  claim: Claim,
  context: AdapterContext,
  prefix: string,
  place: string,
): KeelsyncError {
  const sibling = claim.installation === context.installation;
  const owner = sibling ? 'this installation' : `another installation (${claim.installation})`;
  const takeOver = `set sink.takeOver: "${claim.installation}"`;
  return new KeelsyncError('config', {
    code: 'SINK_CLAIMED',
    message: `the ids of ${prefix} in ${place} belong to connector ${claim.connector} of ${owner}`,
    remedy: sibling
      ? `Remove that connector first, or set id: ${claim.connector} if this is its new name. If it is gone, ${takeOver}.`
      : `Write somewhere else. If that installation is gone for good, ${takeOver}.`,
  });
}

export function refuseForeignClaim(
  claim: Claim | undefined,
  sink: { context: AdapterContext; config: { takeOver?: string } },
  prefix: string,
  place: string,
): void {
  if (claim === undefined || isOwnClaim(claim, sink.context)) return;
  if (claim.installation === sink.config.takeOver) return;
  throw claimedError(claim, sink.context, prefix, place);
}

/** Runs each part of a `check`. A part that throws is a finding, and equal findings are one. */
export async function collectFindings(
  context: AdapterContext,
  parts: (() => Promise<Finding[]>)[],
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const part of parts) {
    try {
      findings.push(...(await part()));
    } catch (error) {
      context.signal.throwIfAborted();
      const problem = problemOf(error);
      findings.push({ level: 'error', ...problem });
      if (['SINK_UNREACHABLE', 'SINK_UNAUTHORIZED'].includes(problem.code)) break;
    }
  }
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()];
}
