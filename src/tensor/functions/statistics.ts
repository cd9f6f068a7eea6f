// Weighted means, covariances and correlations.
import { refuseSurplus } from '../../core/surplus.ts';
import type { Axes } from '../operands/checks.ts';
import type { Common, Inexact, TensorLike } from '../operands/types.ts';
import * as covariance from '../operations/covariance.ts';
import type { AverageOptions, CorrelationOptions, CovarianceOptions } from '../operations/covariance.ts';
import { Tensor } from '../tensor.ts';

export type { AverageOptions, CorrelationOptions, CovarianceOptions };

/** The mean over some axes or all, with `{ weights }`. Weights that sum to 0 give NaN or an infinity. */
export function average<T extends TensorLike, W extends TensorLike = T>(
  x: T,
  axes?: Axes | AverageOptions<W>,
  options?: AverageOptions<W>,
): Tensor<Inexact<Common<T, W>>> {
  refuseSurplus('average', arguments, 3);
  return new Tensor(covariance.average(x, axes, options));
}

/**
 * The covariance matrix of the rows of `x`, and of `y`. For a table with a column for each variable, pass `{ rowVar: false
 * }`.
 */
export function cov<T extends TensorLike, Y extends TensorLike = T>(
  x: T,
  y?: Y | CovarianceOptions<Y>,
  options?: Omit<CovarianceOptions, 'y'>,
): Tensor<Inexact<Common<T, Y>>> {
  refuseSurplus('cov', arguments, 3);
  return new Tensor(covariance.cov(x, y, options));
}

/** Pearson's correlation coefficients of the rows of `x`, and of `y`. A constant row gives NaN. */
export function corrcoef<T extends TensorLike, Y extends TensorLike = T>(
  x: T,
  y?: Y | CorrelationOptions<Y>,
  options?: Omit<CorrelationOptions, 'y'>,
): Tensor<Inexact<Common<T, Y>>> {
  refuseSurplus('corrcoef', arguments, 3);
  return new Tensor(covariance.corrcoef(x, y, options));
}
