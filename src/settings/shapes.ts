// The kinds of value that configs are made of, such as durations and sizes. This folder holds what
// the configs of several adapters share.

import { z } from 'zod';

const UNIT_MS = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 };
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/;
const DURATION_HELP = 'expected a duration such as 30s, 15m, 2h or 1d';

export const duration = z.string({ error: DURATION_HELP }).regex(DURATION, DURATION_HELP);

export function durationMs(text: string): number {
  const [, amount, unit] = DURATION.exec(duration.parse(text)) as RegExpExecArray;
  return Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
}

const UNIT_BYTES = { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };
const SIZE = /^(\d+(?:\.\d+)?) ?([bB]|[kKmMgG]i?[bB])$/;
const SIZE_HELP = 'expected a size such as 500kB, 50MB or 1GiB';

export const size = z.string({ error: SIZE_HELP }).regex(SIZE, SIZE_HELP);

export function sizeBytes(text: string): number {
  const [, amount, unit = ''] = SIZE.exec(size.parse(text)) as RegExpExecArray;
  return Math.round(Number(amount) * UNIT_BYTES[unit.toLowerCase() as keyof typeof UNIT_BYTES]);
}

export const text = z.string().min(1);

export const jsonObject = z.record(z.string(), z.unknown());

export const tls = z
  .strictObject({ ca: text.optional(), cert: text.optional(), key: text.optional() })
  .describe('Each is PEM text or the path of a PEM file.');

export const auth = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('basic'), user: text, password: text }),
  z.strictObject({ type: z.literal('bearer'), token: text }),
  z.strictObject({ type: z.literal('apiKey'), key: text, header: text.optional() }),
  z.strictObject({
    type: z.literal('oauth2'),
    tokenUrl: text,
    clientId: text,
    clientSecret: text,
    scope: text.optional(),
  }),
  z.strictObject({
    type: z.literal('sigv4'),
    region: text,
    service: text.default('es'),
    accessKeyId: text.optional(),
    secretAccessKey: text.optional(),
    sessionToken: text.optional(),
  }),
]);

export type TlsConfig = z.output<typeof tls>;
export type AuthConfig = z.output<typeof auth>;
