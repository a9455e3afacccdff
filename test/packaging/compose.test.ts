// No test starts a container: these check the file as Compose reads it, and against the CLI.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createProgram } from '../../src/cli/program';
import { loadConfig } from '../../src/config/load';
import { program } from '../support/servers';

const root = join(__dirname, '..', '..');
const OWN = ['apply', 'dashboard', 'worker'];

function services(profile = '', env = {}): Record<string, any> {
  const args = ['--profile', profile, '--env-file', '/dev/null', 'config', '--format', 'json'];
  const output = execFileSync(program('docker-compose'), args, { cwd: root, env });
  return JSON.parse(output.toString()).services;
}

test('with nothing set, Compose reads the whole stack, and each profile adds its server', () => {
  const stack = [...OWN, 'opensearch', 'postgres', 'temporal'];
  expect(Object.keys(services()).sort()).toEqual(stack.sort());
  for (const profile of ['elasticsearch', 'neo4j', 'redis', 'mysql', 'mongodb', 's3']) {
    expect(Object.keys(services(profile)).sort()).toEqual([...stack, profile].sort());
    expect(services(profile).apply.depends_on[profile].condition).toBe('service_healthy');
  }
});

test('every port is published on loopback only, and once', () => {
  const ports = Object.values(services('*')).flatMap((service) => service.ports ?? []);
  expect(new Set(ports.map((port) => port.host_ip))).toEqual(new Set(['127.0.0.1']));
  expect(new Set(ports.map((port) => port.published)).size).toBe(ports.length);
});

test("the dashboard always has a token, and the user's when one is set", () => {
  const token = (value: string) =>
    services('', { KEELSYNC_DASHBOARD_TOKEN: value }).dashboard.environment
      .KEELSYNC_DASHBOARD_TOKEN;
  expect(token('')).toMatch(/^\S{16,}$/);
  expect(token('my own token')).toBe('my own token');
});

test.each(OWN)('the CLI knows the command and flags of the %s service', (name) => {
  const [command, ...args] = services()[name].command;
  const { commands } = createProgram({} as never, () => {});
  const parsed = commands.find((one) => one.name() === command)?.parseOptions(args);
  expect(parsed).toEqual({ operands: [], unknown: [] });
});

test('the default project is a valid config, whose variables and sink the stack provides', () => {
  const stack = services();
  const file = join(stack.apply.volumes[0].source, 'keelsync.yaml');
  const { sink } = loadConfig(file).config.connectors.shop!;
  expect(stack).toHaveProperty(new URL(sink.url!).hostname);
  const variables = readFileSync(file, 'utf8').match(/(?<=\$\{)\w+/g)!;
  expect(Object.keys(stack.worker.environment)).toEqual(expect.arrayContaining(variables));
});
