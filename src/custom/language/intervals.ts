// What is known of an `int32` when a kernel is defined. An index that is known to be in range needs no check.
import { type DType, isBool, isInteger, isNarrow, rangeOf } from '../../core/dtype.ts';
import type { OperatorName } from '../../expr/operators.ts';

/** The least and the greatest value. */
export type Interval = readonly [number, number];

export const anyInteger: Interval = [-(2 ** 31), 2 ** 31 - 1];
export const notNegative: Interval = [0, 2 ** 31 - 1];

/** The type of ids, sizes and loop counters, whose arithmetic is followed. */
export const indexType = 'int32';

/** Whether all values of a type are values of `indexType`. */
export function fitsIndex(dtype: DType): boolean {
  return dtype === indexType || isBool(dtype) || (isInteger(dtype) && isNarrow(dtype));
}

export function intervalOfType(dtype: DType): Interval {
  return fitsIndex(dtype) ? rangeOf(dtype) : anyInteger;
}

/** Arithmetic wraps, so nothing is known of a result that may not fit. */
export function spanning(...values: number[]): Interval {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return low >= anyInteger[0] && high <= anyInteger[1] ? [low, high] : anyInteger;
}

function corners(a: Interval, b: Interval, combine: (x: number, y: number) => number): Interval {
  return spanning(...a.flatMap((x) => b.map((y) => combine(x, y))));
}

export function intervalOf(name: OperatorName, [a, b, c]: readonly Interval[]): Interval {
  switch (name) {
    case 'neg':
      return spanning(-a[0], -a[1]);
    case 'add':
      return corners(a, b, (x, y) => x + y);
    case 'sub':
      return corners(a, b, (x, y) => x - y);
    case 'mul':
      return corners(a, b, (x, y) => x * y);
    case 'mad':
      return intervalOf('add', [intervalOf('mul', [a, b]), c]);
    case 'minimum':
      return corners(a, b, Math.min);
    case 'maximum':
      return corners(a, b, Math.max);
    case 'clamp':
      return intervalOf('minimum', [intervalOf('maximum', [a, b]), c]);
    case 'where':
      return spanning(...b, ...c);
    case 'floorDiv':
      return b[0] > 0 ? corners(a, b, (x, y) => Math.floor(x / y)) : anyInteger;
    case 'mod':
      return b[0] >= 0 ? [0, Math.max(b[1] - 1, 0)] : anyInteger;
    case 'bitAnd': {
      const masks = [a, b].filter(([low]) => low >= 0);
      return masks.length > 0 ? [0, Math.min(...masks.map(([, high]) => high))] : anyInteger;
    }
    case 'shiftLeft':
    case 'shiftRight':
      if (b[0] < 0 || b[1] > 31) return anyInteger;
      return corners(a, b, (x, y) => Math.floor(x * 2 ** (name === 'shiftLeft' ? y : -y)));
    default:
      return anyInteger;
  }
}
