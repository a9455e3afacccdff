import { z } from 'zod';
import { auth, duration, size, text, tls } from './shapes';

/** The keys that every HTTP source has. Spread them into its schema. */
export const httpKeys = {
  auth: auth.optional(),
  tls: tls.optional(),
  headers: z
    .record(text, z.string())
    .optional()
    .describe('Sent with each request. Like auth, they go to the configured origin only.'),
  timeout: duration.default('60s').describe('How long one request may take, its reply included.'),
  rateLimit: z.number().positive().default(10).describe('The most requests in a second.'),
  maxSize: size.default('50MB').describe('The largest reply that is read, once decompressed.'),
  retries: z
    .int()
    .min(0)
    .max(10)
    .default(3)
    .describe('How often a request is repeated after a 429, a 5xx or a network failure.'),
};

export type HttpConfig = z.output<z.ZodObject<typeof httpKeys>>;
