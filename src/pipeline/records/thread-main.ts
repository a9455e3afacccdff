// The entry of the thread that runs one target's transform. It says once whether the module has
// loaded, and then answers each list of records with a list of results.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { isInteger, isSafeNumber, LosslessNumber, parse, stringify } from 'lossless-json';

export interface ThreadSetup {
  path: string;
  target: string;
  /** Holds the index of the record in hand, which the worker can read while this thread is stuck. */
  progress: Int32Array;
}

export interface Input {
  json: string;
  key: string[];
}

export type Output = { json: string } | { reason: string };

type Transform = (document: unknown, about: { target: string; key: string[] }) => unknown;

const LONGEST_REASON = 500;

/** Only a document with such a run of digits, or such an exponent, can have a number that rounds. */
const MAY_ROUND = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;

const { path, target, progress } = workerData as ThreadSetup;
const port = parentPort as MessagePort;

function parseNumber(digits: string): unknown {
  if (isSafeNumber(digits)) return Number(digits);
  return isInteger(digits) ? BigInt(digits) : new LosslessNumber(digits);
}

function documentOf(json: string): unknown {
  if (!MAY_ROUND.test(json)) return JSON.parse(json);
  return parse(json, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });
}

/** The error and the line of the user's code that threw it. */
function described(error: unknown): string {
  if (!(error instanceof Error))
    return (stringify(error) ?? String(error)).slice(0, LONGEST_REASON);
  const frames = error.stack?.split('\n') ?? [];
  const line = frames.find((frame) => frame.includes(path))?.match(/[^/\\]+:\d+(?=(:\d+)?\)?$)/);
  const text = String(error).split('\nRequire stack')[0] ?? '';
  return text.slice(0, LONGEST_REASON) + (line ? ` (at ${line[0]})` : '');
}

async function exportsOf(): Promise<unknown> {
  try {
    // `import` would see only those exports of a CommonJS module that it can find without running it.
    return createRequire(path)(path);
  } catch (error) {
    const code = (error as { code?: unknown } | null)?.code;
    if (code !== 'ERR_REQUIRE_ASYNC_MODULE' && code !== 'ERR_REQUIRE_ESM') throw error;
    return import(pathToFileURL(path).href);
  }
}

async function apply(transform: Transform, { json, key }: Input): Promise<Output> {
  try {
    const result = await transform(documentOf(json), { target, key });
    const text = stringify(result);
    if (text?.startsWith('{')) return { json: text };
    const kind =
      result == null ? String(result) : Array.isArray(result) ? 'a list' : `a ${typeof result}`;
    return {
      reason: `the transform returned ${kind}, not a document. It must return an object; to leave a record out, filter it in the source, as with where`,
    };
  } catch (error) {
    return { reason: `the transform threw ${described(error)}` };
  }
}

async function serve(): Promise<void> {
  const exported = (await exportsOf()) as { default?: unknown; transform?: unknown } | undefined;
  const transform = [exported, exported?.default, exported?.transform].find(
    (candidate): candidate is Transform => typeof candidate === 'function',
  );
  if (!transform) return port.postMessage('it exports no function');
  const answer = async (inputs: Input[]): Promise<void> => {
    const outputs: Output[] = [];
    for (const [index, input] of inputs.entries()) {
      Atomics.store(progress, 0, index);
      outputs.push(await apply(transform, input));
    }
    port.postMessage(outputs);
  };
  port.on('message', (inputs: Input[]) => void answer(inputs));
  port.postMessage(null);
}

serve().catch((error: unknown) => port.postMessage(described(error)));
