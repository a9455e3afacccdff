// The worker's side of a transform's thread. A thread can be ended in the middle of a busy loop,
// and a crash or a call of process.exit in it ends nothing else.
import { Worker } from 'node:worker_threads';
import type { AdapterContext } from '../../model/context';
import { messageOf } from '../../model/errors';
import type { Input, Output, ThreadSetup } from './thread-main';

const WATCH_MS = 50;
const LOAD_TIMEOUT_MS = 20_000;

/** The thread is gone. `index` is the record that it had in hand. */
export interface Stopped {
  index: number;
  cause: 'late' | { crash: string };
}

export interface Thread {
  /** Null once the module is ready, and otherwise what is wrong with it. */
  loaded: Promise<string | null>;
  readonly ended: boolean;
  /** One call at a time. The time limit is for each record. */
  run(inputs: Input[], timeoutMs: number): Promise<Output[] | Stopped>;
  end(): void;
}

export function startThread(
  setup: Omit<ThreadSetup, 'progress'>,
  maxBytes: number,
  { log }: AdapterContext,
): Thread {
  const progress = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const worker = new Worker(require.resolve('./thread-main'), {
    workerData: { ...setup, progress } satisfies ThreadSetup,
    resourceLimits: { maxOldGenerationSizeMb: maxBytes / 2 ** 20 },
    // What the module prints must not end up among JSON lines.
    stdout: true,
    stderr: true,
  });
  for (const stream of [worker.stdout, worker.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      log.info({ target: setup.target, text: text.trimEnd() }, 'the transform printed');
    });
  }
  let ended = false;
  let settle: (outcome: { reply: unknown } | Stopped) => void = () => {};

  function stop(cause: Stopped['cause']): void {
    ended = true;
    settle({ index: Atomics.load(progress, 0), cause });
    void worker.terminate();
  }
  worker.on('message', (reply: unknown) => settle({ reply }));
  worker.on('error', (error) => stop({ crash: messageOf(error) }));
  worker.on('exit', (status) => stop({ crash: `it exited with status ${status}` }));

  /** Time is counted in ticks, so that a worker that was frozen does not blame a record for it. */
  async function nextReply(timeoutMs: number): Promise<{ reply: unknown } | Stopped> {
    let seen = { index: 0, ms: 0 };
    const watch = setInterval(() => {
      const index = Atomics.load(progress, 0);
      seen = { index, ms: index === seen.index ? seen.ms + WATCH_MS : 0 };
      if (seen.ms > timeoutMs) stop('late');
    }, WATCH_MS);
    try {
      return await new Promise((resolve) => (settle = resolve));
    } finally {
      clearInterval(watch);
    }
  }

  return {
    loaded: nextReply(LOAD_TIMEOUT_MS).then((outcome) => {
      if ('reply' in outcome) return outcome.reply as string | null;
      return outcome.cause === 'late'
        ? `loading it took over ${LOAD_TIMEOUT_MS / 1000} s`
        : outcome.cause.crash;
    }),
    get ended() {
      return ended;
    },
    async run(inputs, timeoutMs) {
      Atomics.store(progress, 0, 0);
      worker.postMessage(inputs);
      const outcome = await nextReply(timeoutMs);
      return 'reply' in outcome ? (outcome.reply as Output[]) : outcome;
    },
    end: () => stop({ crash: 'it was closed' }),
  };
}
