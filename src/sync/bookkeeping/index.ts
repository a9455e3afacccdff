// The one place where the engine chooses between a stream and a scan.

import type { Mode } from '../../model/lifecycle';
import type { Connector } from '../../state/connectors';
import type { Bookkeeping } from './contract';
import { withCursor } from './with-cursor';
import { withLedger } from './with-ledger';

const BY_MODE: Record<Mode, Bookkeeping> = { stream: withCursor, scan: withLedger };

export function bookkeepingOf({ mode }: Pick<Connector, 'mode'>): Bookkeeping {
  return BY_MODE[mode];
}
