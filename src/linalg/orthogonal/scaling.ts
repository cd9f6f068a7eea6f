// Scaling by powers of two, which rounds nothing, and keeps the ends of a type's range out of the algorithms.
import { type FloatType, isDouble, leastNormalOf } from '../../core/dtype.ts';
import { where } from '../../tensor/functions/ternary.ts';
import type { Tensor } from '../../tensor/tensor.ts';

/** Two to this power and its reciprocal are both normal numbers of a tensor's type. */
export const reachOf = ({ dtype }: Pick<Tensor, 'dtype'>): number => -Math.log2(leastNormalOf(dtype as FloatType));

/** The power of two of the greatest magnitude over some axes, which keep length 1. Its `exp2` is well within range. */
export function exponentOver(values: Tensor, axes: readonly number[]): Tensor {
  const limit = isDouble(values.dtype) ? 1000 : 110;
  return values.abs().max(axes, { keepDims: true }).log2().floor().clamp(-limit, limit);
}

/** The exponent, `[count, 1, 1]`, midway between those of each matrix's largest and smallest column that is not 0. */
export function middleExponent(matrices: Tensor): Tensor {
  const exponents = exponentOver(matrices, [1]);
  const largest = exponents.max(2, { keepDims: true });
  const smallest = where(matrices.ne(0).any(1, { keepDims: true }), exponents, largest).min(2, { keepDims: true });
  return where(matrices.ne(0).any([1, 2], { keepDims: true }), largest.add(smallest).div(2).floor(), 0);
}

/** The values over `2 ** exponent`. */
export function scaledDown(values: Tensor, exponent: Tensor): Tensor {
  return values.mul(exponent.neg().exp2());
}

/** The values times `2 ** exponent`, for any whole exponent. Three factors span the way from any number to 0 or infinity. */
export function scaledUp(values: Tensor, exponent: Tensor): Tensor {
  const most = 3 * (reachOf(values) - 2);
  const bounded = exponent.clamp(-most, most);
  const third = bounded.div(3).trunc();
  return values
    .mul(third.exp2())
    .mul(third.exp2())
    .mul(bounded.sub(third.mul(2)).exp2());
}

/**
 * The exponent, `[count, 1, 1]`, that brings each matrix's largest entry to 1 or more, with a square far from overflow.
 * It goes no further, since that would push a large matrix's small entries out of range.
 */
export function moderatingExponent(matrices: Tensor): Tensor {
  const exponent = exponentOver(matrices, [1, 2]);
  return exponent.sub(exponent.clamp(0, isDouble(matrices.dtype) ? 400 : 40));
}
