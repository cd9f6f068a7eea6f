// An array seen as lines along one axis, and the index arithmetic that the kernels of this folder share.
import type { DeviceLimits } from '../../../backends/device.ts';
import { type Shape, sizeOf } from '../../../core/shape.ts';
import { type Node, release, retain } from '../../../expr/node.ts';
import { permute, reshape } from '../../../expr/views.ts';
import type { Operand, Value } from '../../../kernel/value.ts';
import { powerOfTwoBelow } from '../../../scheduler/templates/launch.ts';
import { axisArgument } from '../../operands/checks.ts';

/** The shape [outer, length, inner]. */
export interface Lines {
  readonly outer: number;
  readonly length: number;
  readonly inner: number;
}

export function linesOf(shape: Shape, axis: number): Lines {
  return { outer: sizeOf(shape.slice(0, axis)), length: shape[axis], inner: sizeOf(shape.slice(axis + 1)) };
}

/** The node and the axis that a user named. With no axis, it is the elements in row-major order. */
export function alongOrFlat(operation: string, source: Node, given: unknown): [Node, number] {
  if (given === undefined || given === null) return [reshape(source, [source.size]), 0];
  return [source, axisArgument(operation, given, source.shape.length)];
}

/** A matrix with one row for each line over `axes`. */
export function asRows(source: Node, axes: readonly number[]): Node {
  const others = [...source.shape.keys()].filter((axis) => !axes.includes(axis));
  const lengths = [others, axes].map((part) => sizeOf(part.map((axis) => source.shape[axis])));
  return reshape(permute(source, [...others, ...axes]), lengths);
}

/** Undoes `asRows` of one axis of `shape`. The rows may have a new length. */
export function fromRows(rows: Node, shape: Shape, axis: number): Node {
  const last = shape.length - 1;
  const order = [...Array(last).keys()].toSpliced(axis, 0, last);
  return permute(reshape(rows, [...shape.toSpliced(axis, 1), rows.shape[1]]), order);
}

/** Keeps a node that may have no handle alive across a read, which lets go of whatever nothing else holds. */
export function whileHeld<T>(node: Node, use: (node: Node) => T): T {
  retain(node);
  try {
    return use(node);
  } finally {
    release(node);
  }
}

/** The quotient and the remainder of `int32` values that are not negative. */
export function divide(dividend: Value, divisor: Value): [Value, Value] {
  const quotient = dividend.bitcast('uint32').quotient(divisor.bitcast('uint32')).bitcast('int32');
  return [quotient, dividend.sub(quotient.mul(divisor))];
}

/** The number of pieces of `size` that cover a positive `length`. */
export function piecesIn(length: Value, size: Operand): Value {
  return divide(length.sub(1), typeof size === 'number' ? length.builder.literal('int32', size) : size)[0].add(1);
}

export function groupSizeOn(limits: DeviceLimits): number {
  return powerOfTwoBelow(Math.min(limits.maxGroupSize, 256));
}

/** The extent of a launch of `items` that do not work together. */
export function extentOf(limits: DeviceLimits, items: number, work: number): { groups: number; work: number } {
  return { groups: Math.ceil(items / groupSizeOn(limits)), work };
}

/** The lanes with which an item takes neighbouring lines together. */
export function lanesAcross(limits: DeviceLimits, inner: number): number {
  if (limits.model === 'group' || inner < 4) return 1;
  return inner < 16 ? 4 : 16;
}

/** Runs `body` on `start` to `end`: on `width` places at a time while that many are left, and then on one. */
export function inStrides(start: Value, end: Value, width: number, body: (at: Value, count: number) => void): void {
  const k = start.builder;
  if (width === 1) return k.for(start, end, 1, (at) => body(at, 1));
  const rest = start.add(end.sub(start).bitAnd(-width));
  k.for(start, rest, width, (at) => body(at, width));
  k.for(rest, end, 1, (at) => body(at, 1));
}
