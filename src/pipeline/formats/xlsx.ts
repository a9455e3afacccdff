import readXlsxFile from 'read-excel-file/node';
import { type Outline, rowOf } from '../outline';
import { openArchive } from './archive';
import type { Job } from './job';
import { all } from './office-xml';

/** Excel shows 15 digits; the stored ones beyond them are rounding noise. */
const DIGITS = 15;

function cellText(value: unknown): string {
  if (typeof value === 'number') return String(Number(value.toPrecision(DIGITS)));
  if (!(value instanceof Date)) return String(value ?? '');
  // A time of day alone is stored as a moment of the day before Excel's calendar begins.
  const [day = '', time = ''] =
    new Date(Math.round(+value / 1000) * 1000).toJSON()?.split(/[T.]/) ?? [];
  return day.startsWith('1899-') ? time : time === '00:00:00' ? day : `${day} ${time}`;
}

export async function parseXlsx(job: Job): Promise<Outline> {
  const archive = await openArchive(job);
  const workbook = await archive.xml('xl/workbook.xml');
  const hidden = (workbook ? all(workbook, 'sheet') : [])
    .filter(({ attribs }) => (attribs.state ?? 'visible') !== 'visible')
    .map(({ attribs }) => attribs.name);
  const blocks = (await readXlsxFile(job.bytes)).flatMap(({ sheet, data }) => {
    if (hidden.includes(sheet)) return [];
    // A sheet that is a chart comes without data, whatever the library's types say.
    const rows = (data ?? []).map((row) => rowOf(row.map(cellText))).filter(Boolean);
    return rows.length > 0 ? [{ text: sheet, level: 2 }, { text: rows.join('\n') }] : [];
  });
  return { title: await archive.title(), blocks };
}
