import { ShapeError } from '../core/errors.ts';
import { formatShape } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import type { Node } from '../expr/node.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import type { TensorLike } from '../tensor/operands/types.ts';
import { type ColorMapName, type ColorScale, colorScaleOf, inkOn, isColorMapName } from './drawing/colors.ts';
import { type Area, drawFrame } from './drawing/frame.ts';
import { createRaster, imageOf } from './drawing/raster.ts';
import { type Extent, extentOf, indexScale, shortNumber } from './drawing/scale.ts';
import { pixels, textAt, widest } from './drawing/text.ts';
import { Figure } from './figure.ts';
import {
  type FigureOptions,
  type Rules,
  checkPlotOptions,
  figureRules,
  flagRule,
  namesRule,
  rangeRule,
  textRule,
} from './options.ts';
import { type Values, dataNode } from './series.ts';

/** The options of `plot.heatmap`. */
export interface HeatmapOptions extends FigureOptions {
  /** `viridis` by default. `diverging` is centred on 0. */
  colors?: ColorMapName;
  /** The values at the ends of the colour bar. */
  range?: readonly [number, number];
  /** A logarithmic colour bar, which leaves out values that are not above 0. */
  logColor?: boolean;
  colorLabel?: string;
  /** Names in place of indices. */
  rowNames?: readonly string[];
  columnNames?: readonly string[];
  /** What a pixel shows of the elements that share it: the one furthest from the matrix's mean (the default), or their mean. */
  pool?: 'extreme' | 'mean';
}

const rules: Rules<HeatmapOptions> = {
  ...figureRules,
  colors: ['"viridis", "diverging" or "gray"', isColorMapName],
  range: rangeRule,
  logColor: flagRule,
  colorLabel: textRule,
  rowNames: namesRule,
  columnNames: namesRule,
  pool: ['"extreme" or "mean"', (value) => value === 'extreme' || value === 'mean'],
};

/** More cells than this are drawn as an image. */
const mostRectangles = 400;

export function matrixNode(operation: string, given: unknown): Node {
  const node = dataNode(operation, given);
  if (node.shape.length === 2) return node;
  throw new ShapeError(`${operation}: it takes a matrix, not ${formatShape(node.shape)}: use reshape or slice`);
}

/** Each cell has its value as a tooltip, and written in it if all the values fit. */
function drawCells(values: Values, [rows, columns]: readonly number[], scale: ColorScale, area: Area): string {
  const [width, height] = [area.width / columns, area.height / rows];
  const texts = Array.from(values, (value) =>
    shortNumber(value, Number.isInteger(value) && Math.abs(value) < 1e6 ? 6 : 3),
  );
  const written = height >= 16 && widest(texts) + 4 <= width;
  let [cells, labels] = ['', ''];
  texts.forEach((text, i) => {
    const [row, column] = [Math.floor(i / columns), i % columns];
    const [x, y] = [Math.round(column * width), Math.round(row * height)];
    const color: string | undefined = scale.colors[scale.indexOf(values[i])];
    const size = `width="${Math.round((column + 1) * width) - x}" height="${Math.round((row + 1) * height) - y}"`;
    if (color)
      cells += `<rect x="${x}" y="${y}" ${size} fill="${color}"><title>[${row}, ${column}] ${shortNumber(values[i], 7)}</title></rect>`;
    if (written)
      labels += textAt(pixels(x + width / 2), y + height / 2 + 4, text, color ? `fill="${inkOn(color)}"` : '');
  });
  return `<g shape-rendering="crispEdges">${cells}</g><g text-anchor="middle" pointer-events="none">${labels}</g>`;
}

function drawImage(
  values: Values,
  [rows, columns]: readonly number[],
  scale: ColorScale,
  area: Area,
  byMean: boolean,
): string {
  const raster = createRaster(Math.min(columns, area.width), Math.min(rows, area.height));
  const { width, height, cells } = raster;
  const [lowest, highest] = [new Uint8Array(cells.length).fill(255), new Uint8Array(cells.length)];
  const [sums, counts] = [new Float64Array(cells.length), new Uint32Array(cells.length)];
  let [levelSum, total] = [0, 0];
  for (let row = 0; row < rows; row++) {
    const first = Math.floor((row * height) / rows) * width;
    for (let column = 0; column < columns; column++) {
      const value = values[row * columns + column];
      const level = scale.indexOf(value);
      if (level < 0) continue;
      const cell = first + Math.floor((column * width) / columns);
      lowest[cell] = Math.min(lowest[cell], level);
      highest[cell] = Math.max(highest[cell], level);
      sums[cell] += value;
      counts[cell]++;
      levelSum += level;
      total++;
    }
  }
  counts.forEach((count, cell) => {
    if (count === 0) return;
    const extreme = (lowest[cell] + highest[cell]) / 2 < levelSum / total ? lowest[cell] : highest[cell];
    cells[cell] = 1 + (byMean ? scale.indexOf(sums[cell] / count) : extreme);
  });
  return imageOf(raster, scale.colors, area, true);
}

/** A matrix as colours, with row 0 at the top. NaN is left blank. */
export function heatmap(matrix: TensorLike, options?: HeatmapOptions): Figure {
  refuseSurplus('plot.heatmap', arguments, 2);
  const checked = checkPlotOptions('plot.heatmap', options, rules);
  const { colors = 'viridis', range, logColor, rowNames, columnNames } = checked;
  if ((matrix as unknown) instanceof SparseMatrix) {
    throw new ShapeError('plot.heatmap: it takes a dense matrix: use toDense(), or plot.spy for the pattern');
  }
  const node = matrixNode('plot.heatmap', matrix);
  const { shape } = node;
  [rowNames, columnNames].forEach((names, axis) => {
    if (!names || names.length === shape[axis]) return;
    throw new ShapeError(
      `plot.heatmap: ${names.length} ${['rowNames', 'columnNames'][axis]} do not fit ${formatShape(shape)}`,
    );
  });
  return new Figure('heatmap', checked.title, [node], (read) => {
    const values = read(node);
    const extent = extentOf([values], logColor);
    const reach = extent && colors === 'diverging' && !logColor ? Math.max(-extent[0], extent[1]) : undefined;
    const ends: Extent | undefined = range ?? (reach === undefined ? extent : [-reach, reach]);
    const scale = colorScaleOf(colors, ends, logColor);
    const frame = {
      x: indexScale(shape[1], false, columnNames),
      y: indexScale(shape[0], true, rowNames),
      colorBar: { ...scale, label: checked.colorLabel },
      aspect: shape[1] / shape[0],
      named: columnNames !== undefined,
      empty: node.size === 0,
    };
    return drawFrame(checked, frame, (area) =>
      node.size <= mostRectangles && shape[0] <= area.height && shape[1] <= area.width
        ? drawCells(values, shape, scale, area)
        : drawImage(values, shape, scale, area, checked.pool === 'mean'),
    );
  });
}
