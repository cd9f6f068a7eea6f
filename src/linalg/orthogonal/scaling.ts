// Scaling by powers of two, which rounds nothing, and keeps the ends of a type's range out of the algorithms.
import type { Tensor } from '../../tensor/tensor.ts';

/** The power of two of the greatest magnitude over some axes, which keep length 1. Its `exp2` is well within range. */
export function exponentOver(values: Tensor, axes: readonly number[]): Tensor {
  const limit = values.dtype === 'float32' ? 110 : 1000;
  return values.abs().max(axes, { keepDims: true }).log2().floor().clamp(-limit, limit);
}

/** The values over `2 ** exponent`. */
export function scaledDown(values: Tensor, exponent: Tensor): Tensor {
  return values.mul(exponent.neg().exp2());
}

/** The values times `2 ** exponent`, for an exponent whose own power may be out of range. */
export function scaledUp(values: Tensor, exponent: Tensor): Tensor {
  const half = exponent.mul(0.5).floor();
  return values.mul(half.exp2()).mul(exponent.sub(half).exp2());
}

/**
 * The exponent, `[count, 1, 1]`, that brings each matrix's largest entry to 1 or more, with a square far from overflow.
 * It goes no further, since that would push a large matrix's small entries out of range.
 */
export function moderatingExponent(matrices: Tensor): Tensor {
  const exponent = exponentOver(matrices, [1, 2]);
  return exponent.sub(exponent.clamp(0, matrices.dtype === 'float32' ? 40 : 400));
}
