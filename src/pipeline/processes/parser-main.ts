// The entry of a parser process. A thread parses, which leaves this one free to watch the memory
// and to notice when the worker is gone.
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../model/errors';
import type { Extraction } from '../extract';
import type { Job } from '../formats/job';

export type ParserReply =
  Extraction | { status: 'exhausted' } | { status: 'crashed' | 'unavailable'; cause: string };

export interface ParserMessage {
  reply: ParserReply;
  /** The process should take no other document. */
  spent: boolean;
}

const WATCH_MS = 20;

const maxBytes = Number(process.argv[2]);
let watch: NodeJS.Timeout | undefined;

function reply(message: ParserReply): void {
  if (watch === undefined) return;
  clearInterval(watch);
  watch = undefined;
  const sound = message.status === 'extracted' || message.status === 'failed';
  // Memory that one document leaves behind would count against the next.
  const spent = !sound || process.memoryUsage.rss() > maxBytes / 2;
  process.send?.({ reply: message, spent } satisfies ParserMessage);
}

// A heap limit below the process's makes V8 collect one document's garbage before it counts
// against the next.
const thread = new Worker(require.resolve('./parser-thread'), {
  resourceLimits: { maxOldGenerationSizeMb: Math.max(64, (0.6 * maxBytes) / 2 ** 20) },
});

thread.once('message', () => {
  thread.on('message', reply);
  process.send?.('ready');
});

thread.on('error', (error: NodeJS.ErrnoException) => {
  if (watch === undefined) process.exit(1);
  reply(
    error.code === 'ERR_WORKER_OUT_OF_MEMORY'
      ? { status: 'exhausted' }
      : { status: 'crashed', cause: messageOf(error).slice(0, 300) },
  );
});

process.on('message', (job: Job) => {
  watch = setInterval(() => {
    if (process.memoryUsage.rss() > maxBytes) reply({ status: 'exhausted' });
  }, WATCH_MS);
  thread.postMessage(job);
});

// Ctrl-C reaches the whole process group, and must not make a good document look corrupt.
process.on('SIGINT', () => {}).on('SIGTERM', () => {});
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
