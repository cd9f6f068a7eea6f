import { bisectRight, tickStep } from 'd3-array';
import { utcTickInterval } from 'd3-time';
import { colorOf } from '../core/display/markup.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { isTime } from '../io/input/dates.ts';
import { type Area, drawFrame, omissionNote } from './drawing/frame.ts';
import { type Extent, axisScale, extentOf, hasPlace, spread } from './drawing/scale.ts';
import { pixels } from './drawing/text.ts';
import { Figure } from './figure.ts';
import { type AxesOptions, type Rules, axesRules, checkPlotOptions, flagRule, rangeRule } from './options.ts';
import { type Series, type Values, columnsOf, dataNode, namesOf, partsOf, valuesOf, withDates } from './series.ts';

/** The options of `plot.histogram`. */
export interface HistogramOptions extends Omit<AxesOptions, 'dateY'> {
  /** The number of equal bins, or their rising edges. By default it grows with the data, and the edges are round. */
  bins?: number | readonly number[];
  /** The first and the last edge. Values outside are not counted. */
  range?: readonly [number, number];
  /** Scales each series to an area of 1. */
  density?: boolean;
}

const mostBins = 100_000;

const isEdges = (value: unknown): boolean =>
  Array.isArray(value) &&
  value.length > 1 &&
  value.every((edge, i) => Number.isFinite(edge) && (i === 0 || edge > value[i - 1]));

const { dateY: _, ...countRules } = axesRules;

const rules: Rules<HistogramOptions> = {
  ...countRules,
  bins: [
    `a whole number from 1 to ${mostBins}, or an array of rising edges`,
    (value) =>
      typeof value === 'number' ? Number.isInteger(value) && value >= 1 && value <= mostBins : isEdges(value),
  ],
  range: rangeRule,
  density: flagRule,
};

function equalEdges([low, high]: Extent, count: number, log?: boolean): number[] {
  const [from, to] = log ? [Math.log10(low), Math.log10(high)] : [low, high];
  const step = to / count - from / count;
  const inner = Array.from({ length: count - 1 }, (_, i) => 2 * (from / 2 + (i + 1) * (step / 2)));
  return [low, ...inner.map((place) => (log ? 10 ** place : place)), high];
}

function isWhole(values: Values): boolean {
  for (let i = 0; i < values.length; i++) if (Number.isFinite(values[i]) && !Number.isInteger(values[i])) return false;
  return true;
}

function edgesOf(samples: readonly Values[], { bins, range, logX, dateX }: HistogramOptions): readonly number[] {
  if (typeof bins === 'object') return bins;
  const extent = range ?? extentOf(samples, logX);
  const [low, high] = spread(extent, logX, dateX);
  // Rice's rule.
  const count =
    bins ??
    Math.min(
      Math.max(Math.ceil(2 * Math.cbrt(samples.reduce((most, { length }) => Math.max(most, length), 0))), 2),
      100,
    );
  if (bins || range || logX || !extent || high - low === Infinity) return equalEdges([low, high], count, logX);
  const interval =
    dateX && isTime(2 * low - high) && isTime(2 * high - low) && utcTickInterval(new Date(low), new Date(high), count);
  if (interval) {
    const end = interval.ceil(new Date(Math.floor(high) + 1));
    return [...interval.range(interval.floor(new Date(Math.floor(low))), end), end].map(Number);
  }
  // Whole numbers are centred in their bins, and each bin holds as many of them.
  const whole = samples.every(isWhole) && Math.max(-low, high) < 2 ** 40;
  if (extent[0] === extent[1]) return whole ? [extent[0] - 0.5, extent[0] + 0.5] : [low, high];
  const round = tickStep(low, high, count);
  const step = whole ? (high - low <= 30 ? 1 : Math.max(round, 1)) : round;
  const first = Math.floor(low / step);
  const last = whole ? Math.floor(high / step) + 1 : Math.ceil(high / step);
  const edges = Array.from(
    { length: last - first + 1 },
    (_, i) => Number(((first + i) * step).toPrecision(15)) - (whole ? 0.5 : 0),
  );
  return isEdges(edges)
    ? edges.with(0, Math.min(edges[0], low)).with(-1, Math.max(edges[edges.length - 1], high))
    : equalEdges([low, high], count);
}

/** A bin holds its left edge, and the last one its right edge too. */
function heightsOf(values: Values, edges: readonly number[], density: boolean | undefined): Float64Array {
  const counts = new Float64Array(edges.length - 1);
  let total = 0;
  for (let i = 0; i < values.length; i++) {
    if (!(values[i] >= edges[0] && values[i] <= edges[counts.length])) continue;
    counts[Math.min(bisectRight(edges, values[i]), counts.length) - 1]++;
    total++;
  }
  return density ? counts.map((count, i) => count && count / total / (edges[i + 1] - edges[i])) : counts;
}

/** Bins narrower than a pixel are drawn as one bar, as tall as the tallest. */
function barsOf(heights: Float64Array, edges: readonly number[], area: Area): string {
  const across = (bin: number): number => Math.min(Math.max(area.x(edges[bin]), 0), area.width);
  let path = '';
  for (let bin = 0; bin < heights.length;) {
    const left = across(bin);
    let tallest = 0;
    do {
      if (across(bin + 1) > 0 && across(bin) < area.width) tallest = Math.max(tallest, heights[bin]);
    } while (++bin < heights.length && across(bin) - left < 1);
    if (tallest === 0 || area.y(tallest) > area.height) continue;
    const top = Math.min(Math.max(area.y(tallest), 0), area.height - 1);
    const gap = across(bin) - left >= 5 ? 0.5 : 0;
    path += `M${pixels(left + gap)} ${area.height}V${pixels(top)}H${pixels(Math.max(across(bin) - gap, left + 1))}V${area.height}z`;
  }
  return path;
}

/** How many elements fall in each bin. A tensor of any shape is one series; several in a list or a record share the bins. */
export function histogram(x: Series, options?: HistogramOptions): Figure {
  refuseSurplus('plot.histogram', arguments, 2);
  const checked = checkPlotOptions('plot.histogram', options, rules);
  const { bins, logX, logY, density } = checked;
  if (logX && typeof bins === 'object' && bins[0] <= 0) {
    throw new LinfuseError(`plot.histogram: with logX, the edges must lie above 0, and ${describeValue(bins)} do not`);
  }
  const whole = partsOf(x) ? undefined : dataNode('plot.histogram', x);
  const columns = whole
    ? [{ node: whole, index: 0, length: whole.size, name: undefined }]
    : columnsOf('plot.histogram', x);
  const names = namesOf(
    'plot.histogram',
    columns.map(({ name }) => name),
    checked.labels,
  );
  const nodes = columns.map(({ node }) => node);
  const { dateX } = withDates(checked, nodes, []);
  return new Figure('histogram', checked.title, nodes, (read) => {
    const samples = columns.map((column) => valuesOf(column, read));
    const edges = edgesOf(samples, { ...checked, dateX });
    const series = samples.map((values) => heightsOf(values, edges, density));
    let omitted = 0;
    for (const values of samples) for (let i = 0; i < values.length; i++) if (!hasPlace(values[i], logX)) omitted++;
    const filled = extentOf(series, true);
    const heights: Extent | undefined = filled && (logY ? [filled[0] / 2, filled[1] * 1.5] : [0, filled[1] * 1.05]);
    const ends: Extent = [edges[0], edges[edges.length - 1]];
    const frame = {
      x: axisScale(checked.xRange, ends, {
        log: logX,
        dates: dateX,
        margin: edges.length === 2 ? 1 : 0.02,
        whole: ends[1] - ends[0] >= 1 && !checked.xRange && samples.every(isWhole),
      }),
      y: axisScale(checked.yRange, heights, { log: logY, whole: !density }),
      legend: { names, symbol: 'bar' } as const,
      empty: !filled,
      note: omissionNote(omitted, 'value', logX),
    };
    const opacity = series.length > 1 ? 0.6 : 0.9;
    return drawFrame({ ...checked, yLabel: checked.yLabel ?? (density ? 'density' : 'count') }, frame, (area) =>
      series
        .map((each, i) => `<path d="${barsOf(each, edges, area)}" fill="${colorOf(i)}" fill-opacity="${opacity}"/>`)
        .join(''),
    );
  });
}
