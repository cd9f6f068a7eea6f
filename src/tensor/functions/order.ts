// Scans, sorting and counting as functions.
import type { DType } from '../../core/dtype.ts';
import type { Shape } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import type { Axes } from '../operands/checks.ts';
import type { Inexact, Integral, KindOf, Same, TensorLike, Total } from '../operands/types.ts';
import type { IndexOptions } from '../operations/index-ranges.ts';
import * as order from '../operations/order/index.ts';
import type { ReduceOptions } from '../operations/reductions.ts';
import { Tensor } from '../tensor.ts';

export type {
  BincountOptions,
  CumulativeOptions,
  HistogramOptions,
  QuantileOptions,
  ScatterOptions,
  SearchOptions,
  SortOptions,
  TopKOptions,
} from '../operations/order/index.ts';

/** The running sum along an axis, or over all the elements in row-major order. Integers and `bool` give 64 bits. */
export function cumsum<T extends TensorLike, To extends DType = Total<KindOf<T>>>(
  x: T,
  axis?: number | order.CumulativeOptions<To>,
  options?: order.CumulativeOptions<To>,
): Tensor<NoInfer<To>> {
  refuseSurplus('cumsum', arguments, 3);
  return new Tensor(order.cumulative('cumsum', x, axis, options));
}

/** The running product along an axis, or over all the elements in row-major order. */
export function cumprod<T extends TensorLike, To extends DType = Total<KindOf<T>>>(
  x: T,
  axis?: number | order.CumulativeOptions<To>,
  options?: order.CumulativeOptions<To>,
): Tensor<NoInfer<To>> {
  refuseSurplus('cumprod', arguments, 3);
  return new Tensor(order.cumulative('cumprod', x, axis, options));
}

/**
 * The elements in rising order along an axis (the last by default, and all for `null`). It is stable, and NaN is last.
 */
export function sort<T extends TensorLike>(
  x: T,
  axis?: number | null | order.SortOptions,
  options?: order.SortOptions,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('sort', arguments, 3);
  return new Tensor(order.sorted('sort', x, axis, options));
}

/** The positions from which `sort` takes its elements, for `takeAlongAxis`. */
export function argsort(
  x: TensorLike,
  axis?: number | null | order.SortOptions,
  options?: order.SortOptions,
): Tensor<'int32'> {
  refuseSurplus('argsort', arguments, 3);
  return new Tensor(order.sorted('argsort', x, axis, options));
}

/**
 * The `k` largest elements along an axis, largest first, and their positions. NaN is largest, and the first of a tie
 * wins.
 */
export function topK<T extends TensorLike>(
  x: T,
  k: number,
  options?: order.TopKOptions,
): { values: Tensor<Same<KindOf<T>>>; indices: Tensor<'int32'> } {
  refuseSurplus('topK', arguments, 3);
  const { values, indices } = order.topK(x, k, options);
  return { values: new Tensor(values), indices: new Tensor(indices) };
}

/** Where each of `values` would go in a sorted vector, or in its own sorted row, to keep it sorted. */
export function searchSorted(x: TensorLike, values: TensorLike, options?: order.SearchOptions): Tensor<'int32'> {
  refuseSurplus('searchSorted', arguments, 3);
  return new Tensor(order.searchSorted(x, values, options));
}

/** The median over some axes, or all. A NaN wins. */
export function median<T extends TensorLike>(
  x: T,
  axes?: Axes | ReduceOptions,
  options?: ReduceOptions,
): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('median', arguments, 3);
  return new Tensor(order.median(x, axes, options));
}

/** The quantiles `q`, each from 0 to 1, over some axes or all. The axes of `q` come first in the result. */
export function quantile<T extends TensorLike>(
  x: T,
  q: TensorLike,
  axes?: Axes | order.QuantileOptions,
  options?: order.QuantileOptions,
): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('quantile', arguments, 4);
  return new Tensor(order.quantile(x, q, axes, options));
}

/** A new tensor, with `values` added to the slices that `take(indices, axis)` would read. Repeated indices add up. */
export function scatterAdd<T extends TensorLike>(
  x: T,
  indices: Integral,
  values: TensorLike,
  options?: order.ScatterOptions,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('scatterAdd', arguments, 4);
  return new Tensor(order.scatterAdd(x, indices, values, options));
}

/**
 * How often each whole number from 0 up occurs, or the sum of its weights. With no `length`, the largest is read at
 * once.
 */
export function bincount<W extends TensorLike = never>(
  x: Integral,
  options?: order.BincountOptions<W>,
): Tensor<[W] extends [never] ? 'int32' : Total<KindOf<W>>> {
  refuseSurplus('bincount', arguments, 2);
  return new Tensor(order.bincount(x, options));
}

/**
 * The counts of the elements in bins, and the bins' edges. A bin holds its left edge, and the last one its right edge
 * too.
 */
export function histogram<T extends TensorLike>(
  x: T,
  bins?: TensorLike | order.HistogramOptions,
  options?: Omit<order.HistogramOptions, 'bins'>,
): { counts: Tensor; edges: Tensor<Inexact<KindOf<T>>> } {
  refuseSurplus('histogram', arguments, 3);
  const { counts, edges } = order.histogram(x, bins, options);
  return { counts: new Tensor(counts), edges: new Tensor(edges) };
}

/** The indices of the elements that are not 0 or false, as one vector for each axis. Their number is read at once. */
export function nonzero(x: TensorLike): Tensor<'int32'>[] {
  refuseSurplus('nonzero', arguments, 1);
  return order.nonzero(x).map((indices) => new Tensor(indices));
}

/** The slices along an axis where a mask is true or, with no axis, the elements. Their number is read at once. */
export function compress<T extends TensorLike>(x: T, mask: TensorLike, axis?: number): Tensor<Same<KindOf<T>>> {
  refuseSurplus('compress', arguments, 3);
  return new Tensor(order.compress(x, mask, axis));
}

/** For positions in row-major order, such as `argmax` gives, the index along each axis of a shape. */
export function unravelIndex(positions: Integral, shape: number | Shape, options?: IndexOptions): Tensor<'int32'>[] {
  refuseSurplus('unravelIndex', arguments, 3);
  return order.unravelIndex(positions, shape, options).map((indices) => new Tensor(indices));
}
