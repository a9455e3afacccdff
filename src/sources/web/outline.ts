import { signatureOf } from '../../formats/index';
import { gatherMainText } from './main-text';
import { isUtf8 } from 'node:buffer';
import { decodeBuffer } from 'encoding-sniffer';
import { Parser } from 'htmlparser2';
import { mediaTypeOf, type Reply, type ReplyHead, USER_AGENT } from '../../http';

/** A page with a password field and more text than this is a page with a login box. */
const MAX_LOGIN_TEXT = 1000;
const MAX_FORM_TEXT = 300;
const CHARSET_WITHIN_BYTES = 4096;
const AGENT = USER_AGENT.toLowerCase();
const LINK_ATTRIBUTE = new Map([
  ['a', 'href'],
  ['area', 'href'],
  ['frame', 'src'],
  ['iframe', 'src'],
]);

/** What a crawler needs of a reply. Its text is the pipeline's business. */
export interface Outline {
  /** What `links` and `canonical` are relative to. */
  base: URL;
  links: { href: string; nofollow: boolean }[];
  canonical?: string;
  noindex: boolean;
  nofollow: boolean;
  isLoginForm: boolean;
  /** It has nothing else to say, so it is a login page however it was reached. */
  isOnlyLogin: boolean;
  /** Where it sends a browser at once, without a redirect's status. */
  refresh?: string;
  title: string;
  /** The main text, by which it is compared with other pages. */
  lines: string[];
}

export function isHtml(head: ReplyHead): boolean {
  const type = mediaTypeOf(head);
  if (type === '') return /(\.x?html?|\/[^.]*)$/i.test(head.url.pathname);
  return type === 'text/html' || type === 'application/xhtml+xml';
}

function decode({ body, headers }: Reply): string {
  return decodeBuffer(body, {
    transportLayerEncodingLabel: /charset=["']?([\w.:-]+)/i.exec(
      headers['content-type'] ?? '',
    )?.[1],
    defaultEncoding: isUtf8(body) ? 'utf-8' : 'windows-1252',
    maxBytes: CHARSET_WITHIN_BYTES,
  });
}

/** In X-Robots-Tag, `name:` addresses the directives after it to that crawler alone. */
function headerDirectives(header: string): string[] {
  let ours = true;
  return header.split(',').flatMap((part) => {
    const [, name, rest = ''] = /^\s*(?:([\w-]+)\s*:)?(.*)$/s.exec(part.toLowerCase()) ?? [];
    if (name?.startsWith('max-') || name === 'unavailable_after') return [];
    if (name !== undefined) ours = name === AGENT;
    return ours ? [rest.trim()] : [];
  });
}

export function outlineOf(reply: Reply): Outline {
  const directives = new Set(headerDirectives(reply.headers['x-robots-tag'] ?? ''));
  const links: Outline['links'] = [];
  let canonical = /<([^<>]*)>[^,<]*;\s*rel="?canonical\b/i.exec(reply.headers.link ?? '')?.[1];
  let base: string | undefined;
  let hasPassword = false;
  let textLength = 0;
  let inCode = false;
  let inBody = false;
  let inNoscript = false;
  let refresh = reply.headers.refresh;
  const mainText = gatherMainText();

  const parser = new Parser({
    onopentag(name, attributes) {
      mainText.onopentag(name, attributes);
      inNoscript ||= name === 'noscript';
      const rel = attributes.rel?.toLowerCase().split(/\s+/) ?? [];
      const href = attributes[LINK_ATTRIBUTE.get(name) ?? ''];
      if (href !== undefined) links.push({ href, nofollow: rel.includes('nofollow') });
      inCode = name === 'script' || name === 'style';
      inBody ||= name === 'body';
      if (name === 'base') base ??= attributes.href;
      // In the body it may be a visitor's comment, which must not remove the page.
      if (name === 'link' && !inBody && rel.includes('canonical')) canonical ??= attributes.href;
      if (name === 'input' && attributes.type?.toLowerCase() === 'password') hasPassword = true;
      if (name !== 'meta') return;
      const content = attributes.content ?? '';
      if (['robots', AGENT].includes(attributes.name?.toLowerCase() ?? '')) {
        for (const directive of content.toLowerCase().split(',')) directives.add(directive.trim());
      }
      if (attributes['http-equiv']?.toLowerCase() === 'refresh' && !inNoscript) refresh ??= content;
    },
    onclosetag(name, implied) {
      mainText.onclosetag(name, implied);
      if (name === 'noscript') inNoscript = false;
      inCode = false;
    },
    ontext(text) {
      mainText.ontext(text);
      if (!inCode) textLength += text.trim().length;
    },
  });
  if (isHtml(reply) && signatureOf(reply.body) === undefined) parser.end(decode(reply));
  const { title, lines, hasPassword: asksPassword } = mainText.result();
  const isBrief = lines.join(' ').length <= MAX_FORM_TEXT;
  const [, delay, next] =
    /^\s*([\d.]*)\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)/i.exec(refresh ?? '') ?? [];
  // A page that has something to say, or other links, before it moves on is a page.
  const redirects =
    (Number(delay) < 1 || isBrief) && new Set(links.map(({ href }) => href)).size <= 1;
  if (next !== undefined && !redirects) links.push({ href: next, nofollow: false });

  return {
    base: URL.parse(base ?? '', reply.url.href) ?? reply.url,
    links,
    canonical,
    noindex: directives.has('noindex') || directives.has('none'),
    nofollow: directives.has('nofollow') || directives.has('none'),
    title,
    lines,
    refresh: redirects ? next : undefined,
    isOnlyLogin: asksPassword && isBrief,
    isLoginForm: hasPassword && textLength <= MAX_LOGIN_TEXT,
  };
}
