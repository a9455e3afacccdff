import { readFileSync } from 'node:fs';
import { createInstallation, type Installation } from '../test/support/installation';
import { timed, type Timed } from './figures';
import { processOf } from './processes';

const DEFAULT_HEARTBEAT_TIMEOUT = '20s';

export interface Usage extends Timed {
  cpuSeconds: number;
  peakMiB: number;
  /** What starting the worker took before that. */
  start?: { seconds: number; cpuSeconds: number };
}

/** An installation with no connector and no worker yet. */
export async function install(): Promise<Installation> {
  const keelsync = await createInstallation({
    workers: 0,
    heartbeatTimeout: DEFAULT_HEARTBEAT_TIMEOUT,
  });
  await keelsync.apply({});
  return keelsync;
}

/** Of a process and of its children that have ended. */
export const cpuSecondsOf = (pid: number): number => processOf(pid).seconds;

/** The kernel's own figure: `VmRSS` now, or `VmHWM`, the most that it has ever been. */
export function residentMiB(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)![1]) / 1024;
}

/** Times `work` on a new worker, so that the peak belongs to that work alone. */
export async function onNewWorker(
  keelsync: Installation,
  work: () => Promise<unknown>,
): Promise<Usage> {
  const began = performance.now();
  const worker = await keelsync.startWorker();
  try {
    const before = cpuSecondsOf(worker.pid);
    return {
      start: { seconds: (performance.now() - began) / 1000, cpuSeconds: before },
      ...(await timed(work)),
      cpuSeconds: cpuSecondsOf(worker.pid) - before,
      peakMiB: residentMiB(worker.pid, 'VmHWM'),
    };
  } finally {
    await worker.signal('SIGTERM');
  }
}

/** The same measurement with the clock started before the worker's process. */
export function fromStart({ start, ...usage }: Usage): Usage {
  return {
    ...usage,
    seconds: usage.seconds + start!.seconds,
    cpuSeconds: usage.cpuSeconds + start!.cpuSeconds,
  };
}

/** From `apply` until `wait` says that everything is searchable. The connector is left paused. */
export async function firstSync(
  keelsync: Installation,
  name: string,
  connector: object,
): Promise<Usage> {
  let sync!: Timed;
  const usage = await onNewWorker(keelsync, async () => {
    sync = await timed(async () => {
      await keelsync.apply({ [name]: connector });
      await keelsync.ok('wait', name);
    });
    await keelsync.ok('pause', name);
  });
  return { ...usage, ...sync };
}

/** Times `work` on a new worker once a paused connector has caught up, and pauses it again. */
export async function whileRunning(
  keelsync: Installation,
  name: string,
  work: () => Promise<unknown>,
): Promise<Usage> {
  let own!: Timed;
  const usage = await onNewWorker(keelsync, async () => {
    await keelsync.ok('resume', name);
    await keelsync.ok('wait', name);
    own = await timed(work);
    await keelsync.ok('pause', name);
  });
  return { ...usage, ...own };
}
