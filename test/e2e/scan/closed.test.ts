import { docx, word } from '../../pipeline/documents';
import { useDestination } from '../../support/destinations';
import { useInstallation } from '../../support/installation';
import { startSite } from '../../support/site-server';
import { createFolder, firstSync, keysIn } from './fixtures';

const keelsync = useInstallation();
const index = useDestination();
const letters = async () => JSON.stringify(await keelsync.ok('errors', 'docs'));

test('a page that starts to answer 403 leaves, and its dead letter stays', async () => {
  const site = await startSite();
  try {
    site.page('/', 'Home', { links: ['/pay'] });
    site.page('/pay', 'Salaries');
    const source = { kind: 'web', urls: [`${site.url}/`], rateLimit: 10_000, retries: 0 };
    await firstSync(keelsync, { docs: { source, sink: index.sink } });
    expect(await keysIn(index)).toHaveLength(2);

    site.fault(/^\/pay$/, { status: 403 });
    for (let run = 0; run < 2; run++) {
      await keelsync.ok('sync', 'docs', '--full');
      expect(await keysIn(index)).toEqual([`${site.url}/`]);
      expect(await letters()).toContain('403');
    }
  } finally {
    await site.stop();
  }
});

test('a file that is replaced by an encrypted one leaves, and its dead letter stays', async () => {
  const folder = createFolder(keelsync, ['open.md']);
  folder.write('pay.docx', docx([word.paragraph('Salaries')]));
  await firstSync(keelsync, { docs: { source: folder.source, sink: index.sink } });
  expect(await keysIn(index)).toEqual(['open.md', 'pay.docx']);

  const container = Buffer.from('d0cf11e0a1b11ae1', 'hex');
  folder.write('pay.docx', Buffer.concat([container, Buffer.from('EncryptedPackage', 'utf16le')]));
  await keelsync.ok('sync', 'docs');
  expect(await keysIn(index)).toEqual(['open.md']);
  expect(await letters()).toContain('encrypted');
});
