import { palette } from '../core/display/markup.ts';
import { LinfuseError } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import type { TensorLike } from '../tensor/operands/types.ts';
import { colorScaleOf, hexByte } from './drawing/colors.ts';
import { type Area, drawFrame } from './drawing/frame.ts';
import type { Points } from './drawing/polyline.ts';
import { createRaster, imageOf } from './drawing/raster.ts';
import { extentOf } from './drawing/scale.ts';
import { pixels } from './drawing/text.ts';
import { Figure } from './figure.ts';
import { type AxesOptions, type Rules, axesRules, checkPlotOptions, dataRule, textRule } from './options.ts';
import { frameOfPoints } from './points.ts';
import {
  type Series,
  type Values,
  checkLength,
  columnsOf,
  namesOf,
  placesOf,
  valuesOf,
  vectorNode,
  withDates,
} from './series.ts';

/** The options of `plot.scatter`. */
export interface ScatterOptions extends AxesOptions {
  /** The group of each point. Each has a colour, and group `i` is named by `labels[i]`. */
  groups?: TensorLike;
  /** A value for each point, shown by its colour and a colour bar. */
  color?: TensorLike;
  colorLabel?: string;
}

const rules: Rules<ScatterOptions> = { ...axesRules, groups: dataRule, color: dataRule, colorLabel: textRule };

/** More points than this are drawn as an image. */
const mostCircles = 3000;
/** The steps of opacity that show how many points share a pixel. */
const shades = 16;

/** Points with a colour each, as an index into a list. */
interface Dots extends Points {
  colorAt(point: number): number;
}

function eachDot(series: readonly Dots[], area: Area, visit: (x: number, y: number, color: number) => void): void {
  for (const { x, y, colorAt } of series) {
    for (let i = 0; i < y.length; i++) {
      const [across, down] = [area.x(x[i]), area.y(y[i])];
      if (across >= 0 && across <= area.width && down >= 0 && down <= area.height) visit(across, down, colorAt(i));
    }
  }
}

function drawCircles(series: readonly Dots[], colors: readonly string[], area: Area, count: number): string {
  const radius = count > 500 ? 2 : 3;
  let content = '';
  eachDot(series, area, (x, y, color) => {
    content += `<circle cx="${pixels(x)}" cy="${pixels(y)}" r="${radius}" fill="${colors[color]}"/>`;
  });
  // The ends of a colour map come close to a light or a dark page.
  const outline = colors === palette ? '' : ' stroke="currentColor" stroke-opacity=".45" stroke-width=".7"';
  return `<g fill-opacity=".8"${outline}>${content}</g>`;
}

/** Every point is drawn, so an outlier stays visible. With few colours, the palette has room to shade by density. */
function drawCloud(series: readonly Dots[], colors: readonly string[], area: Area): string {
  const raster = createRaster(area.width, area.height);
  const { width, height, cells } = raster;
  const counts = new Uint32Array(cells.length);
  eachDot(series, area, (x, y, color) => {
    const [column, row] = [Math.min(Math.floor(x), width - 1), Math.min(Math.floor(y), height - 1)];
    for (let i = Math.max(row - 1, 0); i <= Math.min(row + 1, height - 1); i++) {
      for (let j = Math.max(column - 1, 0); j <= Math.min(column + 1, width - 1); j++) {
        cells[i * width + j] = color + 1;
        counts[i * width + j]++;
      }
    }
  });
  if (colors.length * shades > 255) return imageOf(raster, colors, area, false);
  const densest = Math.log(counts.reduce((most, count) => Math.max(most, count), 2));
  counts.forEach((count, i) => {
    if (count > 0) cells[i] = 1 + (cells[i] - 1) * shades + Math.round((Math.log(count) / densest) * (shades - 1));
  });
  const shaded = colors.flatMap((color) =>
    Array.from({ length: shades }, (_, i) => color + hexByte(110 + (145 * i) / (shades - 1))),
  );
  return imageOf(raster, shaded, area, false);
}

/** The groups in rising order, with their names. With labels, a group keeps its colour even if earlier ones are empty. */
function groupsOf(values: Values, labels: readonly string[] | undefined): Map<number, string> {
  const present = new Set(Array.from(values).filter((value) => !Number.isNaN(value)));
  const groups = new Map(labels?.entries());
  for (const value of [...present].sort((a, b) => a - b)) if (!groups.has(value)) groups.set(value, String(value));
  return groups;
}

/** A point for each `x` and `y`. A point whose place, group or colour is NaN is left out, and counted under the plot. */
export function scatter(x: Series, y: Series, options?: ScatterOptions): Figure {
  refuseSurplus('plot.scatter', arguments, 3);
  const checked = checkPlotOptions('plot.scatter', options, rules);
  const columns = columnsOf('plot.scatter', y);
  const xs = placesOf('plot.scatter', x, columns);
  const ys = columns.map(({ node }) => node);
  const keys = (['groups', 'color'] as const).filter((name) => checked[name] !== undefined);
  if (keys.length > 1 || (keys.length === 1 && columns.length !== 1)) {
    throw new LinfuseError('plot.scatter: colour can show only one thing: give several series, groups or color');
  }
  const key = keys.length === 1 ? vectorNode('plot.scatter', keys[0], checked[keys[0]]) : undefined;
  if (key) checkLength('plot.scatter', keys[0], key.size, xs[0]);
  const ownNames = key
    ? []
    : namesOf(
        'plot.scatter',
        columns.map(({ name }) => name),
        checked.labels,
      );

  return new Figure('scatter plot', checked.title, [...xs, ...ys, ...(key ? [key] : [])], (read) => {
    const values = key ? read(key) : [];
    const groups = keys[0] === 'groups' ? groupsOf(values, checked.labels) : undefined;
    const placeOfGroup = new Map([...(groups?.keys() ?? [])].map((group, i) => [group, i % palette.length]));
    const colorBar =
      keys[0] === 'color' ? { ...colorScaleOf('viridis', extentOf([values])), label: checked.colorLabel } : undefined;
    const series = columns.map((column, index): Dots => {
      const heights = valuesOf(column, read);
      if (!key) return { x: read(xs[index]), y: heights, colorAt: () => index % palette.length };
      return {
        x: read(xs[index]),
        y: Float64Array.from(heights).map((height, i) => (Number.isNaN(values[i]) ? NaN : height)),
        colorAt: (i) => colorBar?.indexOf(values[i]) ?? (placeOfGroup.get(values[i]) as number),
      };
    });
    const legend = { names: groups ? [...groups.values()] : ownNames, symbol: 'dot' } as const;
    const colors = colorBar?.colors ?? palette;
    const count = columns.reduce((sum, { length }) => sum + length, 0);
    return drawFrame(
      checked,
      { ...frameOfPoints(series, withDates(checked, xs, ys), false), legend, colorBar },
      (area) => (count > mostCircles ? drawCloud(series, colors, area) : drawCircles(series, colors, area, count)),
    );
  });
}
