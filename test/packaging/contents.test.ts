import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const root = join(__dirname, '..', '..');
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
let packed: string[];

beforeAll(() => {
  // Packed from a copy without scripts: some versions of npm would rebuild dist/ under other tests.
  const copy = mkdtempSync(join(tmpdir(), 'pack-'));
  for (const name of readdirSync(root).filter(
    (name) => !/^(node_modules|test|\.git)$/.test(name),
  )) {
    cpSync(join(root, name), join(copy, name), { recursive: true });
  }
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  const output = execFileSync('npm', ['pack', '--dry-run', '--json'], { cwd: copy });
  packed = JSON.parse(output.toString())[0].files.map(({ path }: { path: string }) => path);
  rmSync(copy, { recursive: true });
});

test('the package holds the bin, the types, the workflow bundle, the schema and every asset', () => {
  const assets = readdirSync(join(root, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(?!ts$)\w+$/.test(name))
    .map((name) => `dist/${name}`);
  const built = ['dist/index.d.ts', 'dist/workflow-bundle.js', 'dist/keelsync.schema.json'];
  const wanted = ['LICENSE', manifest.bin.keelsync, ...built, ...assets];
  expect(wanted.filter((path) => !packed.includes(path))).toEqual([]);
});

test('the package holds no sources, tests or source maps', () => {
  const allowed =
    /^(LICENSE|README\.md|package\.json|monitoring\/alerts\.yaml|dist\/[^.].*(?<!\.map))$/;
  expect(packed.filter((path) => !allowed.test(path))).toEqual([]);
});

test('the package declares every package that its code loads', () => {
  const LOAD = /\b(?:require|require\.resolve|import)\(['"]((?:@[\w-]+\/)?\w[\w.:-]*)/g;
  const loaded = packed
    .filter((path) => path.endsWith('.js') && !/workflow-bundle|\/public\//.test(path))
    .flatMap((path) => [...readFileSync(join(root, path), 'utf8').matchAll(LOAD)])
    .map((match) => match[1]!);
  const declared = { ...manifest.dependencies, ...manifest.peerDependencies };
  expect(loaded).toContain('pg');
  expect(
    loaded.filter((name) => !name.startsWith('node:') && !isBuiltin(name) && !(name in declared)),
  ).toEqual([]);
});

test('Temporal is pinned, because the prebuilt bundle must match the installed worker', () => {
  const versions = Object.entries(manifest.dependencies)
    // That one only reads settings, and has releases of its own.
    .filter(([name]) => name.startsWith('@temporalio/') && name !== '@temporalio/envconfig')
    .map(([, version]) => version);
  expect([...new Set(versions)]).toEqual([expect.stringMatching(/^\d+\.\d+\.\d+$/)]);
});

test("onnxruntime-node's download of CUDA libraries is turned off for old and new npm", () => {
  // An npm that predates allowScripts runs the scripts that the lockfile marks. An upgrade of the
  // package brings the mark back: delete that line from package-lock.json.
  const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  expect(packages['node_modules/onnxruntime-node']).not.toHaveProperty('hasInstallScript');
  expect(manifest.allowScripts['onnxruntime-node']).toBe(false);
});
