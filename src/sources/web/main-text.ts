// Gathers a page's own text while it is parsed, without what every page of a site has around it.
import type { Handler } from 'htmlparser2';

const NO_TEXT = /^(script|style|template|noscript|svg)$/;
const FRAME = /^(nav|header|footer|aside)$/;
const INLINE = /^(a|abbr|b|code|em|i|mark|small|span|strong|sub|sup|time|u)$/;

export interface MainText extends Pick<Handler, 'onclosetag' | 'ontext'> {
  onopentag(name: string, attributes: Record<string, string>): void;
  result(): { title: string; lines: string[]; hasPassword: boolean };
}

export function gatherMainText(): MainText {
  const open = [{ name: '', silent: false, frame: false, main: false, article: false }];
  const [all, main] = [
    { text: '', hasPassword: false },
    { text: '', hasPassword: false },
  ];
  let title = '';
  const here = (): (typeof open)[0] => open.at(-1) as (typeof open)[0];
  const takers = (): (typeof all)[] =>
    here().silent || here().frame ? [] : here().main ? [all, main] : [all];
  function add(text: string): void {
    for (const taker of takers()) taker.text += text;
  }
  return {
    onopentag(name, { role, type = '' }) {
      const above = here();
      open.push({
        name,
        silent: above.silent || NO_TEXT.test(name),
        frame:
          above.frame || (FRAME.test(name) && (name === 'nav' || !(above.main || above.article))),
        main: above.main || name === 'main' || role === 'main',
        article: above.article || name === 'article' || name === 'section',
      });
      if (!INLINE.test(name)) add('\n');
      if (name === 'input' && type.toLowerCase() === 'password')
        for (const taker of takers()) taker.hasPassword = true;
    },
    onclosetag(name) {
      if (!INLINE.test(name)) add('\n');
      if (open.length > 1) open.pop();
    },
    ontext(text) {
      if (here().name !== 'title') add(text.replace(/\s+/g, ' '));
      else if (!here().silent) title += text;
    },
    result() {
      // React streams a page's content to behind its main element, which holds only a placeholder.
      const { text, hasPassword } =
        /^\s*(loading\W*)?$/i.test(main.text) && !main.hasPassword ? all : main;
      return {
        title: title.trim(),
        lines: text
          .split('\n')
          .map((line) => line.trim())
          .filter(Boolean),
        hasPassword,
      };
    },
  };
}
