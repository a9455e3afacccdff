// Shows that the tests can fail: removes each safeguard from a copy of dist/, and runs them on that.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const ROOT = join(__dirname, '..', '..');

const MUTATIONS = {
  'the visibility check': [
    'sources/postgres/stream/visibility.js',
    'if (xids.size === 0)',
    'if (true)',
  ],
  'the stamps': ['sinks/search/actions.js', ',"version":${stamp},"version_type":"external"', ''],
  'the complete-listing check': [
    'sync/compare/source-listing.js',
    'if (progress.gap)',
    'if (false)',
  ],
};

interface Report {
  testResults: { assertionResults: { fullName: string; status: string }[] }[];
}

function runWithout([file, from, to]: string[], jestArgs: string[]) {
  const copy = mkdtempSync(join(tmpdir(), 'keelsync-mutant-'));
  try {
    cpSync(join(ROOT, 'dist'), join(copy, 'dist'), { recursive: true });
    for (const name of ['node_modules', 'package.json'])
      symlinkSync(join(ROOT, name), join(copy, name));
    const parts = readFileSync(join(copy, 'dist', file), 'utf8').split(from);
    if (parts.length !== 2) throw new Error(`${file} must hold this exactly once: ${from}`);
    writeFileSync(join(copy, 'dist', file), parts.join(to));

    const output = join(copy, 'report.json');
    const args = [require.resolve('jest/bin/jest'), '--json', '--outputFile', output, ...jestArgs];
    const env = { ...process.env, KEELSYNC_TEST_CLI: join(copy, 'dist', 'cli', 'main.js') };
    spawnSync(process.execPath, args, { cwd: ROOT, env, stdio: ['ignore', 2, 2] });
    const report = JSON.parse(readFileSync(output, 'utf8')) as Report;
    return report.testResults.flatMap(({ assertionResults }) => assertionResults);
  } finally {
    rmSync(copy, { recursive: true });
  }
}

const given = process.argv.slice(2);
for (const [name, mutation] of Object.entries(MUTATIONS)) {
  const tests = runWithout(mutation, given.length > 0 ? given : ['test/chaos/safeguards']);
  const failed = tests.filter(({ status }) => status === 'failed');
  console.log(`Without ${name}, ${failed.length} of ${tests.length} tests fail.`);
  for (const { fullName } of failed) console.log(`  ${fullName}`);
  // If all of them fail, the servers are the likelier cause.
  if (failed.length === 0 || failed.length === tests.length) process.exitCode = 1;
}
