// What a position of the Neo4j stream holds. A change id says where to go on, but only the server
// can order two of them. So a position also holds a time on the server's clock, and every
// transaction that was committed before that time lies at or before its id. The time serves only
// to tell when a `wait` is over, and never decides which changes are read.

import { z } from 'zod';
import type { Position } from '../../../model/change-stream';

export interface Place {
  id: string;
  /** In epoch milliseconds. */
  time: number;
}

const spelling = z.string().regex(/^\d+ ./s, 'not a position of Neo4j');

export function placeOf(position: Position): Place {
  const space = spelling.parse(position).indexOf(' ');
  return { time: Number(position.slice(0, space)), id: position.slice(space + 1) };
}

export function positionOf({ time, id }: Place): Position {
  return `${time} ${id}`;
}

export function comparePositions(a: Position, b: Position): number {
  const [one, other] = [placeOf(a), placeOf(b)];
  return one.id === other.id ? 0 : Math.sign(one.time - other.time);
}
