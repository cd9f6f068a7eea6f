// Between storage, as devices hold it, and the values that JavaScript computes with.
import {
  type DType,
  type HalfType,
  type StorageArray,
  cellsPerElement,
  createStorage,
  isComplex,
  isHalf,
  isLong,
  kindOf,
  leastNormalOf,
  normalRangeOf,
  precisionOf,
  roundTo,
} from './dtype.ts';
import { OutOfMemoryError } from './errors.ts';

/** A real element, exactly. */
export type Exact = number | bigint;

/** One complex element in JavaScript. */
export interface ComplexNumber {
  readonly re: number;
  readonly im: number;
}

/** An element of any type, exactly. */
export type Scalar = Exact | ComplexNumber;

const halfValues = new Map<HalfType, Float32Array>();

/** The value of each pattern of 16 bits. */
function valuesOfHalf(dtype: HalfType): Float32Array {
  const fractions = 2 ** (precisionOf(dtype) - 1);
  const valueOf = (bits: number): number => {
    const [exponent, fraction] = [Math.floor(bits / fractions), (bits % fractions) / fractions];
    if (exponent > 2 * normalRangeOf(dtype) + 2) return fraction === 0 ? Infinity : NaN;
    return leastNormalOf(dtype) * (exponent === 0 ? fraction : (1 + fraction) * 2 ** (exponent - 1));
  };
  const values =
    halfValues.get(dtype) ?? new Float32Array(2 ** 16).map((_, bits) => (bits >> 15 ? -1 : 1) * valueOf(bits & 0x7fff));
  halfValues.set(dtype, values);
  return values;
}

/** Scaled so that the least normal half is the least normal `float32`, a half's bits are the top of that float's. */
function storeHalves(dtype: HalfType, numbers: ArrayLike<number>, target: StorageArray): void {
  const float = new Float32Array(1);
  const word = new Uint32Array(float.buffer);
  const [scale, dropped] = [leastNormalOf('float32') / leastNormalOf(dtype), 24 - precisionOf(dtype)];
  for (let i = 0; i < numbers.length; i++) {
    float[0] = roundTo(dtype, numbers[i]) * scale;
    target[i] = ((word[0] >>> 16) & 0x8000) | ((word[0] >>> dropped) & 0x7fff);
  }
}

/** The same memory, as 64-bit integers. */
export function longsOf(dtype: DType, storage: StorageArray): BigInt64Array | BigUint64Array {
  const Longs = kindOf(dtype) === 'signed' ? BigInt64Array : BigUint64Array;
  return new Longs(storage.buffer as ArrayBuffer, storage.byteOffset, storage.length / 2);
}

/** The elements as numbers, and the storage itself where it holds those. A 64-bit integer beyond 2^53 is rounded. */
export function numbersOf(dtype: DType, storage: StorageArray): StorageArray {
  if (isHalf(dtype)) {
    const [values, numbers] = [valuesOfHalf(dtype), new Float32Array(storage.length)];
    for (let i = 0; i < numbers.length; i++) numbers[i] = values[storage[i]];
    return numbers;
  }
  if (!isLong(dtype)) return storage;
  const [numbers, signed] = [new Float64Array(storage.length / 2), kindOf(dtype) === 'signed'];
  for (let i = 0; i < numbers.length; i++) {
    const high = storage[2 * i + 1];
    numbers[i] = (signed ? high | 0 : high) * 2 ** 32 + storage[2 * i];
  }
  return numbers;
}

export function exactValuesOf(dtype: DType, storage: StorageArray): ArrayLike<Exact> & Iterable<Exact> {
  return isLong(dtype) ? longsOf(dtype, storage) : numbersOf(dtype, storage);
}

export function complexAt(storage: StorageArray, place: number): ComplexNumber {
  return { re: storage[2 * place], im: storage[2 * place + 1] };
}

export function scalarsOf(dtype: DType, storage: StorageArray): Scalar[] {
  if (!isComplex(dtype)) return Array.from(exactValuesOf(dtype, storage));
  return Array.from({ length: countOf(dtype, storage) }, (_, place) => complexAt(storage, place));
}

/** Writes real numbers as elements. Floats round. For any other type they must be in its range, and lose their fractions. */
export function storeNumbers(dtype: DType, numbers: ArrayLike<number>, target: StorageArray): StorageArray {
  if (isHalf(dtype)) storeHalves(dtype, numbers, target);
  else if (isComplex(dtype)) for (let i = 0; i < numbers.length; i++) target[2 * i] = numbers[i];
  else if (!isLong(dtype)) target.set(numbers);
  else {
    // The greatest integer has no number of its own, and is named by the one above it.
    const limit = kindOf(dtype) === 'signed' ? 2 ** 31 : 2 ** 32;
    for (let i = 0; i < numbers.length; i++) {
      const high = Math.floor(Math.trunc(numbers[i]) / 2 ** 32);
      target[2 * i] = high < limit ? numbers[i] : -1;
      target[2 * i + 1] = Math.min(high, limit - 1);
    }
  }
  return target;
}

/** Sets every element of some storage to a constant's value. */
export function fillStorage(dtype: DType, target: StorageArray, value: number): StorageArray {
  const element = storeNumbers(dtype, [value], createStorage(dtype, 1));
  if (element.length === 1) return target.fill(element[0]);
  for (let i = 0; i < target.length; i++) target[i] = element[i & 1];
  return target;
}

export function countOf(dtype: DType, storage: StorageArray): number {
  return storage.length / cellsPerElement(dtype);
}

/** Elements from `start` up to but without `end`, in the same memory. */
export function elementsOf(dtype: DType, storage: StorageArray, start: number, end: number): StorageArray {
  return storage.subarray(start * cellsPerElement(dtype), end * cellsPerElement(dtype));
}

/** As `createStorage`, with a typed error where there is no room. */
export function hostStorage(dtype: DType, length: number): StorageArray {
  try {
    return createStorage(dtype, length);
  } catch (cause) {
    throw new OutOfMemoryError(`there is no room in JS memory for ${length} elements of ${dtype}`, { cause });
  }
}
