import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import {
  parseGroup,
  parseLimit,
  parseListenAddress,
  parsePort,
  parseText,
  parseTimeout,
} from './flag-values';
import type { Flags, Invocation } from './invocation';
import type { Output, Result } from './output';

type Handler = (invocation: Invocation) => Promise<Result>;

const EXIT_HELP = `
Exit status: 0 done; 1 failed, incomplete or refused; 2 bad usage or config;
3 finished, but a hold, drift or new dead letters need a decision.`;

const option = (flags: string, help: string, parse?: (text: string) => unknown): Option =>
  parse ? new Option(flags, help).argParser(parse) : new Option(flags, help);

const timeout = (): Option =>
  option('--timeout <duration>', 'stop waiting after this long; the work goes on', parseTimeout);
const waits = (): Option[] => [option('--no-wait', 'return once the work is requested'), timeout()];
const target = (): Option =>
  option('--target <name>', 'only this table, projection or entity set', parseText);
const hold = (): Option => option('--hold <id>', 'only this hold (default: all)', parseText);
const as = (): Option =>
  option('--as <principal>', 'user:NAME or group:NAME; may be repeated').argParser(
    (principal, earlier: string[] = []) => [...earlier, principal],
  );
const key = (): Option =>
  new Option('--key <part>', "the item's key, path or URL; once for each part").argParser(
    (part, parts: string[] = []) => [...parts, part],
  );
const force = (): Option =>
  option('--force', 'drop the slot from here, with no worker or Temporal');
const prune = (): Option => option('--prune', 'retire connectors and tables that left the config');
const skipCheck = (): Option => option('--skip-check', 'do not test sources and sinks first');
const listens = (): Option[] => [
  option('--host <host>', "the dashboard's address (default: 127.0.0.1)", parseText),
  option('--port <port>', "the dashboard's port (default: 8787)", parsePort),
];

function version(): string {
  const manifest = readFileSync(join(__dirname, '..', '..', 'package.json'), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

/** Only declares. A command's code is loaded when it runs, so that each pays for itself alone. */
export function createProgram(output: Output, done: (result: Result) => void): Command {
  const program = new Command('keelsync')
    .description('Keeps OpenSearch, Elasticsearch and Redis equal to their sources.')
    .version(version())
    .option('-c, --config <file>', 'default: KEELSYNC_CONFIG, or keelsync.yaml', parseText)
    .option('--json', 'print one JSON value on standard output')
    .option('-y, --yes', 'do not ask before drain, rebootstrap, approve and remove')
    .addHelpText('after', EXIT_HELP)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  function group<Module>(title: string, load: () => Promise<Module>) {
    program.commandsGroup(title);
    type Export = { [Key in keyof Module]: Module[Key] extends Handler ? Key : never };
    return (usage: string, handler: Export[keyof Module], help: string, options: Option[] = []) => {
      const command = program.command(usage).description(help);
      for (const one of options) command.addOption(one);
      for (const argument of command.registeredArguments) argument.argParser(parseText);
      command.action(async () => {
        const run = (await load())[handler] as Handler;
        done(
          await run({
            name: command.args[0] ?? '',
            rest: command.args.slice(1),
            flags: command.optsWithGlobals<Flags>(),
            output,
          }),
        );
      });
    };
  }

  const starter = group('Set up:', () => import('./commands/init.js'));
  starter(
    'init [database-url]',
    'init',
    "write a starter config, from a database's tables if given",
    [
      option('--url <database-url>', 'the same as the argument', parseText),
      option(
        '--from-pgsync <file>',
        "write the config that gives the documents of PGSync's schema.json",
        parseText,
      ),
    ],
  );

  const setup = group('Set up:', () => import('./commands/setup.js'));
  setup('check', 'check', 'test the config, connections and privileges; change nothing');
  setup('apply', 'apply', 'record the config, and create or update agents and Schedules', [
    option('--dry-run', 'only say what would change'),
    prune(),
    skipCheck(),
  ]);

  group('Run:', () => import('./commands/dev.js'))(
    'dev',
    'dev',
    'start local servers, apply, and run a worker and the dashboard',
    [...listens(), prune(), skipCheck()],
  );
  group('Run:', () => import('./commands/worker.js'))('worker', 'worker', 'run a worker', [
    option('--group <name>', 'also take the work of connectors with this workerGroup', parseGroup),
    option('--probe-port <port>', 'answer liveness and readiness probes here', parsePort),
    option('--probe-host <host>', 'the address for probes', parseText),
    option(
      '--sdk-metrics <address>',
      "serve the Temporal SDK's metrics at [IP:]PORT",
      parseListenAddress,
    ),
  ]);
  group('Run:', () => import('./commands/dashboard.js'))(
    'dashboard',
    'dashboard',
    'serve the web page, /api/v1 and /metrics',
    listens(),
  );

  const read = group('Look:', () => import('./commands/read.js'));
  read('status [name]', 'status', 'show the state of one connector, or of all');
  read('runs <name>', 'runs', 'list runs, newest first', [
    option('--limit <count>', 'at most this many (default: 100)', parseLimit),
  ]);
  read('holds <name>', 'holds', 'list the deletions that wait for a decision', [
    option('--all', 'list every held id'),
  ]);
  read('errors <name>', 'errors', 'list dead letters, or retry them', [
    option('--limit <count>', 'at most this many (default: 10000)', parseLimit),
    option('--retry', 'read and write those items again'),
    ...waits(),
  ]);

  const items = group('Look:', () => import('./commands/items.js'));
  items('preview <name>', 'preview', 'show documents as the config file would write them', [
    target(),
    key(),
    option('--limit <count>', 'this many for each target (default: 3)', parseLimit),
  ]);
  items('explain <name>', 'explain', 'say why one item is or is not in the sink', [
    target(),
    key().makeOptionMandatory(),
    as(),
  ]);
  items(
    'search <name> <text...>',
    'search',
    'find the best passages or rows, by words and meaning',
    [
      target(),
      option('--limit <count>', 'at most this many (default: 10)', parseLimit),
      as(),
      option('--unfiltered', 'pass over permissions, as an operator').conflicts('as'),
    ],
  );
  items(
    'access <name>',
    'access',
    "print the filter that an application adds to a reader's queries",
    [as().makeOptionMandatory(), target()],
  );

  const lifecycle = group('Control:', () => import('./commands/lifecycle.js'));
  lifecycle('wait <name>', 'wait', 'return when what the source holds now is searchable', [
    timeout(),
  ]);
  lifecycle('pause <name>', 'pause', 'stop writing, and keep the cursor', waits());
  lifecycle('resume <name>', 'resume', 'go on after a pause, a drain or a failure', waits());
  lifecycle('drain <name>', 'drain', 'stop writing, and drop the cursor', [force(), ...waits()]);
  lifecycle('rebootstrap <name>', 'rebootstrap', 'reconcile, and write everything again', [
    target(),
    ...waits(),
  ]);
  lifecycle('reject <name>', 'reject', 'keep held documents', [hold(), ...waits()]);
  lifecycle('remove <name>', 'remove', 'retire a connector with its slot, Schedules and state', [
    option('--purge', 'also delete its documents').conflicts('force'),
    force(),
    option('--leave-slot', 'with --force: do not contact a source that is gone for good'),
    ...waits(),
  ]);

  const work = group('Work:', () => import('./commands/work.js'));
  work('sync <name>', 'sync', 'scan now', [option('--full', 'skip no unchanged item'), ...waits()]);
  work('refresh <name>', 'refresh', 'read one item and write it now', [
    target(),
    key().makeOptionMandatory(),
    ...waits(),
  ]);
  work('reconcile <name>', 'reconcile', 'remove orphans now', [
    option('--dry-run', 'only count them'),
    target(),
    ...waits(),
  ]);
  work('approve <name>', 'approve', 'delete held documents that are still gone', [
    hold(),
    ...waits(),
  ]);
  work('verify <name>', 'verify', 'find missing, stale and orphaned documents', [
    option('--repair', 'mend them'),
    option('--deep', 'also compare the stored bodies, and for a scan ask the source'),
    target(),
    ...waits(),
  ]);
  work('rebuild <name>', 'rebuild', 'fill a new index and swap the alias', [target(), ...waits()]);
  work('discover <name>', 'discover', "read a database's schema, and say what changed", waits());
  return program;
}
