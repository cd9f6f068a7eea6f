// Levenberg-Marquardt, with Moré's scaling of the columns and Nielsen's rule for the damping.
import { notConverged } from '../core/convergence.ts';
import { type FloatType, defaultFloat, epsilonOf, isDouble, isInexact } from '../core/dtype.ts';
import { LinfuseError, ShapeError } from '../core/errors.ts';
import { checkSignal } from '../core/options.ts';
import { nextTurn } from '../core/platform.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { convert } from '../expr/elementwise.ts';
import { floatOperands } from '../linalg/arguments.ts';
import { qr } from '../linalg/qr.ts';
import { solveTriangular } from '../linalg/triangular.ts';
import { diag, zeros } from '../tensor/functions/making.ts';
import { toHost } from '../tensor/functions/running.ts';
import { where } from '../tensor/functions/ternary.ts';
import { concat } from '../tensor/functions/views.ts';
import {
  checkFunction,
  flagArgument,
  optionsArgument,
  runSynchronously,
  wholeArgument,
} from '../tensor/operands/checks.ts';
import { nodeOf } from '../tensor/operands/handle.ts';
import { nodeFrom, weakLike } from '../tensor/operands/operand.ts';
import { Tensor } from '../tensor/tensor.ts';
import { refusingCaptures } from '../transforms/derivatives/captures.ts';
import { jacobian } from '../transforms/derivatives/jacobians.ts';
import { type AsTensors, flatten, fromReals, realsOf } from '../transforms/trees.ts';
import { checkRange } from './optimizer.ts';

/** The options of `leastSquares`. */
export interface LeastSquaresOptions {
  /** It has converged when the gradient, or the step of each unknown, is this small in proportion. By default 1e-10, or 1e-6 in float32. */
  tolerance?: number;
  /** The most steps to try. By default 100 for each unknown, and 100 more. */
  maxIterations?: number;
  /** Called after each step. */
  onProgress?: (progress: { iterations: number; cost: number }) => void;
  /** Makes the call reject with the signal's reason. */
  signal?: AbortSignal;
  /** With `false`, a result that has not converged is returned. By default it comes in a `ConvergenceError`. */
  check?: boolean;
}

/** What `leastSquares` found. */
export interface LeastSquaresResult<X> {
  /** The best point that it met, which mirrors the start. It is readable. */
  readonly x: X;
  /** Half the sum of the squared residuals there. */
  readonly cost: number;
  readonly converged: boolean;
  readonly iterations: number;
}

/** A problem on one vector of unknowns. */
interface Problem {
  readonly start: Tensor;
  unpack(x: Tensor): unknown;
  residuals(x: Tensor): Tensor;
}

const operation = 'leastSquares';
/** A stall at a smaller cosine is put down to rounding, which a large constant in the residuals makes coarse. */
const flatSlope = 1e-3;
const joined = (parts: readonly Tensor[]): Tensor => concat(parts.map((part) => part.flatten()));

/** Integers in the start have no say in its float type. */
function weakened(integers: Tensor): Tensor {
  return new Tensor(weakLike(convert(nodeOf(operation, integers), defaultFloat), []));
}

/** The unknowns have the type in which the start meets the residuals, so plain numbers take the residuals' type. */
function problemOf(fn: (x: never) => unknown, x0: unknown): Problem {
  const { leaves, paths, rebuilt } = flatten(operation, x0);
  const parts = leaves.map((leaf) => new Tensor(nodeFrom(operation, leaf)));
  if (parts.every(({ size }) => size === 0)) throw new ShapeError(`${operation}: the start has no unknowns`);
  const reals = parts.map(realsOf);
  const unpack = (x: Tensor): unknown => {
    let stop = 0;
    const next = ({ size, shape }: Tensor): Tensor => x.slice({ start: stop, stop: (stop += size) }).reshape(shape);
    return rebuilt(reals.map((own) => fromReals(own.map(next)).clone()));
  };
  const residualsAt = (point: unknown): Tensor[] => {
    const variables = flatten(operation, point).leaves as Tensor[];
    return refusingCaptures(operation, { given: leaves, variables, paths, constants: [] }, () => {
      const found = flatten(
        operation,
        runSynchronously(operation, fn, () => fn(point as never)),
      ).leaves;
      if (found.length === 0) throw new ShapeError(`${operation}: the function gives no residuals`);
      return { nodes: found.map((leaf) => nodeFrom(operation, leaf)) };
    }).nodes.flatMap((node) => realsOf(new Tensor(node)));
  };
  const probe = parts.map((part) => (isInexact(part.dtype) ? part.clone() : weakened(part)));
  const unknowns = leaves.flatMap((leaf, i) => (reals[i].length > 1 ? reals[i] : [leaf]));
  const start = joined(floatOperands(operation, ...unknowns, ...residualsAt(rebuilt(probe))).slice(0, unknowns.length));
  return { start, unpack, residuals: (x) => joined(residualsAt(unpack(x)).map((part) => part.astype(start.dtype))) };
}

async function numbersOf(...values: Tensor[]): Promise<number[]> {
  await toHost(values);
  return values.map((value) => Number(value.item()));
}

const lengthOf = (values: Tensor): Tensor => values.norm(0);

/** The problem near a point, reduced by QR to a square one: minimise ‖triangle · step + projected‖. */
interface Linearised {
  readonly triangle: Tensor;
  readonly projected: Tensor;
  /** For each column of the Jacobian, its norm, and the cosine of its angle with the residuals. */
  readonly lengths: Tensor;
  readonly cosines: Tensor;
  /** The greatest of the cosines. */
  readonly cosine: number;
}

/** Undefined where the Jacobian is not finite. */
async function linearised({ residuals }: Problem, x: Tensor, r: Tensor): Promise<Linearised | undefined> {
  const slopes = jacobian(residuals)(x);
  const lengths = lengthOf(slopes);
  const cosines = where(lengths.gt(0), r.div(lengthOf(r)).matmul(slopes).div(lengths).abs(), 0);
  await toHost(slopes);
  const [cosine, finite] = await numbersOf(cosines.max(), slopes.isFinite().all());
  if (!finite) return undefined;
  const { q, r: triangle } = qr(slopes);
  return { triangle, projected: r.matmul(q), lengths, cosines, cosine };
}

/**
 * What a small step means, since heavy damping makes any step small. `settled`: a Gauss-Newton step could gain only
 * rounding. `stationary`: nor could a step along one unknown, whose column is measured at its longest so far, `peaks`,
 * as it may vanish at the minimum.
 */
async function judgeStall(
  { projected, lengths, cosines }: Linearised,
  x: Tensor,
  peaks: Tensor,
  length: number,
  tolerance: number,
): Promise<Record<'settled' | 'stationary', boolean>> {
  const slopes = where(peaks.gt(0), cosines.mul(lengths.div(peaks)), 0);
  const [reach, size, slope] = await numbersOf(lengthOf(projected), lengthOf(lengths.mul(x)), slopes.max());
  // The cost is known to about epsilon · length · (length + size), and a step gains the square of its cosine.
  const noise = Math.sqrt(epsilonOf(x.dtype as FloatType) * (1 + size / length));
  return {
    settled: reach / length <= Math.max(noise, tolerance),
    stationary: slope <= Math.max(32 * noise, tolerance, flatSlope),
  };
}

function dampedStep(triangle: Tensor, projected: Tensor, penalties: Tensor): Tensor {
  const { q, r } = qr(concat([triangle, diag(penalties)]));
  const right = concat([projected, zeros(penalties.shape, { dtype: penalties.dtype })]);
  return solveTriangular(r, right.matmul(q), { lower: false, check: false }).neg();
}

function checkedOptions(
  given: LeastSquaresOptions | undefined,
  { dtype, size }: Tensor,
): LeastSquaresOptions & { tolerance: number; maxIterations: number } {
  const options = optionsArgument(operation, given, ['tolerance', 'maxIterations', 'onProgress', 'signal', 'check']);
  const {
    tolerance = isDouble(dtype) ? 1e-10 : 1e-6,
    maxIterations = 100 * (size + 1),
    onProgress,
    signal,
    check = true,
  } = options;
  if (onProgress !== undefined) checkFunction(`${operation}: onProgress`, onProgress);
  checkSignal(operation, signal);
  return {
    tolerance: checkRange(operation, 'tolerance', tolerance),
    maxIterations: wholeArgument(operation, 'maxIterations', maxIterations, 0),
    onProgress,
    signal,
    check: flagArgument(operation, 'check', check),
  };
}

/**
 * Minimises the sum of the squares of `residuals(x)` from `x0`, by Levenberg-Marquardt with exact Jacobians. `x0` is a
 * tensor, numbers, or arrays and records of them, and the function gets the same with tensors. If it does not converge,
 * it rejects with a `ConvergenceError`.
 */
export async function leastSquares<X>(
  residuals: (x: AsTensors<X>) => unknown,
  x0: X,
  options?: LeastSquaresOptions,
): Promise<LeastSquaresResult<AsTensors<X>>> {
  refuseSurplus('leastSquares', arguments, 3);
  checkFunction(operation, residuals);
  const problem = problemOf(residuals, x0);
  const { tolerance, maxIterations, onProgress, signal, check } = checkedOptions(options, problem.start);
  let x = problem.start;
  let r = problem.residuals(x);
  if (r.size === 0) throw new ShapeError(`${operation}: the function gives no residuals`);
  let [length] = await numbersOf(lengthOf(r));
  if (!Number.isFinite(length))
    throw new LinfuseError(`${operation}: the residuals at the start are not finite: start elsewhere`);

  const epsilon = epsilonOf(x.dtype as FloatType);
  const leastDamping = epsilon ** 2;
  let scales: Tensor = zeros(x.shape, { dtype: x.dtype });
  let peaks = scales;
  let near: Linearised | undefined;
  let [damping, growth, iterations, converged, lastStall] = [1e-3, 2, 0, length === 0, Infinity];
  while (!converged && damping < 1e30) {
    signal?.throwIfAborted();
    const local = (near ??= await linearised(problem, x, r));
    converged = local !== undefined && local.cosine <= tolerance;
    if (!local || converged || iterations >= maxIterations) break;
    [scales, peaks] = [scales, peaks].map((sizes) => sizes.maximum(local.lengths));
    const weights = where(scales.gt(0), scales, 1);
    const step = dampedStep(local.triangle, local.projected, weights.mul(Math.sqrt(damping)));
    const next = x.add(step);
    await toHost(next, scales, peaks);
    const trial = problem.residuals(next);
    // Each unknown is judged by itself, so that one with a large offset does not hide the others. One that tends to 0
    // is judged by its effect on the residuals.
    const isSmall = step
      .abs()
      .le(x.abs().mul(tolerance))
      .or(
        weights
          .mul(step)
          .abs()
          .le(
            lengthOf(local.lengths.mul(x))
              .mul(epsilon)
              .add(tolerance * length),
          ),
      );
    const norms = [trial, local.triangle.matmul(step), weights.mul(step)].map(lengthOf);
    const [reached, modelled, stride, small] = await numbersOf(...norms, isSmall.all());
    const stall = small ? await judgeStall(local, x, peaks, length, tolerance) : undefined;
    const gain = (1 - (reached / length) ** 2) / ((modelled / length) ** 2 + 2 * damping * (stride / length) ** 2);
    if (gain > 0) {
      [x, r, length, near] = [next, trial, reached, undefined];
      [damping, growth] = [Math.max(damping * Math.max(1 / 3, 1 - (2 * gain - 1) ** 3), leastDamping), 2];
    } else {
      [damping, growth] = [damping * growth, growth * 2];
    }
    iterations++;
    onProgress?.({ iterations, cost: length ** 2 / 2 });
    if (signal) await nextTurn();
    converged = length === 0 || (stall?.settled ?? false);
    if (!stall || converged) continue;
    if (length > lastStall * (1 - Math.sqrt(epsilon))) {
      converged = stall.stationary;
      break;
    }
    // The damping may be all that holds it back, so it starts afresh from a Gauss-Newton step.
    [scales, damping, growth, lastStall] = [scales.mul(0), leastDamping, 2, length];
  }
  const found = problem.unpack(x) as AsTensors<X>;
  await toHost(found as Tensor);
  const result = { x: found, cost: length ** 2 / 2, converged, iterations };
  if (converged || !check) return result;
  const cosine = (near ?? (await linearised(problem, x, r)))?.cosine ?? NaN;
  const advice =
    iterations >= maxIterations
      ? 'raise maxIterations, or start nearer'
      : 'the residuals are not smooth or not finite beside this point';
  throw notConverged(operation, { iterations, measure: ['the scaled gradient', cosine], tolerance, advice }, result);
}
