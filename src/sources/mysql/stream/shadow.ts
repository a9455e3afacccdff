// Remembers in the state store which children each parent has, since a cascade leaves no trace of them.
//
// A shelf always holds every row as it was at the stream's position, and may hold more. So a row is
// added before its change is handed out, and one that seems gone is only marked. It is dropped once
// the source has confirmed that, and the stream can no longer replay anything from before that answer.

import type { Position } from '../../../model/change-stream';
import { hashOf } from '../../../model/digest';
import { joinKey } from '../../../model/ids';
import type { Memory } from '../../../model/memory';
import { keyColumnsOf } from '../../sql/schema';
import type { Column, Table } from '../catalog/catalog';
import type { Database } from '../database';
import { comparePositions, positionOf } from '../log/position';
import { evaluate, type Image } from '../log/rows';
import { logEnd } from '../log/server';
import { amongSql, columnSql, partsSql, storedText } from '../read/keys';
import { spooledRows } from '../read/spool';
import { quoteText } from '../tokens';
import type { Lineage, Link } from './lineage';

const PAGE = 2000;
const SWEPT_AT_ONCE = 10_000;
const MARK = '?';

type Values = (string | null)[];

export const valuesIn = (image: Image, columns: Column[]): Image =>
  columns.map(({ number }) => image[number]);

export function imageOf(values: Image, columns: Column[], rest: Image = []): Image {
  const image = [...rest];
  columns.forEach(({ number }, at) => (image[number] = values[at]));
  return image;
}

export function isWhole(values: Image): values is string[] {
  return values.every((value) => typeof value === 'string');
}

/** The rows of a table that meet a condition, as of one moment. Its alias is `t`. */
export async function* imagesWhere(
  db: Database,
  table: Table,
  columns: Column[],
  condition: string,
): AsyncGenerator<Image[]> {
  const sql = `SELECT ${partsSql('t', columns).join(', ')} FROM ${table.sql} t WHERE ${condition}`;
  for await (const rows of spooledRows<Values>(db, sql, PAGE))
    yield rows.map((row) => imageOf(row, columns));
}

export function matchSql(columns: Column[], values: string[][]): string {
  return amongSql(
    columns.map((column) => columnSql('t', column)),
    columns,
    values.map(joinKey),
  );
}

export interface Shadow {
  fill(): Promise<void>;
  add(images: Image[]): Promise<void>;
  markGone(images: Image[]): Promise<void>;
  /** For each of a link's values, the start of its children's entries. */
  prefixesOf(link: Link, values: string[][]): Promise<string[]>;
  childrenOf(prefix: string): AsyncGenerator<Image[]>;
  /** Takes the next step towards dropping marked rows. `acknowledged` must be recent. */
  sweep(acknowledged: Position): Promise<void>;
}

export function openShadow(db: Database, memory: Memory, lineage: Lineage, table: Table): Shadow {
  const shelf = lineage.shelves.get(table) as string;
  const columns = lineage.columns.get(table) as Column[];
  const links = lineage.links.filter(({ child, way }) => child === table && way === 'shadowed');
  const textOf = (image: Image): string => JSON.stringify(valuesIn(image, columns));
  const parse = (text: string): Image => imageOf(JSON.parse(text) as Values, columns);
  const short = (text: string): string => (text.length > 32 ? hashOf(text) : text);
  /** Rows that the source lacked at `until`. One that is added or marked meanwhile is left alone. */
  let round: { until: Position; marked: Set<string>; present: Set<string> } | undefined;
  let mayHaveMarks = true;

  /** A child belongs to every parent that its collation takes for equal, so text goes by its weights. */
  async function prefixesOf(link: Link, values: string[][]): Promise<string[]> {
    const weighed = values.map((parts) =>
      link.columns.map(({ charset, collation }, at) => {
        const text = charset && quoteText(storedText(parts[at] as string));
        return (
          text &&
          `HEX(WEIGHT_STRING(CONVERT(RTRIM(${text}) USING ${charset}) COLLATE ${collation}))`
        );
      }),
    );
    const weights = await evaluate(
      db,
      weighed.flat().filter((sql) => sql !== null),
    );
    return values.map((parts, n) => {
      const normal = parts.map((part, at) => weights.get(weighed[n]?.[at] ?? '') ?? part);
      return `${links.indexOf(link)} ${short(JSON.stringify(normal))} `;
    });
  }

  async function entriesOf(images: Image[]): Promise<Map<string, string>> {
    const entries = new Map<string, string>();
    for (const link of links) {
      const children = images.filter((image) => isWhole(valuesIn(image, link.columns)));
      const values = children.map((image) => valuesIn(image, link.columns) as string[]);
      for (const [at, prefix] of (await prefixesOf(link, values)).entries()) {
        const text = textOf(children[at] as Image);
        entries.set(prefix + short(text), text);
      }
    }
    return entries;
  }

  async function put(images: Image[], entries: Map<string, string>): Promise<void> {
    for (const image of round ? images : []) round?.marked.delete(textOf(image));
    if (entries.size > 0) await memory.put(shelf, entries);
  }
  const add = async (images: Image[]): Promise<void> => put(images, await entriesOf(images));

  /** Those of the rows that the source has now. */
  async function presentAmong(images: Image[]): Promise<Set<string>> {
    const key = keyColumnsOf(table);
    const ways = key
      ? [columns.filter(({ name }) => key.includes(name))]
      : links.map((link) => link.columns);
    const present = new Set<string>();
    for (let start = 0; start < images.length; start += 1000) {
      const some = images.slice(start, start + 1000);
      const asked = new Set(some.map(textOf));
      const conditions = ways.map((way) =>
        matchSql(way, some.map((image) => valuesIn(image, way)).filter(isWhole)),
      );
      for await (const rows of imagesWhere(db, table, columns, conditions.join(' OR ')))
        for (const text of rows.map(textOf)) if (asked.has(text)) present.add(text);
    }
    return present;
  }

  return {
    add,
    prefixesOf,

    async fill() {
      for await (const images of imagesWhere(db, table, columns, 'TRUE')) await add(images);
    },

    async markGone(images) {
      mayHaveMarks ||= images.length > 0;
      await put(images, new Map(images.map(textOf).map((text) => [MARK + short(text), text])));
    },

    async *childrenOf(prefix) {
      // Most parents have few children, and a page runs on into those of the next.
      for (let [after, limit] = [prefix, 32]; ; limit = Math.min(PAGE, 8 * limit)) {
        const page = [...(await memory.page(shelf, after, limit))];
        const own = page.filter(([key]) => key.startsWith(prefix));
        if (own.length > 0) yield own.map(([, text]) => parse(text));
        if (own.length < limit) return;
        after = own.at(-1)?.[0] as string;
      }
    },

    async sweep(acknowledged) {
      if (round && comparePositions(acknowledged, round.until) >= 0) {
        const { marked, present } = round;
        round = undefined;
        const gone = await entriesOf([...marked].filter((text) => !present.has(text)).map(parse));
        await memory.delete(shelf, [
          ...gone.keys(),
          ...[...marked].map((text) => MARK + short(text)),
        ]);
      }
      if (round || !mayHaveMarks) return;
      // The mark sorts behind the digits with which all other entries start.
      const marked = new Set((await memory.page(shelf, MARK, SWEPT_AT_ONCE)).values());
      mayHaveMarks = marked.size > 0;
      if (!mayHaveMarks) return;
      const present = await presentAmong([...marked].map(parse));
      round = { marked, present, until: positionOf(await db.together(logEnd)) };
    },
  };
}
