/** What a position of the Postgres stream holds, and how it is spelled. */
import { z } from 'zod';
import type { Position } from '../../../model/change-stream';

/** A byte offset in the write-ahead log. */
export type Lsn = bigint;

export interface Place {
  lsn: Lsn;
  /** A promotion or a point-in-time recovery starts a new timeline. */
  timeline?: number;
  /**
   * Where the last streamed commit begins, or the stream itself. No published change lies between
   * that commit and `lsn`. A server restored from a copy keeps its timeline, but fails this test.
   */
  anchor: Lsn;
  /** The time of the commit at `anchor`, in microseconds, if there is one. */
  anchorTime?: bigint;
}

const spelling = z.string().regex(/^\d+(:\d+:\d+(:\d+)?)?$/, 'not a position of Postgres');

/** Bare digits name a place in whichever history the server has. */
export function placeOf(position: Position): Place {
  const [lsn = 0n, timeline, anchor = lsn, anchorTime] = spelling
    .parse(position)
    .split(':')
    .map(BigInt);
  return {
    lsn,
    timeline: timeline === undefined ? undefined : Number(timeline),
    anchor,
    anchorTime,
  };
}

export function positionOf({ lsn, timeline, anchor, anchorTime }: Place): Position {
  if (timeline === undefined) return String(lsn);
  return [lsn, timeline, anchor, anchorTime].filter((part) => part !== undefined).join(':');
}

export function comparePositions(a: Position, b: Position): number {
  return Math.sign(Number(placeOf(a).lsn - placeOf(b).lsn));
}

export function formatLsn(lsn: Lsn): string {
  return `${(lsn >> 32n).toString(16)}/${(lsn & 0xffffffffn).toString(16)}`;
}
