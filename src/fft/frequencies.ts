// Which frequency lies where in a transform.
import type { DType, DefaultFloat, FloatType } from '../core/dtype.ts';
import { LinfuseError } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { arange } from '../tensor/functions/making.ts';
import {
  type Axes,
  axesArgument,
  finiteArgument,
  floatTypeArgument,
  optionsArgument,
  wholeArgument,
} from '../tensor/operands/checks.ts';
import { nodeFrom } from '../tensor/operands/operand.ts';
import type { KindOf, Same, TensorLike } from '../tensor/operands/types.ts';
import { Tensor } from '../tensor/tensor.ts';

/** The options of `fftfreq` and `rfftfreq`. */
export interface FrequencyOptions<D extends FloatType = FloatType> {
  /** The time between samples, which is one over their rate. By default, 1. */
  d?: number;
  /** By default, `float64`. */
  dtype?: D;
}

function frequencies<D extends FloatType>(
  operation: string,
  n: unknown,
  given: number | FrequencyOptions<D> | undefined,
  cycles: (length: number) => Tensor,
): Tensor<D> {
  const length = wholeArgument(operation, 'the length', n, 1);
  const { d = 1, dtype } =
    typeof given === 'number' ? { d: given, dtype: undefined } : optionsArgument(operation, given, ['d', 'dtype']);
  if (finiteArgument(operation, 'd', d) === 0)
    throw new LinfuseError(`${operation}: d, the time between samples, is 0`);
  return cycles(length)
    .astype(floatTypeArgument(operation, dtype))
    .div(length * d) as Tensor as Tensor<D>;
}

/** The frequency of each element of an `fft` of length `n`, in cycles per unit of `d`: from 0 up, then the negative ones. */
export function fftfreq<D extends FloatType = DefaultFloat>(
  n: number,
  options?: number | FrequencyOptions<D>,
): Tensor<D> {
  refuseSurplus('fftfreq', arguments, 2);
  return frequencies('fftfreq', n, options, (length) => {
    const places = arange(length, { dtype: 'int32' });
    return places.lt(Math.ceil(length / 2)).where(places, places.sub(length));
  });
}

/** The frequency of each element of an `rfft` of `n` values, in cycles per unit of `d`. */
export function rfftfreq<D extends FloatType = DefaultFloat>(
  n: number,
  options?: number | FrequencyOptions<D>,
): Tensor<D> {
  refuseSurplus('rfftfreq', arguments, 2);
  return frequencies('rfftfreq', n, options, (length) => arange(Math.floor(length / 2) + 1, { dtype: 'int32' }));
}

function shifted<D extends DType>(operation: string, x: unknown, given: unknown, direction: number): Tensor<D> {
  const values = new Tensor<D>(nodeFrom(operation, x));
  const axes = axesArgument(operation, given, values.ndim);
  const shifts = axes.map((axis) => direction * Math.floor(values.shape[axis] / 2));
  return axes.length === 0 ? values : values.roll(shifts, axes);
}

/** A spectrum with its zero frequency moved to the middle, along some axes or all. */
export function fftshift<T extends TensorLike>(x: T, axes?: Axes): Tensor<Same<KindOf<T>>> {
  refuseSurplus('fftshift', arguments, 2);
  return shifted('fftshift', x, axes, 1);
}

/** The inverse of `fftshift`, from which it differs for odd lengths. */
export function ifftshift<T extends TensorLike>(x: T, axes?: Axes): Tensor<Same<KindOf<T>>> {
  refuseSurplus('ifftshift', arguments, 2);
  return shifted('ifftshift', x, axes, -1);
}
