import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { confluenceSource } from '../../../src/sources/confluence/config';
import { webSource } from '../../../src/sources/web/config';

const textOf = (path: string) => readFileSync(join(__dirname, '../../..', path), 'utf8');

describe.each([
  ['web', webSource],
  ['confluence', confluenceSource],
])('the %s source', (kind, schema) => {
  test('accepts its example and the one in its manual', () => {
    const { connectors } = parse(textOf(`examples/${kind}.yaml`));
    const shown = parse(/```yaml\n([^`]+)```/.exec(textOf(`docs/sources/${kind}.md`))![1]);
    for (const { source } of [...Object.values<any>(connectors), shown]) {
      expect(schema.parse(source)).toMatchObject(source);
    }
  });
});
