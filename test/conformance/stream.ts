import type { ChangeFeed, Position } from '../../src/model/change-stream';
import type { Source } from '../../src/model/source';
import type { SourceFixture } from './source';

/** Registers the tests that every streaming source must pass, beside those of `describeSource`. */
export function describeStream(name: string, create: () => Promise<SourceFixture>) {
  describe(`${name} keeps the stream contract`, () => {
    let fixture: SourceFixture;
    let source: Source;
    let start: Position;
    const feeds: ChangeFeed[] = [];
    const changes = () => source.changes!;

    beforeEach(async () => {
      fixture = await create();
      await fixture.put(1, 'before the cursor');
      source = await fixture.open(new AbortController().signal);
      await source.targets();
      await changes().publish();
      start = await changes().create();
    });
    afterEach(async () => {
      for (const feed of feeds.splice(0)) await feed.close();
      await changes().drop({ everything: true });
      await source.close();
      await fixture.close();
    });

    /** Follows from a position up to a new mark. */
    async function followFrom(from: Position) {
      for (const earlier of feeds.splice(0)) await earlier.close();
      const feed = await changes().follow(from);
      feeds.push(feed);
      const mark = await changes().mark();
      const keys = new Set<string>();
      let position = from;
      while (changes().compare(position, mark) < 0) {
        const batch = await feed.next(2);
        for (const key of [...batch.keys.values()].flat()) keys.add(key);
        expect(changes().compare(batch.position ?? position, position)).toBeGreaterThanOrEqual(0);
        position = batch.position ?? position;
      }
      return { feed, position, keys: [...keys].sort() };
    }

    test('names each key that was put or removed, as a listing spells it, and covers its target', async () => {
      const keys = [
        await fixture.put(1, 'changed'),
        await fixture.put(2, 'new'),
        await fixture.put(3, 'brief'),
      ];
      await fixture.remove(3);
      expect((await followFrom(start)).keys).toEqual(keys.sort());
      expect([...(await changes().coverage()).values()]).toEqual([expect.any(String)]);
    });

    test('repeats what was not acknowledged, and goes on behind what was', async () => {
      const first = await fixture.put(2, 'first');
      await followFrom(start);
      const again = await followFrom(start);
      expect(again.keys).toEqual([first]);
      again.feed.acknowledge(again.position);
      const second = await fixture.put(3, 'second');
      expect((await followFrom(again.position)).keys).toEqual([second]);
      expect(await changes().inspect(again.position)).toMatchObject({ status: 'present' });
    });

    test('reads every item by ranges, for a bootstrap', async () => {
      const keys = [
        await fixture.put(1, 'one'),
        await fixture.put(2, 'two'),
        await fixture.put(3, 'three'),
      ];
      const [target] = await source.targets();
      const read: string[] = [];
      for (const range of await source.ranges!.split(target, 2)) {
        for (let page; (page = await source.ranges!.read(target, range, 2)).length > 0;) {
          read.push(...page.map(({ key }) => key));
          range.after = page.at(-1)!.key;
        }
      }
      expect(read.sort()).toEqual(keys.sort());
    });
  });
}
