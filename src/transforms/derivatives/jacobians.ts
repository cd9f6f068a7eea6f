// Whole Jacobians and Hessians: one pass of the tape, mapped over the rows or the columns of an identity.
import { type ComplexType, isComplex, partOf } from '../../core/dtype.ts';
import { checkChoice } from '../../core/options.ts';
import { checkLimits } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { fromParts } from '../../expr/complex.ts';
import { apply, convert, partsOf } from '../../expr/elementwise.ts';
import { indices } from '../../expr/leaves.ts';
import { type Node, handOver, retain } from '../../expr/node.ts';
import { permute, reshape } from '../../expr/views.ts';
import { checkFunction, optionsArgument } from '../../tensor/operands/checks.ts';
import type { Tensor, TensorLike } from '../../tensor/tensor.ts';
import { tabulate } from '../batching/tabulate.ts';
import type { Arguments, AsTensors } from '../trees.ts';
import { asPart } from './complex.ts';
import { forward } from './forward.ts';
import { type GradOptions, type Gradient, type Positions, type WithAux, type WithoutAux, grad } from './gradients.ts';
import {
  type AnyFunction,
  type Differentiation,
  type Recorded,
  differentiationOf,
  recordCall,
  tensorOf,
} from './recorded.ts';
import { reverse } from './reverse.ts';

/** The options of `jacobian`. */
export interface JacobianOptions<P extends Positions = Positions> extends GradOptions<P> {
  /** One lane for each input element, or one for each output element. By default, whichever takes fewer. */
  mode?: 'forward' | 'reverse';
}

/** `Outer`, with an `Inner` in place of each tensor. */
export type Nest<Outer, Inner> =
  Outer extends Tensor<ComplexType>
    ? OfComplex<Inner>
    : Outer extends Tensor
      ? Inner
      : { [Key in keyof Outer]: Nest<Outer[Key], Inner> };

/** The derivatives of a complex result: by a complex argument, the gradient of each part. */
type OfComplex<Inner> =
  Inner extends Tensor<ComplexType>
    ? { re: Inner; im: Inner }
    : Inner extends Tensor
      ? Tensor<ComplexType>
      : { [Key in keyof Inner]: OfComplex<Inner[Key]> };

const elementsOf = (nodes: readonly Node[]): number => nodes.reduce((sum, { size }) => sum + size, 0);

const placesOfParts = ({ dtype }: Node): number[] => (isComplex(dtype) ? [0, 1] : [0]);

/** A change of 1 in one part of one element. */
function unitOf({ size, shape, dtype }: Node, element: Node, part: number): Node {
  const unit = reshape(convert(apply('eq', indices(size), element), partOf(dtype)), shape);
  return isComplex(dtype) ? asPart(part, unit) : unit;
}

/**
 * For each source, each of its parts and each target, the derivatives of all passes from there, as [source's size,
 * target's size].
 */
function blocksOf(
  operation: string,
  sweep: typeof forward,
  { tape }: Recorded,
  sources: readonly Node[],
  targets: readonly Node[],
): Node[][][] {
  const from = (source: Node, part: number): Node[] => {
    const pass = (element: Node): Node[] =>
      sweep(tape, [[source, unitOf(source, element, part)]], targets, retain).map(handOver);
    return tabulate(operation, source.size, pass).map((block) => tape.hold(block));
  };
  return sources.map((source) => placesOfParts(source).map((part) => from(source, part)));
}

function jacobianOf(operation: string, recorded: Recorded, mode: JacobianOptions['mode']): unknown {
  const { input, output } = recorded;
  const shapes = output.nodes.map((to) =>
    input.nodes.map((from) => checkLimits(operation, [...to.shape, ...from.shape])),
  );
  const forwards = mode ? mode === 'forward' : elementsOf(input.nodes) < elementsOf(output.nodes);
  const blocks = forwards
    ? blocksOf(operation, forward, recorded, input.nodes, output.nodes)
    : blocksOf(operation, reverse, recorded, output.nodes, input.nodes);
  const block = (to: number, from: number): unknown => {
    const [result, argument] = [output.nodes[to], input.nodes[from]];
    const real = (ofResult: number, byArgument: number): Node => {
      const matrix = forwards
        ? permute(partsOf(blocks[from][byArgument][to])[ofResult], [1, 0])
        : partsOf(blocks[to][ofResult][from])[byArgument];
      return convert(reshape(matrix, shapes[to][from]), partOf(result.dtype));
    };
    const gradients = placesOfParts(result).map((i) => fromParts(placesOfParts(argument).map((j) => real(i, j))));
    // A function of complex numbers need not be analytic, so each of its parts has a gradient of its own.
    if (!isComplex(result.dtype) || !isComplex(argument.dtype)) return tensorOf(fromParts(gradients));
    return { re: tensorOf(gradients[0]), im: tensorOf(gradients[1]) };
  };
  return output.rebuilt(output.nodes.map((_, to) => input.rebuilt(input.nodes.map((__, from) => block(to, from)))));
}

function differentiating(
  operation: string,
  fn: AnyFunction,
  how: Differentiation,
  mode: JacobianOptions['mode'],
): AnyFunction {
  return function (this: unknown, ...args) {
    const recorded = recordCall(operation, fn, this, args, how);
    try {
      const found = jacobianOf(operation, recorded, mode);
      return how.hasAux ? [found, recorded.aux] : found;
    } finally {
      recorded.tape.close();
    }
  };
}

/**
 * The derivative of each element of the result of `fn` by each of its argument. Its shape is the result's, then the argument's.
 * With `hasAux`, it gives `[jacobian, aux]`.
 */
export function jacobian<Args extends unknown[], Result, Aux, const P extends Positions = 0>(
  fn: (...args: Args) => readonly [value: Result, aux: Aux],
  options: JacobianOptions<P> & WithAux,
): (...args: Arguments<Args>) => [jacobian: Nest<AsTensors<Result>, Gradient<Args, P>>, aux: Aux];
export function jacobian<Args extends unknown[], Result, const P extends Positions = 0>(
  fn: (...args: Args) => Result,
  options?: JacobianOptions<P> & WithoutAux,
): (...args: Arguments<Args>) => Nest<AsTensors<Result>, Gradient<Args, P>>;
export function jacobian(fn: AnyFunction, options?: JacobianOptions & (WithAux | WithoutAux)): AnyFunction {
  refuseSurplus('jacobian', arguments, 2);
  checkFunction('jacobian', fn);
  const given = optionsArgument('jacobian', options, ['argnums', 'mode', 'hasAux']);
  if (given.mode !== undefined) checkChoice('jacobian', 'mode', given.mode, ['forward', 'reverse']);
  return differentiating('jacobian', fn, differentiationOf('jacobian', given), given.mode);
}

/**
 * The second derivatives of `fn`, which must give one number. Its shape is the argument's, twice. With `hasAux`, it gives
 * `[hessian, aux]`.
 */
export function hessian<Args extends unknown[], Aux, const P extends Positions = 0>(
  fn: (...args: Args) => readonly [value: TensorLike, aux: Aux],
  options: GradOptions<P> & WithAux,
): (...args: Arguments<Args>) => [hessian: Nest<Gradient<Args, P>, Gradient<Args, P>>, aux: Aux];
export function hessian<Args extends unknown[], const P extends Positions = 0>(
  fn: (...args: Args) => TensorLike,
  options?: GradOptions<P> & WithoutAux,
): (...args: Arguments<Args>) => Nest<Gradient<Args, P>, Gradient<Args, P>>;
export function hessian(fn: AnyFunction, options?: GradOptions & (WithAux | WithoutAux)): AnyFunction {
  refuseSurplus('hessian', arguments, 2);
  checkFunction('hessian', fn);
  const how = differentiationOf('hessian', optionsArgument('hessian', options, ['argnums', 'hasAux']));
  return differentiating('hessian', grad(fn as never, how as GradOptions), how, 'reverse');
}
