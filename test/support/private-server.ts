// Runs a server of a test's own, on loopback and in a folder that goes with it.

import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeServerFolder } from '../../src/dev/account';
import { claimDataFolder, removeDataDir } from '../../src/dev/data-folder';
import { freePort } from '../../src/dev/ports';
import { createServer, type Plan, type Site } from '../../src/dev/server';

export interface PrivateServer {
  url: string;
  /** Holds the server's data. */
  folder: string;
  /** Shuts down and keeps the data. */
  stop(options?: { crash?: boolean }): Promise<void>;
  /** Starts again on the same port. */
  start(): Promise<void>;
  /** Shuts down and deletes the data. */
  close(): Promise<void>;
}

export async function startPrivateServer(
  name: string,
  plan: (site: Site) => Promise<Plan>,
): Promise<PrivateServer> {
  const progress = { report() {} };
  const parent = await mkdtemp(join(tmpdir(), `keelsync-${name}-`));
  const claimed = await claimDataFolder(parent, progress);
  const folder = join(claimed.path, name);
  const remove = () => (claimed.release(), removeDataDir(parent));
  try {
    await makeServerFolder(folder);
    const site = { ...progress, folder, binDir: '', portOf: freePort, disposable: true };
    const planned = await plan(site);
    const server = createServer(name, planned, folder);
    await server.start();
    return {
      url: planned.url,
      folder,
      async stop({ crash = false } = {}) {
        if (crash) server.pids().forEach((pid) => process.kill(pid, 'SIGKILL'));
        await server.stop();
      },
      start: () => server.stop().then(() => server.start()),
      close: () => server.stop().then(remove),
    };
  } catch (error) {
    await remove();
    throw error;
  }
}
