import { loadConfig, type LoadedConfig } from '../../config/load';
import { readDevAddresses, type DevAddresses } from '../../dev/addresses';
import { hasCode } from '../../model/errors';
import { createLog } from '../../logging/log';
import { apply as applyConfig } from '../../operations/apply';
import { check as checkConfig } from '../../operations/check';
import type { Step } from '../../operations/plan';
import type { Session } from '../../operations/session';
import { watchUntil } from '../../operations/watch';
import { listWorkerGroups } from '../../state/workers';
import type { Flags, Invocation } from '../invocation';
import type { Result } from '../output';
import { applyResult, checkResult } from '../setup-result';
import { configFile, namedStateUrl, noStateStore, usingSession } from '../whereabouts';

const RETIREMENT_WAIT_MS = 30_000;

/** The Temporal that `dev` started stands in for one that the config does not name. */
export function withDevTemporal(loaded: LoadedConfig, dev: DevAddresses | undefined): LoadedConfig {
  const temporal = { ...dev?.temporal, ...loaded.config.temporal };
  return { ...loaded, config: { ...loaded.config, temporal } };
}

function load(flags: Flags): { loaded: LoadedConfig; stateUrl: string | undefined } {
  const loaded = loadConfig(configFile(flags));
  const stateUrl = namedStateUrl(loaded.config.state);
  if (stateUrl === undefined) {
    const dev = readDevAddresses(loaded.baseDir);
    return { loaded: withDevTemporal(loaded, dev), stateUrl: dev?.state };
  }
  if (stateUrl !== (process.env.KEELSYNC_STATE_URL || stateUrl)) {
    loaded.warnings.push({
      level: 'warning',
      code: 'TWO_STATE_STORES',
      message: 'state differs from KEELSYNC_STATE_URL, which workers and other commands prefer',
      remedy: 'Make them the same, or unset the variable.',
    });
  }
  return { loaded, stateUrl };
}

export async function check({ flags }: Invocation): Promise<Result> {
  const { loaded, stateUrl } = load(flags);
  const findings = await (stateUrl === undefined
    ? checkConfig(loaded, null, createLog())
    : usingSession(stateUrl, ({ store, log }) => checkConfig(loaded, store, log)));
  return checkResult(findings, Object.keys(loaded.config.connectors).length);
}

/** Apply needs no worker, but with one at hand it returns when what it pruned is gone. */
async function awaitRetirements(session: Session, steps: Step[]): Promise<string[]> {
  const served = (await listWorkerGroups(session.store)).length > 0;
  const watch = { deadline: Date.now() + (served ? RETIREMENT_WAIT_MS : 0) };
  const notes: string[] = [];
  for (const { name } of steps.filter(({ action }) => action === 'remove')) {
    try {
      await watchUntil(session, name, watch, (connector) => (connector ? undefined : true));
    } catch (error) {
      if (!hasCode(error, 'TIMEOUT')) throw error;
      notes.push(`${name} has stopped. It keeps its state and any slot until a worker retires it.`);
    }
  }
  return notes;
}

export async function apply({ flags }: Invocation): Promise<Result> {
  const { loaded, stateUrl } = load(flags);
  if (stateUrl === undefined) throw noStateStore();
  return usingSession(stateUrl, async (session) => {
    const applied = await applyConfig(session, loaded, flags);
    const result = applyResult(applied);
    if (applied.outcome !== 'applied') return result;
    return { ...result, notes: await awaitRetirements(session, applied.steps) };
  });
}
