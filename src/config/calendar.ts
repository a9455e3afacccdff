// Cron expressions and time zones, as Temporal's Schedules understand them.

import { Cron } from 'croner';
import { nearest } from './nearest';

const FIELDS = [
  'second (0 to 59)',
  'minute (0 to 59)',
  'hour (0 to 23)',
  'day of the month (1 to 31)',
  'month (1 to 12)',
  'day of the week (0 to 7)',
];

const SHORTHAND = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
const YEARS = /^(\*|2[01]\d\d(-2[01]\d\d)?)(\/\d+)?$/;

/**
 * The second to the weekday, then any year: in Temporal's dialect a sixth field is the year.
 */
function fieldsOf(cron: string): string[] {
  const fields = cron.trim().split(/\s+/);
  return fields.length === 7 ? fields : ['0', ...fields];
}

/** Temporal lets a name be written out, and `5/15` run from 5 to the end. */
function parse(fields: string[], timezone = 'UTC'): Cron {
  const ends = [59, 59, 23, 31, 12, 6];
  const spelled = ends.map((end, at) =>
    (fields[at] ?? '')
      .replace(/([a-z]{3})[a-z]+/gi, '$1')
      .replace(/(?<=^|,)(\w+)\//g, `$1-${end}/`),
  );
  // Temporal wants both the day of the month and the day of the week to match.
  return new Cron(spelled.join(' '), { timezone, legacyMode: false });
}

function isValid(field: string, at: number): boolean {
  if (at === FIELDS.length) return field.split(',').every((range) => YEARS.test(range));
  // The library's marks for "last", "nth" and "now" mean nothing to Temporal.
  if (/[#?]|(^|[\d,])l($|,)/i.test(field)) return false;
  try {
    return Boolean(parse(FIELDS.map((_, place) => (place === at ? field : '*'))));
  } catch {
    return false;
  }
}

export function cronFault(cron: string): string | null {
  if (SHORTHAND.test(cron.trim())) return null;
  const fields = fieldsOf(cron);
  if (fields.length < 6 || fields.length > 7) {
    return 'expected five fields (minute, hour, day, month, weekday), such as "0 2 * * *"';
  }
  const at = fields.findIndex((field, place) => !isValid(field, place));
  return at === -1 ? null : `"${fields[at]}" is not a valid ${FIELDS[at] ?? 'year (2000 to 2100)'}`;
}

/** The next tick of a valid expression, in whatever year. */
export function nextTick(cron: string, timezone: string | undefined, after: Date): Date | null {
  const shorthand = SHORTHAND.test(cron.trim()) && cron.trim().replace('@midnight', '@daily');
  return (
    shorthand
      ? new Cron(shorthand, { timezone: timezone ?? 'UTC' })
      : parse(fieldsOf(cron), timezone)
  ).nextRun(after);
}

/** Intl also takes offsets, abbreviations and any letter case. Temporal takes IANA names only. */
export function timeZoneFault(zone: string): string | null {
  const known = [...Intl.supportedValuesOf('timeZone'), 'UTC', 'GMT', 'CET', 'EET', 'WET'];
  if (known.includes(zone)) return null;
  const best = nearest(zone, known);
  try {
    const canonical = new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions().timeZone;
    const alias = canonical.toLowerCase() !== zone.toLowerCase();
    if (/^[A-Z]\w+(\/[A-Z][\w+-]*)+$/.test(zone) && (alias || canonical === zone)) return null;
  } catch {
    // Intl throws for a name that it does not know.
  }
  const advice = best.close ? `did you mean "${best.name}"?` : 'use a name such as Europe/Berlin';
  return `"${zone}" is not a time zone; ${advice}`;
}
