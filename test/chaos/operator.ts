import { eventually } from '../support/eventually';
import type { Dice } from './dice';
import type { Connector, World } from './world';

const SETTLE_MS = 240_000;

/** A command that makes sense for the connector. `verify --repair` is not one: it would hide faults. */
export function commandFor({ streams, sink }: Connector, dice: Dice, rebuilds: boolean): string[] {
  const commands = ['pause', 'resume', 'resume', 'drain', 'rebootstrap', 'reconcile', 'verify'];
  if (rebuilds && sink !== 'redis') commands.push('rebuild', 'rebuild', 'rebuild');
  if (!streams) commands.push('sync', 'sync', 'sync', 'sync', 'sync', 'sync --full');
  return dice.pick(commands).split(' ');
}

/**
 * Does what an operator would: resumes, approves holds, and repeats `wait` or `sync` until it
 * succeeds. From then on Keelsync has promised that the sink is current.
 */
export async function settle({ keelsync }: World, { name, streams }: Connector): Promise<void> {
  async function command(...args: string[]): Promise<any> {
    const { status, json, notes } = await keelsync.cli(...args);
    if (status === 0) return json;
    const state = JSON.stringify((await keelsync.cli('status', name)).json);
    throw new Error(
      `${args.join(' ')} exited ${status}: ${JSON.stringify(json)} ${notes} ${state}`,
    );
  }
  const timeout = ['--timeout', '60s'];
  await eventually(
    async () => {
      const { desired, held, phase, conditions } = await command('status', name);
      const gaveUp = phase === 'failed' && conditions[0].code === 'CURSOR_LOST';
      if (desired !== 'running' || gaveUp) await command('resume', name, '--no-wait');
      else if (held > 0) await command('approve', name, ...timeout);
      await command(streams ? 'wait' : 'sync', name, ...timeout);
      const after = await command('status', name);
      return after.held === 0 && after.running.every(({ kind }: any) => kind === 'sync');
    },
    { timeoutMs: SETTLE_MS, intervalMs: 300, what: `${name} to end its runs and holds` },
  );
}
