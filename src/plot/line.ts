import { colorOf, palette } from '../core/display/markup.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { isTypedArray } from '../tensor/operands/data.ts';
import { Handle } from '../tensor/operands/handle.ts';
import { isRecord } from '../tensor/operands/structure.ts';
import { type Area, drawFrame } from './drawing/frame.ts';
import { strokeOf } from './drawing/legend.ts';
import { type Points, paintLine, polylineOf } from './drawing/polyline.ts';
import { createRaster, imageOf } from './drawing/raster.ts';
import { Figure } from './figure.ts';
import { type AxesOptions, axesRules, checkPlotOptions } from './options.ts';
import { frameOfPoints } from './points.ts';
import { type Series, columnsOf, namesOf, placesOf, valuesOf, withDates } from './series.ts';

/** The options of `plot.line`. */
export type LineOptions = AxesOptions;

/** For each column of pixels, over all series. Past this, the lines are drawn as an image. */
const mostVertices = 24;

function drawLines(series: readonly Points[], area: Area): string {
  let room = mostVertices * area.width;
  let content = '';
  for (const [index, points] of series.entries()) {
    const polyline = polylineOf(points, area, room);
    if (!polyline) {
      const raster = createRaster(area.width, area.height);
      series.forEach((each, i) => paintLine(each, area, raster, (i % palette.length) + 1));
      return imageOf(raster, palette, area, false);
    }
    const { path, dots, vertices } = polyline;
    room -= vertices;
    if (path) content += `<path d="${path}" ${strokeOf(index)}/>`;
    if (dots) content += `<path d="${dots}" stroke="${colorOf(index)}" stroke-width="5"/>`;
  }
  return `<g fill="none" stroke-width="1.6" stroke-linejoin="round" stroke-linecap="round">${content}</g>`;
}

/** Whether the second of two arguments is the options, and not a record of series. */
function isOptions(given: unknown): boolean {
  if (!isRecord(given)) return given === undefined;
  const isData = (value: unknown): boolean => value instanceof Handle || Array.isArray(value) || isTypedArray(value);
  const entries = Object.entries(given);
  return entries.length === 0 || entries.some(([name, value]) => Object.hasOwn(axesRules, name) || !isData(value));
}

/** Each series of `y` against its indices. */
export function line(y: Series, options?: LineOptions): Figure;
/**
 * Each series of `y` against `x`, which is one vector or one for each series, joined in order.
 * NaN leaves a gap, and no peak is lost however many points there are.
 */
export function line(x: Series, y: Series, options?: LineOptions): Figure;
export function line(first: unknown, second?: unknown, third?: unknown): Figure {
  refuseSurplus('plot.line', arguments, 3);
  const alone = third === undefined && isOptions(second);
  const options = checkPlotOptions<LineOptions>('plot.line', alone ? second : third, axesRules);
  const columns = columnsOf('plot.line', alone ? first : second);
  const xs = alone ? [] : placesOf('plot.line', first, columns);
  const names = namesOf(
    'plot.line',
    columns.map(({ name }) => name),
    options.labels,
  );
  const ys = columns.map(({ node }) => node);
  return new Figure('line plot', options.title, [...xs, ...ys], (read) => {
    const longest = columns.reduce((most, { length }) => Math.max(most, length), 0);
    const indices = new Int32Array(alone ? longest : 0).map((_, i) => i);
    const series = columns.map((column, i) => ({ x: alone ? indices : read(xs[i]), y: valuesOf(column, read) }));
    const frame = {
      ...frameOfPoints(series, withDates(options, xs, ys), true),
      legend: { names, symbol: 'line' } as const,
    };
    return drawFrame(options, frame, (area) => drawLines(series, area));
  });
}
