import { existsSync, writeFileSync } from 'node:fs';
import { parse, type ConnectionOptions } from 'pg-connection-string';
import { resolveReferences } from '../../settings/references';
import { parseTableName } from '../../sources/postgres/config';
import { FILES_STARTER, postgresStarter, type StarterDatabase } from '../../config/starter';
import { KeelsyncError, messageOf } from '../../model/errors';
import { listTables } from '../../sources/postgres';
import type { Invocation } from '../invocation';
import { EXIT, type Result } from '../output';
import { counted } from '../text';
import { configFile, postgresUrl } from '../whereabouts';

const URL_VARIABLE = 'KEELSYNC_SOURCE_URL';

const parts = (url: string): ConnectionOptions => parse(url, { useLibpqCompat: true });

/** A password stays out of the file: the URL goes by a variable, if possible one that is set. */
function urlToWrite(given: string, url: string): string {
  if (given !== url || !parts(url).password) return given;
  const holder = Object.keys(process.env).find((name) => name !== '_' && process.env[name] === url);
  return `\${${holder ?? URL_VARIABLE}}`;
}

async function readDatabase(given: string): Promise<StarterDatabase> {
  const url = postgresUrl(resolveReferences(given, ['the database URL']), 'the database URL');
  const all = await listTables(url);
  // The state store may share the database.
  const tables = all.filter(({ name }) => parseTableName(name).schema !== 'keelsync');
  if (!tables.some(({ hasKey }) => hasKey)) {
    throw new KeelsyncError('operator', {
      code: 'NO_TABLES',
      message: 'the database has no table with a primary key',
      remedy: 'Check the database name in the URL, or run keelsync init without one.',
    });
  }
  return { name: parts(url).database ?? '', url: urlToWrite(given, url), tables };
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
  const database = given === undefined ? undefined : await readDatabase(given);
  write(file, database ? postgresStarter(database) : FILES_STARTER);

  const named = (hasKey: boolean): string[] =>
    database?.tables.filter((table) => table.hasKey === hasKey).map((table) => table.name) ?? [];
  const [tables, withoutKey] = [named(true), named(false)];
  const unset = database?.url === `\${${URL_VARIABLE}}` && process.env[URL_VARIABLE] !== given;
  const content = database ? counted(tables.length, 'table') : 'the Markdown files beside it';
  return {
    status: EXIT.done,
    json: { file, tables, withoutKey },
    text: `Wrote ${file}, which syncs ${content}. Look it over, then run keelsync dev.`,
    notes: [
      withoutKey.length > 0 && `Left out for lack of a primary key: ${withoutKey.join(', ')}`,
      unset && `The URL holds a password, so it is not in the file. Set ${URL_VARIABLE} to it.`,
    ].filter((note) => note !== false),
  };
}
