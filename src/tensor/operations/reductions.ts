// Reductions as users call them: their arguments, and the shapes of their results.
import { ShapeError } from '../../core/errors.ts';
import { checkLimits, formatShape, sizeOf } from '../../core/shape.ts';
import type { Node, Reducer } from '../../expr/node.ts';
import { reduce } from '../../expr/reductions.ts';
import { reshape } from '../../expr/views.ts';
import { axesArgument, finiteArgument, flagArgument, optionsArgument } from '../operands/checks.ts';
import { nodeFrom } from '../operands/operand.ts';
import { isRecord } from '../operands/structure.ts';
import { logSoftmaxOver, logSumExpOf, softmaxOver } from './exponential-sums.ts';
import { asRootOf } from './squared-roots.ts';
import { type Reducing, meanOf, spreadOf } from './statistics.ts';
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

/** It holds no node, so a derivative's rule may keep it. */
export function reducingOver(source: Node, axes: readonly number[]): Reducing {
  return {
    count: countOver(source, axes),
    sums: (...terms) => terms.map((term) => reduce('sum', term, axes)),
    extreme: (reducer, values) => reduce(reducer, values, axes),
  };
}

export function mean(...given: unknown[]): Node {
  const { source, axes, finish } = reductionOf('mean', given);
  return finish(meanOf(source, reducingOver(source, axes)));
}

export function spread(operation: 'variance' | 'std', ...given: unknown[]): Node {
  const { source, axes, options, finish } = reductionOf<VarianceOptions>(operation, given, ['ddof']);
  const ddof = finiteArgument(operation, 'ddof', options.ddof ?? 0);
  const of = (kind: typeof operation): Node => finish(spreadOf(kind, source, reducingOver(source, axes), ddof));
  return operation === 'std' ? asRootOf(of('std'), () => of('variance')) : of('variance');
}

export function logSumExp(...given: unknown[]): Node {
  const { source, axes, finish } = reductionOf('logSumExp', given);
  return finish(logSumExpOf(source, reducingOver(source, axes)));
}

export function softmax(x: unknown, axes: unknown = -1): Node {
  const source = nodeFrom('softmax', x);
  return softmaxOver(source, reducingOver(source, axesArgument('softmax', axes, source.shape.length)));
}

export function logSoftmax(x: unknown, axes: unknown = -1): Node {
  const source = nodeFrom('logSoftmax', x);
  return logSoftmaxOver(source, reducingOver(source, axesArgument('logSoftmax', axes, source.shape.length)));
}

export function trace(x: unknown, offset?: unknown, axis1?: unknown, axis2?: unknown): Node {
  const diagonals = diagonal('trace', x, offset, axis1, axis2);
  return reshape(reduce('sum', diagonals, [diagonals.shape.length - 1]), diagonals.shape.slice(0, -1));
}
