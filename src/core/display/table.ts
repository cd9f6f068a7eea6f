// An array as an HTML table: the last axis runs across, and all the others down.
import { type DType, roundTo } from '../dtype.ts';
import type { Exact, Scalar } from '../elements.ts';
import { cellsOf } from '../format.ts';
import { type Shape, formatShape, sizeOf } from '../shape.ts';
import { faint, heading, monospace, outputBlock, rule } from './markup.ts';

const mostRows = 24;
const mostColumns = 12;
const edgeItems = 4;
const mostDigits = 6;

/** The indices that a table shows along each axis. */
export function tableIndices(shape: Shape): number[][] {
  const counts = shape.slice(0, -1);
  // The outer axes give way first.
  for (let edge = edgeItems; edge >= 1; edge--) {
    for (let axis = 0; axis < counts.length && sizeOf(counts) > mostRows; axis++) {
      counts[axis] = Math.min(counts[axis], 2 * edge);
    }
  }
  counts.push(...shape.slice(-1).map((length) => (length > mostColumns ? 2 * edgeItems : length)));
  return counts.map((count, axis) =>
    Array.from({ length: count }, (_, i) => (i < count / 2 ? i : shape[axis] - count + i)),
  );
}

/** Texts that hold no markup. The first of each row is its header. A row whose index is in `ruled` starts a block. */
export function tableOf(
  header: readonly string[],
  rows: readonly (readonly string[])[],
  ruled: ReadonlySet<number> = new Set(),
): string {
  const cell = 'padding:1px 8px;text-align:right;white-space:pre;max-width:none;border:0';
  const label = (text: string): string => `<th style="${cell};font-weight:400;${faint}">${text}</th>`;
  const body = rows.map(([first, ...values], index) => {
    const cells = values.map((text) => `<td style="${cell}">${text}</td>`).join('');
    return `<tr${ruled.has(index) ? ` style="border-top:${rule}"` : ''}>${label(first)}${cells}</tr>`;
  });
  const style = `${monospace};font-size:12px;color:inherit;border-collapse:collapse;width:auto;max-width:none;margin:0`;
  return `<table style="${style}"><thead><tr style="border-bottom:${rule}">${header.map(label).join('')}</tr></thead><tbody>${body.join('')}</tbody></table>`;
}

/** Few enough digits for a row to fit the page. A whole number keeps all of its own. */
export function rounded(value: Exact, dtype: DType): Exact {
  if (typeof value === 'bigint') return value;
  if (Number.isSafeInteger(value)) return value;
  const short = roundTo(dtype, Number(value.toPrecision(mostDigits)));
  return Number.isFinite(short) ? short : value;
}

function roundedScalar(value: Scalar, dtype: DType): Scalar {
  if (typeof value !== 'object') return rounded(value, dtype);
  return { re: rounded(value.re, dtype) as number, im: rounded(value.im, dtype) as number };
}

/** An array's shape and type, above its elements or a remark. */
export function arrayBlock(shape: Shape, dtype: DType, body: string): string {
  return outputBlock('tensor', heading('tensor', `${formatShape(shape)} ${dtype}`) + body);
}

/** `values` are the elements at `tableIndices(shape)`, in row-major order. */
export function arrayHtml(shape: Shape, dtype: DType, values: readonly Scalar[]): string {
  const block = (body: string): string => arrayBlock(shape, dtype, body);
  if (sizeOf(shape) === 0) return block(`<div style="${faint}">no elements</div>`);
  const shown = tableIndices(shape);
  const columns = shown.at(-1) ?? [0];
  // Each column of a matrix has its own notation, since the columns of a data set differ in scale.
  const groups = shape.length > 1 ? columns.length : 1;
  const texts = Array.from({ length: groups }, (_, group) => {
    const own = values.filter((__, i) => i % groups === group);
    return cellsOf(
      own.map((value) => roundedScalar(value, dtype)),
      dtype,
    );
  });
  const textAt = (i: number): string => texts[i % groups][Math.floor(i / groups)].trimStart();
  if (shape.length === 0) return block(`<div style="${monospace}">${textAt(0)}</div>`);

  const cut = (cells: string[], mark: string): string[] =>
    columns.length < shape[shape.length - 1] ? cells.toSpliced(columns.length / 2, 0, mark) : cells;
  const rows: string[][] = [];
  const ruled = new Set<number>();
  let next = 0;
  const addRows = (index: readonly number[]): void => {
    const axis = index.length;
    if (axis === shape.length - 1) {
      rows.push([
        index.join(', '),
        ...cut(
          columns.map(() => (groups > 1 ? textAt(next++) : textAt(next++).trimEnd())),
          '…',
        ),
      ]);
      return;
    }
    shown[axis].forEach((at, i) => {
      const skips = i > 0 && at > shown[axis][i - 1] + 1;
      if (skips && axis < shape.length - 2) ruled.add(rows.length);
      if (skips)
        rows.push([
          '⋮',
          ...cut(
            columns.map(() => '⋮'),
            '⋱',
          ),
        ]);
      if (i > 0 && axis < shape.length - 2) ruled.add(rows.length);
      addRows([...index, at]);
    });
  };
  addRows([]);
  return block(tableOf(['', ...cut(columns.map(String), '…')], rows, ruled));
}
