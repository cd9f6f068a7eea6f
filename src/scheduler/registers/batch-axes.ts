// Which nodes keep the entries of a batch apart, so that a thread can compute one entry from the same entry of the inputs.
import { countUpTo } from '../../core/counts.ts';
import { type Shape, sizeOf } from '../../core/shape.ts';
import type { Node } from '../../expr/node.ts';

/**
 * Where a batch lies in an array, which is then `[outer, batch, inner]` in memory: the number is `outer`. An array that
 * is `shared` has no batch, and each thread sees all of it.
 */
export type BatchPlace = number;
export const shared: BatchPlace = 0;

/** The axes, none of length 1, that hold just the batch at that place, if there are such. */
export function batchAxesOf(shape: Shape, batch: number, outer: BatchPlace): number[] | undefined {
  if (outer === shared) return [];
  const axes: number[] = [];
  let passed = 1;
  for (let axis = 0; axis < shape.length && passed < outer * batch; axis++) {
    if (shape[axis] === 1) continue;
    if (axes.length > 0 || passed === outer) axes.push(axis);
    passed *= shape[axis];
  }
  return axes.length > 0 && passed === outer * batch ? axes : undefined;
}

/** The batch is on the leading axes of a shape if they can hold it. */
export function usualPlace(shape: Shape, batch: number): BatchPlace {
  return batchAxesOf(shape, batch, 1) ? 1 : shared;
}

/** Stands for an axis of an input whose index does not depend on the node's own. */
const unrelated = -1;

/**
 * For each axis of an input, the axis of the node that it follows index by index. It gives undefined if one of the node's
 * `batchAxes` moves any index in another way.
 */
function followedAxes(node: Node, position: number, batchAxes: readonly number[]): number[] | undefined {
  const { operation, inputs, shape } = node;
  const own = inputs[position].shape;
  const aligned = countUpTo(own.length).map((axis) => axis + shape.length - own.length);
  const isBatch = (axis: number): boolean => batchAxes.includes(axis);
  switch (operation.kind) {
    case 'unary':
    case 'binary':
    case 'ternary':
    case 'convert':
    case 'reduce':
    case 'update':
      return operation.kind === 'update' && batchAxes.some((axis) => own[axis] === 1) ? undefined : aligned;
    case 'view': {
      const shifts = operation.axes.some(
        ({ start, moving, step, axis }) => step !== 0 && isBatch(axis) && (start !== 0 || step !== 1 || moving),
      );
      return shifts ? undefined : operation.axes.map(({ step, axis }) => (step === 0 ? unrelated : axis));
    }
    case 'window': {
      const slides = (axis: number): boolean => operation.start[axis] !== 0 || shape[own.length + axis] !== 1;
      return batchAxes.some((axis) => axis >= own.length || slides(axis)) ? undefined : countUpTo(own.length);
    }
    case 'gather':
      return position === 0 ? aligned.with(operation.axis, unrelated) : aligned;
    case 'scatter':
      return isBatch(operation.axis) ? undefined : position === 1 ? [unrelated] : aligned;
    case 'concat':
      return isBatch(operation.axis) ? undefined : aligned;
    case 'matmul':
      return aligned.with(position === 0 ? -1 : -2, unrelated);
    case 'reshape':
    case 'alias':
    case 'constant':
    case 'buffer':
    case 'parameter':
    case 'index':
    case 'call':
    case 'result':
      throw new TypeError(`the axes of a ${operation.kind} node follow those of no input`);
  }
}

/** Where the batch lies in an input of a node that has it on `batchAxes`, or undefined if the node mixes its entries. */
export function placeInInput(node: Node, position: number, batchAxes: readonly number[]): BatchPlace | undefined {
  if (batchAxes.length === 0) return shared;
  const { shape } = node.inputs[position];
  const followed = followedAxes(node, position, batchAxes);
  if (!followed) return undefined;
  const long = countUpTo(shape.length).filter((axis) => shape[axis] > 1);
  const first = long.findIndex((axis) => batchAxes.includes(followed[axis]));
  if (first < 0) return shared;
  const run = long.slice(first, first + batchAxes.length);
  const isWhole = batchAxes.every((axis, i) => followed[run[i]] === axis && shape[run[i]] === node.shape[axis]);
  const repeats = long.slice(first + batchAxes.length).some((axis) => batchAxes.includes(followed[axis]));
  return isWhole && !repeats ? sizeOf(shape.slice(0, run[0])) : undefined;
}
