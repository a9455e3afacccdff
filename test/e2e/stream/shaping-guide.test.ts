import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { useDestination } from '../../support/destinations';
import { useShop } from './shop';

const shop = useShop();
const other = useDestination();
const guide = readFileSync(join(__dirname, '../../../docs/shaping.md'), 'utf8');
const blocks = (language: string) =>
  [...guide.matchAll(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``, 'g'))].map(([, text]) => text);

test.each(blocks('yaml').map((config, at) => [at + 1, config, blocks('json')[at]] as const))(
  'example %i of the shaping guide streams the documents that it prints',
  async (_, config, printed) => {
    await shop.db.query(blocks('sql')[0]);
    const { tables } = parse(config.replace('open-orders', other.name));
    await shop.start(tables);
    expect({
      ...(await shop.index.documents()),
      ...(config.includes('open-orders') && (await other.documents())),
    }).toEqual(JSON.parse(printed));
  },
);
