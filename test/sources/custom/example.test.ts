import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import ts from 'typescript';
import { loadConfig } from '../../../src/config/load';
import { customSource } from '../../../src/sources/custom/config';
import { withSource } from '../../../src/connectors/open';
import { openCustomSource } from '../../../src/sources/custom';
import { describeSource, listAll } from '../../conformance/source';
import { adapterContext } from '../../support/adapter-context';

const root = join(__dirname, '../../..');
const baseDir = join(root, 'examples/custom-source');

describeSource(
  'the example of a custom source',
  async () => {
    const folder = mkdtempSync(join(tmpdir(), 'keelsync-custom-'));
    const file = join(folder, 'items.jsonl');
    const lines = new Map<number, string>();
    const save = () => writeFileSync(file, [...lines.values()].join('\n'));
    const config = { kind: 'custom', module: './json-lines.cjs', options: { file } };
    save();
    return {
      open: (signal) =>
        openCustomSource(customSource.parse(config), adapterContext({ baseDir, signal })),
      async put(n, text) {
        lines.set(n, JSON.stringify({ id: `item-${n}`, text }));
        save();
        return `item-${n}`;
      },
      async remove(n) {
        lines.delete(n);
        save();
      },
      cutOff: async () => renameSync(file, `${file}.away`),
      close: async () => rmSync(folder, { recursive: true }),
    };
  },
  { many: 1001 },
);

test("the example's own config lists and reads its sample file", async () => {
  const loaded = loadConfig(join(baseDir, 'keelsync.yaml'));
  const context = adapterContext({ connectorId: 'parts', baseDir: loaded.baseDir });
  await withSource(loaded.config.connectors.parts, context, async (source) => {
    const [target] = await source.targets();
    const keys = [...(await listAll(source, target)).keys()];
    expect(keys).toEqual(['anchor-10', 'cleat-150', 'rope-12']);
    expect(await source.read(target, [{ key: 'rope-12' }])).toMatchObject([
      { status: 'found', content: { json: expect.stringContaining('Mooring rope') } },
    ]);
  });
});

test('the example agrees with the types that the package exports', () => {
  const example = join(baseDir, 'json-lines.cjs');
  const program = ts.createProgram([example], {
    allowJs: true,
    checkJs: true,
    strict: true,
    noEmit: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.Node20,
    types: ['node'],
    paths: { keelsync: [join(root, 'src/index.ts')] },
  });
  const problems = program.getSemanticDiagnostics(program.getSourceFile(example));
  expect(problems.map((it) => ts.flattenDiagnosticMessageText(it.messageText, '\n'))).toEqual([]);
});

test('the package exports types and nothing else', async () => {
  expect(Object.keys(await import('../../../src/index'))).toEqual([]);
});
