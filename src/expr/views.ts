// Nodes that move elements without changing them. Callers pass axes and ranges that are already within bounds.
import { countUpTo } from '../core/counts.ts';
import { promote } from '../core/dtype.ts';
import { ShapeError } from '../core/errors.ts';
import {
  type Shape,
  checkLimits,
  formatShape,
  matrixShape,
  maxRank,
  sameShape,
  sharedShape,
  sizeOf,
} from '../core/shape.ts';
import { convert } from './elementwise.ts';
import { constant, constantOf } from './leaves.ts';
import { type Node, type Operation, type OperationOf, type ViewAxis, createNode, inputsOf } from './node.ts';
import { concatOperation, updateOperation, viewOperation } from './shared-operations.ts';

/** `count` elements of an axis, from `start` on, `step` apart. */
export interface Range {
  readonly start: number;
  readonly step: number;
  readonly count: number;
}

const reshaping: Operation = { kind: 'reshape' };

/** Whatever is taken from a constant, or is empty, is a constant. */
function constantPart(source: Node, shape: Shape): Node | undefined {
  const value = sizeOf(shape) === 0 ? 0 : constantOf(source);
  if (value === undefined) return undefined;
  const part = constant(value, source.dtype, shape);
  part.weak = source.weak;
  return part;
}

export function reshape(source: Node, shape: Shape): Node {
  if (sameShape(source.shape, shape)) return source;
  if (sizeOf(shape) !== source.size) {
    throw new ShapeError(
      `reshape: ${formatShape(source.shape)} has ${source.size} elements, and ${formatShape(shape)} has ${sizeOf(shape)}`,
    );
  }
  checkLimits('reshape', shape);
  source.hasReader = true;
  const input = source.kind === 'reshape' ? source.inputs[0] : source;
  if (sameShape(input.shape, shape)) return input;
  return constantPart(input, shape) ?? createNode(reshaping, sharedShape(shape), input.dtype, inputsOf(input));
}

/** The reads with each axis of length 1 held fixed, in the one form that a fixed axis has. */
function normalised(shape: Shape, axes: readonly ViewAxis[]): readonly ViewAxis[] {
  let reads: ViewAxis[] | undefined;
  for (let i = 0; i < axes.length; i++) {
    const { start, step, axis } = axes[i];
    if (step === 0 ? axis !== 0 : shape[axis] === 1) (reads ??= axes.slice())[i] = { start, step: 0, axis: 0 };
  }
  return reads ?? axes;
}

/** Whether a view reads every element of its source once, in row-major order. */
function keepsOrder(source: Node, shape: Shape, reads: readonly ViewAxis[]): boolean {
  if (sizeOf(shape) !== source.size) return false;
  for (let i = 0, before = -1; i < reads.length; i++) {
    const { start, step, axis } = reads[i];
    if (source.shape[i] !== (step === 0 ? 1 : shape[axis])) return false;
    if (step === 0) continue;
    if (start !== 0 || step !== 1 || axis <= before) return false;
    before = axis;
  }
  return true;
}

/** The general strided view. A view of a view is one view, and one that moves nothing is no view at all. */
export function view(source: Node, shape: Shape, axes: readonly ViewAxis[]): Node {
  const fixed = constantPart(source, shape);
  if (fixed) return fixed;
  const reads = normalised(shape, axes);
  if (source.kind === 'view') return viewOfView(source, shape, reads);
  if (keepsOrder(source, shape, reads)) return reshape(source, shape);
  return createNode(viewOperation(reads), sharedShape(shape), source.dtype, inputsOf(source));
}

function viewOfView(source: Node, shape: Shape, reads: readonly ViewAxis[]): Node {
  if (sameShape(source.shape, shape) && keepsOrder(source, shape, reads)) return source;
  source.hasReader = true;
  const composed = (source.operation as OperationOf<'view'>).axes.map((inner) => {
    if (inner.step === 0) return inner;
    const outer = reads[inner.axis];
    return {
      start: inner.start + inner.step * outer.start,
      step: outer.step && inner.step * outer.step,
      axis: outer.axis,
    };
  });
  return view(source.inputs[0], shape, composed);
}

/** Whether a view or an update of the scheduler's has a padded axis, along which it may reach past its array. */
export function isPadded({ operation, inputs, shape }: Node): boolean {
  if (operation.kind === 'update') return operation.counts?.some((slot) => slot !== undefined) ?? false;
  const strays = ({ start, moving, step, axis }: ViewAxis, i: number): boolean => {
    const reach = step && step * (shape[axis] - 1);
    const last = start + (moving ? moving.scale * moving.most : 0) + Math.max(reach, 0);
    return start + reach < 0 || last >= inputs[0].shape[i];
  };
  return operation.kind === 'view' && operation.axes.some(strays);
}

const countOf = ({ count }: Range): number => count;

export function countsOf(ranges: readonly Range[]): Shape {
  return ranges.map(countOf);
}

/** One range for each axis. `shape` is their counts, where axes of length 1 may be added or dropped. */
export function slice(source: Node, ranges: readonly Range[], shape: Shape = countsOf(ranges)): Node {
  return view(source, shape, readsOf(ranges, shape));
}

const wholeReads: readonly ViewAxis[] = countUpTo(maxRank).map((axis) => ({ start: 0, step: 1, axis }));

export function readsOf(ranges: readonly Range[], shape: Shape): readonly ViewAxis[] {
  const axes = Array<ViewAxis>(ranges.length);
  for (let i = 0, axis = 0; i < ranges.length; i++) {
    const { start, step, count } = ranges[i];
    while (count !== 1 && shape[axis] === 1) axis++;
    if (count === 1) axes[i] = { start, step: 0, axis: 0 };
    else
      axes[i] =
        start === 0 && step === 1
          ? (wholeReads[axis++] ?? { start, step, axis: axis - 1 })
          : { start, step, axis: axis++ };
  }
  return axes;
}

/** A reshape that only adds or drops axes of length 1. That of a view is one view. */
export function withUnitAxes(source: Node, shape: Shape): Node {
  return source.kind === 'view' && !sameShape(source.shape, shape)
    ? slice(source, source.shape.map(wholeAxis), shape)
    : reshape(source, shape);
}

/** Axis i of the result is axis `order[i]` of the source. */
export function permute(source: Node, order: readonly number[]): Node {
  const shape = Array<number>(order.length);
  const axes = Array<ViewAxis>(order.length);
  for (let axis = 0; axis < order.length; axis++) {
    shape[axis] = source.shape[order[axis]];
    axes[order[axis]] = { start: 0, step: 1, axis };
  }
  return view(source, shape, axes);
}

const exchanged: readonly ViewAxis[] = [wholeReads[1], wholeReads[0]];

/** With the axes in reverse order. */
export function transposed(source: Node): Node {
  const { shape } = source;
  if (shape.length === 2) return view(source, matrixShape(shape[1], shape[0]), exchanged);
  return permute(source, countUpTo(shape.length).reverse());
}

/** Windows of shape `offsets` at each of `places`, the first at `start`. The caller masks what lies outside the source. */
export function windows(source: Node, start: readonly number[], places: Shape, offsets: Shape): Node {
  const shape = [...places, ...offsets];
  const slides = places.some((count, axis) => count > 1 && offsets[axis] > 1);
  const strays = start.some(
    (first, axis) => first < 0 || first + places[axis] + offsets[axis] - 1 > source.shape[axis],
  );
  if (slides || strays)
    return constantPart(source, shape) ?? createNode({ kind: 'window', start }, shape, source.dtype, inputsOf(source));
  return view(
    source,
    shape,
    start.map((first, axis) => ({ start: first, step: 1, axis: places[axis] > 1 ? axis : places.length + axis })),
  );
}

export function broadcast(operation: string, source: Node, shape: Shape): Node {
  if (sameShape(source.shape, shape)) return source;
  const added = shape.length - source.shape.length;
  let fits = added >= 0;
  for (let axis = added; fits && axis < shape.length; axis++)
    fits = source.shape[axis - added] === 1 || source.shape[axis - added] === shape[axis];
  if (!fits) {
    throw new ShapeError(`${operation}: ${formatShape(source.shape)} does not broadcast to ${formatShape(shape)}`);
  }
  return view(source, checkLimits(operation, shape), broadcastAxes(source.shape, shape));
}

export function broadcastAxes(from: Shape, to: Shape): ViewAxis[] {
  return from.map((length, axis) => ({ start: 0, step: length === 1 ? 0 : 1, axis: axis + to.length - from.length }));
}

/**
 * `indices` has the source's rank and an integer type, and on other axes the two broadcast. A negative index counts from
 * the end, and one out of range is clamped.
 */
export function gather(operation: string, source: Node, indices: Node, axis: number): Node {
  const shape = indices.shape.map((length, i) => (i === axis || length !== 1 ? length : source.shape[i]));
  if (source.shape.some((length, i) => i !== axis && length !== 1 && length !== shape[i])) {
    throw new ShapeError(
      `${operation}: ${formatShape(source.shape)} and indices ${formatShape(indices.shape)} differ off axis ${axis}`,
    );
  }
  if (source.shape[axis] === 0 && sizeOf(shape) > 0) {
    throw new ShapeError(`${operation}: axis ${axis} of ${formatShape(source.shape)} has no elements to take`);
  }
  checkLimits(operation, shape);
  const fixed = indices.checks && sizeOf(shape) > 0 ? undefined : constantPart(source, shape);
  return fixed ?? createNode({ kind: 'gather', axis }, shape, source.dtype, inputsOf(source, indices));
}

const inItsDirection = ({ step, count }: Range): Range =>
  step < 0 ? { start: count - 1, step: -1, count } : wholeAxis(count);

/** The base with `part`, of the base's type and of the ranges' shape, written over those ranges. */
export function update(base: Node, ranges: readonly Range[], part: Node): Node {
  if (part.size === 0) return base;
  const start = Array<number>(ranges.length);
  const step = Array<number>(ranges.length);
  let runsBackwards = false;
  for (let axis = 0; axis < ranges.length; axis++) {
    const range = ranges[axis];
    start[axis] = range.step < 0 ? range.start + range.step * (range.count - 1) : range.start;
    step[axis] = range.count === 1 ? 1 : Math.abs(range.step);
    runsBackwards ||= range.step <= 0;
  }
  const forwards = runsBackwards ? slice(part, ranges.map(inItsDirection)) : part;
  if (part.size === base.size) return forwards;
  return createNode(updateOperation(start, sharedShape(step)), base.shape, base.dtype, inputsOf(base, forwards));
}

/**
 * `indices` is a vector of an integer type. `part` has the base's type and shape, but for the indices' length along the
 * axis. A negative index counts from the end, and one out of range is dropped.
 */
export function scatter(base: Node, indices: Node, part: Node, axis: number): Node {
  if (part.size === 0 || base.size === 0) return base;
  return createNode({ kind: 'scatter', axis }, base.shape, base.dtype, inputsOf(base, indices, part));
}

function differOffAxis(a: Shape, b: Shape, axis: number): boolean {
  return a.length !== b.length || a.some((length, i) => i !== axis && length !== b[i]);
}

/** At least one part. */
export function concat(operation: string, parts: readonly Node[], axis: number): Node {
  const first = parts[0].shape;
  let { dtype } = parts[0];
  let length = 0;
  let areReady = true;
  for (let i = 0; i < parts.length; i++) {
    const { shape, size, dtype: own } = parts[i];
    if (shape !== first && differOffAxis(first, shape, axis)) {
      throw new ShapeError(`${operation}: ${formatShape(first)} and ${formatShape(shape)} differ off axis ${axis}`);
    }
    areReady &&= size > 0 && own === dtype;
    dtype = promote(dtype, own);
    length += shape[axis];
  }
  const joined = first.slice();
  joined[axis] = length;
  const shape = sharedShape(checkLimits(operation, joined));
  const inputs = areReady ? parts.slice() : parts.filter((part) => part.size > 0).map((part) => convert(part, dtype));
  if (inputs.length <= 1) return inputs[0] ?? constant(0, dtype, shape);
  return createNode(concatOperation(axis), shape, dtype, inputs);
}

export function wholeAxis(length: number): Range {
  return { start: 0, step: 1, count: length };
}

/** `count` elements of one axis from `start` on. `shape` is as for `slice`. */
export function sliceAxis(source: Node, axis: number, start: number, count: number, shape?: Shape): Node {
  const ranges = Array<Range>(source.shape.length);
  for (let i = 0; i < ranges.length; i++)
    ranges[i] = i === axis ? { start, step: 1, count } : wholeAxis(source.shape[i]);
  return slice(source, ranges, shape);
}

/** A vector as an array of `rank` axes that lies along one of them. */
export function alongAxis(vector: Node, axis: number, rank: number): Node {
  return reshape(
    vector,
    Array.from({ length: rank }, (_, i) => (i === axis ? vector.size : 1)),
  );
}
