// Reductions. The composite ones are a few nodes each, and fuse like anything a user writes.
import { isFloat } from '../../core/dtype.ts';
import { ShapeError } from '../../core/errors.ts';
import { checkLimits, formatShape, sizeOf } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node, Reducer } from '../../expr/node.ts';
import { reduce } from '../../expr/reductions.ts';
import { detached, isTaped } from '../../expr/tape.ts';
import { reshape } from '../../expr/views.ts';
import { axesArgument, finiteArgument, flagArgument, optionsArgument } from '../operands/checks.ts';
import { nodeFrom } from '../operands/operand.ts';
import { isRecord } from '../operands/structure.ts';
import { diagonal } from './views.ts';

/** The options of a reduction. */
export interface ReduceOptions {
  /** Keeps each reduced axis with length 1, so that the result broadcasts against the input. */
  keepDims?: boolean;
}

/** The options of `variance` and `std`. */
export interface VarianceOptions extends ReduceOptions {
  /** The divisor is the count less this. It is 0 by default, and 1 for the sample variance. */
  ddof?: number;
}

export interface Reduction<Options> {
  readonly source: Node;
  readonly axes: readonly number[];
  readonly options: Partial<Options>;
  /** Gives a result whose reduced axes have length 1 the shape that the user asked for. */
  finish(result: Node): Node;
}

/** Reads the arguments `(x, axes?, options?)` or `(x, options)`. */
export function reductionOf<Options extends ReduceOptions>(
  operation: string,
  [x, second, third]: readonly unknown[],
  extra: readonly (keyof Options & string)[] = [],
): Reduction<Options> {
  const source = nodeFrom(operation, x);
  const [givenAxes, givenOptions] = isRecord(second) && third === undefined ? [undefined, second] : [second, third];
  const options = optionsArgument(operation, givenOptions as Options | undefined, ['keepDims', ...extra]);
  const axes = axesArgument(operation, givenAxes, source.shape.length);
  const keepDims = flagArgument(operation, 'keepDims', options.keepDims ?? false);
  const shape = keepDims
    ? source.shape.map((length, axis) => (axes.includes(axis) ? 1 : length))
    : source.shape.filter((_, axis) => !axes.includes(axis));
  checkLimits(operation, shape);
  return { source, axes, options, finish: (result) => reshape(result, shape) };
}

export function asFloat(node: Node): Node {
  return isFloat(node.dtype) ? node : convert(node, 'float32');
}

export function countOver(source: Node, axes: readonly number[]): number {
  return sizeOf(axes.map((axis) => source.shape[axis]));
}

export function checkNotEmpty(operation: string, source: Node, axes: readonly number[]): void {
  if (countOver(source, axes) === 0) {
    throw new ShapeError(`${operation}: ${formatShape(source.shape)} has no elements along the axes to reduce`);
  }
}

export function reduceWith(reducer: Reducer, ...given: unknown[]): Node {
  const { source, axes, finish } = reductionOf(reducer, given);
  return finish(reduce(reducer, source, axes));
}

/** A root of a sum of powers, whose gradient at a sum of 0 is 0 and not NaN. */
export function flatAtZero(sum: Node, root: Node): Node {
  return isTaped(root) ? apply('where', apply('eq', sum, constant(0, sum.dtype)), detached(root), root) : root;
}

function average(values: Node, axes: readonly number[], ddof = 0): Node {
  const divisor = Math.max(countOver(values, axes) - ddof, 0);
  return apply('div', reduce('sum', values, axes), constant(divisor, values.dtype));
}

export function mean(...given: unknown[]): Node {
  const { source, axes, finish } = reductionOf('mean', given);
  return finish(average(asFloat(source), axes));
}

/** In two passes, since the mean of squares less the square of the mean cancels. */
export function spread(operation: 'variance' | 'std', ...given: unknown[]): Node {
  const { source, axes, options, finish } = reductionOf<VarianceOptions>(operation, given, ['ddof']);
  const ddof = finiteArgument(operation, 'ddof', options.ddof ?? 0);
  const values = asFloat(source);
  const variance = average(apply('square', apply('sub', values, average(values, axes))), axes, ddof);
  return finish(operation === 'std' ? flatAtZero(variance, apply('sqrt', variance)) : variance);
}

/** The maximum, or 0 where that is not finite and would turn every difference into NaN. */
function finiteShift(values: Node, axes: readonly number[]): Node {
  const zero = constant(0, values.dtype);
  if (values.size === 0) return zero;
  const largest = detached(reduce('max', values, axes));
  return apply('where', apply('isFinite', largest), largest, zero);
}

function logOfSum(shifted: Node, axes: readonly number[]): Node {
  return apply('log', reduce('sum', apply('exp', shifted), axes));
}

export function logSumExp(...given: unknown[]): Node {
  const { source, axes, finish } = reductionOf('logSumExp', given);
  const values = asFloat(source);
  const shift = finiteShift(values, axes);
  return finish(apply('add', logOfSum(apply('sub', values, shift), axes), shift));
}

export function softmax(x: unknown, givenAxes: unknown = -1): Node {
  const values = asFloat(nodeFrom('softmax', x));
  const axes = axesArgument('softmax', givenAxes, values.shape.length);
  if (values.size === 0) return values;
  const weights = apply('exp', apply('sub', values, detached(reduce('max', values, axes))));
  // The sum is at least 1, so its reciprocal is safe, and a product costs less than a quotient.
  return apply('mul', weights, apply('reciprocal', reduce('sum', weights, axes)));
}

export function logSoftmax(x: unknown, givenAxes: unknown = -1): Node {
  const values = asFloat(nodeFrom('logSoftmax', x));
  const axes = axesArgument('logSoftmax', givenAxes, values.shape.length);
  if (values.size === 0) return values;
  const shifted = apply('sub', values, finiteShift(values, axes));
  return apply('sub', shifted, logOfSum(shifted, axes));
}

export function trace(x: unknown, offset?: unknown, axis1?: unknown, axis2?: unknown): Node {
  const diagonals = diagonal('trace', x, offset, axis1, axis2);
  return reshape(reduce('sum', diagonals, [diagonals.shape.length - 1]), diagonals.shape.slice(0, -1));
}
