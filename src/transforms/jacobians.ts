// Whole Jacobians and Hessians, a row or a column at a time.
import { type ComplexType, isComplex, partOf } from '../core/dtype.ts';
import { checkChoice } from '../core/options.ts';
import { checkLimits } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { fromParts } from '../expr/complex.ts';
import { apply, convert, partsOf } from '../expr/elementwise.ts';
import { constant, indices } from '../expr/leaves.ts';
import { type Node, release, retain } from '../expr/node.ts';
import { concat, permute, reshape } from '../expr/views.ts';
import { evaluate } from '../runtime/index.ts';
import { checkFunction, optionsArgument } from '../tensor/operands/checks.ts';
import { activeTrace } from '../tensor/operands/trace.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { asPart } from './complex.ts';
import { forward } from './forward.ts';
import { type GradOptions, type Gradient, type Positions, grad } from './gradients.ts';
import { type AnyFunction, type Recorded, checkPositions, recordCall, tensorOf } from './recorded.ts';
import { reverse } from './reverse.ts';
import type { Arguments, AsTensors } from './trees.ts';

/** The options of `jacobian`. */
export interface JacobianOptions<P extends Positions = Positions> extends GradOptions<P> {
  /** One pass for each input element, or one for each output element. By default, whichever takes fewer. */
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

/** More passes than this are evaluated one by one, so that they share their kernels. */
const fusedPasses = 8;

const elementsOf = (nodes: readonly Node[]): number => nodes.reduce((sum, { size }) => sum + size, 0);

const placesOfParts = ({ dtype }: Node): number[] => (isComplex(dtype) ? [0, 1] : [0]);

/** A change of 1 in one part of one element. */
function unitOf({ size, shape, dtype }: Node, element: number, part: number): Node {
  const unit = reshape(convert(apply('eq', indices(size), constant(element, 'int32')), partOf(dtype)), shape);
  return isComplex(dtype) ? asPart(part, unit) : unit;
}

/**
 * For each source, each of its parts and each target, the derivatives of all passes from there, as [source's size,
 * target's size].
 */
function blocksOf(
  sweep: typeof forward,
  { tape }: Recorded,
  sources: readonly Node[],
  targets: readonly Node[],
): Node[][][] {
  const apart = elementsOf(sources) > fusedPasses && !activeTrace;
  const from = (source: Node, part: number): Node[] => {
    const { size } = source;
    const passes = Array.from({ length: size }, (_, element) => {
      const found = sweep(tape, [[source, unitOf(source, element, part)]], targets, retain);
      if (apart) evaluate(found);
      return found;
    });
    const blocks = targets.map((target, i) => {
      const rows = passes.map((found) => reshape(found[i], [1, target.size]));
      return tape.hold(size === 0 ? constant(0, target.dtype, [0, target.size]) : concat('jacobian', rows, 0));
    });
    for (const found of passes) found.forEach(release);
    return blocks;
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
    ? blocksOf(forward, recorded, input.nodes, output.nodes)
    : blocksOf(reverse, recorded, output.nodes, input.nodes);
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

function differentiating(operation: string, fn: AnyFunction, { argnums = 0, mode }: JacobianOptions): AnyFunction {
  checkPositions(operation, argnums);
  return function (this: unknown, ...args) {
    const recorded = recordCall(operation, fn, this, args, argnums);
    try {
      return jacobianOf(operation, recorded, mode);
    } finally {
      recorded.tape.close();
    }
  };
}

/** The derivative of each element of the result of `fn` by each of its argument. Its shape is the result's, then the argument's. */
export function jacobian<Args extends unknown[], Result, const P extends Positions = 0>(
  fn: (...args: Args) => Result,
  options?: JacobianOptions<P>,
): (...args: Arguments<Args>) => Nest<AsTensors<Result>, Gradient<Args, P>> {
  refuseSurplus('jacobian', arguments, 2);
  checkFunction('jacobian', fn);
  const given = optionsArgument('jacobian', options, ['argnums', 'mode']);
  if (given.mode !== undefined) checkChoice('jacobian', 'mode', given.mode, ['forward', 'reverse']);
  return differentiating('jacobian', fn as AnyFunction, given) as never;
}

/** The second derivatives of `fn`, which must give one number. Its shape is the argument's, twice. */
export function hessian<Args extends unknown[], const P extends Positions = 0>(
  fn: (...args: Args) => TensorLike,
  options?: GradOptions<P>,
): (...args: Arguments<Args>) => Nest<Gradient<Args, P>, Gradient<Args, P>> {
  refuseSurplus('hessian', arguments, 2);
  checkFunction('hessian', fn);
  const given = optionsArgument('hessian', options, ['argnums']);
  return differentiating('hessian', grad(fn, given) as AnyFunction, { ...given, mode: 'reverse' }) as never;
}
