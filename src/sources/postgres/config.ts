import { z } from 'zod';
import { size, text, tls } from '../../settings/shapes';
import { tablesKey } from '../sql/config';

export const postgresSource = z.strictObject({
  kind: z.literal('postgres'),
  url: text,
  replicationUrl: text
    .optional()
    .describe('The server itself, for the stream, when url is a pooler. Default: url.'),
  readUrl: text
    .optional()
    .describe('A replica, from which documents are read once it has caught up. Default: url.'),
  maxSize: size
    .optional()
    .describe(
      'A row whose document is larger is not read and becomes a dead letter. Default: 20MB.',
    ),
  tls: tls.optional(),
  slot: text.optional().describe('Your own replication slot. Default: Keelsync names one.'),
  publication: text
    .optional()
    .describe('Your own publication, which Keelsync never alters. Default: Keelsync makes one.'),
  tables: tablesKey,
});

export type PostgresSourceConfig = z.output<typeof postgresSource>;
