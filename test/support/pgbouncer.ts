import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from 'pg';
import { serverAccount } from '../../src/dev/account';
import { freePort } from '../../src/dev/ports';
import { eventually } from './eventually';
import { program } from './servers';

/** A real PgBouncer in transaction mode before one database, with a single server connection. */
export async function startPgBouncer(databaseUrl: string) {
  const direct = new URL(databaseUrl);
  const pooled = new URL(databaseUrl);
  pooled.port = String(await freePort());
  const password = direct.password && `password=${direct.password}`;
  const folder = await mkdtemp(join(tmpdir(), 'pgbouncer-'));
  await chmod(folder, 0o755);
  await writeFile(
    join(folder, 'pgbouncer.ini'),
    `[databases]
* = host=${direct.hostname} port=${direct.port} user=${direct.username} ${password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${pooled.port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
`,
  );
  const child = spawn(program('pgbouncer'), [join(folder, 'pgbouncer.ini')], {
    ...serverAccount(),
    stdio: 'ignore',
  });
  const ended = once(child, 'exit');

  /** As the user's application would run it. */
  async function query(text: string) {
    const client = new Client({ connectionString: pooled.href });
    await client.connect();
    try {
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }
  await eventually(() => query('SELECT 1'));

  return {
    url: pooled.href,
    query,
    async close() {
      child.kill('SIGQUIT');
      await ended;
      await rm(folder, { recursive: true });
    },
  };
}
