import { DTypeError, describeValue } from './errors.ts';

/** The type of a tensor's elements. */
export type DType = 'float32' | 'float64' | 'int32' | 'uint32' | 'bool';
/** The element types that have fractions. */
export type FloatType = 'float32' | 'float64';

export const dtypes: readonly DType[] = ['float32', 'float64', 'int32', 'uint32', 'bool'];

/** Elements as every device holds them. A `bool` takes 32 bits, 0 or 1, since shaders address nothing smaller. */
export type StorageArray = Float32Array | Float64Array | Int32Array | Uint32Array;

const storageTypes = {
  float32: Float32Array,
  float64: Float64Array,
  int32: Int32Array,
  uint32: Uint32Array,
  bool: Int32Array,
} as const;

/** A zeroed array for `length` elements. */
export function createStorage(dtype: DType, length: number): StorageArray {
  return new storageTypes[dtype](length);
}

export function bytesPerElement(dtype: DType): number {
  return dtype === 'float64' ? 8 : 4;
}

export function isFloat(dtype: DType): dtype is FloatType {
  return dtype === 'float32' || dtype === 'float64';
}

export function isInteger(dtype: DType): boolean {
  return dtype === 'int32' || dtype === 'uint32';
}

/** The least and the greatest value of a type. */
export function rangeOf(dtype: DType): readonly [number, number] {
  if (dtype === 'int32') return [-(2 ** 31), 2 ** 31 - 1];
  if (dtype === 'uint32') return [0, 2 ** 32 - 1];
  return dtype === 'bool' ? [0, 1] : [-Infinity, Infinity];
}

/** The distance from 1 to the next float. */
export function epsilonOf(dtype: FloatType): number {
  return dtype === 'float64' ? 2 ** -52 : 2 ** -23;
}

/** The least normal float, below which a shader may give 0. */
export function leastNormalOf(dtype: FloatType): number {
  return 2 ** -normalRangeOf(dtype);
}

/** Powers of two are normal from this exponent down to its negative. */
export function normalRangeOf(dtype: FloatType): number {
  return dtype === 'float64' ? 1022 : 126;
}

/** The greatest finite float. */
export function greatestOf(dtype: FloatType): number {
  return dtype === 'float64' ? Number.MAX_VALUE : (2 - 2 ** -23) * 2 ** 127;
}

/** The nearest value of the type to an arithmetic result: floats round and integers wrap. */
export function roundTo(dtype: DType, value: number): number {
  switch (dtype) {
    case 'float32':
      return Math.fround(value);
    case 'float64':
      return value;
    case 'int32':
      return value | 0;
    case 'uint32':
      return value >>> 0;
    case 'bool':
      return value === 0 ? 0 : 1;
  }
}

/** What `astype` makes of one value. A float saturates at an integer type's ends, and NaN becomes 0. */
export function convertValue(value: number, from: DType, to: DType): number {
  if (!isFloat(from) || !isInteger(to)) return roundTo(to, value);
  const [low, high] = rangeOf(to);
  return roundTo(to, Math.min(Math.max(value, low), high));
}

/** The type in which two tensors meet. */
export function promote(operation: string, a: DType, b: DType): DType {
  if (a === b || b === 'bool') return a;
  if (a === 'bool') return b;
  if (a === 'float64' || b === 'float64') return 'float64';
  if (a === 'float32' || b === 'float32') return 'float32';
  throw new DTypeError(`${operation}: ${a} and ${b} have no common type: convert one with astype`);
}

export function checkDType(operation: string, dtype: unknown): DType {
  if (dtypes.includes(dtype as DType)) return dtype as DType;
  throw new DTypeError(`${operation}: ${describeValue(dtype)} is not a type: use one of ${dtypes.join(', ')}`);
}
