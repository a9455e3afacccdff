import type { ConnectorStatus } from '../operations/read/status';
import { bytes, number, seconds, table } from './text';

const FRESH_SECONDS = 60;

const HEADINGS = [
  'CONNECTOR',
  'DESIRED',
  'PHASE',
  'HEALTH',
  'WORKERS',
  'LAG',
  'WAL',
  'HELD',
  'DEAD LETTERS',
];

function row(status: ConnectorStatus): string[] {
  const { connector, desired, phase, health, lagSeconds, retainedWalBytes } = status;
  const age = (Date.now() - Date.parse(status.walMeasuredAt ?? '')) / 1000;
  const stale = age > FRESH_SECONDS ? ` (${seconds(age)} ago)` : '';
  return [
    ...[connector, desired, phase, health, number(status.workers)],
    lagSeconds === null ? '-' : seconds(lagSeconds),
    retainedWalBytes === null ? '-' : bytes(retainedWalBytes) + stale,
    ...[status.held, status.deadLetters].map(number),
  ];
}

function remarks({ connector, running, conditions }: ConnectorStatus): string[] {
  const prefix = `${connector}: `;
  return [
    ...running.map(({ kind, progress }) => {
      const total = progress?.total ? ` of ${number(progress.total)}` : '';
      const step = progress ? `: ${progress.step} ${number(progress.done)}${total}` : '';
      return `${prefix}${kind} is running${step}`;
    }),
    ...conditions.map(
      ({ message, remedy }) => `${message.startsWith(prefix) ? '' : prefix}${message}\n  ${remedy}`,
    ),
  ];
}

export function statusText(statuses: ConnectorStatus[]): string {
  if (statuses.length === 0) return 'No connector has been applied.';
  const lines = statuses.flatMap(remarks);
  return [table([HEADINGS, ...statuses.map(row)]), ...(lines.length ? ['', ...lines] : [])].join(
    '\n',
  );
}
