// Users' indices, values and shapes, checked and copied.
import { type DType, type FloatType, isBool, promote, workingFloatOf } from '../core/dtype.ts';
import { numbersOf } from '../core/elements.ts';
import { DTypeError, IndexError, ShapeError, describeValue } from '../core/errors.ts';
import { formatShape, maxSize } from '../core/shape.ts';
import { toHostArray } from '../tensor/host.ts';
import { type Data, readData } from '../tensor/operands/data.ts';
import { Handle, nodeOf } from '../tensor/operands/handle.ts';
import { type Csr, indexArray } from './csr.ts';

/** The elements of a real tensor or an array as numbers, in a copy. Plain numbers keep all their digits, and are weak. */
export function dataArgument(operation: string, given: unknown): Data {
  if (!(given instanceof Handle)) return readData(operation, given);
  const float = workingFloatOf(operation, given.dtype);
  const { shape, dtype, data } = toHostArray(operation, given);
  const numbers = numbersOf(dtype, data);
  const wanted = nodeOf(operation, given).weak ? undefined : dtype;
  return { shape, dtype: numbers === data ? dtype : float, data: numbers, wanted };
}

export function listArgument(operation: string, what: string, given: unknown): Data {
  const list = dataArgument(operation, given);
  if (list.shape.length === 1) return list;
  throw new ShapeError(`${operation}: ${what} must have one axis, not the shape ${formatShape(list.shape)}`);
}

/** The type of a matrix that is made of operands of these types. Plain numbers have none. */
export function matrixTypeOf(operation: string, ...types: (DType | undefined)[]): FloatType {
  return workingFloatOf(
    operation,
    types.reduce<DType>((common, own) => promote(common, own ?? common), 'bool'),
  );
}

/** Whole numbers from `least` up to but without `end`. */
export function indicesArgument(operation: string, what: string, given: unknown, end: number, least = 0): Int32Array {
  const { data, wanted } = listArgument(operation, what, given);
  if (wanted && isBool(wanted)) throw new DTypeError(`${operation}: ${what} must be whole numbers, not booleans`);
  for (let at = 0; at < data.length; at++) {
    const index = data[at];
    if (!Number.isInteger(index)) throw new DTypeError(`${operation}: ${what}[${at}] is ${index}, not a whole number`);
    if (index < least || index >= end) {
      const range = end > least ? `it must be from ${least} to ${end - 1}` : 'the axis is empty';
      throw new IndexError(`${operation}: ${what}[${at}] is ${index}, which is out of range: ${range}`);
    }
  }
  if (data instanceof Int32Array) return data;
  const indices = indexArray(operation, data.length);
  indices.set(data);
  return indices;
}

/** Each of 0 to `length` - 1, once. */
export function permutationArgument(operation: string, what: string, given: unknown, length: number): Int32Array {
  const order = indicesArgument(operation, what, given, length);
  if (order.length !== length) {
    throw new ShapeError(
      `${operation}: ${what} has ${order.length} indices for an axis of ${length}: for a part, use take`,
    );
  }
  const seen = new Uint8Array(length);
  for (const index of order) {
    if (seen[index]++) throw new ShapeError(`${operation}: ${what} is no permutation: ${index} comes twice`);
  }
  return order;
}

/** Rows and columns. Only the entries count towards the limit on a tensor's size, so their product may be far past it. */
export function matrixShape(operation: string, given: unknown): Csr['shape'] {
  if (!Array.isArray(given) || given.length !== 2 || ![...given].every((n) => Number.isInteger(n) && n >= 0)) {
    throw new ShapeError(
      `${operation}: a shape is [rows, columns], whole numbers from 0 up, not ${describeValue(given)}`,
    );
  }
  if (given.some((length) => length >= maxSize)) {
    throw new ShapeError(`${operation}: ${formatShape(given)} is past the limit of 2^31 - 2 rows or columns`);
  }
  return [given[0] + 0, given[1] + 0];
}
