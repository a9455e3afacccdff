import PostalMime from 'postal-mime';
import { Excess, type Outline } from '../../outline';
import { parseHtml } from '../html/index';
import type { Parsing } from '../job';
import { parseText } from '../text';
import { outlineOfMessage } from './message';

const MAX_PART_DEPTH = 50;

export async function parseEml(job: Parsing): Promise<Outline> {
  const options = { forceRfc822Attachments: true, maxNestingDepth: MAX_PART_DEPTH };
  // Editors add a byte-order mark or blank lines, behind which the headers would be taken for the body.
  const start = /^(\xef\xbb\xbf)?\s*/.exec(job.bytes.toString('latin1', 0, 100))?.[0].length;
  const mail = await PostalMime.parse(job.bytes.subarray(start), options).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code?.startsWith('EMAX')
        ? new Excess(`the mail is too deeply nested or too large: ${error.message}`)
        : error;
    },
  );
  const formatted = parseHtml(mail.html ?? '', { bare: true }).blocks;
  const plain = parseText((mail.text ?? '').replace(/\r\n?/g, '\n'));
  const people = (addresses: PostalMime.Address[] = []): PostalMime.Mailbox[] =>
    addresses.flatMap((one) => one.group ?? [one]);
  const message = {
    subject: mail.subject,
    from: people(mail.from && [mail.from])[0],
    to: [...people(mail.to), ...people(mail.cc)],
    date: mail.date,
    body: formatted.length > 0 ? formatted : plain,
    attachments: mail.attachments.map(({ filename, mimeType, content, related }) => ({
      path: filename ?? '',
      // Mail programs often call an attachment plain text, whatever it is.
      mediaType: filename?.includes('.') && mimeType === 'text/plain' ? undefined : mimeType,
      bytes: Buffer.from(content as ArrayBuffer),
      inline: related ?? false,
    })),
  };
  return outlineOfMessage(message, job);
}
