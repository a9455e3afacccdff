// Outlook's own format for one mail.
import { decompressRTF } from '@kenjiuno/decompressrtf';
import MsgReader, { type FieldsData } from '@kenjiuno/msgreader';
import type { Block, Outline } from '../../outline';
import { decodeCodePage } from '../decode';
import { parseHtml } from '../html/index';
import type { Parsing } from '../job';
import { parseRtf } from '../office/rtf';
import { parseText } from '../text';
import { outlineOfMessage } from './message';

function bodyOf({ body, bodyHtml, html, compressedRtf, internetCodepage }: FieldsData): Block[] {
  const markup = bodyHtml ?? (html && decodeCodePage(Buffer.from(html), internetCodepage));
  if (markup) return parseHtml(markup, { bare: true }).blocks;
  if (body?.trim() || !compressedRtf) return parseText((body ?? '').replace(/\r\n?/g, '\n'));
  return parseRtf({ bytes: Buffer.from(decompressRTF([...compressedRtf])) }).blocks;
}

/** Within Exchange, the usual field holds a directory name. */
const addressAmong = (...values: (string | undefined)[]): string | undefined =>
  values.find((value) => value?.includes('@'));

function read(bytes: Buffer, ansiEncoding?: string): [MsgReader, FieldsData] {
  const reader = new MsgReader(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
  reader.parserConfig = { ansiEncoding };
  const fields = reader.getFileData();
  if (fields.error) throw new Error(fields.error);
  // Older files hold their text in a code page, which only reading them tells.
  const page = fields.messageCodepage ?? fields.internetCodepage;
  return ansiEncoding || !page || page > 1258 ? [reader, fields] : read(bytes, `cp${page}`);
}

export function parseMsg(job: Parsing): Promise<Outline> {
  const [reader, mail] = read(job.bytes);
  const message = {
    subject: mail.subject,
    from: {
      name: mail.senderName,
      address: addressAmong(
        mail.senderSmtpAddress,
        mail.senderEmail,
        mail.sentRepresentingSmtpAddress,
      ),
    },
    to: (mail.recipients ?? [])
      .filter(({ recipType }) => recipType !== 'bcc')
      .map(({ name, smtpAddress, email }) => ({ name, address: addressAmong(smtpAddress, email) })),
    date: mail.clientSubmitTime ?? mail.messageDeliveryTime,
    body: bodyOf(mail),
    attachments: (mail.attachments ?? [])
      .filter(({ dataId, innerMsgContent }) => dataId !== undefined || innerMsgContent)
      .map((attachment) => {
        const { fileName, content } = reader.getAttachment(attachment);
        return {
          path: fileName ?? '',
          bytes: Buffer.from(content),
          inline: attachment.attachmentHidden ?? false,
        };
      }),
  };
  return outlineOfMessage(message, job);
}
