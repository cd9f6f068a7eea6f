// Lays out what surrounds a plot's marks: title, legend, axes, labels and colour bar.
import { counted } from '../../core/display/markup.ts';
import type { FigureOptions } from '../options.ts';
import { type ColorBar, type Legend, drawColorBar, drawLegend } from './legend.ts';
import type { Scale, Tick, Ticks } from './scale.ts';
import { pixels, textAt, widest, widthOf } from './text.ts';

export interface Drawing {
  readonly width: number;
  readonly height: number;
  /** The children of the SVG's root. */
  readonly content: string;
}

/** The box that holds the marks, in whole pixels. `x` and `y` count from its top left corner. */
export interface Area {
  readonly width: number;
  readonly height: number;
  x(value: number): number;
  y(value: number): number;
}

export interface Frame {
  readonly x: Scale;
  readonly y: Scale;
  readonly legend?: Legend;
  readonly colorBar?: ColorBar;
  /** For a matrix: its columns over its rows. It gets no grid, and square cells unless it is very narrow. */
  readonly aspect?: number;
  /** Whether the ticks of x are names, which are slanted if they do not fit. */
  readonly named?: boolean;
  /** Whether there is nothing to draw. */
  readonly empty: boolean;
  /** A remark under the plot. */
  readonly note?: string;
}

const edge = 10;
const lineHeight = 18;
const longestTickLabel = 130;
const middle = 'text-anchor="middle"';

/** The note that says how many values have no place on the axes. */
export function omissionNote(count: number, what: string, log: boolean | undefined): string | undefined {
  return count === 0
    ? undefined
    : `${counted(count, what)} left out: ${log ? 'NaN, infinite or not above 0' : 'NaN or infinite'}`;
}

const labelsOf = ({ marks }: Ticks): string[] => marks.flatMap(({ label }) => label ?? []);
const moved = (x: number, y: number, content: string): string =>
  content && `<g transform="translate(${x} ${y})">${content}</g>`;

/** Takes the label from each tick that would touch the one before it. */
function thinned(marks: readonly Tick[], place: (value: number) => number, size: (label: string) => number): Tick[] {
  let last: { at: number; size: number } | undefined;
  return marks.map(({ value, label }) => {
    if (label === undefined) return { value };
    const next = { at: place(value), size: size(label) };
    if (last && Math.abs(next.at - last.at) < (next.size + last.size) / 2) return { value };
    last = next;
    return { value, label };
  });
}

function drawAxes(
  area: Area,
  xs: readonly Tick[],
  ys: readonly Tick[],
  grid: boolean,
  slanted: boolean,
  room: number,
): string {
  const { width, height } = area;
  const crisp = (place: number, end: number): number => Math.min(Math.round(place), end) + 0.5;
  let [lines, stubs, labels] = ['', '', ''];
  for (const { value, label } of xs) {
    const x = crisp(area.x(value), width);
    if (label !== undefined || grid) stubs += `M${x} ${height}v${label === undefined ? 3 : 5}`;
    if (label === undefined) continue;
    lines += `M${x} 0V${height}`;
    const turn = `text-anchor="end" transform="rotate(-45 ${pixels(x + 3)} ${height + 14})"`;
    labels += slanted ? textAt(x + 3, height + 14, label, turn, room) : textAt(x, height + 18, label, middle);
  }
  for (const { value, label } of ys) {
    const y = crisp(area.y(value), height);
    if (label !== undefined || grid) stubs += `M0 ${y}h${label === undefined ? -3 : -5}`;
    if (label === undefined) continue;
    lines += `M0 ${y}H${width}`;
    labels += textAt(-8, y + 4, label, 'text-anchor="end"', room);
  }
  const border = grid ? `M.5 0V${height + 0.5}H${width}` : `M-.5 -.5H${width + 0.5}V${height + 0.5}H-.5z`;
  return (
    (grid ? `<path d="${lines}" stroke="currentColor" stroke-opacity=".12"/>` : '') +
    `<path d="${border}${stubs}" fill="none" stroke="currentColor" stroke-opacity=".5"/>${labels}`
  );
}

export function drawFrame(options: FigureOptions, frame: Frame, drawMarks: (area: Area) => string): Drawing {
  const { title, width = 640, height = 400 } = options;
  const { colorBar, aspect, empty, note } = frame;
  const room = Math.min(longestTickLabel, width / 4, height / 3);
  const captioned = (label: string | undefined, { offset }: Ticks): string => [label, offset].filter(Boolean).join(' ');

  const yTicks = frame.y.ticks(Math.max((height - 80) / 50, 2));
  const yLabel = captioned(options.yLabel, yTicks);
  const yRoom = Math.min(widest(labelsOf(yTicks)), Math.max(room, 64));
  const left = Math.ceil(edge + (yLabel ? lineHeight : 0) + yRoom + 8);
  const right = colorBar ? 16 + drawColorBar(colorBar, height - 80).width + edge : frame.x.dates ? 44 : 26;
  let across = Math.max(Math.floor(width - left - right), 40);

  const legend = frame.legend && drawLegend(frame.legend, width - left - edge, Math.max(Math.floor(height / 130), 1));
  const legendTop = edge + (title ? 24 : 0);
  const top = legendTop + (legend?.height ?? 0) + 6;
  const squared = aspect !== undefined && aspect >= 1 / 8 && aspect <= 8;
  const expected = squared ? Math.min(across, (height - top - 40) * aspect) : across;
  const xTicks = frame.x.ticks(Math.max(expected / 80, 2));
  const xLabel = captioned(options.xLabel, xTicks);
  const xLabels = labelsOf(xTicks);
  const slanted = Boolean(frame.named) && (widest(xLabels) + 6) * xLabels.length > expected;
  const tickRows = slanted ? Math.ceil(18 + Math.min(widest(xLabels), room) * 0.71) : 22;
  const bottom = tickRows + (xLabel ? lineHeight : 0) + (note ? lineHeight : 0) + edge;
  let down = Math.max(Math.floor(height - top - bottom), 40);
  if (squared)
    [across, down] = [Math.min(across, Math.round(down * aspect)), Math.min(down, Math.round(across / aspect))];

  const area: Area = {
    width: across,
    height: down,
    x: (value) => frame.x.fractionOf(value) * across,
    y: (value) => (1 - frame.y.fractionOf(value)) * down,
  };
  const xs = thinned(xTicks.marks, area.x, (label) => (slanted ? 16 : widthOf(label) + 6));
  const ys = thinned(yTicks.marks, area.y, () => 13);
  const bar = colorBar && drawColorBar(colorBar, down);
  // A matrix seldom fills the size that was offered. The figure shrinks to it, as far as its texts allow.
  const texts = left + edge + Math.max(widthOf(title ?? '') * 1.3, widthOf(note ?? ''));
  const used = left + across + (bar ? 16 + bar.width + edge : right);
  const total = options.width ?? Math.ceil(Math.min(Math.max(used, texts), width));
  const inside =
    drawAxes(area, xs, ys, aspect === undefined, slanted, Math.max(room, yRoom)) +
    (empty
      ? textAt(across / 2, down / 2 + 4, 'no data', `${middle} opacity=".72"`)
      : `<g class="marks">${drawMarks(area)}</g>`) +
    (xLabel && textAt(across / 2, down + tickRows + 14, xLabel, middle, across + 40)) +
    (yLabel && textAt(-down / 2, edge + 10 - left, yLabel, `${middle} transform="rotate(-90)"`, down + 30)) +
    (note ? textAt(0, down + bottom - edge - 3, note, 'font-size="11" opacity=".72"', (total - left) * 1.09) : '') +
    moved(across + 16, 0, bar?.content ?? '');
  return {
    width: total,
    height: options.height ?? top + down + bottom,
    content:
      (title
        ? textAt(left, edge + 13, title, 'font-size="14" font-weight="600"', (total - left - edge + 1) / 1.3)
        : '') +
      moved(left, legendTop, legend?.content ?? '') +
      moved(left, top, inside),
  };
}
