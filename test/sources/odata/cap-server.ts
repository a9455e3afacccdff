import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

/** The global setup installs this package when it is missing or stale. */
const folder = join(__dirname, '../../odata-server');

export interface CapServer {
  origin: string;
  /** Changes data through the v4 service, and throws if that is refused. */
  send(method: 'POST' | 'PUT' | 'PATCH' | 'DELETE', path: string, body?: object): Promise<void>;
  /** Deletes every entity. */
  empty(): Promise<void>;
  stop(): Promise<void>;
}

/** SAP's CAP server, with an empty database of its own. */
export async function startCap(): Promise<CapServer> {
  const child = fork(join(folder, 'server.js'), {
    cwd: folder,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let errors = '';
  child.stderr!.on('data', (chunk) => (errors += chunk));
  const ended = once(child, 'close');
  const port = await new Promise((resolve, reject) => {
    child.once('message', resolve);
    void ended.then(() => reject(new Error(`The CAP server ended: ${errors}`)));
  });
  const origin = `http://127.0.0.1:${port}`;

  async function request(method: string, path: string, body?: object) {
    const reply = await fetch(origin + path, {
      method,
      headers: { 'content-type': 'application/json;IEEE754Compatible=true', connection: 'close' },
      body: body && JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path} answered ${reply.status}: ${text}`);
  }

  return {
    origin,
    send: (method, path, body) => request(method, `/odata/v4/shop/${path}`, body),
    empty: () => request('POST', '/empty'),
    async stop() {
      child.kill();
      await ended;
    },
  };
}
