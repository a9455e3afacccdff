// npm run test:pgsync -- [--record] [CHINOOK.sql]. Compares the real PGSync with the converted config
// for each schema, then takes over one of PGSync's indexes while PGSync is still writing to it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { installPgsync, openPgsync } from '../../../../bench/pgsync';
import { startMissingServers } from '../../../../bench/servers';
import { createDestination } from '../../../support/destinations';
import { eventually } from '../../../support/eventually';
import { createInstallation, type Installation } from '../../../support/installation';
import { createDatabase, type TestDatabase } from '../../../support/postgres';
import { servers } from '../../../support/servers';
import { createRunFolder } from '../../../support/setup/run-folder';
import { convert, sqlOf } from './move';
import { comparable, SCHEMAS } from './schemas';

async function compare(bin: string, keelsync: Installation, db: TestDatabase, document: object) {
  const [theirs, ours] = [createDestination(), createDestination()];
  const pgsync = openPgsync(bin, db, [{ ...document, index: theirs.name }]);
  try {
    await pgsync.call('bootstrap');
    await pgsync.call('pgsync').finally(() => pgsync.call('bootstrap', '--teardown'));
    const expected = comparable(await theirs.documents({ refresh: true }));
    await keelsync.apply(
      (await convert(keelsync, db.url, [{ ...document, index: ours.name }])).connectors,
    );
    await keelsync.ok('wait', ours.name);
    assert(Object.keys(expected).length > 0);
    assert.deepEqual(comparable(await ours.documents()), expected);
    return expected;
  } finally {
    await keelsync.reset();
    await Promise.all([theirs.destroy(), ours.destroy()]);
  }
}

async function takeOver(bin: string, keelsync: Installation, db: TestDatabase): Promise<string> {
  const index = createDestination();
  const schema = [{ ...SCHEMAS.objects, index: index.name }];
  const pgsync = openPgsync(bin, db, schema);
  await pgsync.call('bootstrap');
  const daemon = pgsync.start('pgsync', '--daemon');
  const count = async (): Promise<number> =>
    (await index.rest('POST', `${index.name}/_count`)).count;
  const titled = async (title: string) =>
    (await index.documents({ refresh: true }))[1]?.title === title;
  try {
    const [{ albums }] = await db.query('SELECT count(*)::int AS albums FROM album');
    await eventually(async () => (await count()) === albums);
    await db.query(`UPDATE album SET title = 'By PGSync' WHERE album_id = 1`);
    await eventually(() => titled('By PGSync'));

    let [fewest, searches, moving] = [Infinity, 0, true];
    const watching = (async () => {
      for (; moving; searches++) fewest = Math.min(fewest, await count());
    })();
    try {
      await keelsync.apply((await convert(keelsync, db.url, schema)).connectors);
      await keelsync.ok('wait', index.name);
      await daemon.stop();
      await pgsync.call('bootstrap', '--teardown');
      await db.query(`UPDATE album SET title = 'By Keelsync' WHERE album_id = 1`);
      await keelsync.ok('wait', index.name);
      assert(await titled('By Keelsync'));
      await keelsync.ok('verify', index.name, '--deep');
    } finally {
      moving = false;
      await watching;
    }
    assert.equal(fewest, albums);
    return `each of ${searches} searches found all ${albums} documents`;
  } finally {
    await daemon.stop();
    await keelsync.reset();
    await index.destroy();
  }
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { record: { type: 'boolean' }, only: { type: 'string' } },
  });
  const folder = createRunFolder();
  process.env.TMPDIR = folder.path;
  const stopServers = await startMissingServers(
    ['postgres', 'temporal', 'opensearch', 'redis'],
    folder.path,
  );
  const [bin, db, keelsync] = [
    await installPgsync(),
    await createDatabase(),
    await createInstallation(),
  ];
  const [load] = positionals.map((path) => resolve(path));
  if (load)
    execFileSync(join(servers.binDir, 'psql'), ['-q', db.url, '-f', load], { cwd: dirname(load) });
  await db.query((load ? '' : sqlOf('music')) + sqlOf('other'));

  const recorded: Record<string, object> = {};
  const steps = Object.entries(SCHEMAS).map(
    ([name, document]) =>
      [
        name,
        async () =>
          `${Object.keys((recorded[name] = await compare(bin, keelsync, db, document))).length} equal documents`,
      ] as const,
  );
  for (const [name, step] of [...steps, ['takeover', () => takeOver(bin, keelsync, db)] as const]) {
    if (values.only && !values.only.split(',').includes(name)) continue;
    console.log(
      `${name}: ${await step().catch((error) => ((process.exitCode = 1), `FAILED ${error.message}`))}`,
    );
  }
  if (values.record && !load && !values.only && !process.exitCode)
    writeFileSync(join(__dirname, 'recorded.json'), `${JSON.stringify(recorded)}\n`);
  await keelsync.close();
  await db.drop();
  await stopServers();
  await folder.sweep();
}

void main();
