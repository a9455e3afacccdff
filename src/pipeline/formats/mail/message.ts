// Lays out a mail, however it was stored: who wrote to whom, the body, then each attachment.
import { Closed } from '../../outline';
import { formatOf } from '../../../formats/index';
import { type Block, Excess, type Outline, Refusal, timeOf } from '../../outline';
import type { Embedded, Parsing } from '../job';

/** A smaller picture within the body is a logo or an icon. */
const SMALLEST_INLINE_IMAGE = 20_000;

const SEALED = /pgp-encrypted|pkcs7-mime|smime\.p7m/;

export interface Person {
  name?: string;
  address?: string;
}

export interface Attachment extends Embedded {
  inline: boolean;
}

export interface Message {
  subject?: string;
  from?: Person;
  /** Without Bcc, which other readers of the mail were not meant to see. */
  to: Person[];
  date?: string;
  body: Block[];
  attachments: Attachment[];
}

const shown = ({ name, address }: Person): string =>
  name && address && name !== address ? `${name} <${address}>` : (address ?? '') || (name ?? '');

function isDecoration({ inline, bytes, path, mediaType }: Attachment): boolean {
  return inline && formatOf(path, mediaType) === 'image' && bytes.length < SMALLEST_INLINE_IMAGE;
}

export async function outlineOfMessage(message: Message, job: Parsing): Promise<Outline> {
  const { subject = '', from, to } = message;
  const sealed = message.attachments.some(({ path, mediaType }) =>
    SEALED.test(`${path} ${mediaType}`),
  );
  if (sealed && message.body.length === 0)
    throw new Closed(
      'the mail is encrypted, or signed so that only a mail program can open it; save its text',
    );
  const people = [
    from && `From: ${shown(from)}`,
    to.length > 0 && `To: ${to.map(shown).join(', ')}`,
  ];
  const parts: Block[][] = [
    [{ text: subject, level: 1 }, { text: people.filter(Boolean).join('\n') }],
    message.body,
  ];
  const unread: string[] = [];
  for (const attachment of message.attachments.filter((one) => !isDecoration(one))) {
    parts.push([{ text: attachment.path, level: 2 }]);
    try {
      const { blocks, properties } = await job.embedded(attachment);
      unread.push(...(properties?.unread ?? []));
      // An attachment's pages are not the mail's.
      parts.push(
        blocks.map(({ text, level, headerRows }) => ({
          text,
          headerRows,
          level: level && level + 2,
        })),
      );
    } catch (error) {
      if (!(error instanceof Refusal) || error instanceof Excess) throw error;
      unread.push(`${attachment.path || 'an attachment'}: ${error.message}`);
    }
  }
  const date = timeOf(message.date);
  const addresses = to.flatMap(({ address }) => (address ? address.toLowerCase() : []));
  return {
    title: subject,
    blocks: parts.flat(),
    properties: {
      author: from?.name || from?.address,
      from: from?.address?.toLowerCase(),
      to: [...new Set(addresses)],
      date,
      created: date,
      unread,
    },
  };
}
