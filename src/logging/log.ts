// The JSON log. Every line passes through `redact`.

import pino from 'pino';
import type { Log } from '../model/context';
import { KeelsyncError } from '../model/errors';
import { redact } from './secrets';

const LEVELS = [...Object.keys(pino.levels.values), 'silent'];

function levelOf(name: string): string {
  if (LEVELS.includes(name.toLowerCase())) return name.toLowerCase();
  throw new KeelsyncError('config', {
    code: 'LOG_LEVEL_INVALID',
    message: `KEELSYNC_LOG_LEVEL cannot be "${name}"`,
    remedy: `Set it to one of: ${LEVELS.join(', ')}.`,
  });
}

/** JSON lines on standard error, at the level in KEELSYNC_LOG_LEVEL. */
export function createLog(): Log {
  return pino(
    {
      level: levelOf(process.env.KEELSYNC_LOG_LEVEL || 'info'),
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write: (line: string) => void process.stderr.write(redact(line)) },
  );
}

export function withFields(log: Log, extra: object): Log {
  const at =
    (level: keyof Log) =>
    (fields: object, message: string): void =>
      log[level]({ ...extra, ...fields }, message);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
