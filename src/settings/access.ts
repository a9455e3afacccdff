// The key `source.access`, which every kind of source has.

import { z } from 'zod';

/** A name is any text. Only control characters are refused, which no account can have. */
export const PRINCIPAL = /^(user|group):[^\p{Cc}\p{Cs}]{1,1000}$/u;

const principal = z
  .string()
  .refine((text) => PRINCIPAL.test(text), 'write user:NAME or group:NAME');

export const accessKey = {
  access: z
    .union([z.boolean(), z.array(principal).min(1)])
    .optional()
    .describe(
      "Who may find a document: true for the source's own permissions, or a list of principals for every item.",
    ),
};

export type AccessConfig = z.output<z.ZodObject<typeof accessKey>>;
