import { execFileSync } from 'node:child_process';
import { readerOf } from '../../../src/sources/files/accounts';
import { namesAnyone } from '../../../src/sources/files/permissions';

const { signal } = new AbortController();
const id = (...args: string[]) => execFileSync('id', args).toString().trim();

test("a user's groups are added, whether the user is named or numbered", async () => {
  const uid = id('-u', 'daemon');
  const principals = [
    `user:${uid}`,
    ...id('-G', 'daemon')
      .split(' ')
      .map((gid) => `group:${gid}`),
    'group:61000',
    'group:0',
  ];
  for (const user of ['daemon', uid])
    expect(await readerOf(user, ['61000', 'root'], signal)).toEqual({ principals });
  expect(await readerOf('61001', [], signal)).toEqual({ principals: ['user:61001'] });
});

test.each(['nobody-by-this-name', '--help', '$(id)', 'root ', '+0', ' 0', '00', '4294967296'])(
  'the name "%s" stands for no account, and leaves doubt',
  async (name) => {
    const doubt = expect.stringContaining(name);
    expect(await readerOf(name, [], signal)).toEqual({ principals: [], doubt });
    expect(await readerOf(undefined, [name, 'root'], signal)).toEqual({
      principals: ['group:0'],
      doubt,
    });
  },
);

test('an NFSv4 ACL is beyond the mode only if it names someone', () => {
  const number = (value: number) => Buffer.from([0, 0, 0, value]);
  const acl = (...names: string[]) =>
    Buffer.concat([
      number(names.length),
      ...names.flatMap((name) => [
        Buffer.alloc(12),
        number(name.length),
        Buffer.from(name.padEnd(4 * Math.ceil(name.length / 4), '\0')),
      ]),
    ]);
  expect(namesAnyone(acl('OWNER@', 'GROUP@', 'EVERYONE@'))).toBe(false);
  expect(namesAnyone(acl('OWNER@', 'EVERYONE@', 'ann@example.com'))).toBe(true);
});
