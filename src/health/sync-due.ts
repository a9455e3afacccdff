import { Cron } from 'croner';
import type { ScheduleConfig } from '../config/schema';
import { durationMs } from '../settings/shapes';

/**
 * By when a schedule has started a scan after `since`. It only excuses a schedule with gaps of
 * over a day, so null, for a cron dialect that Temporal alone knows, leaves the plain 24 hours.
 */
export function syncDueAfter(schedule: ScheduleConfig | undefined, since: Date): Date | null {
  if (schedule === undefined) return null;
  const full = typeof schedule === 'string' ? { every: schedule } : schedule;
  const jitter = full.jitter === undefined ? 0 : durationMs(full.jitter);
  if ('every' in full) return new Date(since.getTime() + durationMs(full.every) + jitter);
  try {
    // Temporal wants both the day of the month and the day of the week to match.
    const cron = new Cron(full.cron, { timezone: full.timezone ?? 'UTC', legacyMode: false });
    const next = cron.nextRun(since);
    return next && new Date(next.getTime() + jitter);
  } catch {
    return null;
  }
}
