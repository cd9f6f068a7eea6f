// Functions that move elements without changing them.
import type { Shape } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import type { Axes } from '../operands/checks.ts';
import type { Common, Integral, KindOf, Position, Same, TensorLike } from '../operands/types.ts';
import * as axesOf from '../operations/axes.ts';
import type { AxisOptions } from '../operations/axes.ts';
import * as gathers from '../operations/gathers.ts';
import { triangle } from '../operations/generators.ts';
import type { IndexOptions } from '../operations/index-ranges.ts';
import { indexed } from '../operations/indexed.ts';
import type { Index } from '../operations/indexing.ts';
import * as joins from '../operations/joins.ts';
import { type PadOptions, type PadWidths, padded } from '../operations/pad.ts';
import * as repeating from '../operations/repeat.ts';
import * as stacking from '../operations/stacking.ts';
import * as views from '../operations/views.ts';
import { Tensor } from '../tensor.ts';

/** A tensor for each operand of a list. */
type TensorsOf<List> = { -readonly [I in keyof List]: Tensor<Same<KindOf<List[I]>>> };

/** The same elements, in row-major order, in another shape. One length may be -1, to be worked out. */
export function reshape<T extends TensorLike>(x: T, shape: number | Shape): Tensor<Same<KindOf<T>>> {
  refuseSurplus('reshape', arguments, 2);
  return new Tensor(views.reshape(x, shape), 'reshape');
}

/** The axes in the order given, or reversed. */
export function transpose<T extends TensorLike>(x: T, axes?: readonly number[]): Tensor<Same<KindOf<T>>> {
  refuseSurplus('transpose', arguments, 2);
  return new Tensor(views.transpose(x, axes), 'transpose');
}

/**
 * A part, by NumPy's text such as `'1:-1, ::2'`, or by one argument an axis: a number (which drops the axis), `':'`, or
 * `{ start, stop, step }`.
 */
export function slice<T extends TensorLike>(x: T, ...entries: Index[]): Tensor<Same<KindOf<T>>> {
  return new Tensor(views.slice(x, entries), 'slice');
}

/**
 * What NumPy's brackets read, and `at` writes: slices, masks, and arrays or tensors of indices. `index(x, mask, '1:')` is
 * `x[mask, 1:]`. It is lazy, except that a mask's true entries are counted at once.
 */
export function index<T extends TensorLike>(
  x: T,
  ...entries: (Index | Integral | IndexOptions)[]
): Tensor<Same<KindOf<T>>> {
  return new Tensor(indexed(x, entries), 'index');
}

/** `length` elements of an axis (0 by default) from `start`, which may be a tensor. */
export function dynamicSlice<T extends TensorLike>(
  x: T,
  start: Position,
  length: number,
  axis?: number | IndexOptions,
  options?: IndexOptions,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('dynamicSlice', arguments, 5);
  return new Tensor(gathers.dynamicSlice(x, start, length, axis, options), 'dynamicSlice');
}

/** Row `i` of a matrix, or of each matrix of a batch. */
export function row<T extends TensorLike>(x: T, i: Position, options?: IndexOptions): Tensor<Same<KindOf<T>>> {
  refuseSurplus('row', arguments, 3);
  return new Tensor(gathers.line('row', x, i, options), 'row');
}

/** Column `j` of a matrix, or of each matrix of a batch. */
export function col<T extends TensorLike>(x: T, j: Position, options?: IndexOptions): Tensor<Same<KindOf<T>>> {
  refuseSurplus('col', arguments, 3);
  return new Tensor(gathers.line('col', x, j, options), 'col');
}

/** The diagonal of two axes (0 and 1 by default), as the last axis. A positive `offset` is above the main one. */
export function diagonal<T extends TensorLike>(
  x: T,
  offset?: number | bigint,
  axis1?: number,
  axis2?: number,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('diagonal', arguments, 4);
  return new Tensor(views.diagonal('diagonal', x, offset, axis1, axis2), 'diagonal');
}

/** The elements as a vector, in row-major order. */
export function flatten<T extends TensorLike>(x: T): Tensor<Same<KindOf<T>>> {
  refuseSurplus('flatten', arguments, 1);
  return new Tensor(views.flatten(x), 'flatten');
}

/** The elements in reverse order along some axes, or all. */
export function flip<T extends TensorLike>(x: T, axes?: Axes): Tensor<Same<KindOf<T>>> {
  refuseSurplus('flip', arguments, 2);
  return new Tensor(views.flip(x, axes), 'flip');
}

/** The elements repeated to a shape, by the rule of broadcasting. */
export function broadcastTo<T extends TensorLike>(x: T, shape: number | Shape): Tensor<Same<KindOf<T>>> {
  refuseSurplus('broadcastTo', arguments, 2);
  return new Tensor(views.broadcastTo(x, shape), 'broadcastTo');
}

/** New axes of length 1, at these places of the result. */
export function expandDims<T extends TensorLike>(x: T, axes: Axes): Tensor<Same<KindOf<T>>> {
  refuseSurplus('expandDims', arguments, 2);
  return new Tensor(views.expandDims(x, axes), 'expandDims');
}

/** Without the given axes, which must have length 1, or without all such axes. */
export function squeeze<T extends TensorLike>(x: T, axes?: Axes): Tensor<Same<KindOf<T>>> {
  refuseSurplus('squeeze', arguments, 2);
  return new Tensor(views.squeeze(x, axes), 'squeeze');
}

/** The slices at `indices` along an axis (0 by default), which the indices' axes replace. */
export function take<T extends TensorLike>(
  x: T,
  indices: Integral,
  axis?: number | IndexOptions,
  options?: IndexOptions,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('take', arguments, 4);
  return new Tensor(gathers.take(x, indices, axis, options), 'take');
}

/** One element for each index along an axis (the last by default). The indices have the same rank, and broadcast. */
export function takeAlongAxis<T extends TensorLike>(
  x: T,
  indices: Integral,
  axis?: number | IndexOptions,
  options?: IndexOptions,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('takeAlongAxis', arguments, 4);
  return new Tensor(gathers.takeAlongAxis(x, indices, axis, options), 'takeAlongAxis');
}

/** The elements moved along axes, coming round at the end. With no axis, they move in row-major order. */
export function roll<T extends TensorLike>(
  x: T,
  shifts: number | readonly number[],
  axes?: Axes,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('roll', arguments, 3);
  return new Tensor(joins.roll(x, shifts, axes));
}

/** Copies side by side, with one count for each of the last axes. */
export function tile<T extends TensorLike>(x: T, counts: number | readonly number[]): Tensor<Same<KindOf<T>>> {
  refuseSurplus('tile', arguments, 2);
  return new Tensor(joins.tile(x, counts));
}

/** The lower triangle of the last two axes, with zeros above the diagonal at `offset`. */
export function tril<T extends TensorLike>(x: T, offset?: number | bigint): Tensor<Same<KindOf<T>>> {
  refuseSurplus('tril', arguments, 2);
  return new Tensor(triangle('tril', x, offset));
}

/** The upper triangle of the last two axes, with zeros below the diagonal at `offset`. */
export function triu<T extends TensorLike>(x: T, offset?: number | bigint): Tensor<Same<KindOf<T>>> {
  refuseSurplus('triu', arguments, 2);
  return new Tensor(triangle('triu', x, offset));
}

/** With elements added at the ends of the axes, as `numpy.pad` adds them. They are zeros by default. */
export function pad<T extends TensorLike>(x: T, widths: PadWidths, options?: PadOptions): Tensor<Same<KindOf<T>>> {
  refuseSurplus('pad', arguments, 3);
  return new Tensor(padded(x, widths, options));
}

/** The tensors joined along an axis that they have, 0 by default. With `null`, their elements as one vector. */
export function concat<T extends TensorLike>(tensors: readonly T[], axis?: number | null): Tensor<Same<Common<T, T>>> {
  refuseSurplus('concat', arguments, 2);
  return new Tensor(joins.concat(tensors, axis));
}

/** Tensors of one shape joined along a new axis, 0 by default. */
export function stack<T extends TensorLike>(tensors: readonly T[], axis?: number): Tensor<Same<Common<T, T>>> {
  refuseSurplus('stack', arguments, 2);
  return new Tensor(joins.stack(tensors, axis));
}

/** The tensors side by side: joined along axis 1, or vectors end to end. */
export function hstack<T extends TensorLike>(tensors: readonly T[]): Tensor<Same<Common<T, T>>> {
  refuseSurplus('hstack', arguments, 1);
  return new Tensor(stacking.hstack(tensors));
}

/** The tensors one below another. A vector is a row. */
export function vstack<T extends TensorLike>(tensors: readonly T[]): Tensor<Same<Common<T, T>>> {
  refuseSurplus('vstack', arguments, 1);
  return new Tensor(stacking.vstack(tensors));
}

/** The tensors side by side. A vector is a column. */
export function columnStack<T extends TensorLike>(tensors: readonly T[]): Tensor<Same<Common<T, T>>> {
  refuseSurplus('columnStack', arguments, 1);
  return new Tensor(stacking.columnStack(tensors));
}

/** The slices along an axis (0 by default), without that axis. It undoes `stack`. */
export function unstack<T extends TensorLike>(x: T, axis?: number | AxisOptions): Tensor<Same<KindOf<T>>>[] {
  refuseSurplus('unstack', arguments, 2);
  return axesOf.unstack(x, axis).map((part) => new Tensor(part, 'unstack'));
}

/** The parts along an axis (0 by default): a number of equal ones, or those between the listed positions. */
export function split<T extends TensorLike>(
  x: T,
  parts: number | readonly number[],
  axis?: number | AxisOptions,
): Tensor<Same<KindOf<T>>>[] {
  refuseSurplus('split', arguments, 3);
  return axesOf.split(x, parts, axis).map((part) => new Tensor(part, 'split'));
}

/** With some axes moved to new places. The others keep their order. */
export function moveAxis<T extends TensorLike>(x: T, from: Axes, to: Axes): Tensor<Same<KindOf<T>>> {
  refuseSurplus('moveAxis', arguments, 3);
  return new Tensor(axesOf.moveAxis(x, from, to), 'moveAxis');
}

/** With two axes exchanged. */
export function swapAxes<T extends TensorLike>(x: T, axis1: number, axis2: number): Tensor<Same<KindOf<T>>> {
  refuseSurplus('swapAxes', arguments, 3);
  return new Tensor(axesOf.swapAxes(x, axis1, axis2), 'swapAxes');
}

/** The transpose of each matrix of the last two axes, as `x.mT`. */
export function matrixTranspose<T extends TensorLike>(x: T): Tensor<Same<KindOf<T>>> {
  refuseSurplus('matrixTranspose', arguments, 1);
  return new Tensor(axesOf.matrixTranspose('matrixTranspose', x), 'matrixTranspose');
}

/**
 * Each slice along an axis several times in a row or, with no axis, each element. `counts` is one number, or one for each
 * slice. The sum of a tensor of counts is read at once.
 */
export function repeat<T extends TensorLike>(
  x: T,
  counts: Integral,
  axis?: number | AxisOptions,
): Tensor<Same<KindOf<T>>> {
  refuseSurplus('repeat', arguments, 3);
  return new Tensor(repeating.repeat(x, counts, axis));
}

/** The tensors repeated to the shape that they broadcast to. Each keeps its type. */
export function broadcastArrays<List extends readonly TensorLike[]>(...tensors: List): TensorsOf<List> {
  return axesOf.broadcastArrays(tensors).map((node) => new Tensor(node, 'broadcastArrays')) as TensorsOf<List>;
}

/** For each vector, its values over the grid that all of them span: `const [x, y] = meshgrid(xs, ys)`. It takes no memory. */
export function meshgrid<List extends readonly TensorLike[]>(...vectors: List): TensorsOf<List>;
/** The same with options, such as `{ indexing: 'ij' }`. */
export function meshgrid<List extends readonly TensorLike[]>(
  ...given: [...List, axesOf.MeshgridOptions]
): TensorsOf<List>;
export function meshgrid(...given: readonly unknown[]): unknown {
  return axesOf.meshgrid(given).map((node) => new Tensor(node));
}
