import { ShapeError } from '../../core/errors.ts';
import {
  broadcastShapes,
  checkLimits,
  formatShape,
  matrixShape,
  maxRank,
  scalarShape,
  sizeOf,
  withoutAxis,
  type Shape,
} from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { matmul as multiplyMatrices, sumOfProducts, summable } from '../../expr/reductions.ts';
import { broadcast, concat, permute, reshape, view, withUnitAxes } from '../../expr/views.ts';
import { axisArgument, optionsArgument } from '../operands/checks.ts';
import { commonType, intoNodes, nodesFrom } from '../operands/operand.ts';

/** The options of `cross`. */
export interface CrossOptions {
  /** The axis along which the vectors lie, in the operands and in the result. The default is the last. */
  axis?: number;
}

/** The length of the axis that is summed over: the last of `a`, and the last but one of `b`. */
function depthOf(operation: string, a: Node, b: Node): number {
  const columns = a.shape[a.shape.length - 1];
  const rows = b.shape[Math.max(b.shape.length - 2, 0)];
  if (columns === rows) return rows;
  const shapes = `${formatShape(a.shape)} and ${formatShape(b.shape)}`;
  const left = `${columns} ${a.shape.length === 1 ? 'elements' : 'columns'}`;
  const right = `${rows} ${b.shape.length === 1 ? 'elements' : 'rows'}`;
  throw new ShapeError(`${operation}: ${shapes} do not fit: ${left} against ${right}`);
}

function innerProduct(a: Node, b: Node): Node {
  return reshape(sumOfProducts(a, b, [0]), scalarShape);
}

export function matmul(left: unknown, right: unknown): Node {
  const nodes = intoNodes('matmul', [left, right]);
  return matmulNodes(nodes[0], nodes[1]);
}

export function matmulNodes(a: Node, b: Node): Node {
  if (a.shape.length === 0 || b.shape.length === 0) {
    throw new ShapeError(`matmul: ${formatShape(a.shape)} and ${formatShape(b.shape)}: a number has no axes: use mul`);
  }
  const depth = depthOf('matmul', a, b);
  const isRow = a.shape.length === 1;
  const isColumn = b.shape.length === 1;
  if (isRow && isColumn) return innerProduct(a, b);
  const product = multiplyMatrices(
    isRow ? withUnitAxes(a, matrixShape(1, depth)) : a,
    isColumn ? withUnitAxes(b, matrixShape(depth, 1)) : b,
  );
  return isRow || isColumn
    ? reshape(product, withoutAxis(product.shape, product.shape.length - (isRow ? 2 : 1)))
    : product;
}

export function dot(left: unknown, right: unknown): Node {
  const [a, b] = nodesFrom('dot', [left, right]);
  return dotNodes(a, b);
}

export function dotNodes(a: Node, b: Node): Node {
  if (a.shape.length === 0 || b.shape.length === 0) return apply('mul', a, b);
  const depth = depthOf('dot', a, b);
  if (a.shape.length === 1 && b.shape.length === 1) return innerProduct(a, b);
  const summed = Math.max(b.shape.length - 2, 0);
  const [rows, columns] = [a.shape.slice(0, -1), b.shape.toSpliced(summed, 1)];
  const shape = checkLimits('dot', [...rows, ...columns]);
  const summedFirst = permute(b, [summed, ...[...b.shape.keys()].toSpliced(summed, 1)]);
  const product = multiplyMatrices(reshape(a, [sizeOf(rows), depth]), reshape(summedFirst, [depth, sizeOf(columns)]));
  return reshape(product, shape);
}

export function outer(left: unknown, right: unknown): Node {
  const [a, b] = nodesFrom('outer', [left, right]);
  checkLimits('outer', matrixShape(a.size, b.size));
  return apply('mul', reshape(a, matrixShape(a.size, 1)), reshape(b, matrixShape(1, b.size)));
}

/** `node` with each axis stretched `counts` times: by repeating each element, or else the axis as a whole. */
export function stretched(node: Node, counts: Shape, eachElement: boolean): Node {
  return counts.reduce((source, count, axis) => {
    const split = axis + Number(eachElement);
    const [outside, inside] = [sizeOf(source.shape.slice(0, split)), sizeOf(source.shape.slice(split))];
    const repeated = broadcast('kron', reshape(source, [outside, 1, inside]), [outside, count, inside]);
    return reshape(repeated, source.shape.with(axis, source.shape[axis] * count));
  }, node);
}

export function kron(left: unknown, right: unknown): Node {
  const operands = nodesFrom('kron', [left, right]);
  const rank = Math.max(...operands.map(({ shape }) => shape.length));
  const [a, b] = operands.map((node) =>
    reshape(node, [...Array<number>(rank - node.shape.length).fill(1), ...node.shape]),
  );
  const shape = checkLimits(
    'kron',
    a.shape.map((length, axis) => length * b.shape[axis]),
  );
  // With the axes of the two interleaved, it is a plain broadcast. Stretching costs divisions.
  if (2 * rank > maxRank) return apply('mul', stretched(a, b.shape, true), stretched(b, a.shape, false));
  const blocks = reshape(
    a,
    a.shape.flatMap((length) => [length, 1]),
  );
  const within = reshape(
    b,
    b.shape.flatMap((length) => [1, length]),
  );
  return reshape(apply('mul', blocks, within), shape);
}

/** The two or three components of the vectors along an axis, each without that axis. */
function componentsOf(node: Node, given: unknown): Node[] {
  const along = node.shape.length === 0 ? undefined : axisArgument('cross', given, node.shape.length);
  if (along === undefined || (node.shape[along] !== 2 && node.shape[along] !== 3)) {
    throw new ShapeError(
      `cross: vectors have 2 or 3 elements, and those along axis ${given} of ${formatShape(node.shape)} do not`,
    );
  }
  const source = summable(node);
  return Array.from({ length: node.shape[along] }, (_, start) => {
    const axes = node.shape.map((_length, axis) =>
      axis === along ? { start, step: 0, axis } : { start: 0, step: 1, axis: axis - Number(axis > along) },
    );
    return view(source, node.shape.toSpliced(along, 1), axes);
  });
}

export function cross(left: unknown, right: unknown, options?: CrossOptions): Node {
  const operands = nodesFrom('cross', [left, right]);
  const { axis = -1 } = optionsArgument('cross', options, ['axis']);
  const dtype = commonType(operands);
  const [a, b] = operands.map((node) => componentsOf(convert(node, dtype), axis));
  const batch = checkLimits('cross', broadcastShapes('cross', a[0].shape, b[0].shape));
  const along = axisArgument('cross', axis, batch.length + 1);
  // A missing component contributes nothing, not even 0 times infinity.
  const product = (i: number, j: number): Node =>
    a[i] && b[j] ? apply('mul', a[i], b[j]) : constant(0, a[0].dtype, batch);
  const minor = (i: number, j: number): Node => apply('sub', product(i, j), product(j, i));
  if (a.length === 2 && b.length === 2) return minor(0, 1);
  const parts = [minor(1, 2), minor(2, 0), minor(0, 1)].map((part) => reshape(part, batch.toSpliced(along, 0, 1)));
  return concat('cross', parts, along);
}
