import { existsSync, writeFileSync } from 'node:fs';
import { starterText } from '../../config/starter';
import { redact } from '../../logging/secrets';
import type { Starter } from '../../model/descriptor';
import { KeelsyncError, messageOf } from '../../model/errors';
import { resolveReferences } from '../../settings/references';
import { SOURCES } from '../../sources/registry';
import type { Invocation } from '../invocation';
import { EXIT, type Result } from '../output';
import { configFile, isUrl } from '../whereabouts';

const URL_VARIABLE = 'KEELSYNC_SOURCE_URL';

/** A password stays out of the file: the URL goes by a variable, if possible one that is set. */
function urlToWrite(given: string, url: string): string {
  if (given !== url || redact(url) === url) return given;
  const holder = Object.keys(process.env).find((name) => name !== '_' && process.env[name] === url);
  return `\${${holder ?? URL_VARIABLE}}`;
}

async function readStarter(url: string | undefined): Promise<{ kind: string; starter: Starter }> {
  const source = SOURCES.find(({ starter }) => starter?.accepts(url));
  if (!source?.starter || (url !== undefined && !isUrl(url))) {
    throw new KeelsyncError('config', {
      code: 'STATE_URL_INVALID',
      message: 'the database URL is not a Postgres URL',
      remedy: 'Write it as postgres://user@host:5432/database, with any password percent-encoded.',
    });
  }
  return { kind: source.kind, starter: await source.starter.read(url ?? '') };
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
  const written = given && url && urlToWrite(given, url);
  const { kind, starter } = await readStarter(url);
  write(file, starterText(kind, written, starter));

  const unset = written === `\${${URL_VARIABLE}}` && process.env[URL_VARIABLE] !== url;
  const hint = `The URL holds a password, so it is not in the file. Set ${URL_VARIABLE} to it.`;
  return {
    status: EXIT.done,
    json: { file, ...starter.facts },
    text: `Wrote ${file}, which syncs ${starter.content}. Look it over, then run keelsync dev.`,
    notes: [...starter.notes, ...(unset ? [hint] : [])],
  };
}
