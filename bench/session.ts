import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, totalmem } from 'node:os';
import { join } from 'node:path';
import { chartOf } from './chart';
import type { Row } from './figures';

interface Closable {
  close(): Promise<void>;
}

export interface Bench {
  rounds: number;
  /** A full size, scaled. */
  size(full: number): number;
  /** Saves one measurement at once, and passes it on. */
  sample<T extends object>(label: string, figures: T): T;
  report(row: Row): void;
  /** Closed when the case ends. */
  own<T extends Closable>(resource: T): T;
  /** Made once, or again if `renew` is set, and kept for later cases. */
  shared<T extends Closable>(name: string, make: () => Promise<T>, renew?: boolean): Promise<T>;
}

export interface Session extends Closable {
  run(name: string, measure: (bench: Bench) => Promise<void>): Promise<void>;
}

export function openSession(settings: { scale: number; rounds: number; out: string }): Session {
  const { scale, rounds, out } = settings;
  const kept = new Map<string, Closable>();
  mkdirSync(out, { recursive: true });

  function print(line: string): void {
    console.log(line);
    appendFileSync(join(out, 'table.md'), `${line}\n`);
  }
  print(
    `\n${new Date().toISOString()}: scale ${scale}, ${rounds} rounds, Node ${process.version}, ` +
      `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB\n`,
  );
  print('| Work | Keelsync | Baseline | Target | Result |\n| --- | --- | --- | --- | --- |');

  /** The chart has the latest result of each comparison in this folder, from earlier runs too. */
  function report(row: Row): void {
    const { work, measured, baseline = '', target = '', result = '' } = row;
    print(`| ${[work, measured, baseline, target, result].join(' | ')} |`);
    appendFileSync(join(out, 'rows.jsonl'), `${JSON.stringify(row)}\n`);
    const rows: Row[] = readFileSync(join(out, 'rows.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const latest = new Map(rows.map((one) => [`${one.work} ${one.bars?.name}`, one]));
    writeFileSync(join(out, 'chart.svg'), chartOf([...latest.values()]));
  }

  async function closeKept(): Promise<void> {
    const resources = [...kept.values()].reverse();
    kept.clear();
    for (const resource of resources) await resource.close().catch(console.error);
  }

  return {
    close: closeKept,
    async run(name, measure) {
      const owned: Closable[] = [];
      const bench: Bench = {
        rounds,
        size: (full) => Math.round(full * scale),
        sample(label, figures) {
          const sample = { at: new Date(), name, label, scale, ...figures, load: loadavg()[0] };
          const line = JSON.stringify(sample, (_, value) =>
            typeof value === 'number' ? Number(value.toFixed(2)) : value,
          );
          console.error(line);
          appendFileSync(join(out, 'samples.jsonl'), `${line}\n`);
          return figures;
        },
        report,
        own: (resource) => (owned.push(resource), resource),
        async shared<T extends Closable>(key: string, make: () => Promise<T>, renew = false) {
          if (renew) {
            await kept.get(key)?.close();
            kept.delete(key);
          }
          if (!kept.has(key)) kept.set(key, await make());
          return kept.get(key) as T;
        },
      };
      try {
        await measure(bench);
      } catch (error) {
        print(`| ${name} | failed | | | |`);
        // The case may have left shared data in any state.
        await closeKept();
        throw error;
      } finally {
        for (const resource of owned.reverse()) await resource.close();
      }
    },
  };
}
