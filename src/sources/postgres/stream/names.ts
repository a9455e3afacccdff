import type { PostgresSourceConfig } from '../config';
import type { AdapterContext } from '../../../model/context';
import { hashOf } from '../../../model/digest';

export interface StreamNames {
  slot: string;
  publication: string;
  /** Named in the config, so the user may have made it. */
  ownSlot: boolean;
  ownPublication: boolean;
}

const MAX_ID_LENGTH = 36;

/** Fits the 63 bytes and the alphabet of a slot name. The hash keeps `a-b` apart from `a_b`. */
function defaultName({ installation, connectorId }: AdapterContext): string {
  const plain = connectorId.replace(/[^a-z0-9_]/g, '_').slice(0, MAX_ID_LENGTH);
  const suffix = plain === connectorId ? '' : `_${hashOf(connectorId).slice(0, 8)}`;
  return `keelsync_${installation ?? 'new'}_${plain}${suffix}`;
}

export function streamNames(config: PostgresSourceConfig, context: AdapterContext): StreamNames {
  return {
    slot: config.slot ?? defaultName(context),
    publication: config.publication ?? defaultName(context),
    ownSlot: config.slot !== undefined,
    ownPublication: config.publication !== undefined,
  };
}
