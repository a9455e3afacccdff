// A source that is the user's own module. Each of its answers is validated here.

import { z } from 'zod';
import type { CustomSourceConfig } from './config';
import type { AdapterContext } from '../../model/context';
import { KeelsyncError, messageOf } from '../../model/errors';
import type { Source } from '../../model/source';
import { loadOpener } from './load';
import { keyBreach, readBreach, withSoundRecord } from './rules';
import {
  findingsShape,
  identityShape,
  pageShape,
  resultsShape,
  sourceShape,
  targetsShape,
} from './shapes';

/** The user's source, behind checks that keep its mistakes from becoming deletions. */
export async function openCustomSource(
  { module, options }: CustomSourceConfig,
  context: AdapterContext,
): Promise<Source> {
  function refuse(method: string, breach: string | undefined): void {
    if (breach === undefined) return;
    throw new KeelsyncError('config', {
      code: 'CUSTOM_SOURCE_INVALID',
      message: `${method} in ${module} returned ${breach}`,
      remedy: 'Make it follow the Source type that keelsync exports, then restart the workers.',
    });
  }

  function failure(method: string, error: unknown): unknown {
    if (context.signal.aborted) return context.signal.reason;
    const problem = {
      code: 'CUSTOM_SOURCE_FAILED',
      message: `${method} in ${module} failed: ${messageOf(error)}`,
      remedy: 'Check source.options and whatever the module reads from.',
    };
    return new KeelsyncError('transient', problem, { cause: error });
  }

  async function call<T>(method: string, work: () => T): Promise<Awaited<T>> {
    try {
      return await work();
    } catch (error) {
      throw failure(method, error);
    }
  }

  function checked<T>(method: string, shape: z.ZodType<T>, value: unknown): T {
    const { data, error } = shape.safeParse(value);
    const [issue] = error?.issues ?? [];
    const place = issue?.path.length ? ` at ${z.core.toDotPath(issue.path)}` : '';
    refuse(method, issue && `a wrong value${place}: ${issue.message}`);
    return data as T;
  }

  const open = await loadOpener(module, context.baseDir);
  // Methods are called on the user's own object, which may need its `this`.
  const source = (await call('openSource', () => open(options, context))) as Source;
  const { yields, batchSize, crawl } = checked('openSource', sourceShape, source);

  async function ask<T>(method: string, shape: z.ZodType<T>, work: () => unknown): Promise<T> {
    const answer = await call(method, work);
    // Code that swallows an abort would report whatever it had not reached as gone.
    context.signal.throwIfAborted();
    return checked(method, shape, answer);
  }

  return {
    yields,
    batchSize,
    crawl,
    check: () => ask('check', findingsShape, () => source.check()),
    targets: () => ask('targets', targetsShape, () => source.targets()),
    identity: () => ask('identity', identityShape, () => source.identity()),
    async *list(target, listOptions) {
      try {
        for await (const listed of await call('list', () => source.list(target, listOptions))) {
          context.signal.throwIfAborted();
          const page = checked('list', pageShape, listed);
          for (const { key } of page.items) refuse('list', keyBreach(target.ids, key));
          yield page;
        }
      } catch (error) {
        throw error instanceof KeelsyncError ? error : failure('list', error);
      }
      context.signal.throwIfAborted();
    },
    async read(target, requests) {
      const results = await ask('read', resultsShape, () => source.read(target, requests));
      refuse('read', readBreach(yields, requests, results));
      for (const link of results.flatMap(({ links }) => links ?? [])) {
        refuse('read', keyBreach(target.ids, link));
      }
      return results.map(withSoundRecord);
    },
    close: () => call('close', () => source.close()),
  };
}
