// Joins that first give their parts more axes, and nested arrays that hold tensors.
import { type DType, isFloat } from '../../core/dtype.ts';
import { ShapeError } from '../../core/errors.ts';
import { type Shape, checkLimits, formatShape, maxRank, sameShape } from '../../core/shape.ts';
import type { Node } from '../../expr/node.ts';
import { concat, reshape } from '../../expr/views.ts';
import { Handle } from '../operands/handle.ts';
import { commonType, isWeak, nodeIn, operandOf, typed } from '../operands/operand.ts';
import { dataNode } from './generators.ts';
import { partsOf } from './joins.ts';

export function hstack(list: unknown): Node {
  const parts = partsOf('hstack', list).map((part) => (part.shape.length === 0 ? reshape(part, [1]) : part));
  return concat('hstack', parts, parts[0].shape.length === 1 ? 0 : 1);
}

export function vstack(list: unknown): Node {
  const parts = partsOf('vstack', list).map((part) => (part.shape.length < 2 ? reshape(part, [1, part.size]) : part));
  return concat('vstack', parts, 0);
}

export function columnStack(list: unknown): Node {
  const parts = partsOf('columnStack', list);
  const columns = parts.map((part) => (part.shape.length < 2 ? reshape(part, [part.size, 1]) : part));
  return concat('columnStack', columns, 1);
}

/** Whether a value is an array with a tensor somewhere in it. */
export function holdsTensors(value: unknown, depth: number = 0): value is unknown[] {
  if (!Array.isArray(value) || depth > maxRank) return false;
  for (let i = 0; i < value.length; i++) {
    const item: unknown = value[i];
    if (typeof item === 'object' && (item instanceof Handle || holdsTensors(item, depth + 1))) return true;
  }
  return false;
}

/** The tensors and the plain parts of nested arrays, in order. */
function leavesOf(value: unknown, depth: number = 0): unknown[] {
  if (!holdsTensors(value)) return [value];
  if (depth === maxRank) throw new ShapeError(`tensor: the arrays nest past the limit of ${maxRank} axes`);
  return Array.from(value).flatMap((item) => leavesOf(item, depth + 1));
}

/** Nested arrays that hold tensors, in a type. By default all parts meet as those of `stack` do. */
export function nestedNode(given: unknown[], dtype: DType | 'stored' | undefined, float: DType): Node {
  const operation = 'tensor';
  const leaves = leavesOf(given);
  const operands = dtype
    ? leaves.map((leaf) => dataNode(operation, leaf, dtype, float))
    : leaves.map((leaf) => operandOf(operation, leaf));
  const met = commonType(operands);
  const common = isFloat(met) && operands.every(isWeak) ? float : met;
  const nodes = operands.map((operand) => nodeIn(operation, operand, common));
  let next = 0;
  const shapeOf = (value: unknown, path: readonly number[]): Shape => {
    if (!holdsTensors(value)) return nodes[next++].shape;
    const shapes = Array.from(value, (item, i) => shapeOf(item, [...path, i]));
    const odd = shapes.findIndex((shape) => !sameShape(shape, shapes[0]));
    if (odd < 0) return [shapes.length, ...shapes[0]];
    throw new ShapeError(
      `${operation}: the array is ragged: the part at ${formatShape([...path, odd])} has shape ` +
        `${formatShape(shapes[odd])}, and the first beside it ${formatShape(shapes[0])}`,
    );
  };
  const shape = checkLimits(operation, shapeOf(given, []));
  const rows = nodes.map((node) => reshape(node, [node.size]));
  return typed(reshape(concat(operation, rows, 0), shape));
}
