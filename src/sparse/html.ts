// A sparse matrix as HTML: a small picture of its pattern beside its first and last entries.
import { colorOf, counted, heading, outputBlock, rule } from '../core/display/markup.ts';
import { rounded, tableOf } from '../core/display/table.ts';
import { cellsOf } from '../core/format.ts';
import { formatShape } from '../core/shape.ts';
import { type Csr, dtypeOf } from './csr.ts';
import { patternOf, patternPath } from './pattern.ts';

const mostEntries = 8;
const mostCells = 60;
const pictureSize = 180;

function pictureOf(csr: Csr): string {
  const longest = Math.max(...csr.shape);
  const [height, width] = csr.shape.map((length) => Math.max(Math.round((length / longest) * pictureSize), 12));
  const cellsIn = (pixels: number): number => Math.floor((pixels / pictureSize) * mostCells);
  const pattern = patternOf(csr, cellsIn(height), cellsIn(width));
  const style = `flex:none;width:${width}px;height:${height}px;border:${rule}`;
  return (
    `<svg viewBox="0 0 ${pattern.columns} ${pattern.rows}" preserveAspectRatio="none" style="${style}" role="img" aria-label="pattern">` +
    `<path d="${patternPath(pattern, longest <= 30 ? 0.125 : 0)}" fill="${colorOf(0)}"/></svg>`
  );
}

function entriesOf(csr: Csr): string {
  const { indptr, indices, values } = csr;
  const count = Math.min(indices.length, mostEntries);
  const shown = Array.from({ length: count }, (_, i) => (i < count / 2 ? i : indices.length - count + i));
  const texts = cellsOf(
    shown.map((at) => rounded(values[at], dtypeOf(csr))),
    dtypeOf(csr),
  );
  let row = 0;
  const rows = shown.map((at, i) => {
    while (indptr[row + 1] <= at) row++;
    return [`${row}, ${indices[at]}`, texts[i].trimStart()];
  });
  return tableOf(['row, column', 'value'], count < indices.length ? rows.toSpliced(count / 2, 0, ['⋮', '⋮']) : rows);
}

export function sparseHtml(csr: Csr): string {
  const { shape, indices } = csr;
  const facts = `${formatShape(shape)} ${dtypeOf(csr)}, ${counted(indices.length, 'entry', 'entries')}`;
  if (indices.length === 0) return outputBlock('sparse', heading('sparse matrix', facts));
  const percent = Number(((100 * indices.length) / (shape[0] * shape[1])).toPrecision(2));
  return outputBlock(
    'sparse',
    heading('sparse matrix', `${facts} (${percent}%)`) +
      `<div style="display:flex;flex-wrap:wrap;gap:16px;align-items:flex-start">${pictureOf(csr)}${entriesOf(csr)}</div>`,
  );
}
