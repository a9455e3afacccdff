// What a connector's config says about permissions.

import type { Access } from '../model/access';
import type { ConfiguredTarget } from '../model/descriptor';
import { resolveReferences } from '../settings/references';
import type { ConnectorConfig } from './schema';
import { configuredTargets } from './traits';

export function hasOwnReaders({ settings = {} }: ConfiguredTarget): boolean {
  return 'access' in settings && settings.access !== undefined;
}

export function hasPermissions(config: ConnectorConfig): boolean {
  return !!config.source.access || configuredTargets('', config).some(hasOwnReaders);
}

/** By a target's name: where its rules come from, or undefined if it has none. */
export type AccessOf = (target: string) => Access | undefined;

export function accessOf(id: string, config: ConnectorConfig): AccessOf {
  const access = resolveReferences(config.source.access, ['source', 'access']);
  const shared: Access = {
    ...(access === true && { own: true }),
    ...(Array.isArray(access) && { fixed: [...new Set(access)].sort() }),
  };
  const withRows = new Set(
    configuredTargets(id, config)
      .filter(hasOwnReaders)
      .map(({ name }) => name),
  );
  return (target) => {
    if (withRows.has(target)) return { ...shared, rows: true };
    return access ? shared : undefined;
  };
}
