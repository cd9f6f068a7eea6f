// Users' numbers, nested arrays and typed arrays, checked and copied into flat storage.
import { type DType, type StorageArray, convertValue, createStorage, isFloat, rangeOf } from '../../core/dtype.ts';
import { DTypeError, OutOfMemoryError, ShapeError, describeValue } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { type Shape, checkLimits, formatShape, maxRank, sizeOf } from '../../core/shape.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { bufferNode } from '../../scheduler/index.ts';
import { Handle } from './handle.ts';
import { hasOverloads } from './overloads.ts';
import { isComposite } from './structure.ts';
import { activeTrace } from './trace.ts';
import type { TypedArray } from './types.ts';

export interface Data extends HostArray {
  /** The type that it asks for, where that is not the type of `data`. Plain numbers ask for none. */
  readonly wanted: DType | undefined;
}

/** By name, since `instanceof` fails for an array from another realm, as in a notebook. */
const typedArrayTypes: Readonly<Record<string, DType | undefined>> = {
  Float16Array: 'float32',
  Float32Array: 'float32',
  Float64Array: 'float64',
  Int8Array: 'int32',
  Int16Array: 'int32',
  Int32Array: 'int32',
  Uint8Array: 'int32',
  Uint8ClampedArray: 'int32',
  Uint16Array: 'int32',
  Uint32Array: 'uint32',
  BigInt64Array: 'int32',
  BigUint64Array: 'int32',
};

function typeOfArray(value: unknown): DType | undefined {
  return ArrayBuffer.isView(value) ? typedArrayTypes[(value as TypedArray)[Symbol.toStringTag]] : undefined;
}

export function isTypedArray(value: unknown): value is TypedArray {
  return typeOfArray(value) !== undefined;
}

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || isTypedArray(value);
}

export function allocate(operation: string, dtype: DType, length: number): StorageArray {
  try {
    return createStorage(dtype, length);
  } catch (cause) {
    throw new OutOfMemoryError(`${operation}: there is no memory for ${length} ${dtype} values`, { cause });
  }
}

function badElement(operation: string, value: unknown, path: readonly number[]): Error {
  if (isComposite(value) && 'im' in value) {
    return new DTypeError(
      `${operation}: it takes real values: pass .re, .im or abs(), or put the complex tensor first, as in z.mul(x)`,
    );
  }
  if (hasOverloads(value)) {
    return new DTypeError(
      `${operation}: it is not supported on shards here: put the sharded operand first and call its method, ` +
        'as in X.mul(y), or pass X.local or X.gather()',
    );
  }
  if (typeof value === 'object' && value !== null && 'toDense' in value) {
    return new DTypeError(
      `${operation}: it takes dense values: pass toDense(), or put the sparse or structured matrix first, as in A.matmul(x)`,
    );
  }
  if (path.length === 0) {
    return new DTypeError(`${operation}: it takes a tensor, a number or an array, not ${describeValue(value)}`);
  }
  const place = `${operation}: the element at ${formatShape(path)}`;
  if (value instanceof Handle) {
    const hint = activeTrace ? ' (under jit each number of an array arrives as a tensor: pass tensor(array))' : '';
    return new DTypeError(`${place} is a tensor: join tensors with stack or concat${hint}`);
  }
  if (isList(value)) return new ShapeError(`${place} is an array, and the first is a number: the array is ragged`);
  return new DTypeError(`${place} is ${value === undefined ? 'missing' : describeValue(value)}, not a number`);
}

function badRow(operation: string, row: unknown, path: readonly number[], length: number): Error {
  if (!isList(row) && typeof row !== 'number' && typeof row !== 'boolean') return badElement(operation, row, path);
  const found = isList(row) ? `has ${row.length}` : `is ${describeValue(row)}`;
  return new ShapeError(
    `${operation}: the array is ragged: the first row has ${length} elements, and the one at ${formatShape(path)} ${found}`,
  );
}

/** The shape that the first elements suggest. */
function shapeOfData(operation: string, given: unknown): Shape {
  const shape: number[] = [];
  let first = given;
  for (; isList(first) && shape.length <= maxRank; first = first[0]) shape.push(first.length);
  checkLimits(operation, shape);
  if (first === undefined && !shape.includes(0)) throw badElement(operation, first, shape.fill(0));
  return shape;
}

export function readData(operation: string, given: unknown): Data {
  const shape = shapeOfData(operation, given);
  const own = typeOfArray(given);
  if (own && typeof (given as TypedArray)[0] !== 'bigint') {
    const data = allocate(operation, own, shape[0]);
    data.set(given as ArrayLike<number>);
    return { shape, dtype: own, data, wanted: own };
  }

  const data = allocate(operation, 'float64', sizeOf(shape));
  const types = new Set<DType | undefined>();
  const path: number[] = [];
  let filled = 0;
  const copyElements = (row: ArrayLike<unknown>): void => {
    const rowType = typeOfArray(row);
    let booleans = 0;
    for (let i = 0; i < row.length; i++) {
      const value = row[i];
      if (typeof value === 'boolean') booleans++;
      else if (typeof value !== 'number' && !rowType)
        throw badElement(operation, value, shape.length ? [...path, i] : []);
      data[filled++] = Number(value);
    }
    types.add(booleans > 0 && booleans === row.length ? 'bool' : rowType);
  };
  const copy = (row: unknown): void => {
    const axis = path.length;
    if (!isList(row) || row.length !== shape[axis]) throw badRow(operation, row, path, shape[axis]);
    if (axis === shape.length - 1) return copyElements(row);
    for (path[axis] = 0; path[axis] < row.length; path[axis]++) copy(row[path[axis]]);
    path.pop();
  };
  if (shape.length === 0) copyElements([given]);
  else copy(given);
  const [type] = types;
  return { shape, dtype: 'float64', data, wanted: types.size === 1 ? type : undefined };
}

export function fits(value: number, dtype: DType): boolean {
  const [low, high] = rangeOf(dtype);
  return value > low - 1 && value < high + 1;
}

export function doesNotFit(operation: string, value: number, dtype: DType): Error {
  return new DTypeError(`${operation}: ${value} does not fit in ${dtype}: work in float64, by astype or { dtype }`);
}

/** The data in a type. A fraction is cut to an integer type, and a value out of its range is an error. */
export function castData(operation: string, source: Data, dtype: DType = source.wanted ?? 'float32'): HostArray {
  const { shape, data: values } = source;
  if (source.dtype === dtype) return { shape, dtype, data: values };
  const data = allocate(operation, dtype, values.length);
  if (isFloat(dtype)) data.set(values);
  else {
    for (let i = 0; i < values.length; i++) {
      if (dtype !== 'bool' && !fits(values[i], dtype)) throw doesNotFit(operation, values[i], dtype);
      data[i] = convertValue(values[i], 'int32', dtype);
    }
  }
  return { shape, dtype, data };
}

/** A node that takes the array over. */
export function arrayNode(array: HostArray): Node {
  const { shape, dtype, data } = array;
  return shape.length === 0 || data.length === 0 ? constant(data[0] ?? 0, dtype, shape) : bufferNode(array);
}
