import { webSource } from '../../../src/sources/web/config';
import { openWebSource } from '../../../src/sources/web';
import { describeSource } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';
import { sitemap, startSite } from '../../support/site-server';

for (const start of ['links', 'a sitemap']) {
  describeSource(`the web source, led by ${start},`, async () => {
    const site = await startSite();
    const urls = new Set<string>();
    const pathOf = (n: number) => `/docs/page ${n}.html`;
    const publish = () => {
      site.page('/', 'Home', { links: [...urls] });
      site.set('/sitemap.xml', sitemap([...urls]));
    };
    publish();
    const config = webSource.parse({
      kind: 'web',
      ...(start === 'links' ? { urls: [site.url] } : { sitemaps: [`${site.url}/sitemap.xml`] }),
      rateLimit: 10_000,
      retries: 0,
    });
    return {
      open: (signal) => openWebSource(config, adapterContext({ signal })),
      async put(n, text) {
        const url = site.page(pathOf(n), text);
        urls.add(url);
        publish();
        return url;
      },
      remove: async (n) => site.remove(pathOf(n)),
      cutOff: site.stop,
      close: site.stop,
    };
  });
}
