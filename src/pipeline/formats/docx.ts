import mammoth from 'mammoth';
import type { Job } from './job';
import type { Outline } from '../outline';
import { openArchive } from './archive';
import { parseHtml } from './html';

export async function parseDocx(job: Job): Promise<Outline> {
  const archive = await openArchive(job);
  const { value } = await mammoth.convertToHtml(
    { buffer: job.bytes },
    {
      styleMap: ["p[style-name='Title'] => h1:fresh"],
      includeEmbeddedStyleMap: false,
      externalFileAccess: false,
      // Only a picture's description is kept, so its bytes are never read.
      convertImage: mammoth.images.imgElement(() => Promise.resolve({ src: '' })),
    },
  );
  return { title: await archive.title(), blocks: parseHtml(value, { bare: true }).blocks };
}
