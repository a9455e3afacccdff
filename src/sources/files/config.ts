import { z } from 'zod';
import { glob } from '../../settings/globs';
import { size, text } from '../../settings/shapes';

export const filesSource = z.strictObject({
  kind: z.literal('files'),
  path: text.describe("The folder. A relative path starts at the config file's folder."),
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
    .describe(
      "Where readers find the folder. A document's url is this plus its path. Default: a file: URL.",
    ),
  watch: z
    .boolean()
    .default(false)
    .describe('Syncs a file as soon as it changes. The schedule finds what the watch misses.'),
  maxSize: size.default('50MB').describe('A larger file is not read and becomes a dead letter.'),
});

export type FilesSourceConfig = z.output<typeof filesSource>;
