import { readFileSync, statSync } from 'node:fs';
import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import { KeelsyncError, messageOf } from '../model/errors';
import type { ConfigPath } from './faults';
import { exceededLimit } from './yaml-limits';

const MAX_BYTES = 2_000_000;

export interface YamlFile {
  value: unknown;
  /** `file:line:column` of a path, or of as much of it as the file has. */
  locate(path: ConfigPath): string;
}

function unreadable(message: string, remedy: string): KeelsyncError {
  return new KeelsyncError('config', { code: 'CONFIG_UNREADABLE', message, remedy });
}

function readText(file: string): string {
  let bytes: Buffer | null;
  try {
    bytes = statSync(file).size > MAX_BYTES ? null : readFileSync(file);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw unreadable(
      missing ? `there is no config file ${file}` : `cannot read ${file}: ${messageOf(error)}`,
      'Name the config with --config or KEELSYNC_CONFIG, or write one with keelsync init.',
    );
  }
  if (!bytes) throw unreadable(`${file} is larger than 2 MB`, 'Check that it is the config file.');
  const text = new TextDecoder().decode(bytes);
  const bad = text.search(/[\0\uFFFD]/);
  if (bad < 0) return text.replace(/\r\n?/g, '\n');
  const line = text.slice(0, bad).split('\n').length;
  throw unreadable(`${file}:${line}: the file is not UTF-8 text`, 'Save it as UTF-8.');
}

function explainSyntax(error: YAMLError, text: string): string {
  const [at] = error.pos;
  const line = text.slice(text.lastIndexOf('\n', at) + 1).split('\n', 1)[0] ?? '';
  if (error.code === 'DUPLICATE_KEY') {
    return `the key "${/^[^:\n]*/.exec(text.slice(at))?.[0]}" appears twice; keep one`;
  }
  if (error.code === 'TAB_AS_INDENT' || /^ *\t/.test(line)) {
    return 'the line is indented with a tab; YAML needs spaces';
  }
  if (line.startsWith('```')) return 'the line is a Markdown fence; remove it and the closing one';
  if (error.code === 'MULTIPLE_DOCS') return 'a second YAML document starts here; remove the ---';
  if (error.code === 'BAD_DQ_ESCAPE') {
    return 'a backslash in double quotes starts an escape; use single quotes';
  }
  if (/[{[].*[^"']\$\{/.test(line)) return 'inside { } or [ ], put a value with ${VAR} in quotes';
  // The parser quotes what it stumbled on, which may be part of a password.
  const cause = error.message.replace(/: .*$/s, '');
  return `${cause}; check the indentation, and quote a value with ": ", " #" or a leading symbol`;
}

/** What a word processor or a web page leaves behind is valid YAML, but not what was meant. */
function pastedFault(document: Document, text: string): [number, string] | undefined {
  const space = /^ *[\u00a0\u2000-\u200b\u3000]|^ *[\w-]+:\u00a0/m.exec(text);
  let fault: [number, string] | undefined;
  visit(document, {
    Scalar(_key, { type, value, range }) {
      if (!range) return;
      const quoted = type !== 'PLAIN' && space && space.index > range[0] && space.index < range[1];
      if (quoted) space.index = -1;
      if (type === 'PLAIN' && /^[“„‘].*[”“’]$/s.test(String(value))) {
        fault ??= [range[0], 'the value is in curly quotes; use straight ones'];
      }
    },
    Alias(_key, alias) {
      if (alias.resolve(document)) return;
      fault ??= [alias.range?.[0] ?? 0, 'a value that starts with * names an anchor; quote it'];
    },
  });
  if (!space || space.index < 0) return fault;
  return [space.index, 'the line has a no-break or invisible space; use plain spaces'];
}

function offsetOf(document: Document, path: ConfigPath): number {
  let node: unknown = document.contents;
  let offset = (node as Node | null)?.range?.[0] ?? 0;
  for (const part of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === String(part))
      : undefined;
    node = isSeq(node) ? node.items[Number(part)] : pair?.value;
    offset = ((pair?.key ?? node) as Node | undefined)?.range?.[0] ?? offset;
  }
  return offset;
}

export function readYamlFile(file: string): YamlFile {
  const text = readText(file);
  const limit = exceededLimit(text);
  if (limit)
    throw unreadable(
      `${file} ${limit}`,
      'Check that it is the config file, or split it into several.',
    );
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, prettyErrors: false, logLevel: 'error' } as const;
  const document = parseDocument(text, options);
  const place = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const invalid = (faults: [number, string][]): KeelsyncError =>
    new KeelsyncError('config', {
      code: 'CONFIG_SYNTAX',
      message: faults.map(([offset, message]) => `${place(offset)}: ${message}`).join('\n'),
      remedy: 'Correct the YAML there.',
    });

  const errors = [...document.errors, ...document.warnings];
  const pasted = pastedFault(document, text);
  if (pasted) throw invalid([pasted]);
  if (errors.length > 0) {
    // After a syntax error the parser is lost, and what else it reports is noise.
    const shown = errors.filter(({ code }, index) => index === 0 || code === 'DUPLICATE_KEY');
    throw invalid(shown.map((error) => [error.pos[0], explainSyntax(error, text)]));
  }
  try {
    const value: unknown = document.toJS({ maxAliasCount: 10_000 });
    // The copy has no shared parts, and making it fails for an anchor that contains itself.
    return {
      value: JSON.parse(JSON.stringify(value)),
      locate: (path) => place(offsetOf(document, path)),
    };
  } catch (error) {
    throw invalid([[0, `its anchors cannot be expanded: ${messageOf(error).split('\n')[0]}`]]);
  }
}
