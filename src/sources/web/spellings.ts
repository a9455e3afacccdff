import { hashOf } from '../../model/digest';
import type { Memory } from '../../model/memory';

const SHELF = 'spellings';
const INDEX_PAGE = /\/((index|default)\.(x?html?|php|aspx?|jsp))?$/i;

/** Of `/a`, `/a/` and `/a/index.html`, the one that was read first stands for the others. */
export interface Spellings {
  /** Gives the first, which may be this one. */
  claim(url: URL): Promise<string>;
  replace(url: URL): Promise<void>;
}

export function openSpellings(memory: Memory | undefined): Spellings {
  const known = new Map<string, Promise<string>>();
  const familyOf = (url: URL): string =>
    hashOf(url.origin + url.pathname.replace(INDEX_PAGE, '') + url.search);
  async function record(url: URL): Promise<string> {
    await memory?.put(SHELF, new Map([[familyOf(url), url.href]]));
    return url.href;
  }
  return {
    claim(url) {
      const family = familyOf(url);
      const look = async (): Promise<string> =>
        (await memory?.get(SHELF, [family]))?.get(family) ?? record(url);
      const first = known.get(family) ?? look();
      known.set(family, first);
      // With a memory, only the pages that are being read need be here.
      return first.finally(() => memory && known.delete(family));
    },
    async replace(url) {
      known.set(familyOf(url), Promise.resolve(await record(url)));
    },
  };
}
