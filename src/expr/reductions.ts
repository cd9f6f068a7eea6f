import { type DType, computeTypeOf, isBool, isComplex, isFullFloat, isNarrow, promote } from '../core/dtype.ts';
import { ShapeError } from '../core/errors.ts';
import {
  type Shape,
  broadcastShapes,
  checkLimits,
  formatShape,
  matrixShape,
  maxSize,
  scalarShape,
  sharedShape,
  sizeOf,
} from '../core/shape.ts';
import { bilinear } from './complex.ts';
import { apply, convert, inPrecisionOf } from './elementwise.ts';
import { constant } from './leaves.ts';
import { type Node, type Operation, type Reducer, createNode, inputsOf } from './node.ts';
import { reduceOperation } from './shared-operations.ts';
import { broadcast } from './views.ts';

const product: Operation = { kind: 'matmul' };
const overNothing: Partial<Record<Reducer, number>> = { sum: 0, prod: 1, any: 0, all: 1 };

/** Up to this side, or so many multiplications, taking complex factors apart costs more than real products save. */
const longestThinSide = 4;
const largestSmallProduct = 2 ** 15;

export function findsPosition(reducer: Reducer): boolean {
  return reducer === 'argmin' || reducer === 'argmax';
}

function workingType(reducer: Reducer, dtype: DType): DType {
  if (reducer === 'any' || reducer === 'all') return 'bool';
  return isBool(dtype) ? 'int32' : dtype;
}

/** Sums and products of `bool` count in `int32`. */
export function summable(values: Node): Node {
  return isBool(values.dtype) ? convert(values, 'int32') : values;
}

/** Narrow values in the type that they are computed in, so that a sum of them is narrowed only once. */
export function inRegisters(values: Node): Node {
  return convert(values, computeTypeOf(values.dtype));
}

/** Those of the axes that are longer than 1, in rising order. */
function longAxes(shape: Shape, axes: readonly number[]): readonly number[] {
  const long = axes.slice();
  let count = 0;
  for (let axis = 0; axis < shape.length; axis++) if (shape[axis] > 1 && axes.includes(axis)) long[count++] = axis;
  return count < long.length ? long.slice(0, count) : long;
}

/** Over distinct axes within range, which stay in the result with length 1. */
export function reduce(reducer: Reducer, source: Node, axes: readonly number[]): Node {
  const shape = source.shape.slice();
  for (let i = 0; i < axes.length; i++) shape[axes[i]] = 1;
  if (source.size === 0 && axes.some((axis) => source.shape[axis] === 0) && overNothing[reducer] === undefined) {
    throw new ShapeError(`${reducer}: ${formatShape(source.shape)} has no elements along the axes to reduce`);
  }
  if (isBool(source.dtype) && (reducer === 'min' || reducer === 'max')) {
    return reduce(reducer === 'min' ? 'all' : 'any', source, axes);
  }
  if (isNarrow(source.dtype) && (reducer === 'sum' || reducer === 'prod')) {
    return convert(reduce(reducer, inRegisters(source), axes), source.dtype);
  }
  const working = workingType(reducer, source.dtype);
  const dtype = findsPosition(reducer) ? 'int32' : working;
  if (source.size === 0) return constant(overNothing[reducer] ?? 0, dtype, checkLimits(reducer, shape));
  if (findsPosition(reducer) && source.size > maxSize)
    checkLimits(
      reducer,
      axes.map((axis) => source.shape[axis]),
    );
  const long = longAxes(source.shape, axes);
  if (long.length === 0) return findsPosition(reducer) ? constant(0, dtype, shape) : convert(source, dtype);
  return createNode(reduceOperation(reducer, long), sharedShape(shape), dtype, inputsOf(convert(source, working)));
}

/** The sum of the products of two nodes that broadcast, in their common type. That of `bool` is `bool`, as in NumPy. */
export function sumOfProducts(a: Node, b: Node, axes: readonly number[]): Node {
  const dtype = promote(a.dtype, b.dtype);
  const products = apply('mul', inPrecisionOf(a, computeTypeOf(dtype)), inPrecisionOf(b, computeTypeOf(dtype)));
  return convert(reduce(isBool(dtype) ? 'any' : 'sum', products, axes), dtype);
}

const batchOf = ({ shape }: Node): Shape => (shape.length > 2 ? shape.slice(0, -2) : scalarShape);

function stackOf(batch: Shape, rows: number, columns: number): Shape {
  return batch.length > 0 ? [...batch, rows, columns] : matrixShape(rows, columns);
}

/** Both have two axes or more, and their leading axes broadcast. A product of `bool` is `bool`, as in NumPy. */
export function matmul(a: Node, b: Node): Node {
  const rows = a.shape[a.shape.length - 2];
  const depth = a.shape[a.shape.length - 1];
  const otherDepth = b.shape[b.shape.length - 2];
  const columns = b.shape[b.shape.length - 1];
  if (depth !== otherDepth) {
    throw new ShapeError(
      `matmul: ${formatShape(a.shape)} and ${formatShape(b.shape)} do not fit: ${depth} columns against ${otherDepth} rows`,
    );
  }
  const dtype = promote(a.dtype, b.dtype);
  const isUsual = a.dtype === b.dtype && a.shape.length + b.shape.length === 4 && depth > 1 && isFullFloat(dtype);
  if (isUsual && rows * columns > 0)
    return createNode(product, checkLimits('matmul', matrixShape(rows, columns)), dtype, inputsOf(a, b));
  if (isBool(dtype)) return convert(matmul(convert(a, 'int32'), b), 'bool');
  if (isNarrow(dtype))
    return convert(matmul(convert(a, computeTypeOf(dtype)), convert(b, computeTypeOf(dtype))), dtype);
  const batch = broadcastShapes('matmul', batchOf(a), batchOf(b));
  const shape = sharedShape(checkLimits('matmul', stackOf(batch, rows, columns)));
  if (depth === 0 || sizeOf(shape) === 0) return constant(0, dtype, shape);
  if (depth === 1) return apply('mul', a, b);
  // Tiles are tuned for real numbers, and vendors' routines are called for those.
  const isLight = Math.min(rows, columns) <= longestThinSide || rows * columns * depth <= largestSmallProduct;
  const staysWhole = isLight && isComplex(a.dtype) && isComplex(b.dtype);
  if (isComplex(dtype) && !staysWhole) return bilinear(matmul, inPrecisionOf(a, dtype), inPrecisionOf(b, dtype));
  const left = broadcast('matmul', convert(a, dtype), stackOf(batch, rows, depth));
  const right = broadcast('matmul', convert(b, dtype), stackOf(batch, depth, columns));
  return createNode(product, shape, dtype, inputsOf(left, right));
}
