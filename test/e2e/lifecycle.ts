// The life of a connector, which every source must get through with every sink.

import { useDestination } from '../support/destinations';
import type { Installation } from '../support/installation';
import type { SourceFixture } from './source-fixtures';

export function describeLifecycle(
  keelsync: Installation,
  fixtures: Record<string, (dir: string) => Promise<SourceFixture>>,
) {
  describe.each(['opensearch', 'elasticsearch', 'redis'] as const)('into %s', (kind) => {
    const destination = useDestination(kind);

    test.each(Object.keys(fixtures))(
      '%s syncs, changes, deletes, and survives pause and drain',
      async (name) => {
        const source = await fixtures[name](keelsync.dir);
        const catchUp = () => keelsync.ok(source.streams ? 'wait' : 'sync', 'items');
        const texts = async () =>
          Object.values(await destination.documents())
            .map((document) => document.text)
            .sort();
        const kinds = async () =>
          (await keelsync.ok('runs', 'items')).map((run: any) => run.kind).reverse();
        const copy = source.streams ? 'bootstrap' : 'sync';
        try {
          for (const key of ['a', 'b', 'c', 'd', 'e', 'f']) await source.put(key, `${key}1`);
          await keelsync.apply({ items: { ...source.connector, sink: destination.sink } });
          await keelsync.ok('wait', 'items');
          expect(await texts()).toEqual(['a1', 'b1', 'c1', 'd1', 'e1', 'f1']);
          expect(await kinds()).toEqual([copy]);

          await source.put('a', 'a2');
          await source.put('g', 'g1');
          await source.remove('b');
          const run = await catchUp();
          if (!source.streams)
            expect(run.stats).toEqual({
              added: 1,
              modified: 1,
              deleted: 1,
              unchanged: 4,
              errors: 0,
            });
          expect(await texts()).toEqual(['a2', 'c1', 'd1', 'e1', 'f1', 'g1']);

          await keelsync.ok('pause', 'items');
          await source.remove('c');
          expect((await keelsync.cli('wait', 'items')).status).toBe(1);
          expect(await keelsync.ok('status', 'items')).toMatchObject({
            desired: 'paused',
            phase: 'paused',
          });
          const beforePause = await kinds();
          await keelsync.ok('resume', 'items');
          await keelsync.ok('wait', 'items');
          expect(await texts()).toEqual(['a2', 'd1', 'e1', 'f1', 'g1']);
          const afterPause = await kinds();
          expect(afterPause).toEqual(source.streams ? beforePause : [...beforePause, 'sync']);

          await keelsync.ok('drain', 'items');
          await source.remove('d');
          await source.put('e', 'e2');
          await keelsync.ok('resume', 'items');
          await keelsync.ok('wait', 'items');
          expect(await texts()).toEqual(['a2', 'e2', 'f1', 'g1']);
          expect(await kinds()).toEqual([...afterPause, 'reconcile', copy]);

          expect((await keelsync.ok('verify', 'items', '--deep')).drift).toEqual({
            missing: 0,
            stale: 0,
            orphaned: 0,
          });
          expect(await keelsync.ok('status', 'items')).toMatchObject({
            health: 'ok',
            phase: source.streams ? 'streaming' : 'idle',
          });
          await keelsync.ok('remove', 'items', '--purge');
          expect(await texts()).toEqual([]);
        } finally {
          await keelsync.reset();
          await source.close();
        }
      },
    );
  });
}
