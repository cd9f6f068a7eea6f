// Scales from values to the interval 0 to 1, with their ticks.
import { tickStep, ticks } from 'd3-array';
import { isTime, millisecondsPerDay } from '../../io/input/dates.ts';
import { dateTicks } from './date-ticks.ts';

export type Extent = readonly [low: number, high: number];

export interface Tick {
  readonly value: number;
  /** A minor tick has none. */
  readonly label?: string;
}

export interface Ticks {
  readonly marks: readonly Tick[];
  /** What must be added to each label, where the values differ only in late digits, or the day of times. */
  readonly offset?: string;
}

export interface Scale {
  /** 0 at the start of the axis and 1 at its end. It is not finite for a value that has no place. */
  fractionOf(value: number): number;
  /** About `count` of them. */
  ticks(count: number): Ticks;
  /** Whether its labels are dates, which are wider than numbers. */
  readonly dates?: boolean;
}

export function hasPlace(value: number, log: boolean | undefined): boolean {
  return Number.isFinite(value) && (!log || value > 0);
}

/** The least and the greatest of the values that have a place, or undefined if none has. */
export function extentOf(lists: readonly ArrayLike<number>[], log?: boolean): Extent | undefined {
  let [low, high] = [Infinity, -Infinity];
  for (const values of lists) {
    for (let i = 0; i < values.length; i++) {
      const value = values[i];
      if (!hasPlace(value, log)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return low <= high ? [low, high] : undefined;
}

const finite = (value: number): number => Math.min(Math.max(value, -Number.MAX_VALUE), Number.MAX_VALUE);
const exponentOf = (value: number): number => Number(value.toExponential().split('e')[1]);
const typeset = (text: string): string => text.replace('e+', 'e').replaceAll('-', '−');

/** A number in a label, with at most so many digits. */
export function shortNumber(value: number, digits: number): string {
  if (!Number.isFinite(value)) return typeset(String(value).replace('Infinity', '∞'));
  const rounded = finite(Number(value.toPrecision(digits)));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e6);
  return typeset(plain ? String(rounded) : rounded.toExponential());
}

function linearTicks([low, high]: Extent, count: number, whole: boolean): Ticks {
  // At the ends of the floats' range a span or its reciprocal overflows, so ticks are found in other units.
  const size = Math.max(-low, high);
  const unit = size > 1e290 ? 1e100 : size < 1e-290 ? 1e-100 : 1;
  const wanted = whole ? Math.max(Math.min(count, high - low), 1) : count;
  const step = Math.max(tickStep(low / unit, high / unit, wanted) * unit, Number.MIN_VALUE);
  const values = ticks(low / unit, high / unit, wanted)
    .map((value) => value * unit)
    .filter((value) => !whole || Number.isInteger(value));
  const last = exponentOf(Number(step.toPrecision(1)));
  const offset = exponentOf(size) - last >= 7 ? values[0] : 0;
  const largest = Math.max(offset - low, high - offset);
  const label = (value: number): string => {
    const shown = Math.round((value - offset) / step) * step + 0;
    const plain = largest >= 1e-3 && largest < (whole ? 1e8 : 1e6);
    return plain
      ? typeset(shown.toFixed(Math.max(-last, 0)))
      : shown === 0
        ? '0'
        : typeset(finite(Number(shown.toPrecision(8))).toExponential());
  };
  return {
    marks: values.map((value) => ({ value, label: label(value) })),
    offset: offset ? `${offset > 0 ? '+' : ''}${shortNumber(offset, 15)}` : undefined,
  };
}

function logTicks([low, high]: Extent, count: number): Ticks {
  const decades = Math.log10(high) - Math.log10(low);
  if (decades < 1) return linearTicks([low, high], count, false);
  const stride = Math.max(Math.round(tickStep(0, decades, count)), 1);
  const labelled = decades * 3 <= count + 1 || decades < 2 ? [1, 2, 5] : [1];
  const marks: Tick[] = [];
  for (let exponent = exponentOf(low); exponent <= exponentOf(high); exponent++) {
    for (let digit = 1; digit <= (decades <= 8 ? 9 : 1); digit++) {
      const value = Number(`${digit}e${exponent}`);
      if (value < low || value > high) continue;
      const text = low >= 1e-4 && high < 1e6 ? String(value) : value === 1 ? '1' : typeset(`${digit}e${exponent}`);
      if (exponent % stride === 0 && labelled.includes(digit)) marks.push({ value, label: text });
      else if (decades <= 40) marks.push({ value });
    }
  }
  return { marks };
}

/** An extent with room for ticks: constant data lies in the middle, and no data gets a unit interval. */
export function spread(extent: Extent | undefined, log?: boolean, dates?: boolean): Extent {
  if (!extent) return log ? [1, 10] : [0, 1];
  const [low, high] = extent;
  const size = Math.max(-low, high);
  if (low === high && log) return [Math.max(low / 10, Number.MIN_VALUE), finite(high * 10)];
  const least = low !== high ? size * 1e-13 : dates ? Math.max(millisecondsPerDay, size * 1e-13) : size / 10 || 1;
  const room = Math.max(least, log ? 0 : 1e-300);
  return high - low < room ? [finite(low - room), finite(high + room)] : extent;
}

export interface ScaleOptions {
  readonly log?: boolean;
  /** The part of the span that is added at each end. */
  readonly margin?: number;
  /** Whether only whole numbers get ticks. */
  readonly whole?: boolean;
  /** Whether the values are milliseconds since 1970. */
  readonly dates?: boolean;
}

export function scaleOf(extent: Extent | undefined, { log, margin = 0, whole = false, dates }: ScaleOptions): Scale {
  // Halves, so that no difference overflows.
  const forward = log ? Math.log10 : (value: number): number => value / 2;
  const back = (place: number): number => finite(log ? Math.max(10 ** place, Number.MIN_VALUE) : place * 2);
  let ends = spread(extent, log, dates);
  const room = extent ? (forward(ends[1]) - forward(ends[0])) * margin : 0;
  if (room > 0)
    ends = [Math.min(back(forward(ends[0]) - room), ends[0]), Math.max(back(forward(ends[1]) + room), ends[1])];
  const [start, span] = [forward(ends[0]), forward(ends[1]) - forward(ends[0])];
  const onCalendar = dates && extent && ends.every(isTime) && ends[1] - ends[0] >= 2;
  return {
    dates,
    fractionOf: (value) => (forward(value) - start) / span,
    ticks: (count) =>
      log ? logTicks(ends, count) : onCalendar ? dateTicks(ends, count) : linearTicks(ends, count, whole),
  };
}

/** The range that the user gave, exactly, or else the data's with a margin. */
export function axisScale(range: Extent | undefined, data: Extent | undefined, options: ScaleOptions): Scale {
  return scaleOf(range ?? data, range ? { ...options, margin: 0 } : options);
}

/** For the rows or columns of a matrix: cell `i` is centred on `i`. */
export function indexScale(length: number, downwards: boolean, names?: readonly string[]): Scale {
  const cells = Math.max(length, 1);
  return {
    fractionOf: (index) => (downwards ? 1 - (index + 0.5) / cells : (index + 0.5) / cells),
    ticks: (count) => {
      if (names) return { marks: names.map((label, value) => ({ value, label })) };
      return length === 0 ? { marks: [] } : linearTicks([-0.5, length - 0.5], count, true);
    },
  };
}
