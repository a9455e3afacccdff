import { tmpdir } from 'node:os';
import type { PipelineConfig } from '../config';
import { durationMs, sizeBytes } from '../../settings/shapes';
import { KeelsyncError } from '../../model/errors';
import type { Extraction } from '../extract';
import type { Job } from '../formats/job';
import { openChild } from './child';
import type { ParserMessage } from './parser-main';

const PROCESSES = 2;

export interface Parsers {
  extract(job: Job): Promise<Extraction>;
  close(): Promise<void>;
}

/** Processes, because a thread's memory limit covers neither buffers nor native code. */
export function openParsers(limits: PipelineConfig['parse'], signal: AbortSignal): Parsers {
  const children = Array.from({ length: PROCESSES }, () =>
    openChild<Job, ParserMessage>({
      entry: require.resolve('./parser-main'),
      args: [String(sizeBytes(limits.maxMemory))],
      // Code that reads strangers' files gets none of the worker's secrets.
      env: { NODE_OPTIONS: process.env.NODE_OPTIONS, TMPDIR: tmpdir(), OMP_THREAD_LIMIT: '1' },
      signal,
      isLast: ({ spent }) => spent,
    }),
  );
  const failed = (reason: string): Extraction => ({ status: 'failed', reason });

  return {
    async extract(job) {
      const child = children.reduce((best, other) => (other.load < best.load ? other : best));
      const outcome = await child.ask(job, durationMs(limits.timeout));
      if (outcome.status === 'late') {
        return failed(`parsing took longer than pipeline.parse.timeout, ${limits.timeout}`);
      }
      if (outcome.status === 'died') return failed(`the parser ended with ${outcome.exit}`);
      const { reply } = outcome.reply;
      switch (reply.status) {
        case 'exhausted':
          return failed(
            `parsing needs more memory than pipeline.parse.maxMemory, ${limits.maxMemory}`,
          );
        case 'crashed':
          return failed(`the file is corrupt: ${reply.cause}`);
        case 'unavailable':
          throw new KeelsyncError('operator', {
            code: 'PARSER_UNAVAILABLE',
            message: `a parser cannot be loaded: ${reply.cause}`,
            remedy: 'Install Keelsync again, with its optional dependencies.',
          });
        default:
          return reply;
      }
    },
    async close() {
      await Promise.all(children.map((child) => child.close()));
    },
  };
}
