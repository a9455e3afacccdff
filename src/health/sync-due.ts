import { nextTick } from '../config/calendar';
import type { ScheduleConfig } from '../config/schema';
import { durationMs } from '../settings/shapes';

/** By when a schedule has started a scan after `since`. It excuses a schedule with gaps of over a day. */
export function syncDueAfter(schedule: ScheduleConfig | undefined, since: Date): Date | null {
  if (schedule === undefined) return null;
  const full = typeof schedule === 'string' ? { every: schedule } : schedule;
  const jitter = full.jitter === undefined ? 0 : durationMs(full.jitter);
  if ('every' in full) return new Date(since.getTime() + durationMs(full.every) + jitter);
  const next = nextTick(full.cron, full.timezone, since);
  return next && new Date(next.getTime() + jitter);
}
