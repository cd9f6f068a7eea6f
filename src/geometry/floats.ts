// Arithmetic for kernels of either float type that holds at any scale: no coordinate is squared before it is scaled.
import type { FloatType } from '../core/dtype.ts';
import type { KernelOperand, KernelValue, KernelVector } from '../custom/index.ts';

export type Real = KernelValue<FloatType>;
export type Vector = KernelVector<FloatType>;
export type Integer = KernelValue<'int32'>;
export type Condition = KernelValue<'bool'>;

/** The relative error of one rounding, and a range whose numbers and their reciprocals no device flushes to 0. */
export const precision: Readonly<Record<FloatType, Record<'rounding' | 'tiny' | 'huge', number>>> = {
  float32: { rounding: 2 ** -24, tiny: 2 ** -126, huge: 2 ** 126 },
  float64: { rounding: 2 ** -53, tiny: 2 ** -1022, huge: 2 ** 1022 },
};

/** Defines something once for each type, when it is first needed. */
export function perType<T>(define: (dtype: FloatType) => T): (dtype: FloatType) => T {
  const defined: Partial<Record<FloatType, T>> = {};
  return (dtype) => (defined[dtype] ??= define(dtype));
}

/** These are cheaper than `minimum` and `maximum`, which look out for NaN. */
export const lesser = (a: Real, b: KernelOperand<FloatType>): Real => a.lt(b).where(a, b);
export const greater = (a: Real, b: KernelOperand<FloatType>): Real => a.gt(b).where(a, b);

/** The largest magnitude among the values, as a number that is safe to divide by. */
export function scaleOf(values: readonly Real[]): Real {
  const { tiny, huge } = precision[values[0].dtype];
  const largest = values.map((value) => value.abs()).reduce((a, b) => greater(a, b));
  return lesser(greater(largest, tiny), huge);
}

export function lengthOf(vector: Vector): Real {
  const scale = scaleOf(vector.components);
  return vector.mul(scale.reciprocal()).length().mul(scale);
}

/** The direction of a vector of length 0 is 0. */
export function directionAndLength(vector: Vector): [Vector, Real] {
  const scale = scaleOf(vector.components);
  const scaled = vector.mul(scale.reciprocal());
  const length: Real = scaled.length();
  return [scaled.mul(greater(length, precision[vector.dtype].tiny).reciprocal()), length.mul(scale)];
}

export function allOf(conditions: readonly Condition[]): Condition {
  return conditions.reduce((a, b) => a.and(b));
}

export function anyOf(conditions: readonly Condition[]): Condition {
  return conditions.reduce((a, b) => a.or(b));
}

export function allFinite(...vectors: Vector[]): Condition {
  return allOf(vectors.flatMap(({ components }) => components.map((component) => component.isFinite())));
}
