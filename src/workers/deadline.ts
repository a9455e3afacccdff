/**
 * Runs `work` under a signal that also aborts after `ms`. Node 20 may collect an
 * `AbortSignal.timeout` that only `AbortSignal.any` refers to, and then it never fires.
 */
export async function withDeadline<T>(
  outer: AbortSignal,
  ms: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), ms);
  try {
    return await work(AbortSignal.any([outer, late.signal]));
  } finally {
    clearTimeout(timer);
  }
}
