import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { importedText, starterText } from '../../config/starter';
import { redact } from '../../logging/secrets';
import type { SourceDescriptor } from '../../model/descriptor';
import { KeelsyncError, messageOf } from '../../model/errors';
import { resolveReferences } from '../../settings/references';
import { SOURCES } from '../../sources/registry';
import type { Invocation } from '../invocation';
import { EXIT, type Result } from '../output';
import { counted } from '../text';
import { configFile, isUrl } from '../whereabouts';

const URL_VARIABLE = 'KEELSYNC_SOURCE_URL';
/** Node's parser does not know the list of hosts that a replica set's URL has. */
const FURTHER_HOSTS = /,[^/@]*(?=\/)/;

/** A password stays out of the file: the URL goes by a variable, if possible one that is set. */
function urlToWrite(url: string, variable: string, notes: string[]): string {
  if (redact(url) === url) return url;
  const holder = Object.keys(process.env).find((name) => name !== '_' && process.env[name] === url);
  if (!holder)
    notes.push(`The URL holds a password, so it is not in the file. Set ${variable} to it.`);
  return `\${${holder ?? variable}}`;
}

function sourceFor(url: string | undefined): {
  kind: string;
  starter: NonNullable<SourceDescriptor['starter']>;
} {
  const source = SOURCES.find(({ starter }) => starter?.accepts(url));
  if (source?.starter && (url === undefined || isUrl(url.replace(FURTHER_HOSTS, ''))))
    return { kind: source.kind, starter: source.starter };
  throw new KeelsyncError('config', {
    code: 'STATE_URL_INVALID',
    message: 'the database URL is not one of Postgres, MySQL or MongoDB',
    remedy:
      'Write it as postgres://user@host:5432/database, or with mysql:// or mongodb://, and with any password percent-encoded.',
  });
}

function readSchema(file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new KeelsyncError('config', {
      code: 'PGSYNC_SCHEMA',
      message: `cannot read ${file}: ${messageOf(error)}`,
      remedy: "Give --from-pgsync the path of PGSync's schema.json.",
    });
  }
}

async function fromPgsync(
  file: string,
  schema: string,
  given: string | undefined,
  url: string | undefined,
): Promise<Result> {
  const { kind, starter } = sourceFor(url);
  if (!url || !starter.fromPgsync) {
    throw new KeelsyncError('config', {
      code: 'PGSYNC_SCHEMA',
      message: '--from-pgsync needs the database, whose types decide the conversion',
      remedy: 'Run keelsync init postgres://… --from-pgsync schema.json.',
    });
  }
  const imported = await starter.fromPgsync(url, schema, readSchema(schema));
  const hints: string[] = [];
  const written = new Map(
    [...new Set(imported.map((one) => one.url))].map((own, at) => [
      own,
      own === url && given !== url
        ? given
        : urlToWrite(own, at === 0 ? URL_VARIABLE : `${URL_VARIABLE}_${at + 1}`, hints),
    ]),
  );
  write(
    file,
    importedText(
      kind,
      imported.map((one) => ({ ...one, url: written.get(one.url) as string })),
    ),
  );
  const notCarriedOver = imported.flatMap(({ name, notes }) =>
    notes.map((note) => `${name}: ${note}`),
  );
  return {
    status: EXIT.done,
    json: { file, indexes: imported.map(({ name }) => name), notCarriedOver },
    text: `Wrote ${file}, with ${counted(imported.length, 'connector')}. Set each sink's url, then compare with keelsync preview.`,
    notes: [...notCarriedOver, ...hints],
  };
}

function write(file: string, text: string): void {
  try {
    writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    throw new KeelsyncError('operator', {
      code: 'CONFIG_UNWRITABLE',
      message: `cannot write ${file}: ${messageOf(error)}`,
      remedy: 'Name a file in an existing, writable folder with --config.',
    });
  }
}

export async function init({ name, flags }: Invocation): Promise<Result> {
  const file = configFile(flags);
  if (existsSync(file)) {
    throw new KeelsyncError('operator', {
      code: 'CONFIG_EXISTS',
      message: `${file} already exists`,
      remedy: 'Move it away, or name another file with --config.',
    });
  }
  const given = name || flags.url;
  const url = given && resolveReferences(given, ['the database URL']);
  if (flags.fromPgsync) return fromPgsync(file, flags.fromPgsync, given, url);
  const hints: string[] = [];
  const source = sourceFor(url);
  const starter = await source.starter.read(url ?? '');
  write(
    file,
    starterText(
      source.kind,
      url && given === url ? urlToWrite(url, URL_VARIABLE, hints) : given,
      starter,
    ),
  );
  return {
    status: EXIT.done,
    json: { file, ...starter.facts },
    text: `Wrote ${file}, which syncs ${starter.content}. Look it over, then run keelsync dev.`,
    notes: [...starter.notes, ...hints],
  };
}
