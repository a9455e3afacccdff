// This import comes first, since the config's schema is built from the registry when it loads.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openSource } from '../../../src/sources/registry';
import { describeSource } from '../../conformance/source';
import { describeStream } from '../../conformance/stream';
import { adapterContext } from '../../support/adapter-context';
import { useDestination } from '../../support/destinations';
import { useInstallation } from '../../support/installation';
import { append } from './journal';
import './register-in-test';

async function createJournal() {
  const dir = mkdtempSync(join(tmpdir(), 'journal-'));
  append(dir, { history: randomUUID() });
  const close = async () => rmSync(dir, { recursive: true, force: true });
  return {
    dir,
    open: (signal: AbortSignal) => openSource({ kind: 'journal', dir }, adapterContext({ signal })),
    async put(n: number, text: string) {
      append(dir, { key: `n${n}`, text });
      return `n${n}`;
    },
    remove: async (n: number) => append(dir, { key: `n${n}`, text: null }),
    cutOff: close,
    close,
  };
}

describeSource('a source from outside src/', createJournal);
describeStream('a source from outside src/', createJournal);

describe.each(['opensearch', 'redis'] as const)('on Temporal, into %s', (kind) => {
  const keelsync = useInstallation({
    env: { NODE_OPTIONS: `--require ${require.resolve('./register-in-worker')}` },
  });
  const sink = useDestination(kind);

  test('it streams, pauses, drains, resumes and reconciles', async () => {
    const journal = await createJournal();
    const notes = new Map<number, string>();
    async function change(n: number, text: string | null) {
      await (text === null ? journal.remove(n) : journal.put(n, text));
      if (text === null) notes.delete(n);
      else notes.set(n, text);
    }
    const expected = () =>
      Object.fromEntries([...notes].map(([n, text]) => [`notes:["n${n}"]`, { text }]));
    async function expectExact() {
      expect(await keelsync.ok('wait', 'notes')).toMatchObject({ phase: 'streaming' });
      expect(await sink.documents()).toEqual(expected());
    }
    const runs = async () =>
      (await keelsync.ok('runs', 'notes')).map((run: any) => run.kind).reverse();

    for (let n = 1; n <= 40; n++) await change(n, `note ${n}`);
    const ownership = kind === 'redis' ? { ownership: 'exclusive' } : {};
    await keelsync.apply({
      notes: {
        source: { kind: 'journal', dir: journal.dir },
        sink: { ...sink.sink, ...ownership },
      },
    });
    await expectExact();
    await change(1, 'streamed');
    await change(2, null);
    await expectExact();
    expect(await keelsync.state.query('SELECT position FROM keelsync.cursors')).toEqual([
      { position: expect.stringMatching(/~[a-z]+$/) },
    ]);

    await keelsync.ok('pause', 'notes');
    const paused = expected();
    await change(3, null);
    expect(await sink.documents()).toEqual(paused);
    await keelsync.ok('resume', 'notes');
    await expectExact();
    expect(await runs()).toEqual(['bootstrap']);

    await keelsync.ok('drain', 'notes');
    expect(existsSync(join(journal.dir, 'bookmark'))).toBe(false);
    await change(4, null);
    await change(5, 'while drained');
    await keelsync.ok('resume', 'notes');
    await expectExact();
    expect(await runs()).toEqual(['bootstrap', 'reconcile', 'bootstrap']);
    const clean = { drift: { missing: 0, stale: 0, orphaned: 0 } };
    expect(await keelsync.ok('verify', 'notes')).toMatchObject(clean);
    if (kind === 'redis') return;

    await sink.rest('PUT', `${sink.name}/_doc/${encodeURIComponent('notes:["stray"]')}?refresh`, {
      text: 'stray',
    });
    expect(await keelsync.ok('reconcile', 'notes')).toMatchObject({ stats: { deleted: 1 } });
    await expectExact();
    await keelsync.ok('pause', 'notes');
    await change(6, 'the index lacks this');
    await keelsync.ok('resume', 'notes');
    expect(await keelsync.ok('verify', 'notes', '--deep')).toMatchObject(clean);
  });
});
