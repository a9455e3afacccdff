// Runs a user's module over records, so that whatever it does to one record stops only that one.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { AdapterContext } from '../../model/context';
import { KeelsyncError, messageOf } from '../../model/errors';
import { splitKey } from '../../model/ids';
import type { Key, Target } from '../../model/target';
import { durationMs, sizeBytes } from '../../settings/shapes';
import type { PipelineConfig } from '../config';
import { fingerprintOfModule } from './module-fingerprint';
import { startThread, type Thread } from './thread';
import type { Input, Output } from './thread-main';

export interface Transform {
  /** Of the module's files as they are now. After a change, the module is loaded again. */
  fingerprint(): Promise<string>;
  /** Throws unless the module loads and exports a function. */
  load(): Promise<void>;
  apply(json: string, key: Key): Promise<Output>;
  close(): void;
}

export function openTransform(
  { module, target, place }: { module: string; target: Target; place: string },
  limits: PipelineConfig['transform'],
  context: AdapterContext,
): Transform {
  const closing = new AbortController();
  const signal = AbortSignal.any([context.signal, closing.signal]);
  let running: { thread: Thread; fingerprint: string } | undefined;
  let latest: string | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  let gathering: { inputs: Input[]; outputs: Promise<Output[]> } | undefined;
  const end = (): void => running?.thread.end();
  signal.addEventListener('abort', end, { once: true });

  function unloadable(cause: string): KeelsyncError {
    const problem = {
      code: 'TRANSFORM_MODULE_UNLOADABLE',
      message: `${place}.transform: cannot use ${module}: ${cause}`,
      remedy:
        'Name a JavaScript file that every worker has, with the packages it imports, and that exports (document, { target, key }) => document.',
    };
    return new KeelsyncError('config', problem, { confined: true });
  }

  async function locate(): Promise<{ path: string; fingerprint: string }> {
    const wanted = resolve(context.baseDir, module);
    try {
      const path = createRequire(wanted).resolve(wanted);
      return { path, fingerprint: (latest = await fingerprintOfModule(path)) };
    } catch (error) {
      throw unloadable(messageOf(error).split('\n')[0] ?? '');
    }
  }

  async function thread(): Promise<Thread> {
    if (running && !running.thread.ended && running.fingerprint === latest) return running.thread;
    end();
    const { path, fingerprint } = await locate();
    signal.throwIfAborted();
    const started = startThread(
      { path, target: target.name },
      sizeBytes(limits.maxMemory),
      context,
    );
    running = { thread: started, fingerprint };
    const fault = await started.loaded;
    signal.throwIfAborted();
    if (fault === null) return started;
    end();
    throw unloadable(fault);
  }

  async function run(inputs: Input[]): Promise<Output[]> {
    if (inputs.length === 0) return [];
    const result = await (await thread()).run(inputs, durationMs(limits.timeout));
    signal.throwIfAborted();
    if (Array.isArray(result)) return result;
    const { index, cause } = result;
    const alone = inputs.slice(index, index + 1);
    // A crash may be the late effect of an earlier record, so this one is tried by itself.
    const own = async (): Promise<Output[]> => {
      if (cause === 'late') {
        return [
          {
            reason: `the transform took longer than pipeline.transform.timeout, ${limits.timeout}`,
          },
        ];
      }
      return inputs.length > 1 ? run(alone) : [{ reason: `the transform crashed: ${cause.crash}` }];
    };
    // The results of the records before it ended with the thread.
    return [
      ...(await run(inputs.slice(0, index))),
      ...(await own()),
      ...(await run(inputs.slice(index + 1))),
    ];
  }

  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = queue.then(work);
    queue = result.catch(() => {});
    return result;
  }

  return {
    fingerprint: async () => (await locate()).fingerprint,
    load: async () => void (await inTurn(thread)),

    async apply(json, key) {
      // The records that arrive before the thread's next turn go to it in one message.
      if (!gathering) {
        const inputs: Input[] = [];
        const outputs = inTurn(() => {
          gathering = undefined;
          return run(inputs);
        });
        gathering = { inputs, outputs };
      }
      const { inputs, outputs } = gathering;
      const index = inputs.push({ json, key: splitKey(target.ids, key) }) - 1;
      return (await outputs)[index] as Output;
    },

    close: () => closing.abort(),
  };
}
