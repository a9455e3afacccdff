// Every kind of source. A new kind is a folder with a descriptor, and one entry in the list below.
import type { AdapterContext } from '../model/context';
import type { SourceDescriptor } from '../model/descriptor';
import type { Source } from '../model/source';
import { confluence } from './confluence/descriptor';
import { custom } from './custom/descriptor';
import { files } from './files/descriptor';
import { mongodb } from './mongodb/descriptor';
import { mysql } from './mysql/descriptor';
import { neo4j } from './neo4j/descriptor';
import { odata } from './odata/descriptor';
import { postgres } from './postgres/descriptor';
import { s3 } from './s3/descriptor';
import { web } from './web/descriptor';

export const SOURCES = [postgres, mysql, mongodb, neo4j, files, s3, web, confluence, odata, custom];

/** `config` has passed the schema, so its kind is registered. */
export function sourceDescriptor(config: { kind: string }): SourceDescriptor {
  return SOURCES.find(({ kind }) => kind === config.kind) as SourceDescriptor;
}

/** `config` has its references resolved. */
export function openSource<Config extends { kind: string }>(
  config: Config,
  context: AdapterContext,
): Promise<Source> {
  return sourceDescriptor(config).open(config, context);
}
