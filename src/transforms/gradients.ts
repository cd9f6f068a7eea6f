// Gradients, and products with the Jacobian.
import { isComplex } from '../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { formatShape } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { constant } from '../expr/leaves.ts';
import { detached } from '../expr/tape.ts';
import { checkFunction, optionsArgument } from '../tensor/operands/checks.ts';
import { nodeFrom } from '../tensor/operands/operand.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { forward } from './forward.ts';
import { type AnyFunction, checkPositions, recordCall, seedsFor, tensorOf, valueOf } from './recorded.ts';
import { reverse } from './reverse.ts';
import { type Arguments, type AsTensors, flatten, leavesLike } from './trees.ts';

/** One argument's position, or several. */
export type Positions = number | readonly number[];

/** The options of `grad`, `valueAndGrad` and `hessian`. */
export interface GradOptions<P extends Positions = Positions> {
  /** The argument to differentiate by, 0 by default. A list of positions gives a list of gradients. */
  argnums?: P;
}

/** The gradient by the arguments at `P`, which mirrors them. */
export type Gradient<Args extends unknown[], P extends Positions> = P extends number
  ? AsTensors<Args[P]>
  : { -readonly [I in keyof P]: AsTensors<Args[P[I] & number]> };

function withGradient(
  operation: string,
  fn: AnyFunction,
  options: GradOptions | undefined,
): (this: unknown, ...args: unknown[]) => [Tensor, unknown] {
  checkFunction(operation, fn);
  const { argnums = 0 } = optionsArgument(operation, options, ['argnums']);
  checkPositions(operation, argnums);
  return function (...args) {
    const { tape, input, output } = recordCall(operation, fn, this, args, argnums);
    try {
      const [loss] = output.nodes;
      const isBare = output.paths.length === 1 && output.paths[0] === '';
      if (!isBare || loss.size !== 1) {
        const got = isBare ? `shape ${formatShape(loss.shape)}` : 'an array or a record';
        throw new ShapeError(
          `${operation}: the function must give one number, not ${got}: reduce it with sum or mean, or use jacobian`,
        );
      }
      if (isComplex(loss.dtype)) {
        throw new DTypeError(
          `${operation}: the function must give a real number, not ${loss.dtype}: take .re or abs(), or use jacobian`,
        );
      }
      const gradients = reverse(tape, [[loss, constant(1, loss.dtype, loss.shape)]], input.nodes, tensorOf);
      return [tensorOf(loss), input.rebuilt(gradients)];
    } finally {
      tape.close();
    }
  };
}

/** A function that gives `[value, gradient]` of `fn`, which must give one number. */
export function valueAndGrad<Args extends unknown[], const P extends Positions = 0>(
  fn: (...args: Args) => TensorLike,
  options?: GradOptions<P>,
): (...args: Arguments<Args>) => [value: Tensor, gradient: Gradient<Args, P>] {
  refuseSurplus('valueAndGrad', arguments, 2);
  return withGradient('valueAndGrad', fn as AnyFunction, options) as never;
}

/**
 * The gradient of `fn`, which must give one number, by its first argument: a tensor, or arrays and records of them. The
 * gradient is lazy, fuses like any expression, and can be differentiated again.
 */
export function grad<Args extends unknown[], const P extends Positions = 0>(
  fn: (...args: Args) => TensorLike,
  options?: GradOptions<P>,
): (...args: Arguments<Args>) => Gradient<Args, P> {
  refuseSurplus('grad', arguments, 2);
  const both = withGradient('grad', fn as AnyFunction, options);
  return function (this: unknown, ...args) {
    const [value, gradient] = both.apply(this, args);
    value.dispose();
    return gradient as never;
  };
}

/** The value of `fn` at `args`, and a function from a cotangent of that value to one for each argument. */
export function vjp<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  ...args: Arguments<Args>
): [
  value: AsTensors<Result>,
  pullback: (cotangent: Arguments<[Result]>[0]) => { [I in keyof Args]: AsTensors<Args[I]> },
] {
  checkFunction('vjp', fn);
  // The tape stays open for as long as the pullback is reachable.
  const { tape, input, output } = recordCall('vjp', fn as AnyFunction, undefined, args, [...args.keys()]);
  const pullback = function (cotangent: unknown): unknown {
    refuseSurplus('pullback', arguments, 1);
    const seeds = seedsFor('vjp', 'the cotangent', leavesLike('vjp', 'the cotangent', cotangent, output), output.nodes);
    return input.rebuilt(reverse(tape, seeds, input.nodes, tensorOf));
  };
  return [valueOf(output), pullback] as never;
}

/** The value of `fn` at `args`, and its derivative along `tangents`, one for each argument. */
export function jvp<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  args: Arguments<Args>,
  tangents: Arguments<Args>,
): [value: AsTensors<Result>, tangent: AsTensors<Result>] {
  refuseSurplus('jvp', arguments, 3);
  checkFunction('jvp', fn);
  if (!Array.isArray(args) || !Array.isArray(tangents) || args.length !== tangents.length) {
    throw new LinfuseError(
      `jvp: it takes a list of arguments and as many tangents, not ${describeValue(args)} and ${describeValue(tangents)}`,
    );
  }
  const { tape, input, output } = recordCall('jvp', fn as AnyFunction, undefined, args, [...args.keys()]);
  try {
    const given = args.flatMap((value, i) => leavesLike('jvp', 'a tangent', tangents[i], flatten('jvp', value)));
    const found = forward(tape, seedsFor('jvp', 'a tangent', given, input.nodes), output.nodes, tensorOf);
    return [valueOf(output), output.rebuilt(found)] as never;
  } finally {
    tape.close();
  }
}

/** The same values, as constants to every gradient. They may be read while one is being taken. */
export function stopGradient<T>(value: T): AsTensors<T> {
  refuseSurplus('stopGradient', arguments, 1);
  const { leaves, rebuilt } = flatten('stopGradient', value);
  return rebuilt(leaves.map((leaf) => tensorOf(detached(nodeFrom('stopGradient', leaf))))) as AsTensors<T>;
}
