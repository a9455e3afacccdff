import { connect } from 'node:net';
import type { Config } from '../config/schema';
import { isLoopback, resolvedIfSet } from '../settings/addresses';
import type { ServicesOptions } from './services';

type Ports = NonNullable<ServicesOptions['ports']>;
type Name = Exclude<keyof Ports, 'temporal-ui'>;

export interface Needs {
  names: Name[];
  ports: Ports;
}

export function answers(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host: host.replace(/^\[|\]$/g, ''), port });
    socket.once('error', () => resolve(false));
    socket.once('connect', () => {
      socket.destroy();
      resolve(true);
    });
  });
}

/** The port of a plain loopback address where nothing listens. No other host is contacted. */
async function silentPort(address: string): Promise<number | undefined> {
  const url = URL.parse(resolvedIfSet(address));
  if (!url || !['http:', 'redis:'].includes(url.protocol)) return undefined;
  const port = Number(url.port || (url.protocol === 'redis:' ? 6379 : 0));
  if (port === 0 || !isLoopback(url.hostname)) return undefined;
  return (await answers(url.hostname, port)) ? undefined : port;
}

/**
 * The servers that `dev` must start. Never a source: an empty database in the place of one that is
 * down would look as if everything had been deleted.
 */
export async function neededServices(config: Config, ownsState: boolean): Promise<Needs> {
  const needs: Needs = { names: ownsState ? ['postgres'] : [], ports: {} };
  const wantAt = async (name: Name, address: string): Promise<void> => {
    const port = needs.names.includes(name) ? undefined : await silentPort(address);
    if (port === undefined) return;
    needs.names.push(name);
    needs.ports[name] = port;
  };

  const { address } = config.temporal;
  if (address !== undefined) await wantAt('temporal', `http://${address}`);
  else if (!process.env.TEMPORAL_ADDRESS) {
    // A state store of its own must not share a task queue with whatever runs on the usual port.
    if (ownsState) needs.names.push('temporal');
    else await wantAt('temporal', 'http://localhost:7233');
  }
  for (const { sink } of Object.values(config.connectors)) {
    if (sink.url !== undefined && sink.tls === undefined) await wantAt(sink.kind, sink.url);
  }
  return needs;
}
