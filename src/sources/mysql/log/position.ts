// What a position in the binary log holds. File and offset are exact on the server that wrote them,
// and the GTIDs find the same place on any other.

import { z } from 'zod';
import type { Position } from '../../../model/change-stream';
import { covers } from './gtids';

const place = z.object({
  server: z.string(),
  file: z.string(),
  offset: z.number(),
  /** When the file was begun. A server that was restored writes other files under the same names. */
  born: z.number().optional(),
  /** All that lies before, unless the server has no GTIDs. */
  gtids: z.string().optional(),
});

export type Place = z.output<typeof place>;

export const placeOf = (position: Position): Place => place.parse(JSON.parse(position));

export function positionOf({ server, file, offset, born, gtids }: Place): Position {
  return JSON.stringify({ server, file, offset, born, gtids });
}

export type Offset = Pick<Place, 'file' | 'offset'>;

const numberOf = (file: string): number => Number(/\d*$/.exec(file)?.[0]);

/** For two places on one server. */
export function compareOffsets(a: Offset, b: Offset): number {
  return Math.sign(numberOf(a.file) - numberOf(b.file) || a.offset - b.offset);
}

export function comparePositions(first: Position, second: Position): number {
  const [a, b] = [placeOf(first), placeOf(second)];
  if (a.server === b.server) return compareOffsets(a, b);
  if (a.gtids === undefined || b.gtids === undefined || !covers(a.gtids, b.gtids)) return -1;
  return covers(b.gtids, a.gtids) ? 0 : 1;
}
