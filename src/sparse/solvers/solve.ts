// The public solvers.
import { type FloatType, isDouble } from '../../core/dtype.ts';
import { DTypeError, LinAlgError, ShapeError } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { evaluate } from '../../tensor/functions/running.ts';
import { flagArgument, optionsArgument, wholeArgument } from '../../tensor/operands/checks.ts';
import type { Tensor, TensorLike } from '../../tensor/tensor.ts';
import type { PreconditionerName } from '../preconditioners/options.ts';
import type { Preconditioner } from '../preconditioners/preconditioner.ts';
import { stabilisedBiconjugateGradients } from './bicgstab.ts';
import { conjugateGradients } from './cg.ts';
import type { Cycle, Method, System } from './cycle.ts';
import { minimalResiduals } from './gmres.ts';
import { type IterationOptions, Monitor, iterationOptions } from './monitor.ts';
import { Operand, type Operator, declaredTypeOf, sharedVectorOf, tensorArgument, vectorArgument } from './operands.ts';
import { type StopReason, refine } from './refine.ts';
import { type Distributed, localSpace } from './space.ts';

/** The options of `cg`, `bicgstab` and `gmres`. */
export interface SolveOptions<Vector = Tensor> extends IterationOptions {
  /** Where to start. By default zeros. */
  x0?: Vector | TensorLike;
  /** A name, one from `sparse.preconditioner`, or a function or a matrix that stands for the inverse of `A`. */
  preconditioner?: PreconditionerName | Preconditioner | Operator<Vector>;
  /** Iterates in float32 and corrects in float64, for a float64 system. It goes on in float64 where float32 is too coarse. */
  mixedPrecision?: boolean;
}

/** The options of `gmres`. */
export interface GmresOptions<Vector = Tensor> extends SolveOptions<Vector> {
  /** The steps between restarts, and so the vectors that it holds. 30 by default. */
  restart?: number;
}

/** What `cg`, `bicgstab` and `gmres` give. */
export interface SolveResult<Vector = Tensor<FloatType>> {
  /** In the shape of `b`. After a failure it is the best iterate that was measured, and at `maxIterations` the last. */
  x: Vector;
  /** Whether `residual` is within the tolerance. */
  converged: boolean;
  iterations: number;
  /** The true ‖b − A x‖ / ‖b‖, computed from `x`. */
  residual: number;
  reason: StopReason;
}

/** A solver, for tensors and for vectors that are shared out among processes. */
export interface Solver<Extra = unknown> {
  (A: Operator, b: TensorLike, options?: SolveOptions & Extra): Promise<SolveResult>;
  <Vector extends Distributed>(
    A: Operator<Vector>,
    b: Vector,
    options?: SolveOptions<Vector> & Extra,
  ): Promise<SolveResult<Vector>>;
}

const solveOptions = [...iterationOptions, 'x0', 'preconditioner', 'mixedPrecision'] as const;

const advice: Readonly<Record<StopReason, string>> = {
  converged: '',
  maxIterations: 'raise maxIterations, or use a stronger preconditioner',
  stagnation: 'the residual stopped falling: use a wider type or tolerance, or a stronger preconditioner',
  breakdown: 'the matrix is singular, does not suit this method, or is scaled near the limits of its type',
  notFinite: 'b, a product or the preconditioner gave NaN or an infinity',
};

async function solve(
  operation: string,
  method: Method,
  A: unknown,
  right: unknown,
  options: SolveOptions<unknown>,
): Promise<SolveResult<unknown>> {
  const declared = declaredTypeOf(operation, A, right);
  const operand = new Operand(operation, 'A', A, declared);
  const shared = sharedVectorOf(right);
  const { shape } = tensorArgument(operation, 'b', shared?.local ?? right, declared);
  if (shape.length !== 1 && (shape.length !== 2 || shape[1] !== 1)) {
    throw new ShapeError(
      `${operation}: b must be a vector, not of shape ${formatShape(shape)}: solve column by column`,
    );
  }
  const space = shared?.space ?? localSpace(shape[0]);
  const layout = { size: space.size, localSize: shape[0], shared };
  const dtype = operand.workingType(declared, layout);
  const monitor = new Monitor(operation, options, space, dtype);
  const settings = Object.entries(options).filter(([, value]) =>
    ['number', 'boolean', 'string'].includes(typeof value),
  );
  space.agree?.(operation, `${dtype} with ${JSON.stringify(Object.fromEntries(settings.sort()))}`);
  const mixed = flagArgument(operation, 'mixedPrecision', options.mixedPrecision ?? false);
  if (mixed && !isDouble(dtype)) {
    throw new DTypeError(`${operation}: mixedPrecision corrects in float64, and this system is float32: widen A or b`);
  }
  const b = vectorArgument(operation, 'b', right, dtype, layout);
  const x0 = options.x0 === undefined ? undefined : vectorArgument(operation, 'x0', options.x0, dtype, layout);
  const residualType = operand.residualType(dtype);
  const matrix = operand.mapping(residualType, layout);
  const systemIn = async (type: FloatType): Promise<System> => ({
    space,
    dtype: type,
    matrix: type === residualType ? matrix : operand.mapping(type, layout),
    preconditioner: await operand.preconditioning(options.preconditioner, type, layout),
  });

  await monitor.pause();
  // A preconditioner that overflows float32 may well fit float64.
  const first = await systemIn(mixed ? 'float32' : dtype).catch((error: unknown) =>
    mixed && error instanceof LinAlgError ? systemIn(dtype) : Promise.reject(error),
  );
  const innerType = first.dtype;
  const cycleIn = async (type: FloatType): Promise<Cycle> => method(type === innerType ? first : await systemIn(type));
  const {
    x: flat,
    residual,
    reason,
  } = await refine({ space, dtype, matrix, residualType, b, x0, monitor, innerType, cycleIn });
  const x = flat.reshape(shape).clone();
  evaluate(x);
  const { iterations } = monitor;
  const result = { x: shared ? shared.wrap(x) : x, converged: reason === 'converged', iterations, residual, reason };
  return monitor.conclude(result, advice[reason]);
}

/**
 * Solves `A x = b` by conjugate gradients, for a symmetric definite `A`: sparse, dense, structured, or a function
 * `x => A x`. It works in the wider type of `A` and `b`. If it does not converge, it rejects with a `ConvergenceError`.
 */
export const cg = async function (A: unknown, b: unknown, options?: SolveOptions<unknown>) {
  refuseSurplus('sparse.cg', arguments, 3);
  return solve('sparse.cg', conjugateGradients, A, b, optionsArgument('sparse.cg', options, solveOptions));
} as Solver;

/** As `cg`, for any square `A`, by BiCGStab: two products an iteration, in constant memory. */
export const bicgstab = async function (A: unknown, b: unknown, options?: SolveOptions<unknown>) {
  const operation = 'sparse.bicgstab';
  refuseSurplus(operation, arguments, 3);
  return solve(operation, stabilisedBiconjugateGradients, A, b, optionsArgument(operation, options, solveOptions));
} as Solver;

/** As `cg`, for any square `A`, by restarted GMRES. Its residual never grows. An iteration is one product. */
export const gmres = async function (A: unknown, b: unknown, options?: GmresOptions<unknown>) {
  const operation = 'sparse.gmres';
  refuseSurplus(operation, arguments, 3);
  const given = optionsArgument(operation, options, [...solveOptions, 'restart']);
  return solve(operation, minimalResiduals(wholeArgument(operation, 'restart', given.restart ?? 30, 1)), A, b, given);
} as Solver<Pick<GmresOptions, 'restart'>>;
