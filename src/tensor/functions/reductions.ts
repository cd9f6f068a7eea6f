// Reductions as functions. Each takes axes, options, or both.
import type { DType } from '../../core/dtype.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import type { Axes, DTypeOptions } from '../operands/checks.ts';
import type { Inexact, KindOf, Magnitude, Same, TensorLike, Total } from '../operands/types.ts';
import { type NormOptions, normOf } from '../operations/norm.ts';
import { productOf } from '../operations/product.ts';
import * as reductions from '../operations/reductions.ts';
import type { ReduceOptions, TotalOptions, VarianceOptions } from '../operations/reductions.ts';
import { Tensor } from '../tensor.ts';

/** The sum over some axes, or all. A sum of `bool` counts. */
export function sum<T extends TensorLike, To extends DType = Total<KindOf<T>>>(
  x: T,
  axes?: Axes | TotalOptions<To>,
  options?: TotalOptions<To>,
): Tensor<NoInfer<To>> {
  refuseSurplus('sum', arguments, 3);
  return new Tensor(reductions.sum(x, axes, options));
}

/** The product over some axes, or all. */
export function prod<T extends TensorLike, To extends DType = Total<KindOf<T>>>(
  x: T,
  axes?: Axes | TotalOptions<To>,
  options?: TotalOptions<To>,
): Tensor<NoInfer<To>> {
  refuseSurplus('prod', arguments, 3);
  return new Tensor(productOf(x, axes, options));
}

/** The least element over some axes, or all. A NaN wins. */
export function min<T extends TensorLike>(
  x: T,
  axes?: Axes | ReduceOptions,
  options?: ReduceOptions,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('min', arguments, 3);
  return new Tensor(reductions.reduceWith('min', x, axes, options));
}

/** The greatest element over some axes, or all. A NaN wins. */
export function max<T extends TensorLike>(
  x: T,
  axes?: Axes | ReduceOptions,
  options?: ReduceOptions,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('max', arguments, 3);
  return new Tensor(reductions.reduceWith('max', x, axes, options));
}

/**
 * The position of the first least element, or the first NaN, along an axis. Over several axes, or all, it counts in
 * row-major order.
 */
export function argmin(x: TensorLike, axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'int32'> {
  refuseSurplus('argmin', arguments, 3);
  return new Tensor(reductions.reduceWith('argmin', x, axes, options));
}

/**
 * The position of the first greatest element, or the first NaN, along an axis. Over several axes, or all, it counts in
 * row-major order.
 */
export function argmax(x: TensorLike, axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'int32'> {
  refuseSurplus('argmax', arguments, 3);
  return new Tensor(reductions.reduceWith('argmax', x, axes, options));
}

/** Whether any element is true, over some axes or all. */
export function any(x: TensorLike, axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'bool'> {
  refuseSurplus('any', arguments, 3);
  return new Tensor(reductions.reduceWith('any', x, axes, options));
}

/** Whether every element is true, over some axes or all. */
export function all(x: TensorLike, axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'bool'> {
  refuseSurplus('all', arguments, 3);
  return new Tensor(reductions.reduceWith('all', x, axes, options));
}

/** The mean over some axes, or all. Integers give `float64`. */
export function mean<T extends TensorLike>(
  x: T,
  axes?: Axes | ReduceOptions,
  options?: ReduceOptions,
): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('mean', arguments, 3);
  return new Tensor(reductions.mean(x, axes, options));
}

/** The variance over some axes, or all. The divisor is the count less `ddof`, which is 0 by default. */
export function variance<T extends TensorLike>(
  x: T,
  axes?: Axes | VarianceOptions,
  options?: VarianceOptions,
): Tensor<Magnitude<KindOf<T>>> {
  refuseSurplus('variance', arguments, 3);
  return new Tensor(reductions.spread('variance', x, axes, options));
}

/** The standard deviation over some axes, or all. The divisor is the count less `ddof`, which is 0 by default. */
export function std<T extends TensorLike>(
  x: T,
  axes?: Axes | VarianceOptions,
  options?: VarianceOptions,
): Tensor<Magnitude<KindOf<T>>> {
  refuseSurplus('std', arguments, 3);
  return new Tensor(reductions.spread('std', x, axes, options));
}

/** `log(sum(exp(x)))` over some axes, or all, with no overflow. */
export function logSumExp<T extends TensorLike>(
  x: T,
  axes?: Axes | ReduceOptions,
  options?: ReduceOptions,
): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('logSumExp', arguments, 3);
  return new Tensor(reductions.logSumExp(x, axes, options));
}

/** The Euclidean norm over some axes, or all. With `ord`, a vector or matrix norm as in `numpy.linalg.norm`. */
export function norm<T extends TensorLike>(
  x: T,
  axes?: Axes | NormOptions,
  options?: NormOptions,
): Tensor<Magnitude<KindOf<T>>> {
  refuseSurplus('norm', arguments, 3);
  return new Tensor(normOf(x, axes, options));
}

/** `exp(x)` scaled to sum to 1 along an axis (the last by default), with no overflow. */
export function softmax<T extends TensorLike>(x: T, axes?: Axes): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('softmax', arguments, 2);
  return new Tensor(reductions.softmax(x, axes));
}

/** The logarithm of `softmax`, accurate where that is tiny. */
export function logSoftmax<T extends TensorLike>(x: T, axes?: Axes): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('logSoftmax', arguments, 2);
  return new Tensor(reductions.logSoftmax(x, axes));
}

/** The sum of the diagonal of two axes, 0 and 1 by default. A positive `offset` is above the main one. */
export function trace<T extends TensorLike, To extends DType = Total<KindOf<T>>>(
  x: T,
  offset?: number | bigint,
  axis1?: number,
  axis2?: number,
  options?: DTypeOptions<To>,
): Tensor<NoInfer<To>> {
  refuseSurplus('trace', arguments, 5);
  return new Tensor(reductions.trace(x, offset, axis1, axis2, options));
}

/** How many elements are not 0 or false, over some axes or all. */
export function countNonzero(
  x: TensorLike,
  axes?: Axes | ReduceOptions,
  options?: ReduceOptions,
): Tensor<Total<'bool'>> {
  refuseSurplus('countNonzero', arguments, 3);
  return new Tensor(reductions.countNonzero(x, axes, options));
}
