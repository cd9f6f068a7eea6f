// One pass of Stockham's self-sorting transform, by decimation in frequency.
import type { FloatType } from '../../../core/dtype.ts';
import type { Slot } from '../../operands/primitive.ts';
import { type Circle, circleArguments } from './roots.ts';

/**
 * It reads `[outer, radix, rest, inner]`, transforms along the radix, turns frequency q of place m by the root q · m of
 * `radix · rest`, and writes `[outer, rest, radix, inner]`. That leaves transforms of length `rest` to the next pass.
 * A column is what one transform of length `radix` works on; columns are numbered in the order `[outer, rest, inner]`.
 */
export interface Pass {
  readonly dtype: FloatType;
  readonly outer: number;
  readonly radix: number;
  readonly rest: number;
  readonly inner: number;
  /** The last pass has no roots to turn by, and multiplies by this. */
  readonly scale: number;
  /** A real source has no second part. */
  readonly source: readonly Slot[];
  readonly target: readonly Slot[];
}

export type PassArray = 'sourceRe' | 'sourceIm' | 're' | 'im';
export type PassScalar = 'radix' | 'rest' | 'inner' | 'real' | 'scale' | keyof Circle;

/** What the kernel of any kind of pass is told. */
export function passArguments(pass: Pass): Record<PassArray, Slot> & Record<PassScalar, number> {
  const { radix, rest, inner, scale, source, target } = pass;
  const [[sourceRe, sourceIm = sourceRe], [re, im]] = [source, target];
  const real = Number(source.length === 1);
  return { sourceRe, sourceIm, re, im, radix, rest, inner, real, scale, ...circleArguments(radix * rest) };
}
