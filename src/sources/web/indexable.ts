// Which replies are documents that belong in the index.
import { extensionOf, type Format, formatOf, signatureOf } from '../../formats/index';
import { isOk, mediaTypeOf, type Reply, type ReplyHead } from '../../http';
import { isHtml } from './outline';
import { decoded } from './scope';
import type { Answered, Site } from './site';

const UNTYPED = /^(|(application|binary)\/(octet-stream|(x-|force-)?download|x-pdf|zip))$/;
/** On a site these are feeds, interfaces and decoration. */
const NOT_CRAWLED: (Format | undefined)[] = [undefined, 'xml', 'json', 'image'];
/** Says nothing of what is served. */
const SCRIPT_EXTENSION = /^(|php|aspx?|ashx|jsp|do|action|cgi|cfm|bin|\d+)$/;

export const isUntyped = (head: ReplyHead): boolean => UNTYPED.test(mediaTypeOf(head));

/** The name that a download gives itself, or else the URL's path. */
function nameOf({ url, headers }: ReplyHead): string {
  return (
    /filename\*?=(?:[\w-]+'[\w-]*')?"?([^";]+)/i.exec(headers['content-disposition'] ?? '')?.[1] ??
    decoded(url.pathname)
  );
}

export const extensionAt = (head: ReplyHead): string =>
  extensionOf(nameOf(head)) || mediaTypeOf(head);

function claimsDocument(head: ReplyHead): boolean {
  return (
    isHtml(head) ||
    !NOT_CRAWLED.includes(
      isUntyped(head) ? formatOf(nameOf(head)) : formatOf('', mediaTypeOf(head)),
    )
  );
}

export function mayBeDocument(head: ReplyHead): boolean {
  return (
    claimsDocument(head) || (isUntyped(head) && SCRIPT_EXTENSION.test(extensionOf(nameOf(head))))
  );
}

export function isDocument(reply: Reply): boolean {
  return claimsDocument(reply) || ![undefined, 'image'].includes(signatureOf(reply.body));
}

export function isIndexable({ config, scope }: Site, { url, reply, outline }: Answered): boolean {
  return (
    isOk(reply) && scope.includes(url) && isDocument(reply) && !(config.robots && outline.noindex)
  );
}
