import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { eventually } from '../../support/eventually';
import { program } from '../../support/servers';

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A server, or a sentinel, that one test may reconfigure or kill. */
export async function startRedis(settings: string[] = [], flags: string[] = [], at?: number) {
  const folder = await mkdtemp(join(tmpdir(), 'keelsync-redis-'));
  const [port, file] = [at ?? (await freePort()), join(folder, 'server.conf')];
  await writeFile(file, ['bind 127.0.0.1', `port ${port}`, ...settings].join('\n'));
  const child = spawn(program('valkey-server'), [file, ...flags], { cwd: folder, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const admin = new Redis({
    host: '127.0.0.1',
    port,
    protocol: 2,
    retryStrategy: () => 20,
    disconnectTimeout: 10,
  });
  admin.on('error', () => {});
  async function stop() {
    admin.disconnect();
    child.kill('SIGKILL');
    await exited;
    await rm(folder, { recursive: true, force: true });
  }
  try {
    await eventually(() => admin.ping(), { timeoutMs: 20_000 });
  } catch (error) {
    await stop();
    throw error;
  }
  return { port, address: `127.0.0.1:${port}`, url: `redis://127.0.0.1:${port}`, admin, stop };
}
