import mammoth from 'mammoth';
import { DomUtils } from 'htmlparser2';
import type { Outline } from '../outline';
import { openArchive } from './archive';
import { hiddenRunRemover } from './hidden-word';
import { parseHtml } from './html';
import type { Job } from './job';

export async function parseDocx(job: Job): Promise<Outline> {
  const archive = await openArchive(job);
  const removeHiddenRuns = hiddenRunRemover(await archive.xml('word/styles.xml'));
  // The library takes an open archive under this key, and would not tell which text is hidden.
  const file = {
    exists: (name: string) => archive.has(name),
    async read(name: string): Promise<string> {
      const part = await archive.xml(name);
      if (!part) throw new Error(`${name} is missing`);
      removeHiddenRuns(part);
      return DomUtils.getOuterHTML(part, { xmlMode: true });
    },
  };
  const { value } = await mammoth.convertToHtml({ file } as unknown as { buffer: Buffer }, {
    styleMap: ["p[style-name='Title'] => h1:fresh"],
    includeEmbeddedStyleMap: false,
    externalFileAccess: false,
    // Only a picture's description is kept, so its bytes are never read.
    convertImage: mammoth.images.imgElement(() => Promise.resolve({ src: '' })),
  });
  return { title: await archive.title(), blocks: parseHtml(value, { bare: true }).blocks };
}
