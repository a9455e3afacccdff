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
  maxSize: size.default('50MB').describe('A larger file is not read and becomes a dead letter.'),
});

export type FilesSourceConfig = z.output<typeof filesSource>;
