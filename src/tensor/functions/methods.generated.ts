// `npm run methods` writes this file from the functions beside it. Edit those.
import type { DType } from '../../core/dtype.ts';
import type { Shape } from '../../core/shape.ts';
import type { Axes, DTypeOptions } from '../operands/checks.ts';
import type {
  Bits,
  Common,
  ComplexValued,
  Inexact,
  Integral,
  KindOf,
  Magnitude,
  Meet,
  Numeric,
  Position,
  Same,
  TensorLike,
  Total,
} from '../operands/types.ts';
import type { AxisOptions } from '../operations/axes.ts';
import type { DiffOptions, GradientOptions, TrapezoidOptions } from '../operations/calculus.ts';
import type { CloseOptions, EqualOptions } from '../operations/closeness.ts';
import type { TensordotOptions } from '../operations/contractions.ts';
import type { ConvolveOptions } from '../operations/convolution.ts';
import type { AverageOptions, CorrelationOptions, CovarianceOptions } from '../operations/covariance.ts';
import type { IndexOptions } from '../operations/index-ranges.ts';
import type { Index } from '../operations/indexing.ts';
import type { InterpOptions } from '../operations/interpolation.ts';
import type { NormOptions } from '../operations/norm.ts';
import type { IsInOptions } from '../operations/order/sets.ts';
import type { PadOptions, PadWidths } from '../operations/pad.ts';
import type { ReduceOptions, TotalOptions, VarianceOptions } from '../operations/reductions.ts';
import type { Tensor } from '../tensor.ts';
import type { Unique } from './sets.ts';
import type * as order from '../operations/order/index.ts';
import type * as products from '../operations/products.ts';
import {
  add,
  and,
  atan2,
  bitAnd,
  bitOr,
  bitXor,
  copySign,
  div,
  eq,
  floorDiv,
  ge,
  gt,
  hypot,
  le,
  logAddExp,
  lt,
  maximum,
  minimum,
  mod,
  mul,
  ne,
  nextAfter,
  or,
  pow,
  shiftLeft,
  shiftRight,
  sub,
  xor,
} from './binary.ts';
import { diff, gradient, interp, trapezoid } from './calculus.ts';
import { allClose, arrayEqual, isClose } from './closeness.ts';
import {
  argsort,
  bincount,
  compress,
  cumprod,
  cumsum,
  histogram,
  median,
  nonzero,
  quantile,
  scatterAdd,
  searchSorted,
  sort,
  topK,
  unravelIndex,
} from './order.ts';
import { convolve, cross, dot, kron, matmul, outer, tensordot, vecdot } from './products.ts';
import {
  all,
  any,
  argmax,
  argmin,
  countNonzero,
  logSoftmax,
  logSumExp,
  max,
  mean,
  min,
  norm,
  prod,
  softmax,
  std,
  sum,
  trace,
  variance,
} from './reductions.ts';
import { isIn, unique, uniqueAll, uniqueCounts, uniqueInverse, uniqueValues } from './sets.ts';
import { average, corrcoef, cov } from './statistics.ts';
import { clamp, lerp, mad, where } from './ternary.ts';
import {
  abs,
  acos,
  acosh,
  angle,
  asin,
  asinh,
  astype,
  atan,
  atanh,
  bitcast,
  bitwiseInvert,
  cbrt,
  ceil,
  conj,
  cos,
  cosh,
  erf,
  erfc,
  exp,
  exp2,
  expm1,
  floor,
  gelu,
  isFinite,
  isInf,
  isNaN,
  log,
  log10,
  log1p,
  log2,
  neg,
  not,
  positive,
  reciprocal,
  relu,
  round,
  rsqrt,
  sigmoid,
  sign,
  signBit,
  silu,
  sin,
  sinh,
  softplus,
  sqrt,
  square,
  tan,
  tanh,
  trunc,
} from './unary.ts';
import {
  broadcastTo,
  col,
  diagonal,
  dynamicSlice,
  expandDims,
  flatten,
  flip,
  index,
  matrixTranspose,
  moveAxis,
  pad,
  repeat,
  reshape,
  roll,
  row,
  slice,
  split,
  squeeze,
  swapAxes,
  take,
  takeAlongAxis,
  tile,
  transpose,
  tril,
  triu,
  unstack,
} from './views.ts';

/** @internal */
// prettier-ignore
export const methods = {
  add, sub, mul, div, floorDiv, mod, pow, atan2, hypot, minimum, maximum, copySign, nextAfter, logAddExp, eq, ne, lt,
  le, gt, ge, and, or, xor, bitAnd, bitOr, bitXor, shiftLeft, shiftRight, diff, gradient, trapezoid, interp, isClose,
  allClose, arrayEqual, cumsum, cumprod, sort, argsort, topK, searchSorted, median, quantile, scatterAdd, bincount,
  histogram, nonzero, compress, unravelIndex, matmul, dot, outer, kron, cross, convolve, tensordot, vecdot, sum, prod,
  min, max, argmin, argmax, any, all, mean, variance, std, logSumExp, norm, softmax, logSoftmax, trace, countNonzero,
  unique, uniqueValues, uniqueCounts, uniqueInverse, uniqueAll, isIn, average, cov, corrcoef, mad, where, clamp, lerp,
  neg, positive, abs, angle, conj, sign, square, sqrt, rsqrt, cbrt, reciprocal, exp, exp2, expm1, log, log2, log10,
  log1p, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, floor, ceil, round, trunc,
  sigmoid, relu, softplus, silu, gelu, isNaN, isFinite, isInf, signBit, bitwiseInvert, not, astype, bitcast, reshape,
  transpose, slice, index, dynamicSlice, row, col, diagonal, flatten, flip, broadcastTo, expandDims, squeeze, take,
  takeAlongAxis, roll, tile, tril, triu, pad, unstack, split, moveAxis, swapAxes, matrixTranspose, repeat
};

/** @internal */
export const variadicMethods = ['gradient', 'slice', 'index'];

/** The functions that are methods too. The tensor is their first argument. */
export interface Methods<out D extends DType> {
  /** The sum, element by element. Operands broadcast. */
  add<B extends TensorLike>(b: B): Tensor<Same<Meet<D, B>>>;
  /** The difference, element by element. */
  sub<B extends TensorLike>(b: B): Tensor<Numeric<Meet<D, B>>>;
  /** The product, element by element. For matrices, see `matmul`. */
  mul<B extends TensorLike>(b: B): Tensor<Same<Meet<D, B>>>;
  /** The quotient, element by element. Integers give `float64`. */
  div<B extends TensorLike>(b: B): Tensor<Inexact<Meet<D, B>>>;
  /** The quotient rounded down. An integer divided by 0 gives 0. */
  floorDiv<B extends TensorLike>(b: B): Tensor<Numeric<Meet<D, B>>>;
  /** The remainder of `floorDiv`, which has the divisor's sign. */
  mod<B extends TensorLike>(b: B): Tensor<Numeric<Meet<D, B>>>;
  /** The power, element by element. An integer takes no negative power. */
  pow<B extends TensorLike>(b: B): Tensor<Numeric<Meet<D, B>>>;
  /** The angle of the point whose y is `a` and whose x is `b`, from -π to π. */
  atan2<B extends TensorLike>(b: B): Tensor<Inexact<Meet<D, B>>>;
  /** The root of the sum of two squares, with no overflow on the way. */
  hypot<B extends TensorLike>(b: B): Tensor<Inexact<Meet<D, B>>>;
  /** The lesser of each pair, or NaN if either is NaN. */
  minimum<B extends TensorLike>(b: B): Tensor<Same<Meet<D, B>>>;
  /** The greater of each pair, or NaN if either is NaN. */
  maximum<B extends TensorLike>(b: B): Tensor<Same<Meet<D, B>>>;
  /** The magnitude of `a` with the sign of `b`. */
  copySign<B extends TensorLike>(b: B): Tensor<Inexact<Meet<D, B>>>;
  /** The next float after `a` in the direction of `b`. */
  nextAfter<B extends TensorLike>(b: B): Tensor<Inexact<Meet<D, B>>>;
  /** `log(exp(a) + exp(b))`, with no overflow. */
  logAddExp<B extends TensorLike>(b: B): Tensor<Inexact<Meet<D, B>>>;
  /** Whether the elements are equal. NaN equals nothing. */
  eq(b: TensorLike): Tensor<'bool'>;
  /** Whether the elements differ. NaN differs from everything. */
  ne(b: TensorLike): Tensor<'bool'>;
  /** Where `a` is less than `b`. */
  lt(b: TensorLike): Tensor<'bool'>;
  /** Where `a` is at most `b`. */
  le(b: TensorLike): Tensor<'bool'>;
  /** Where `a` is greater than `b`. */
  gt(b: TensorLike): Tensor<'bool'>;
  /** Where `a` is at least `b`. */
  ge(b: TensorLike): Tensor<'bool'>;
  /** Logical and. Any value but 0 is true. */
  and(b: TensorLike): Tensor<'bool'>;
  /** Logical or. Any value but 0 is true. */
  or(b: TensorLike): Tensor<'bool'>;
  /** Logical exclusive or. Any value but 0 is true. */
  xor(b: TensorLike): Tensor<'bool'>;
  /** Bitwise and, of integers or booleans. */
  bitAnd<B extends Integral>(this: Integral, b: B): Tensor<Bits<Meet<D, B>>>;
  /** Bitwise or, of integers or booleans. */
  bitOr<B extends Integral>(this: Integral, b: B): Tensor<Bits<Meet<D, B>>>;
  /** Bitwise exclusive or, of integers or booleans. */
  bitXor<B extends Integral>(this: Integral, b: B): Tensor<Bits<Meet<D, B>>>;
  /** The bits of `a` moved left by `b`. A count outside 0 to 31 moves them all out. */
  shiftLeft<B extends Integral>(this: Integral, b: B): Tensor<Numeric<Bits<Meet<D, B>>>>;
  /** The bits of `a` moved right by `b`, keeping the sign of a signed integer. */
  shiftRight<B extends Integral>(this: Integral, b: B): Tensor<Numeric<Bits<Meet<D, B>>>>;
  /**
   * The `n`-th differences of neighbours along an axis, by default the first along the last. Of `bool`, whether they differ.
   */
  diff<E extends TensorLike = Tensor<D>>(
    n?: number | DiffOptions<E>,
    options?: Omit<DiffOptions<E>, 'n'>,
  ): Tensor<Same<Meet<D, E>>>;
  /**
   * The derivative of sampled values along one axis, by central differences, and one-sided ones at the ends. The spacing is a
   * distance, 1 by default, or a vector of coordinates. For the derivative of a function, see `grad`.
   */
  gradient<X extends TensorLike = Tensor<D>>(
    ...given: [...spacing: [] | [X], options: GradientOptions & { axis: number }]
  ): Tensor<Inexact<Meet<D, X>>>;
  /** The same along each axis, with one distance for all or a spacing for each. One axis gives a tensor, and others an array. */
  gradient(...given: (TensorLike | GradientOptions)[]): Tensor | Tensor[];
  /**
   * The integral along an axis (the last by default) by the trapezoidal rule, of values sampled at `x` or `{ dx }` apart.
   */
  trapezoid<X extends TensorLike = Tensor<D>>(
    x?: X | TrapezoidOptions<X>,
    options?: Omit<TrapezoidOptions, 'x'>,
  ): Tensor<Inexact<Meet<D, X>>>;
  /** The piecewise linear function through the points (`xp`, `fp`), at `x`. `xp` must rise, which is not checked. */
  interp<P extends TensorLike, V extends TensorLike>(
    xp: P,
    fp: V,
    options?: InterpOptions,
  ): Tensor<Inexact<Meet<Meet<D, P>, V>>>;
  /** Where `|a - b| <= atol + rtol * |b|`. An infinity is close only to itself. */
  isClose(b: TensorLike, options?: CloseOptions): Tensor<'bool'>;
  /** Whether `isClose` holds everywhere. The answer is a lazy tensor: for an `if`, read it with `item()`. */
  allClose(b: TensorLike, options?: CloseOptions): Tensor<'bool'>;
  /** Whether the shapes and all elements are equal. The answer is a lazy tensor: for an `if`, read it with `item()`. */
  arrayEqual(b: TensorLike, options?: EqualOptions): Tensor<'bool'>;
  /** The running sum along an axis, or over all the elements in row-major order. Integers and `bool` give 64 bits. */
  cumsum<To extends DType = Total<D>>(
    axis?: number | order.CumulativeOptions<To>,
    options?: order.CumulativeOptions<To>,
  ): Tensor<NoInfer<To>>;
  /** The running product along an axis, or over all the elements in row-major order. */
  cumprod<To extends DType = Total<D>>(
    axis?: number | order.CumulativeOptions<To>,
    options?: order.CumulativeOptions<To>,
  ): Tensor<NoInfer<To>>;
  /**
   * The elements in rising order along an axis (the last by default, and all for `null`). It is stable, and NaN is last.
   */
  sort(axis?: number | null | order.SortOptions, options?: order.SortOptions): Tensor<D>;
  /** The positions from which `sort` takes its elements, for `takeAlongAxis`. */
  argsort(axis?: number | null | order.SortOptions, options?: order.SortOptions): Tensor<'int32'>;
  /**
   * The `k` largest elements along an axis, largest first, and their positions. NaN is largest, and the first of a tie
   * wins.
   */
  topK(k: number, options?: order.TopKOptions): { values: Tensor<D>; indices: Tensor<'int32'> };
  /** Where each of `values` would go in a sorted vector, or in its own sorted row, to keep it sorted. */
  searchSorted(values: TensorLike, options?: order.SearchOptions): Tensor<'int32'>;
  /** The median over some axes, or all. A NaN wins. */
  median(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<Inexact<D>>;
  /** The quantiles `q`, each from 0 to 1, over some axes or all. The axes of `q` come first in the result. */
  quantile(q: TensorLike, axes?: Axes | order.QuantileOptions, options?: order.QuantileOptions): Tensor<Inexact<D>>;
  /** A new tensor, with `values` added to the slices that `take(indices, axis)` would read. Repeated indices add up. */
  scatterAdd(indices: Integral, values: TensorLike, options?: order.ScatterOptions): Tensor<D>;
  /**
   * How often each whole number from 0 up occurs, or the sum of its weights. With no `length`, the largest is read at
   * once.
   */
  bincount<W extends TensorLike = never>(
    this: Integral,
    options?: order.BincountOptions<W>,
  ): Tensor<[W] extends [never] ? 'int32' : Total<KindOf<W>>>;
  /**
   * The counts of the elements in bins, and the bins' edges. A bin holds its left edge, and the last one its right edge
   * too.
   */
  histogram(
    bins?: TensorLike | order.HistogramOptions,
    options?: Omit<order.HistogramOptions, 'bins'>,
  ): { counts: Tensor; edges: Tensor<Inexact<D>> };
  /** The indices of the elements that are not 0 or false, as one vector for each axis. Their number is read at once. */
  nonzero(): Tensor<'int32'>[];
  /** The slices along an axis where a mask is true or, with no axis, the elements. Their number is read at once. */
  compress(mask: TensorLike, axis?: number): Tensor<D>;
  /** For positions in row-major order, such as `argmax` gives, the index along each axis of a shape. */
  unravelIndex(this: Integral, shape: number | Shape, options?: IndexOptions): Tensor<'int32'>[];
  /** The matrix product. A vector is a row on the left and a column on the right, and leading axes are a batch. */
  matmul<B extends TensorLike>(b: B): Tensor<Same<Meet<D, B>>>;
  /** The inner product of vectors. For other shapes it is `numpy.dot`: the last axis against the last but one. */
  dot<B extends TensorLike>(b: B): Tensor<Same<Meet<D, B>>>;
  /** The matrix of all products of an element of `a` and one of `b`. */
  outer<B extends TensorLike>(b: B): Tensor<Same<Meet<D, B>>>;
  /** The Kronecker product: a copy of `b` for each element of `a`, scaled by it. */
  kron<B extends TensorLike>(b: B): Tensor<Same<Meet<D, B>>>;
  /** The cross product of vectors of 3 elements; other axes broadcast. Two vectors of 2 give just the third component. */
  cross<B extends TensorLike>(b: B, options?: products.CrossOptions): Tensor<Numeric<Meet<D, B>>>;
  /** The convolution in 1 to 3 dimensions, with the kernel flipped, as `numpy.convolve` and `scipy.signal.convolve`. */
  convolve<B extends TensorLike>(kernel: B, options?: ConvolveOptions): Tensor<Same<Meet<D, B>>>;
  /**
   * The sum of products over pairs of axes: the last two of `a` with the first two of `b`, or as many as `axes` says, or
   * those that it lists, as in `[[1, 0], [0, 1]]`.
   */
  tensordot<B extends TensorLike>(b: B, axes?: TensordotOptions['axes'] | TensordotOptions): Tensor<Same<Meet<D, B>>>;
  /** The inner product of the vectors along an axis (the last by default), with `a` conjugated. Other axes broadcast. */
  vecdot<B extends TensorLike>(b: B, axis?: number | AxisOptions): Tensor<Same<Meet<D, B>>>;
  /** The sum over some axes, or all. A sum of `bool` counts. */
  sum<To extends DType = Total<D>>(axes?: Axes | TotalOptions<To>, options?: TotalOptions<To>): Tensor<NoInfer<To>>;
  /** The product over some axes, or all. */
  prod<To extends DType = Total<D>>(axes?: Axes | TotalOptions<To>, options?: TotalOptions<To>): Tensor<NoInfer<To>>;
  /** The least element over some axes, or all. A NaN wins. */
  min(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<D>;
  /** The greatest element over some axes, or all. A NaN wins. */
  max(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<D>;
  /**
   * The position of the first least element, or the first NaN, along an axis. Over several axes, or all, it counts in
   * row-major order.
   */
  argmin(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'int32'>;
  /**
   * The position of the first greatest element, or the first NaN, along an axis. Over several axes, or all, it counts in
   * row-major order.
   */
  argmax(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'int32'>;
  /** Whether any element is true, over some axes or all. */
  any(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'bool'>;
  /** Whether every element is true, over some axes or all. */
  all(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'bool'>;
  /** The mean over some axes, or all. Integers give `float64`. */
  mean(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<Inexact<D>>;
  /** The variance over some axes, or all. The divisor is the count less `ddof`, which is 0 by default. */
  variance(axes?: Axes | VarianceOptions, options?: VarianceOptions): Tensor<Magnitude<D>>;
  /** The standard deviation over some axes, or all. The divisor is the count less `ddof`, which is 0 by default. */
  std(axes?: Axes | VarianceOptions, options?: VarianceOptions): Tensor<Magnitude<D>>;
  /** `log(sum(exp(x)))` over some axes, or all, with no overflow. */
  logSumExp(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<Inexact<D>>;
  /** The Euclidean norm over some axes, or all. With `ord`, a vector or matrix norm as in `numpy.linalg.norm`. */
  norm(axes?: Axes | NormOptions, options?: NormOptions): Tensor<Magnitude<D>>;
  /** `exp(x)` scaled to sum to 1 along an axis (the last by default), with no overflow. */
  softmax(axes?: Axes): Tensor<Inexact<D>>;
  /** The logarithm of `softmax`, accurate where that is tiny. */
  logSoftmax(axes?: Axes): Tensor<Inexact<D>>;
  /** The sum of the diagonal of two axes, 0 and 1 by default. A positive `offset` is above the main one. */
  trace<To extends DType = Total<D>>(
    offset?: number | bigint,
    axis1?: number,
    axis2?: number,
    options?: DTypeOptions<To>,
  ): Tensor<NoInfer<To>>;
  /** How many elements are not 0 or false, over some axes or all. */
  countNonzero(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<Total<'bool'>>;
  /**
   * The distinct elements in rising order, with at most one NaN, or with `{ axis }` the distinct slices. Their number is
   * read at once.
   */
  unique(options?: AxisOptions): Tensor<D>;
  /** As `unique`, but each NaN is a value of its own, as in the other `unique` functions of the Array API standard. */
  uniqueValues(options?: AxisOptions): Tensor<D>;
  /** The `uniqueValues`, and how often each occurs. */
  uniqueCounts(options?: AxisOptions): Pick<Unique<D>, 'values' | 'counts'>;
  /** The `uniqueValues`, and the positions among them that give `x` again: `values.take(inverseIndices)`. */
  uniqueInverse(options?: AxisOptions): Pick<Unique<D>, 'values' | 'inverseIndices'>;
  /** The `uniqueValues`, with their first positions, the inverse and the counts. */
  uniqueAll(options?: AxisOptions): Unique<D>;
  /** Whether each element is among `values`, which may have any shape and order. NaN is among none. */
  isIn(values: TensorLike, options?: IsInOptions): Tensor<'bool'>;
  /** The mean over some axes or all, with `{ weights }`. Weights that sum to 0 give NaN or an infinity. */
  average<W extends TensorLike = Tensor<D>>(
    axes?: Axes | AverageOptions<W>,
    options?: AverageOptions<W>,
  ): Tensor<Inexact<Meet<D, W>>>;
  /**
   * The covariance matrix of the rows of `x`, and of `y`. For a table with a column for each variable, pass `{ rowVar: false
   * }`.
   */
  cov<Y extends TensorLike = Tensor<D>>(
    y?: Y | CovarianceOptions<Y>,
    options?: Omit<CovarianceOptions, 'y'>,
  ): Tensor<Inexact<Meet<D, Y>>>;
  /** Pearson's correlation coefficients of the rows of `x`, and of `y`. A constant row gives NaN. */
  corrcoef<Y extends TensorLike = Tensor<D>>(
    y?: Y | CorrelationOptions<Y>,
    options?: Omit<CorrelationOptions, 'y'>,
  ): Tensor<Inexact<Meet<D, Y>>>;
  /** `a` times `b`, plus `c`. A device may round once for both steps. */
  mad<B extends TensorLike, C extends TensorLike>(b: B, c: C): Tensor<Numeric<Meet<Meet<D, B>, C>>>;
  /** `a` where `condition` is true, and `b` elsewhere. */
  where<B extends TensorLike, C extends TensorLike>(a: B, b: C): Tensor<Same<Common<B, C>>>;
  /** Each element held between `low` and `high`. A bound that is left out or `null` does not apply. NaN stays NaN. */
  clamp<B extends TensorLike = Tensor<D>, C extends TensorLike = Tensor<D>>(
    low?: B | null,
    high?: C | null,
  ): Tensor<Numeric<Meet<Meet<D, B>, C>>>;
  /** The point a fraction `t` of the way from `a` to `b`, exact at both ends. */
  lerp<B extends TensorLike, C extends TensorLike>(b: B, t: C): Tensor<Inexact<Meet<Meet<D, B>, C>>>;
  /** The negative of each element. */
  neg(): Tensor<Numeric<D>>;
  /** Each element as it is: unary plus. */
  positive(): Tensor<Numeric<D>>;
  /** The modulus of each complex element, with no overflow on the way. */
  abs(this: ComplexValued): Tensor<Magnitude<D>>;
  /** The absolute value of each element. */
  abs(): Tensor<D>;
  /** The argument of each element, from -π to π. That of a real number is 0 or π. */
  angle(): Tensor<Magnitude<D>>;
  /** The complex conjugate of each element. A real number is its own. */
  conj(): Tensor<D>;
  /** -1, 0 or 1 by the sign of each element, and NaN for NaN. For a complex element it is z / |z|. */
  sign(): Tensor<Numeric<D>>;
  /** The square of each element. */
  square(): Tensor<Numeric<D>>;
  /** The square root of each element. */
  sqrt(): Tensor<Inexact<D>>;
  /** One over the square root of each element. */
  rsqrt(): Tensor<Inexact<D>>;
  /** The cube root of each element. */
  cbrt(): Tensor<Inexact<D>>;
  /** One over each element. */
  reciprocal(): Tensor<Inexact<D>>;
  /** e to the power of each element. */
  exp(): Tensor<Inexact<D>>;
  /** 2 to the power of each element. */
  exp2(): Tensor<Inexact<D>>;
  /** `exp(x) - 1`, accurate near 0. */
  expm1(): Tensor<Inexact<D>>;
  /** The natural logarithm of each element. */
  log(): Tensor<Inexact<D>>;
  /** The base-2 logarithm of each element. */
  log2(): Tensor<Inexact<D>>;
  /** The base-10 logarithm of each element. */
  log10(): Tensor<Inexact<D>>;
  /** `log(1 + x)`, accurate near 0. */
  log1p(): Tensor<Inexact<D>>;
  /** The sine of each element, taken in radians. */
  sin(): Tensor<Inexact<D>>;
  /** The cosine of each element, taken in radians. */
  cos(): Tensor<Inexact<D>>;
  /** The tangent of each element, taken in radians. */
  tan(): Tensor<Inexact<D>>;
  /** The inverse sine of each element, in radians. */
  asin(): Tensor<Inexact<D>>;
  /** The inverse cosine of each element, in radians. */
  acos(): Tensor<Inexact<D>>;
  /** The inverse tangent of each element, in radians. */
  atan(): Tensor<Inexact<D>>;
  /** The hyperbolic sine of each element. */
  sinh(): Tensor<Inexact<D>>;
  /** The hyperbolic cosine of each element. */
  cosh(): Tensor<Inexact<D>>;
  /** The hyperbolic tangent of each element. */
  tanh(): Tensor<Inexact<D>>;
  /** The inverse hyperbolic sine of each element. */
  asinh(): Tensor<Inexact<D>>;
  /** The inverse hyperbolic cosine of each element. */
  acosh(): Tensor<Inexact<D>>;
  /** The inverse hyperbolic tangent of each element. */
  atanh(): Tensor<Inexact<D>>;
  /** The error function of each element. */
  erf(): Tensor<Inexact<D>>;
  /** `1 - erf(x)`, accurate for large x. */
  erfc(): Tensor<Inexact<D>>;
  /** Each element rounded down. */
  floor(): Tensor<D>;
  /** Each element rounded up. */
  ceil(): Tensor<D>;
  /** Each element rounded to the nearest whole number, and a half to the even one. */
  round(): Tensor<D>;
  /** Each element rounded towards 0. */
  trunc(): Tensor<D>;
  /** The logistic function, `1 / (1 + exp(-x))`. */
  sigmoid(): Tensor<Inexact<D>>;
  /** `maximum(x, 0)`. */
  relu(): Tensor<Numeric<D>>;
  /** `log(1 + exp(x))`, with no overflow. */
  softplus(): Tensor<Inexact<D>>;
  /** `x * sigmoid(x)`, also called swish. */
  silu(): Tensor<Inexact<D>>;
  /** x times the normal distribution function of x, in its exact form. */
  gelu(): Tensor<Inexact<D>>;
  /** Whether each element is NaN. */
  isNaN(): Tensor<'bool'>;
  /** Whether each element is neither infinite nor NaN. */
  isFinite(): Tensor<'bool'>;
  /** Whether each element is infinite. */
  isInf(): Tensor<'bool'>;
  /** Whether the sign bit of each element is set, as that of -0 is. */
  signBit(): Tensor<'bool'>;
  /** Bitwise not, of integers or booleans. */
  bitwiseInvert(this: Integral): Tensor<Bits<D>>;
  /** Logical not: whether each element is 0 or false. */
  not(): Tensor<'bool'>;
  /**
   * The elements in another type. A float is cut towards 0 and saturates at the ends of an integer type, and NaN becomes
   * 0.
   */
  astype<To extends DType>(dtype: To): Tensor<To>;
  /** The same bits in another integer or float type of the same size: `bitcast(1, 'int64')` is 0x3ff0000000000000. */
  bitcast<To extends DType>(dtype: To): Tensor<To>;
  /** The same elements, in row-major order, in another shape. One length may be -1, to be worked out. */
  reshape(shape: number | Shape): Tensor<D>;
  /** The axes in the order given, or reversed. */
  transpose(axes?: readonly number[]): Tensor<D>;
  /**
   * A part, by NumPy's text such as `'1:-1, ::2'`, or by one argument an axis: a number (which drops the axis), `':'`, or
   * `{ start, stop, step }`.
   */
  slice(...entries: Index[]): Tensor<D>;
  /**
   * What NumPy's brackets read, and `at` writes: slices, masks, and arrays or tensors of indices. `index(x, mask, '1:')` is
   * `x[mask, 1:]`. It is lazy, except that a mask's true entries are counted at once.
   */
  index(...entries: (Index | Integral | IndexOptions)[]): Tensor<D>;
  /** `length` elements of an axis (0 by default) from `start`, which may be a tensor. */
  dynamicSlice(start: Position, length: number, axis?: number | IndexOptions, options?: IndexOptions): Tensor<D>;
  /** Row `i` of a matrix, or of each matrix of a batch. */
  row(i: Position, options?: IndexOptions): Tensor<D>;
  /** Column `j` of a matrix, or of each matrix of a batch. */
  col(j: Position, options?: IndexOptions): Tensor<D>;
  /** The diagonal of two axes (0 and 1 by default), as the last axis. A positive `offset` is above the main one. */
  diagonal(offset?: number | bigint, axis1?: number, axis2?: number): Tensor<D>;
  /** The elements as a vector, in row-major order. */
  flatten(): Tensor<D>;
  /** The elements in reverse order along some axes, or all. */
  flip(axes?: Axes): Tensor<D>;
  /** The elements repeated to a shape, by the rule of broadcasting. */
  broadcastTo(shape: number | Shape): Tensor<D>;
  /** New axes of length 1, at these places of the result. */
  expandDims(axes: Axes): Tensor<D>;
  /** Without the given axes, which must have length 1, or without all such axes. */
  squeeze(axes?: Axes): Tensor<D>;
  /** The slices at `indices` along an axis (0 by default), which the indices' axes replace. */
  take(indices: Integral, axis?: number | IndexOptions, options?: IndexOptions): Tensor<D>;
  /** One element for each index along an axis (the last by default). The indices have the same rank, and broadcast. */
  takeAlongAxis(indices: Integral, axis?: number | IndexOptions, options?: IndexOptions): Tensor<D>;
  /** The elements moved along axes, coming round at the end. With no axis, they move in row-major order. */
  roll(shifts: number | readonly number[], axes?: Axes): Tensor<D>;
  /** Copies side by side, with one count for each of the last axes. */
  tile(counts: number | readonly number[]): Tensor<D>;
  /** The lower triangle of the last two axes, with zeros above the diagonal at `offset`. */
  tril(offset?: number | bigint): Tensor<D>;
  /** The upper triangle of the last two axes, with zeros below the diagonal at `offset`. */
  triu(offset?: number | bigint): Tensor<D>;
  /** With elements added at the ends of the axes, as `numpy.pad` adds them. They are zeros by default. */
  pad(widths: PadWidths, options?: PadOptions): Tensor<D>;
  /** The slices along an axis (0 by default), without that axis. It undoes `stack`. */
  unstack(axis?: number | AxisOptions): Tensor<D>[];
  /** The parts along an axis (0 by default): a number of equal ones, or those between the listed positions. */
  split(parts: number | readonly number[], axis?: number | AxisOptions): Tensor<D>[];
  /** With some axes moved to new places. The others keep their order. */
  moveAxis(from: Axes, to: Axes): Tensor<D>;
  /** With two axes exchanged. */
  swapAxes(axis1: number, axis2: number): Tensor<D>;
  /** The transpose of each matrix of the last two axes, as `x.mT`. */
  matrixTranspose(): Tensor<D>;
  /**
   * Each slice along an axis several times in a row or, with no axis, each element. `counts` is one number, or one for each
   * slice. The sum of a tensor of counts is read at once.
   */
  repeat(counts: Integral, axis?: number | AxisOptions): Tensor<D>;
}
