// Differences, derivatives, integrals and interpolation of sampled values.
import { refuseSurplus } from '../../core/surplus.ts';
import type { Common, Inexact, Meet, Same, TensorLike } from '../operands/types.ts';
import * as calculus from '../operations/calculus.ts';
import type { DiffOptions, GradientOptions, TrapezoidOptions } from '../operations/calculus.ts';
import * as interpolation from '../operations/interpolation.ts';
import type { InterpOptions } from '../operations/interpolation.ts';
import { Tensor } from '../tensor.ts';

export type { DiffOptions, GradientOptions, InterpOptions, TrapezoidOptions };

/**
 * The `n`-th differences of neighbours along an axis, by default the first along the last. Of `bool`, whether they differ.
 */
export function diff<T extends TensorLike, E extends TensorLike = T>(
  x: T,
  n?: number | DiffOptions<E>,
  options?: Omit<DiffOptions<E>, 'n'>,
): Tensor<Same<Common<T, E>>> {
  refuseSurplus('diff', arguments, 3);
  return new Tensor(calculus.diff(x, n, options));
}

/**
 * The derivative of sampled values along one axis, by central differences, and one-sided ones at the ends. The spacing is a
 * distance, 1 by default, or a vector of coordinates. For the derivative of a function, see `grad`.
 */
export function gradient<T extends TensorLike, X extends TensorLike = T>(
  f: T,
  ...given: [...spacing: [] | [X], options: GradientOptions & { axis: number }]
): Tensor<Inexact<Common<T, X>>>;
/** The same along each axis, with one distance for all or a spacing for each. One axis gives a tensor, and others an array. */
export function gradient(f: TensorLike, ...given: (TensorLike | GradientOptions)[]): Tensor | Tensor[];
export function gradient(f: TensorLike, ...given: unknown[]): Tensor | Tensor[] {
  const derivatives = calculus.gradient(f, given).map((node) => new Tensor(node));
  return derivatives.length === 1 ? derivatives[0] : derivatives;
}

/**
 * The integral along an axis (the last by default) by the trapezoidal rule, of values sampled at `x` or `{ dx }` apart.
 */
export function trapezoid<T extends TensorLike, X extends TensorLike = T>(
  y: T,
  x?: X | TrapezoidOptions<X>,
  options?: Omit<TrapezoidOptions, 'x'>,
): Tensor<Inexact<Common<T, X>>> {
  refuseSurplus('trapezoid', arguments, 3);
  return new Tensor(calculus.trapezoid(y, x, options));
}

/** The piecewise linear function through the points (`xp`, `fp`), at `x`. `xp` must rise, which is not checked. */
export function interp<T extends TensorLike, P extends TensorLike, V extends TensorLike>(
  x: T,
  xp: P,
  fp: V,
  options?: InterpOptions,
): Tensor<Inexact<Meet<Common<T, P>, V>>> {
  refuseSurplus('interp', arguments, 4);
  return new Tensor(interpolation.interp(x, xp, fp, options));
}
