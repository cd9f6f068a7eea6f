import { colorOf, counted } from '../core/display/markup.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import { type Pattern, countPattern, patternOf, patternPath } from '../sparse/pattern.ts';
import type { TensorLike } from '../tensor/operands/types.ts';
import { hexByte } from './drawing/colors.ts';
import { type Area, type Drawing, drawFrame } from './drawing/frame.ts';
import { createRaster, imageOf } from './drawing/raster.ts';
import { indexScale } from './drawing/scale.ts';
import { Figure } from './figure.ts';
import { matrixNode } from './heatmap.ts';
import { type FigureOptions, checkPlotOptions, figureRules } from './options.ts';
import type { Values } from './series.ts';

/** More cells than this are drawn as an image, where the fuller ones are more opaque. */
const mostSquares = 2000;
const shades = 8;
/** The side in pixels of a cell that stands for many elements, so that a lone one can be seen. */
const pooledCell = 2;

function drawPattern(pattern: Pattern, area: Area): string {
  const { rows, columns, counts } = pattern;
  const [width, height] = [area.width / columns, area.height / rows];
  if (counts.reduce((filled, count) => filled + Math.min(count, 1), 0) <= mostSquares) {
    const path = patternPath(pattern, Math.min(width, height) >= 6 ? 0.125 : 0);
    return `<path transform="scale(${width} ${height})" d="${path}" fill="${colorOf(0)}"/>`;
  }
  const raster = createRaster(columns, rows);
  const fullest = counts.reduce((most, count) => Math.max(most, count));
  counts.forEach((count, i) => (raster.cells[i] = Math.ceil((Math.log1p(count) / Math.log1p(fullest)) * shades)));
  const colors = Array.from({ length: shades }, (_, i) => colorOf(0) + hexByte(120 + (135 * i) / (shades - 1)));
  return imageOf(raster, colors, area, true);
}

function draw(
  options: FigureOptions,
  shape: readonly number[],
  values: Values,
  pattern: (rows: number, columns: number) => Pattern,
): Drawing {
  let nonzeros = 0;
  for (let i = 0; i < values.length; i++) if (values[i] !== 0) nonzeros++;
  const [rows, columns] = shape;
  const frame = {
    x: indexScale(columns, false),
    y: indexScale(rows, true),
    aspect: columns / rows,
    empty: rows * columns === 0,
    note: `${rows} × ${columns}, ${counted(nonzeros, 'nonzero')}`,
  };
  const cellsIn = (pixels: number, length: number): number =>
    length <= pixels ? length : Math.floor(pixels / pooledCell);
  return drawFrame(options, frame, (area) =>
    drawPattern(pattern(cellsIn(area.height, rows), cellsIn(area.width, columns)), area),
  );
}

/** Where a sparse or dense matrix is not 0. However large it is, each such element leaves a mark. */
export function spy(matrix: SparseMatrix | TensorLike, options?: FigureOptions): Figure {
  refuseSurplus('plot.spy', arguments, 2);
  const checked = checkPlotOptions<FigureOptions>('plot.spy', options, figureRules);
  if (matrix instanceof SparseMatrix) {
    const { csr } = matrix;
    return new Figure('spy plot', checked.title, [], () =>
      draw(checked, csr.shape, csr.values, (rows, columns) => patternOf(csr, rows, columns)),
    );
  }
  const node = matrixNode('plot.spy', matrix);
  const { shape } = node;
  return new Figure('spy plot', checked.title, [node], (read) => {
    const values = read(node);
    return draw(checked, shape, values, (rows, columns) =>
      countPattern(shape, rows, columns, (count) => {
        for (let i = 0; i < values.length; i++) if (values[i] !== 0) count(Math.floor(i / shape[1]), i % shape[1]);
      }),
    );
  });
}
