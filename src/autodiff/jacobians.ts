// Whole Jacobians and Hessians, a row or a column at a time.
import { checkChoice } from '../core/options.ts';
import { checkLimits } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { apply, convert } from '../expr/elementwise.ts';
import { constant, indices } from '../expr/leaves.ts';
import { type Node, release, retain } from '../expr/node.ts';
import { concat, permute, reshape } from '../expr/views.ts';
import { evaluate } from '../scheduler/index.ts';
import { checkFunction, optionsArgument } from '../tensor/operands/checks.ts';
import { activeTrace } from '../tensor/operands/trace.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { forward } from './forward.ts';
import { type Arguments, type GradOptions, type Gradient, type Positions, grad } from './gradients.ts';
import { type AnyFunction, type Recorded, checkPositions, recordCall, tensorOf } from './recorded.ts';
import { reverse } from './reverse.ts';
import type { AsTensors } from './trees.ts';

/** The options of `jacobian`. */
export interface JacobianOptions<P extends Positions = Positions> extends GradOptions<P> {
  /** One pass for each input element, or one for each output element. By default, whichever takes fewer. */
  mode?: 'forward' | 'reverse';
}

/** `Outer`, with an `Inner` in place of each tensor. */
export type Nest<Outer, Inner> = Outer extends Tensor ? Inner : { [Key in keyof Outer]: Nest<Outer[Key], Inner> };

/** More passes than this are evaluated one by one, so that they share their kernels. */
const fusedPasses = 8;

const elementsOf = (nodes: readonly Node[]): number => nodes.reduce((sum, { size }) => sum + size, 0);

/** For each source and each target, the derivatives of all passes from that source, as [source's size, target's size]. */
function blocksOf(
  sweep: typeof forward,
  { tape }: Recorded,
  sources: readonly Node[],
  targets: readonly Node[],
): Node[][] {
  const apart = elementsOf(sources) > fusedPasses && !activeTrace;
  return sources.map((source) => {
    const { size, shape, dtype } = source;
    const passes = Array.from({ length: size }, (_, element) => {
      const unit = reshape(convert(apply('eq', indices(size), constant(element, 'int32')), dtype), shape);
      const found = sweep(tape, [[source, unit]], targets, retain);
      if (apart) evaluate(found);
      return found;
    });
    const blocks = targets.map((target, i) => {
      const rows = passes.map((found) => reshape(found[i], [1, target.size]));
      return tape.hold(size === 0 ? constant(0, target.dtype, [0, target.size]) : concat('jacobian', rows, 0));
    });
    for (const found of passes) found.forEach(release);
    return blocks;
  });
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
  const block = (to: number, from: number): Tensor => {
    const matrix = forwards ? permute(blocks[from][to], [1, 0]) : blocks[to][from];
    return tensorOf(convert(reshape(matrix, shapes[to][from]), output.nodes[to].dtype));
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
