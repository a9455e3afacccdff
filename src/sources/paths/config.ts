// The config keys of every source whose items are files with paths, such as a folder or a bucket.

import { z } from 'zod';
import { glob } from '../../settings/globs';
import { size, text } from '../../settings/shapes';

/** Spread them into the source's schema. */
export const pathKeys = {
  include: z
    .array(glob)
    .min(1)
    .optional()
    .describe('Globs on the path within the folder. Default: every file of a supported format.'),
  exclude: z
    .array(glob)
    .default([])
    .describe('Globs for files and folders to leave out. They win over include.'),
  baseUrl: text
    .optional()
    .describe("Where readers find the folder. A document's url is this plus its path."),
  maxSize: size.default('50MB').describe('A larger file is not read and becomes a dead letter.'),
};

export type PathsConfig = z.output<z.ZodObject<typeof pathKeys>>;
