import { diceFor } from '../../chaos/dice';
import {
  type Confluence,
  type Edition,
  type Item,
  keyOf,
  startConfluence,
} from '../../support/confluence-server';
import { useDestination } from '../../support/destinations';
import { useInstallation } from '../../support/installation';
import { firstSync, keysIn } from '../scan/fixtures';
import { canView } from './confluence-model';
import { readersOf } from './readers';

const keelsync = useInstallation();
const SEED = process.env.KEELSYNC_TEST_SEED ?? '1';
const USERS = ['u1', 'u2', 'u3', 'u4', 'u5', 'a&b=c "d"'];
const GROUPS = ['Eng', 'Eng leads', 'sales', 'legal', 'r&d'];
const SPACES = ['ENG', 'OPS', 'PUB'];

let site: Confluence;
afterEach(() => site.close());
const sync = () => keelsync.cli('sync', 'wiki');

describe.each([
  ['cloud', 'opensearch'],
  ['datacenter', 'elasticsearch'],
] as const)('%s into %s', (edition: Edition, kind) => {
  const index = useDestination(kind);
  const { finds } = readersOf(keelsync, 'wiki', index);
  const user = (name: string) => `user:${edition === 'cloud' ? 'id-' : ''}${name}`;
  const connect = (more: object = {}) =>
    firstSync(keelsync, {
      wiki: {
        source: {
          ...site.source,
          spaces: [...site.spaces.keys()],
          access: true,
          retries: 0,
          ...more,
        },
        sink: index.sink,
      },
    });
  beforeEach(async () => void (site = await startConfluence(edition)));

  test('the filter finds exactly what the model of the documented rules lets each person view', async () => {
    const dice = diceFor(`${SEED} ${edition}`);
    const some = (names: string[], most: number) => dice.shuffle(names).slice(0, dice.int(0, most));
    const isCloud = edition === 'cloud';
    const pages: Item[] = [];
    const restrict = (page: Item) => {
      // The account that syncs is named in each restriction, or it could not read the page.
      page.readers =
        dice.int(0, 2) > 0
          ? { users: [], groups: [] }
          : { users: ['sync', ...some(USERS, 3)], groups: some(GROUPS, 3) };
    };
    const shuffleSite = () => {
      site.settings.anonymousAccess = !site.settings.anonymousAccess;
      for (const name of USERS) {
        const standing = dice.pick([
          'licensed',
          'licensed',
          'licensed',
          'deactivated',
          isCloud ? 'guest' : 'licensed',
        ] as const);
        site.people.set(name, { groups: some(GROUPS, 4), standing });
      }
    };
    const permit = (key: string) =>
      Object.assign(site.spaces.get(key) ?? site.addSpace(key), {
        anonymous: key === 'PUB' || dice.int(0, 4) === 0,
        viewers: {
          users: some(USERS, 2),
          groups: some(GROUPS, 3),
          licensed: isCloud && dice.int(0, 3) === 0,
        },
        commenters: some(USERS, 3),
        byRoles: dice.int(0, 1) === 0,
      });

    site.settings.cap = 3;
    SPACES.forEach(permit);
    for (let count = 0; count < 45; count++) {
      const parent = count > 3 && dice.int(0, 5) > 0 ? dice.pick(pages) : undefined;
      const type = isCloud && dice.int(0, 7) === 0 ? 'folder' : 'page';
      pages.push(site.add({ type, parent, space: parent?.space ?? SPACES[count % 3] }));
      if (type === 'page' && dice.int(0, 3) === 0)
        site.attach(pages.at(-1)!, `${count}.txt`, 'Text');
    }
    for (const space of SPACES) restrict(site.add({ type: 'blogpost', space }));
    pages.forEach(restrict);
    await connect();

    const sizes = new Set<number>();
    async function expectExact() {
      const items = [...site.items.values()].filter(({ type }) => type !== 'folder');
      await Promise.all(
        [...USERS, null].map(async (name) => {
          const keys = items
            .filter((item) => canView(site, name, item))
            .map(keyOf)
            .sort();
          expect({ name, keys: await finds(user(name ?? 'anonymous')) }).toEqual({ name, keys });
          sizes.add(keys.length);
        }),
      );
    }
    for (let round = 0; round < 3; round++) {
      // Memberships and the site's own setting take effect without a sync.
      shuffleSite();
      await expectExact();
      site.bodiesSent.length = 0;
      permit(dice.pick(SPACES));
      dice.shuffle(pages).slice(0, 12).forEach(restrict);
      expect((await sync()).json).toMatchObject({ outcome: 'succeeded', work: { parsed: 0 } });
      expect(site.bodiesSent.filter((id) => site.items.get(id)!.type === 'attachment')).toEqual([]);
      await expectExact();

      for (const page of dice.shuffle(pages).slice(0, 6)) {
        const parent = dice.pick(pages);
        if (parent === page || site.ancestorsOf(parent).includes(page)) continue;
        page.parent = parent;
        for (const one of pages) one.space = (site.ancestorsOf(one)[0] ?? one).space;
      }
      expect((await sync()).json.outcome).toBe('succeeded');
    }
    await expectExact();
    expect(sizes.size).toBeGreaterThan(6);
  });

  test('a page whose permissions cannot be read matches nobody, and an outage changes nothing', async () => {
    const space = site.spaces.get('ENG')!;
    space.viewers.groups = ['Eng'];
    site.people.set('ann', { groups: ['Eng'], standing: 'licensed' });
    // She is beyond the first page of the restriction.
    const crowd = Array.from({ length: 450 }, (_, nth) => `other${nth}`);
    const [open, crowded] = [
      site.add(),
      site.add({ readers: { users: ['sync', ...crowd, 'ann'], groups: [] } }),
    ];
    const child = site.add({ parent: open });
    await connect();
    const all = [open, crowded, child].map(keyOf);
    expect([await finds(user('ann')), await finds('group:Eng'), await finds('group:En')]).toEqual([
      all,
      [open.id, child.id],
      [],
    ]);

    await site.stop();
    expect((await sync()).json.outcome).toBe('failed');
    await site.start();
    expect(await finds(user('ann'))).toEqual(all);

    child.parent = site.add({ status: 'draft' });
    await sync();
    expect([await keysIn(index), await finds(user('ann'))]).toEqual([all, [open.id, crowded.id]]);
    child.parent = open;

    for (const key of ['administered', 'members'] as const) {
      space[key] = false;
      expect((await keelsync.cli('check')).status).toBe(1);
      await sync();
      expect([await keysIn(index), await finds(user('ann'))]).toEqual([all, []]);
      space[key] = true;
      await sync();
      expect(await finds(user('ann'))).toEqual(all);
    }

    // A fixed list takes the site's groups too, and restricted pages leave again.
    await connect({ access: ['group:Eng'] });
    await sync();
    expect([await keysIn(index), await finds(user('ann'))]).toEqual([
      [open.id, child.id],
      [open.id, child.id],
    ]);
  });
});
