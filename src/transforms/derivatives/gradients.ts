// Gradients, and products with the Jacobian.
import { isComplex } from '../../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { constant } from '../../expr/leaves.ts';
import { detached } from '../../expr/tape.ts';
import { checkFunction, optionsArgument } from '../../tensor/operands/checks.ts';
import { nodeFrom } from '../../tensor/operands/operand.ts';
import { isRecord } from '../../tensor/operands/structure.ts';
import type { Tensor, TensorLike } from '../../tensor/tensor.ts';
import { type Arguments, type AsTensors, flatten, leavesLike } from '../trees.ts';
import { forward } from './forward.ts';
import {
  type AnyFunction,
  auxArgument,
  differentiationOf,
  recordCall,
  seedsFor,
  tensorOf,
  valueOf,
} from './recorded.ts';
import { reverse } from './reverse.ts';

/** One argument's position, or several. */
export type Positions = number | readonly number[];

/** The options of `grad`, `valueAndGrad` and `hessian`. */
export interface GradOptions<P extends Positions = Positions> {
  /** The argument to differentiate by, 0 by default. A list of positions gives a list of gradients. */
  argnums?: P;
}

/** For a function that returns `[value, aux]`. Only the value is differentiated, and `aux`, which may be anything, is passed on. */
export interface WithAux {
  hasAux: true;
}

/** For a function that returns only its value. */
export interface WithoutAux {
  hasAux?: false;
}

/** The function that `vjp` gives. */
export type Pullback<Args extends unknown[], Result> = (cotangent: Arguments<[Result]>[0]) => {
  [I in keyof Args]: AsTensors<Args[I]>;
};

/** The gradient by the arguments at `P`, which mirrors them. */
export type Gradient<Args extends unknown[], P extends Positions> = P extends number
  ? AsTensors<Args[P]>
  : { -readonly [I in keyof P]: AsTensors<Args[P[I] & number]> };

function withGradient(
  operation: string,
  fn: AnyFunction,
  options: (GradOptions & (WithAux | WithoutAux)) | undefined,
  deliver: (value: Tensor, gradient: unknown, aux: unknown[]) => unknown,
): AnyFunction {
  checkFunction(operation, fn);
  const how = differentiationOf(operation, optionsArgument(operation, options, ['argnums', 'hasAux']));
  return function (this: unknown, ...args) {
    const { tape, input, output, aux } = recordCall(operation, fn, this, args, how);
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
      return deliver(tensorOf(loss), input.rebuilt(gradients), how.hasAux ? [aux] : []);
    } finally {
      tape.close();
    }
  };
}

/** A function that gives `[value, gradient]` of `fn`, which must give one number. With `hasAux`, `[[value, aux], gradient]`. */
export function valueAndGrad<Args extends unknown[], Aux, const P extends Positions = 0>(
  fn: (...args: Args) => readonly [value: TensorLike, aux: Aux],
  options: GradOptions<P> & WithAux,
): (...args: Arguments<Args>) => [[value: Tensor, aux: Aux], gradient: Gradient<Args, P>];
export function valueAndGrad<Args extends unknown[], const P extends Positions = 0>(
  fn: (...args: Args) => TensorLike,
  options?: GradOptions<P> & WithoutAux,
): (...args: Arguments<Args>) => [value: Tensor, gradient: Gradient<Args, P>];
export function valueAndGrad(fn: AnyFunction, options?: GradOptions): AnyFunction {
  refuseSurplus('valueAndGrad', arguments, 2);
  return withGradient('valueAndGrad', fn, options, (value, gradient, aux) => [
    aux.length > 0 ? [value, ...aux] : value,
    gradient,
  ]);
}

/**
 * The gradient of `fn`, which must give one number, by its first argument: a tensor, or arrays and records of them. The
 * gradient is lazy, fuses like any expression, and can be differentiated again. With `hasAux`, it gives `[gradient, aux]`.
 */
export function grad<Args extends unknown[], Aux, const P extends Positions = 0>(
  fn: (...args: Args) => readonly [value: TensorLike, aux: Aux],
  options: GradOptions<P> & WithAux,
): (...args: Arguments<Args>) => [gradient: Gradient<Args, P>, aux: Aux];
export function grad<Args extends unknown[], const P extends Positions = 0>(
  fn: (...args: Args) => TensorLike,
  options?: GradOptions<P> & WithoutAux,
): (...args: Arguments<Args>) => Gradient<Args, P>;
export function grad(fn: AnyFunction, options?: GradOptions): AnyFunction {
  refuseSurplus('grad', arguments, 2);
  return withGradient('grad', fn, options, (value, gradient, aux) => {
    value.dispose();
    return aux.length > 0 ? [gradient, ...aux] : gradient;
  });
}

/**
 * The value of `fn` at `args`, and a function from a cotangent of that value to one for each argument. The arguments end the
 * list, so `{ hasAux: true }` comes before `fn`. It adds `aux` as a third result.
 */
export function vjp<Args extends unknown[], Result, Aux>(
  options: WithAux,
  fn: (...args: Args) => readonly [value: Result, aux: Aux],
  ...args: Arguments<Args>
): [value: AsTensors<Result>, pullback: Pullback<Args, Result>, aux: Aux];
export function vjp<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  ...args: Arguments<Args>
): [value: AsTensors<Result>, pullback: Pullback<Args, Result>];
export function vjp(...given: unknown[]): unknown[] {
  const [options, fn, ...args] = isRecord(given[0]) && 'hasAux' in given[0] ? given : [undefined, ...given];
  checkFunction('vjp', fn);
  const hasAux = auxArgument('vjp', optionsArgument('vjp', options as WithAux | undefined, ['hasAux']));
  // The tape stays open for as long as the pullback is reachable.
  const { tape, input, output, aux } = recordCall('vjp', fn as AnyFunction, undefined, args, {
    argnums: [...args.keys()],
    hasAux,
  });
  const pullback = function (cotangent: unknown): unknown {
    refuseSurplus('pullback', arguments, 1);
    const seeds = seedsFor('vjp', 'the cotangent', leavesLike('vjp', 'the cotangent', cotangent, output), output.nodes);
    return input.rebuilt(reverse(tape, seeds, input.nodes, tensorOf));
  };
  return [valueOf(output), pullback, ...(hasAux ? [aux] : [])];
}

/** The value of `fn` at `args`, and its derivative along `tangents`, one for each argument. `hasAux` adds `aux` as a third result. */
export function jvp<Args extends unknown[], Result, Aux>(
  fn: (...args: Args) => readonly [value: Result, aux: Aux],
  args: Arguments<Args>,
  tangents: Arguments<Args>,
  options: WithAux,
): [value: AsTensors<Result>, tangent: AsTensors<Result>, aux: Aux];
export function jvp<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  args: Arguments<Args>,
  tangents: Arguments<Args>,
  options?: WithoutAux,
): [value: AsTensors<Result>, tangent: AsTensors<Result>];
export function jvp(fn: AnyFunction, args: unknown, tangents: unknown, options?: WithAux | WithoutAux): unknown[] {
  refuseSurplus('jvp', arguments, 4);
  checkFunction('jvp', fn);
  const hasAux = auxArgument('jvp', optionsArgument('jvp', options, ['hasAux']));
  if (!Array.isArray(args) || !Array.isArray(tangents) || args.length !== tangents.length) {
    throw new LinfuseError(
      `jvp: it takes a list of arguments and as many tangents, not ${describeValue(args)} and ${describeValue(tangents)}`,
    );
  }
  const { tape, input, output, aux } = recordCall('jvp', fn, undefined, args, { argnums: [...args.keys()], hasAux });
  try {
    const given = args.flatMap((value, i) => leavesLike('jvp', 'a tangent', tangents[i], flatten('jvp', value)));
    const found = forward(tape, seedsFor('jvp', 'a tangent', given, input.nodes), output.nodes, tensorOf);
    return [valueOf(output), output.rebuilt(found), ...(hasAux ? [aux] : [])];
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
