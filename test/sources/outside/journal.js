// A streaming source that src/ does not know. Its data is a file of lines, each of which puts or
// removes a note. A position is the file's name for its history, and letters that count its lines.
const fs = require('node:fs');
const { join } = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { z } = require('zod');

const lettersOf = (n) =>
  n === 0 ? '' : lettersOf(Math.floor((n - 1) / 26)) + String.fromCharCode(97 + ((n - 1) % 26));
const countOf = (position) =>
  [...position.split('~')[1]].reduce((n, letter) => n * 26 + letter.charCodeAt(0) - 96, 0);

function append(dir, ...entries) {
  fs.appendFileSync(
    join(dir, 'journal'),
    entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
  );
}

function openJournal({ dir }, { signal }, { KeelsyncError }) {
  function load() {
    signal.throwIfAborted();
    let lines;
    try {
      lines = fs.readFileSync(join(dir, 'journal'), 'utf8').split('\n').slice(0, -1);
    } catch ({ message }) {
      throw new KeelsyncError('transient', { code: 'NO_JOURNAL', message, remedy: 'Put it back.' });
    }
    const entries = lines.map((line) => JSON.parse(line));
    const notes = new Map(entries.filter(({ key }) => key).map(({ key, text }) => [key, text]));
    const keys = [...notes.keys()].filter((key) => notes.get(key) !== null).sort();
    const { history } = entries[0];
    return { entries, notes, keys, history, at: (count) => `${history}~${lettersOf(count)}` };
  }
  function answer(notes, key) {
    const text = notes.get(key) ?? null;
    if (text === null) return { key, status: 'gone' };
    return {
      key,
      status: 'found',
      version: text,
      content: { type: 'record', json: JSON.stringify({ text }) },
    };
  }
  const cursor = join(dir, 'bookmark');
  function saveCursor(position) {
    fs.writeFileSync(`${cursor}.new`, position);
    fs.renameSync(`${cursor}.new`, cursor);
  }

  const changes = {
    describe: () => ({ name: cursor, noun: 'bookmark', dropStatement: `rm ${cursor}` }),
    retentionSetting: "the journal's length",
    compare: (a, b) => countOf(a) - countOf(b),
    check: async () => [],
    publish: async () => {},
    coverage: async () => new Map([['notes', 'every line']]),
    async create() {
      const { entries, at } = load();
      if (!fs.existsSync(cursor)) saveCursor(at(entries.length));
      return fs.readFileSync(cursor, 'utf8');
    },
    async inspect(recorded) {
      if (!fs.existsSync(cursor)) return { status: 'absent' };
      if (recorded && !recorded.startsWith(`${load().history}~`))
        return { status: 'lost', reason: 'it is another journal' };
      return { status: 'present', position: fs.readFileSync(cursor, 'utf8'), retainedBytes: 0 };
    },
    drop: async () => fs.rmSync(cursor, { force: true }),
    async follow(from) {
      let done = countOf(from);
      return {
        async next(limit) {
          if (load().entries.length === done) await delay(100, undefined, { signal });
          const { entries, at } = load();
          const fresh = entries.slice(done, done + limit);
          const keys = [...new Set(fresh.flatMap(({ key }) => key ?? []))];
          done += fresh.length;
          return {
            keys: new Map(keys.length > 0 ? [['notes', keys]] : []),
            truncated: [],
            position: at(done),
            committedAt: fresh.length > 0 ? Date.now() : null,
            marked: fresh.some(({ mark }) => mark),
          };
        },
        acknowledge: saveCursor,
        close: async () => {},
      };
    },
    async mark() {
      append(dir, { mark: true });
      const { entries, at } = load();
      return at(entries.length);
    },
  };

  return {
    yields: 'records',
    batchSize: 100,
    changes,
    check: async () => [],
    targets: async () => [
      {
        name: 'notes',
        ids: { prefix: 'notes', parts: 1 },
        fingerprint: '1',
        fields: { text: { type: 'text' } },
      },
    ],
    identity: async () => load().history,
    async *list() {
      const { notes, keys } = load();
      yield { items: keys.map((key) => ({ key, version: notes.get(key) })) };
    },
    async read(_target, requests) {
      const { notes } = load();
      return requests.map(({ key }) => answer(notes, key));
    },
    ranges: {
      estimate: async () => load().keys.length,
      split: async () => [{ after: null, until: null }],
      async read(_target, { after }, limit) {
        const { notes, keys } = load();
        return keys
          .filter((key) => after === null || key > after)
          .slice(0, limit)
          .map((key) => answer(notes, key));
      },
    },
    close: async () => {},
  };
}

/** Adds the kind `journal` to the registry under `root`, which is src/ or dist/. It must come before any config is read. */
function register(root) {
  const errors = require(join(root, 'model/errors'));
  require(join(root, 'sources/registry')).SOURCES.push({
    kind: 'journal',
    schema: z.strictObject({ kind: z.literal('journal'), dir: z.string() }),
    secrets: [],
    yields: 'records',
    discovers: false,
    streams: () => true,
    targets: () => [{ name: 'notes', prefix: 'notes' }],
    open: async (config, context) => openJournal(config, context, errors),
  });
}

module.exports = { append, register };
