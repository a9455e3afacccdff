// Draws each comparison as a pair of bars. Pairs differ in scale, so each is drawn to its own.

import type { Row } from './figures';

const [WIDTH, BAR_WIDTH, PAIR_HEIGHT, MARGIN] = [720, 380, 64, 12];

const STYLE = `
  text { font: 13px system-ui, sans-serif; fill: #1f2328 }
  .work { font-weight: 600 }
  .page { fill: #fff } .ours { fill: #0969da } .theirs { fill: #8c959f }
  @media (prefers-color-scheme: dark) {
    text { fill: #e6edf3 } .page { fill: #0d1117 } .ours { fill: #4493f8 } .theirs { fill: #6e7681 }
  }`;

const escaped = (text: string): string =>
  text.replaceAll('`', '').replaceAll('&', '&amp;').replaceAll('<', '&lt;');

export function chartOf(rows: Row[]): string {
  const pairs = rows.flatMap(({ work, bars }) => (bars ? { work, ...bars } : []));
  const drawn = pairs.map(({ work, ours, name, theirs }, at) => {
    const top = MARGIN + at * PAIR_HEIGHT;
    function bar(kind: string, label: string, seconds: number, y: number): string {
      const width = Math.round((BAR_WIDTH * seconds) / Math.max(ours, theirs));
      return (
        `<rect class="${kind}" x="${MARGIN}" y="${y}" width="${width}" height="14" rx="2"/>` +
        `<text x="${MARGIN + width + 6}" y="${y + 12}">${seconds.toFixed(1)} s, ${escaped(label)}</text>`
      );
    }
    return [
      `<text class="work" x="${MARGIN}" y="${top + 12}">${escaped(work)}</text>`,
      bar('ours', 'Keelsync', ours, top + 19),
      bar('theirs', name, theirs, top + 36),
    ].join('\n');
  });
  const height = MARGIN + pairs.length * PAIR_HEIGHT;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img">
<title>Median times of Keelsync and its baselines. Shorter is better.</title>
<style>${STYLE}
</style>
<rect class="page" width="100%" height="100%"/>
${drawn.join('\n')}
</svg>
`;
}
