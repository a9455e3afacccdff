import pMap from 'p-map';

const REQUESTS_AT_ONCE = 4;

/** Maps as many items at a time as one server should be asked for. */
export function inParallel<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  return pMap(items, work, { concurrency: REQUESTS_AT_ONCE });
}
