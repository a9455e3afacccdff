import { z } from 'zod';
import { accessKey } from '../../settings/access';
import { text } from '../../settings/shapes';
import { pathKeys } from '../paths/config';

export const filesSource = z.strictObject({
  kind: z.literal('files'),
  path: text.describe("The folder. A relative path starts at the config file's folder."),
  ...pathKeys,
  ...accessKey,
  watch: z
    .boolean()
    .default(false)
    .describe('Syncs a file as soon as it changes. The schedule finds what the watch misses.'),
});

export type FilesSourceConfig = z.output<typeof filesSource>;
