// Operations that show the same elements in another shape or order.
import { ShapeError, describeValue } from '../../core/errors.ts';
import { type Shape, checkLimits, formatShape, sizeOf } from '../../core/shape.ts';
import type { Node, ViewAxis } from '../../expr/node.ts';
import * as views from '../../expr/views.ts';
import { axesArgument, listOf, offsetArgument, shapeArgument } from '../operands/checks.ts';
import { nodeFrom } from '../operands/operand.ts';
import { select, sliced } from './indexing.ts';

/** A shape that a user gave for a node's elements. One length may be -1, to be worked out. */
export function reshapeTo(operation: string, source: Node, given: unknown): Node {
  const lengths = listOf(given);
  const open = lengths.indexOf(-1);
  if (open !== lengths.lastIndexOf(-1)) throw new ShapeError(`${operation}: only one length may be -1`);
  const known = shapeArgument(operation, open < 0 ? given : lengths.with(open, 1));
  const shape = open < 0 ? known : known.with(open, source.size / sizeOf(known));
  if (sizeOf(shape) !== source.size || !shape.every(Number.isInteger)) {
    throw new ShapeError(
      `${operation}: ${formatShape(source.shape)} has ${source.size} elements, which do not make ${describeValue(lengths)}`,
    );
  }
  return views.reshape(source, shape);
}

export function reshape(x: unknown, shape: unknown): Node {
  return reshapeTo('reshape', nodeFrom('reshape', x), shape);
}

export function flatten(x: unknown): Node {
  const source = nodeFrom('flatten', x);
  return views.reshape(source, [source.size]);
}

export function transpose(x: unknown, axes?: unknown): Node {
  const source = nodeFrom('transpose', x);
  if (axes === undefined || axes === null) return views.transposed(source);
  const order = axesArgument('transpose', axes, source.shape.length);
  if (order.length !== source.shape.length) {
    throw new ShapeError(`transpose: list every axis of ${formatShape(source.shape)} once, not ${describeValue(axes)}`);
  }
  return views.permute(source, order);
}

export function slice(x: unknown, index: readonly unknown[]): Node {
  const source = nodeFrom('slice', x);
  return sliced(source, select('slice', source.shape, index, false));
}

export function checkMatrices(operation: string, shape: Shape): void {
  if (shape.length < 2) throw new ShapeError(`${operation}: it takes two axes or more, not ${formatShape(shape)}`);
}

/** The diagonal is the last axis of the result. */
export function diagonal(
  operation: string,
  x: unknown,
  offset?: unknown,
  axis1: unknown = 0,
  axis2: unknown = 1,
): Node {
  return diagonalOf(operation, nodeFrom(operation, x), offsetArgument(operation, offset), [axis1, axis2]);
}

export function diagonalOf(operation: string, source: Node, offset: number, axes: readonly unknown[]): Node {
  checkMatrices(operation, source.shape);
  const [rows, columns] = axesArgument(operation, axes, source.shape.length);
  const firstRow = Math.max(-offset, 0);
  const firstColumn = Math.max(offset, 0);
  const length = Math.max(Math.min(source.shape[rows] - firstRow, source.shape[columns] - firstColumn), 0);
  const others = [...source.shape.keys()].filter((axis) => axis !== rows && axis !== columns);
  const reads = source.shape.map((_, axis) =>
    others.includes(axis)
      ? { start: 0, step: 1, axis: others.indexOf(axis) }
      : { start: axis === rows ? firstRow : firstColumn, step: 1, axis: others.length },
  );
  return views.view(source, [...others.map((axis) => source.shape[axis]), length], reads);
}

export function flip(x: unknown, axes?: unknown): Node {
  const source = nodeFrom('flip', x);
  const flipped = axesArgument('flip', axes, source.shape.length);
  const { shape } = source;
  const reads = Array<ViewAxis>(shape.length);
  for (let axis = 0; axis < shape.length; axis++)
    reads[axis] = flipped.includes(axis) ? { start: shape[axis] - 1, step: -1, axis } : { start: 0, step: 1, axis };
  return views.view(source, shape, reads);
}

export function broadcastTo(x: unknown, shape: unknown): Node {
  return views.broadcast('broadcastTo', nodeFrom('broadcastTo', x), shapeArgument('broadcastTo', shape));
}

export function expandDims(x: unknown, axes: unknown): Node {
  const source = nodeFrom('expandDims', x);
  const given = listOf(axes);
  const added = axesArgument('expandDims', given, source.shape.length + given.length);
  const shape = [...source.shape];
  for (const axis of added.toSorted((a, b) => a - b)) shape.splice(axis, 0, 1);
  return views.withUnitAxes(source, checkLimits('expandDims', shape));
}

export function squeeze(x: unknown, axes?: unknown): Node {
  const source = nodeFrom('squeeze', x);
  const chosen = axesArgument('squeeze', axes, source.shape.length);
  const long = chosen.find((axis) => source.shape[axis] !== 1);
  if (long !== undefined && axes !== undefined && axes !== null) {
    throw new ShapeError(`squeeze: axis ${long} of ${formatShape(source.shape)} does not have length 1`);
  }
  return views.reshape(
    source,
    source.shape.filter((length, axis) => length !== 1 || !chosen.includes(axis)),
  );
}
