// The kernel is the oracle: a reader's filter must match exactly the files that they can open.
// KEELSYNC_TEST_SEED plays another tree.

import {
  chmodSync,
  chownSync,
  existsSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { diceFor } from '../../chaos/dice';
import { useDestination } from '../../support/destinations';
import { startEmbedder, vectorOf } from '../../support/embedder-server';
import { useInstallation } from '../../support/installation';
import { createFolder, firstSync } from '../scan/fixtures';
import { type Identity, openable, principalsOf, requireRoot, setAcl } from './kernel';
import { keysMatching, readersOf } from './readers';

beforeAll(requireRoot);
const keelsync = useInstallation();
const indexes = {
  opensearch: useDestination('opensearch'),
  elasticsearch: useDestination('elasticsearch'),
};

const SEEDS = process.env.KEELSYNC_TEST_SEED?.split(',') ?? ['1', '2'];
const UIDS = [61001, 61002, 61003, 61004, 61005];
const GIDS = [62001, 62002, 62003, 62004, 62005];

function treeFor(seed: string) {
  const dice = diceFor(seed);
  const folder = createFolder(keelsync);
  let names = 0;
  const some = (ids: number[], most: number) => dice.shuffle(ids).slice(0, dice.int(0, most));
  /** Mostly with the bit that counts, or hardly anyone would get to the deeper files. */
  const bits = (needed: number) =>
    dice.int(0, 7) | (dice.int(0, 9) < (needed === 1 ? 7 : 3) ? needed : 0);
  const paths = (within = ''): string[] =>
    readdirSync(folder.path(within), { withFileTypes: true })
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => [
        join(within, entry.name),
        ...(entry.isDirectory() ? paths(join(within, entry.name)) : []),
      ]);
  const folders = () => ['', ...paths().filter((path) => !path.endsWith('.txt'))];
  const files = () => paths().filter((path) => path.endsWith('.txt'));
  const plain = () =>
    ['', ...paths()].filter((path) => !lstatSync(folder.path(path)).isSymbolicLink());
  const needed = (path: string) => (path.endsWith('.txt') ? 4 : 1);

  const changes = {
    chmod(path: string) {
      const [owner, group, other] = [0, 0, 0].map(() => bits(needed(path)));
      // An empty mask makes Linux pass over an ACL, and the sticky bit guards links.
      const mask = dice.int(0, 9) === 0 ? 0 : group;
      chmodSync(folder.path(path), (dice.int(0, 1) << 9) | (owner << 6) | (mask << 3) | other);
    },
    chown: (path: string) => chownSync(folder.path(path), dice.pick([0, ...UIDS]), dice.pick(GIDS)),
    setfacl(path: string) {
      const next = () => bits(needed(path));
      const named = (ids: number[]) => some(ids, 3).map((id): [number, number] => [id, next()]);
      setAcl(folder.path(path), {
        owner: next(),
        users: named(UIDS),
        group: next(),
        groups: named(GIDS),
        mask: next(),
        other: next(),
      });
    },
    move(path: string) {
      const to = dice.pick(folders());
      if (path === '' || `${to}/`.startsWith(`${path}/`)) return;
      renameSync(
        folder.path(path),
        folder.path(join(to, `${names++}${path.endsWith('.txt') ? '.txt' : ''}`)),
      );
    },
  };

  for (let count = 0; count < 24; count++)
    mkdirSync(folder.path(join(dice.pick(folders().slice(-6)), `${names++}`)));
  for (let count = 0; count < 120; count++)
    folder.write(join(dice.pick(folders()), `${names++}.txt`));
  for (let count = 0; count < 15; count++) {
    const link = join(dice.pick(folders()), `${names++}.txt`);
    // By way of a third folder, which the reader must then be able to pass.
    const detour = dice.pick(folders());
    const way = [relative(dirname(link), detour), relative(detour, dice.pick(files()))];
    symlinkSync(way.filter(Boolean).join('/'), folder.path(link));
    lchownSync(folder.path(link), dice.pick(UIDS), 0);
  }
  for (const path of plain().slice(1)) {
    changes.chown(path);
    if (dice.int(0, 2) === 0) changes.setfacl(path);
    if (dice.int(0, 3) > 0) changes.chmod(path);
  }

  return {
    ...folder,
    /** A link that has come to lead out of the folder is not indexed. */
    files: () => files().filter((path) => existsSync(folder.path(path))),
    identities: (): Identity[] =>
      [0, ...UIDS, 61999].map((uid) => ({ uid, gids: [62999, ...some(GIDS, 4)] })),
    change() {
      for (let count = 0; count < 25; count++) {
        const path = dice.pick(dice.int(0, 1) === 0 ? folders() : plain());
        dice.pick(Object.values(changes))(path);
      }
    },
  };
}

/** More than the index holds, so that the nearest are all that the filter matches. */
function nearest(kind: string, filter: object): object {
  const vector = vectorOf('anything');
  const knn =
    kind === 'opensearch'
      ? { 'chunks.vector': { vector, k: 1000, filter } }
      : { field: 'chunks.vector', query_vector: vector, k: 1000, num_candidates: 1000, filter };
  return { nested: { path: 'chunks', query: { knn } } };
}

test.each(SEEDS)(
  'the filter finds exactly the files that a process can open, in tree %s',
  async (seed) => {
    const tree = treeFor(seed);
    const embedder = await startEmbedder();
    try {
      const source = { ...tree.source, access: true };
      const pipeline = { vectorize: embedder.config };
      await firstSync(keelsync, {
        opensearch: { source, pipeline, sink: indexes.opensearch.sink },
        elasticsearch: { source, pipeline, sink: indexes.elasticsearch.sink },
      });
      const sizes = new Set<number>();
      for (let round = 0; round < 4; round++) {
        if (round > 0) {
          tree.change();
          await Promise.all(Object.keys(indexes).map((name) => keelsync.cli('sync', name)));
        }
        const identities = tree.identities();
        const expected = openable(tree.path(), identities, tree.files());
        for (const [kind, index] of Object.entries(indexes)) {
          expect(await keelsync.ok('errors', kind)).toEqual([]);
          await Promise.all(
            identities.map(async (identity, at) => {
              // Groups that no file names make the filter take its shorter form.
              const idle = Array.from(
                { length: at % 2 === 0 ? 0 : 120 },
                (_, nth) => `group:${70_000 + nth}`,
              );
              const filter = await readersOf(keelsync, kind, index).filter(
                ...principalsOf(identity),
                ...idle,
              );
              const about = { round, kind, identity };
              expect({ ...about, keys: await keysMatching(index, filter) }).toEqual({
                ...about,
                keys: expected[at],
              });
              expect({ ...about, near: await keysMatching(index, nearest(kind, filter)) }).toEqual({
                ...about,
                near: expected[at],
              });
            }),
          );
        }
        for (const { length } of expected) sizes.add(length);
      }
      // A tree that everyone or nobody can read would prove little.
      expect(sizes.size).toBeGreaterThan(6);
    } finally {
      await embedder.close();
    }
  },
);
