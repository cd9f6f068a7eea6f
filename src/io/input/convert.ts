// From the type that a file holds to the type that was asked for.
import {
  type ComplexType,
  type DType,
  type FloatType,
  checkDType,
  complexOf,
  isComplex,
  isFullFloat,
  isInexact,
  isLong,
  partOf,
  rangeOf,
} from '../../core/dtype.ts';
import { type Exact, exactValuesOf, longsOf, numbersOf, storeNumbers } from '../../core/elements.ts';
import { DTypeError } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { sizeOf } from '../../core/shape.ts';
import { allocate } from './bytes.ts';

/** A type, or the one that the file has. */
export type WantedType = DType | 'stored';

export function checkWantedType(operation: string, dtype: unknown): WantedType | undefined {
  return dtype === undefined || dtype === 'stored' ? dtype : checkDType(operation, dtype);
}

/** The type for a file of complex numbers. A float type names that of their parts. */
export function complexTypeFor(source: string, wanted: DType): ComplexType {
  if (isFullFloat(partOf(wanted))) return complexOf(wanted as FloatType | ComplexType);
  throw new DTypeError(`${source}: it holds complex numbers, whose parts are float32 or float64, not ${wanted}`);
}

/** The place of the first element that `dtype` cannot hold, or -1. Floats round, and so hold all. */
export function findMisfit({ dtype: from, data }: HostArray, dtype: DType): number {
  const [[low, high], [least, most]] = [rangeOf(dtype), rangeOf(from)];
  if (isInexact(dtype) || (least >= low && most <= high)) return -1;
  const values = isLong(dtype) ? exactValuesOf(from, data) : numbersOf(from, data);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (!(value >= low && value < high + 1 && (typeof value === 'bigint' || Number.isInteger(value)))) return i;
  }
  return -1;
}

/** The array in a type, and the array itself if it has that. `refuse` makes the error for an element that does not fit. */
export function convertArray(
  source: string,
  array: HostArray,
  dtype: DType,
  refuse: (place: number, value: Exact) => Error,
): HostArray {
  const { dtype: from, shape } = array;
  if (from === dtype) return array;
  const misfit = findMisfit(array, dtype);
  if (misfit >= 0) throw refuse(misfit, exactValuesOf(from, array.data)[misfit]);
  const data = allocate(source, dtype, sizeOf(shape));
  if (isComplex(from)) data.set(array.data);
  else if (isLong(from) && isLong(dtype)) longsOf(dtype, data).set(longsOf(from, array.data));
  else storeNumbers(dtype, numbersOf(from, array.data), data);
  return { dtype, shape, data };
}
