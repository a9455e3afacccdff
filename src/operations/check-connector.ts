import { once } from 'node:events';
import { textsOf } from '../config/faults';
import type { ConnectorConfig } from '../config/schema';
import { modeOf } from '../config/traits';
import { NO_CACHE, withAdapters } from '../connectors/open';
import { reported } from '../logging/secrets';
import type { AdapterContext } from '../model/context';
import { type Finding, KeelsyncError } from '../model/errors';
import type { Sink } from '../model/sink';
import type { Target } from '../model/target';
import { resolveReferences } from '../settings/references';
import { type Adapters, resolveTargets } from '../sync/job/adapters';
import { attempt, type CheckFinding, errorsIn, findingOf } from './findings';

const TIMEOUT_MS = 180_000;

/** Faults that say more about this machine than about the connector. */
const OUT_OF_REACH =
  /(UNREACHABLE|UNREADABLE|UNAVAILABLE|UNSET|TIMEOUT|NOT_INSTALLED)$|FOLDER|MODULE/;

function unsetVariables(config: ConnectorConfig): CheckFinding[] {
  return [...textsOf(config)].flatMap(([path, text]) => {
    try {
      resolveReferences(text, path.map(String));
      return [];
    } catch (error) {
      return [findingOf(error)];
    }
  });
}

/** With a faulty source the sink's connection is still tested, so that one run shows both sides. */
async function reachSink(sink: Sink): Promise<Finding[]> {
  const name = 'keelsync';
  const standIn = { name, ids: { prefix: name, parts: 1 }, fingerprint: '', fields: {} };
  const findings = await sink.check([standIn]);
  return findings.filter(({ code }) => code === 'SINK_UNREACHABLE' || code === 'SINK_UNAUTHORIZED');
}

async function checkAdapters(adapters: Adapters, streams: boolean): Promise<CheckFinding[]> {
  const { source, sink, pipeline } = adapters;
  const findings = await attempt(() => source.check());
  let targets: Target[] = [];
  if (errorsIn(findings).length === 0) {
    findings.push(
      ...(await attempt(async () => {
        targets = await resolveTargets(adapters);
        return streams ? source.changes?.check() : [];
      })),
    );
  } else {
    // A finding does not say who must act. The same fault does, where it is thrown.
    const [thrown] = await attempt(async () => void (await source.targets()));
    for (const finding of findings) if (finding.code === thrown?.code) finding.blame = thrown.blame;
  }
  findings.push(...(await attempt(() => pipeline.check(targets))));
  findings.push(...(await attempt(() => (targets.length ? sink.check(targets) : reachSink(sink)))));
  return findings;
}

async function timeOut(signal: AbortSignal): Promise<never> {
  await once(signal, 'abort');
  throw new KeelsyncError('transient', {
    code: 'CHECK_TIMEOUT',
    message: `its source, pipeline or sink gave no answer in ${TIMEOUT_MS / 1000} s`,
    remedy: 'Check their addresses, and any firewall on the way.',
  });
}

function seenFromHere(finding: CheckFinding, group: string | undefined): CheckFinding {
  const local = finding.blame === 'transient' || OUT_OF_REACH.test(finding.code);
  if (group === undefined || finding.level !== 'error' || !local) return finding;
  return {
    ...finding,
    level: 'warning',
    remedy: `Only workers of the group ${group} need this; run keelsync check there. ${finding.remedy}`,
  };
}

export async function checkConnector(
  name: string,
  config: ConnectorConfig,
  context: Pick<AdapterContext, 'installation' | 'baseDir' | 'log'>,
): Promise<CheckFinding[]> {
  let findings = unsetVariables(config);
  if (findings.length === 0) {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const opened = { ...context, connectorId: config.id ?? name, signal };
    findings = await Promise.race([
      timeOut(signal),
      withAdapters(config, opened, NO_CACHE, (adapters) =>
        checkAdapters(adapters, modeOf(config) === 'stream'),
      ),
    ]).catch((error: unknown) => [findingOf(error)]);
  }
  const distinct = new Map(findings.map((finding) => [finding.message, finding]));
  return [...distinct.values()].map((finding) =>
    seenFromHere({ ...finding, ...reported(name, finding), connector: name }, config.workerGroup),
  );
}
