// Scales across the whole range of a float type, for results that must not overflow or underflow on the way.
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../../src/index.ts';
import { type Check, type Tolerance, tabulate } from './expected.ts';

export const floatTypes: readonly FloatType[] = ['float32', 'float64'];

/** 2 to this power is the first that overflows. */
export const topExponent = { float32: 128, float64: 1024 } as const;

/** Powers of two, by which numbers from 1/4 to below 16 stay normal and finite. */
export function scalesOf(dtype: FloatType): number[] {
  const top = topExponent[dtype] - 4;
  return Array.from({ length: 63 }, (_, i) => 2 ** Math.round((top * (i - 31)) / 31));
}

/** A row of the values for each scale. */
export function scaledRows(dtype: FloatType, values: readonly number[]): lf.Tensor {
  const rows = scalesOf(dtype).map((scale) => values.map((value) => value * scale));
  return lf.tensor(rows, { dtype });
}

/** A check against these elements, in row-major order. */
export function near(name: string, actual: lf.Tensor, values: readonly number[], tolerance: Tolerance = {}): Check {
  const expected = { ...tabulate(actual.dtype, [values.length], (i) => values[i]), shape: actual.shape };
  return { name, actual, expected, tolerance };
}
