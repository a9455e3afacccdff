import { stringify } from 'lossless-json';
import { redact } from '../logging/secrets';
import { blameOf, type Problem, problemOf } from '../model/errors';

export const EXIT = { done: 0, failed: 1, usage: 2, decision: 3 } as const;
export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

/** How a command ends. */
export interface Result {
  status: ExitStatus;
  /** For standard output with --json. */
  json?: unknown;
  /** For standard output without it. */
  text?: string;
  /** For standard error, before the answer. */
  findings?: string[];
  /** For standard error, after it. */
  notes?: string[];
}

export interface Output {
  json: boolean;
  /** A line on standard error. */
  note(text: string): void;
  /** Gives the answer of a command that goes on running. Only the first JSON value is printed. */
  print(answer: Pick<Result, 'json' | 'text'>): void;
  /** Returns when all is flushed. */
  finish(result: Result): Promise<void>;
}

/** Ids and reasons come from users' data, which must not steer the terminal. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

export function formatProblem(level: string, { message, remedy }: Problem): string {
  const lines = message.split('\n').join('\n  ');
  return redact(`${level}: ${lines}\n  ${remedy.split('\n').join('\n  ')}`);
}

export function shownProblem({ code, message, remedy }: Problem): Problem {
  return { code, message: redact(message), remedy: redact(remedy) };
}

export function failure(error: unknown): Result {
  const problem = shownProblem(problemOf(error));
  const unexpected = problem.code === 'UNEXPECTED' && error instanceof Error;
  if (unexpected) problem.remedy = 'Run it again with KEELSYNC_LOG_LEVEL=debug, and report a bug.';
  const debugging = unexpected && process.env.KEELSYNC_LOG_LEVEL === 'debug';
  return {
    status: blameOf(error) === 'config' ? EXIT.usage : EXIT.failed,
    json: { error: problem },
    notes: [formatProblem('error', problem), ...(debugging ? [redact(error.stack ?? '')] : [])],
  };
}

export function createOutput(json: boolean): Output {
  const streams = [process.stdout, process.stderr];
  // A reader that has gone, as `head` does, is no reason to stop halfway through a command.
  for (const stream of streams) stream.on('error', () => {});
  let answered = false;
  const output: Output = {
    json,
    note: (text) => void process.stderr.write(`${printable(text)}\n`),
    print(answer) {
      if (!json && answer.text) process.stdout.write(`${printable(answer.text)}\n`);
      if (!json || answered || answer.json === undefined) return;
      answered = true;
      process.stdout.write(`${stringify(answer.json, null, 2)}\n`);
    },
    async finish(result) {
      for (const finding of result.findings ?? []) output.note(finding);
      output.print(result);
      for (const note of result.notes ?? []) output.note(note);
      await Promise.all(streams.map((stream) => new Promise((done) => stream.write('', done))));
    },
  };
  return output;
}
