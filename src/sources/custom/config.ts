import { z } from 'zod';
import { jsonObject, text } from '../../settings/shapes';

export const customSource = z.strictObject({
  kind: z.literal('custom'),
  module: text.describe(
    "A CommonJS or ES module that exports openSource. A relative path starts at the config file's folder.",
  ),
  options: jsonObject.default({}).describe('Given to openSource, with ${VAR} resolved.'),
});

export type CustomSourceConfig = z.output<typeof customSource>;
