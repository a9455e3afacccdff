import { cpus } from 'node:os';
import { processTimes, spentSince } from './processes';

const MEMORY_LIMIT_MIB = 512;
const MEMORY_GROWTH = 1.25;

/** A line of the table. */
export interface Row {
  work: string;
  measured: string;
  baseline?: string;
  target?: string;
  result?: string;
  /** The medians in seconds, for the chart. */
  bars?: { ours: number; name: string; theirs: number };
}

export interface Timed {
  seconds: number;
  /** Of every process, which shows whether the work was waiting or computing. */
  machineCpuSeconds: number;
  /** By the name of the program, for those that were running at the end. */
  programs?: Record<string, number>;
}

function machineCpuSeconds(): number {
  return cpus().reduce((sum, { times }) => sum + times.user + times.sys + times.irq, 0) / 1000;
}

export async function timed(work: () => Promise<unknown>): Promise<Timed> {
  const processes = processTimes();
  const [started, cpu] = [performance.now(), machineCpuSeconds()];
  await work();
  return {
    seconds: (performance.now() - started) / 1000,
    machineCpuSeconds: machineCpuSeconds() - cpu,
    programs: spentSince(processes),
  };
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
}

export function median<Name extends string>(samples: Record<Name, number>[], name: Name): number {
  return percentile(
    samples.map((sample) => sample[name]),
    0.5,
  );
}

export const count = (value: number): string => Math.round(value).toLocaleString('en-US');

export const verdict = (met: boolean): string => (met ? 'met' : '**missed**');

/** The median, and the range if there is one. */
export function secondsOf(samples: Timed[]): string {
  const all = samples.map(({ seconds }) => seconds);
  const range = `${Math.min(...all).toFixed(1)} to ${Math.max(...all).toFixed(1)}`;
  return `${median(samples, 'seconds').toFixed(1)} s (${all.length > 1 ? range : 'one run'})`;
}

export function comparison(
  work: string,
  ours: Timed[],
  baseline: { name: string; samples: Timed[] },
  target: { timesAsLong: number } | { timesAsFast: number },
): Row {
  const ratio = median(ours, 'seconds') / median(baseline.samples, 'seconds');
  const row = {
    work,
    measured: secondsOf(ours),
    baseline: `${baseline.name}: ${secondsOf(baseline.samples)}`,
    bars: {
      ours: median(ours, 'seconds'),
      name: baseline.name,
      theirs: median(baseline.samples, 'seconds'),
    },
  };
  return 'timesAsLong' in target
    ? {
        ...row,
        target: `at most ${target.timesAsLong} times as long`,
        result: `${ratio.toFixed(2)}, ${verdict(ratio <= target.timesAsLong)}`,
      }
    : {
        ...row,
        target: `at least ${target.timesAsFast} times as fast`,
        result: `${(1 / ratio).toFixed(2)}, ${verdict(1 / ratio >= target.timesAsFast)}`,
      };
}

export function memory(work: string, ...sizes: Record<'peakMiB', number>[][]): Row {
  const [full, tenth] = sizes.map((samples) => median(samples, 'peakMiB'));
  const met = full < MEMORY_LIMIT_MIB && full / tenth <= MEMORY_GROWTH;
  return {
    work: `Peak memory: ${work}`,
    measured: `${count(full)} MiB${sizes[0].length > 1 ? '' : ' (one run)'}`,
    baseline: `a tenth of the size: ${count(tenth)} MiB`,
    target: `under ${MEMORY_LIMIT_MIB} MiB and ${MEMORY_GROWTH} times`,
    result: `${(full / tenth).toFixed(2)}, ${verdict(met)}`,
  };
}
