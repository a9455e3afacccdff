import { confluenceSource } from '../../../src/sources/confluence/config';
import { openConfluenceSource } from '../../../src/sources/confluence';
import { describeSource } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';
import { EDITIONS, type Item, keyOf, startConfluence } from '../../support/confluence-server';

for (const edition of EDITIONS) {
  describeSource(`the Confluence source on ${edition}`, async () => {
    const wiki = await startConfluence(edition);
    wiki.settings.cap = 4;
    const home = wiki.add({ title: 'Home' });
    const items = new Map<number, Item>();
    const kinds = [
      () => wiki.add({ type: 'blogpost' }),
      () => wiki.add({ parent: home }),
      () => wiki.attach(home, `notes ${items.size}.txt`, ''),
    ];
    const config = confluenceSource.parse({ ...wiki.source, retries: 0 });
    return {
      open: (signal) => openConfluenceSource(config, adapterContext({ signal })),
      async put(n, text) {
        const item = items.get(n) ?? kinds[n % kinds.length]();
        items.set(n, item);
        wiki.edit(item, item.type === 'attachment' ? text : `<p>${text}</p>`);
        return keyOf(item);
      },
      remove: async (n) => void (items.get(n)!.status = 'trashed'),
      cutOff: wiki.stop,
      close: wiki.close,
    };
  });
}
