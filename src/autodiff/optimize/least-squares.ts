// Levenberg-Marquardt, with Moré's scaling of the columns and Nielsen's rule for the damping.
import type { DType } from '../../core/dtype.ts';
import { LinfuseError, ShapeError } from '../../core/errors.ts';
import { checkSignal } from '../../core/options.ts';
import { nextTurn } from '../../core/platform.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { qr } from '../../linalg/qr.ts';
import { solveTriangular } from '../../linalg/triangular.ts';
import { diag, tensor, zeros } from '../../tensor/functions/making.ts';
import { toHost } from '../../tensor/functions/running.ts';
import { where } from '../../tensor/functions/ternary.ts';
import { concat } from '../../tensor/functions/views.ts';
import { checkFunction, optionsArgument, runSynchronously, wholeArgument } from '../../tensor/operands/checks.ts';
import { isTypedArray } from '../../tensor/operands/data.ts';
import { nodeOf } from '../../tensor/operands/handle.ts';
import { Tensor, type TensorLike } from '../../tensor/tensor.ts';
import { refusingCaptures } from '../captures.ts';
import { jacobian } from '../jacobians.ts';
import { type AsTensors, flatten } from '../trees.ts';
import { checkRange } from './optimizer.ts';

/** The options of `leastSquares`. */
export interface LeastSquaresOptions {
  /** It has converged when a step, or the gradient, is this small in proportion. By default 1e-10, or 1e-6 in float32. */
  tolerance?: number;
  /** The most steps to try. By default 100 for each unknown, and 100 more. */
  maxIterations?: number;
  /** Called after each step. */
  onProgress?: (progress: { iterations: number; cost: number }) => void;
  /** Makes the call reject with the signal's reason. */
  signal?: AbortSignal;
}

/** What `leastSquares` found. Not converging is a result, not an error. */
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
const joined = (parts: readonly Tensor[]): Tensor => concat(parts.map((part) => part.flatten()));

/** Plain numbers in the start take the type of the residuals. */
function problemOf(fn: (x: never) => unknown, x0: unknown, plain: DType = 'float32'): Problem {
  const { leaves, paths, rebuilt } = flatten(operation, x0);
  const parts = leaves.map((leaf) => {
    const part = tensor(
      leaf as TensorLike,
      leaf instanceof Tensor || isTypedArray(leaf) ? undefined : { dtype: plain },
    );
    return part.astype(part.dtype === 'float64' ? 'float64' : plain);
  });
  if (parts.every(({ size }) => size === 0)) throw new ShapeError(`${operation}: the start has no unknowns`);
  const unpack = (x: Tensor): unknown => {
    let stop = 0;
    return rebuilt(
      parts.map(({ size, shape }) =>
        x
          .slice({ start: stop, stop: (stop += size) })
          .reshape(shape)
          .clone(),
      ),
    );
  };
  const residuals = (x: Tensor): Tensor => {
    const point = unpack(x);
    const variables = flatten(operation, point).leaves as Tensor[];
    return refusingCaptures(operation, { given: leaves, variables, paths, constants: [] }, () => {
      const found = flatten(
        operation,
        runSynchronously(operation, fn, () => fn(point as never)),
      ).leaves;
      if (found.length === 0) throw new ShapeError(`${operation}: the function gives no residuals`);
      const vector = joined(found.map((leaf) => tensor(leaf as TensorLike)));
      return { vector, nodes: [nodeOf(operation, vector)] };
    }).vector;
  };
  const start = joined(parts);
  const widens = start.dtype === 'float32' && residuals(start).dtype === 'float64';
  return widens ? problemOf(fn, x0, 'float64') : { start, unpack, residuals: (x) => residuals(x).astype(start.dtype) };
}

async function numbersOf(...values: Tensor[]): Promise<number[]> {
  await toHost(values);
  return values.map((value) => Number(value.item()));
}

/** The Euclidean norm along the first axis, scaled so that no square overflows or vanishes. */
function lengthOf(values: Tensor): Tensor {
  const largest = values.abs().max(0);
  const unit = where(largest.gt(0), largest, 1);
  return values.div(unit).norm(0).mul(unit);
}

/** The problem near a point, reduced by QR to a square one: minimise ‖triangle · step + projected‖. */
async function linearised(
  { residuals }: Problem,
  x: Tensor,
  r: Tensor,
): Promise<{ triangle: Tensor; projected: Tensor; lengths: Tensor; cosine: number } | undefined> {
  const slopes = jacobian(residuals)(x);
  const lengths = lengthOf(slopes);
  const cosines = where(lengths.gt(0), r.div(lengthOf(r)).matmul(slopes).div(lengths), 0);
  await toHost(slopes);
  const [cosine, finite] = await numbersOf(cosines.abs().max(), slopes.isFinite().all());
  if (!finite) return undefined;
  const { q, r: triangle } = qr(slopes);
  return { triangle, projected: r.matmul(q), lengths, cosine };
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
  const options = optionsArgument(operation, given, ['tolerance', 'maxIterations', 'onProgress', 'signal']);
  const {
    tolerance = dtype === 'float64' ? 1e-10 : 1e-6,
    maxIterations = 100 * (size + 1),
    onProgress,
    signal,
  } = options;
  if (onProgress !== undefined) checkFunction(`${operation}: onProgress`, onProgress);
  checkSignal(operation, signal);
  return {
    tolerance: checkRange(operation, 'tolerance', tolerance),
    maxIterations: wholeArgument(operation, 'maxIterations', maxIterations, 0),
    onProgress,
    signal,
  };
}

/**
 * Minimises the sum of the squares of `residuals(x)` from `x0`, by Levenberg-Marquardt with exact Jacobians. `x0` is a
 * tensor, numbers, or arrays and records of them, and the function gets the same with tensors.
 */
export async function leastSquares<X>(
  residuals: (x: AsTensors<X>) => unknown,
  x0: X,
  options?: LeastSquaresOptions,
): Promise<LeastSquaresResult<AsTensors<X>>> {
  refuseSurplus('leastSquares', arguments, 3);
  checkFunction(operation, residuals);
  const problem = problemOf(residuals, x0);
  const { tolerance, maxIterations, onProgress, signal } = checkedOptions(options, problem.start);
  let x = problem.start;
  let r = problem.residuals(x);
  if (r.size === 0) throw new ShapeError(`${operation}: the function gives no residuals`);
  let [length] = await numbersOf(lengthOf(r));
  if (!Number.isFinite(length))
    throw new LinfuseError(`${operation}: the residuals at the start are not finite: start elsewhere`);

  let scales: Tensor = zeros(x.shape, { dtype: x.dtype });
  let near: Awaited<ReturnType<typeof linearised>>;
  let [damping, growth, iterations, converged] = [1e-3, 2, 0, length === 0];
  while (!converged && damping < 1e30) {
    signal?.throwIfAborted();
    near ??= await linearised(problem, x, r);
    converged = near !== undefined && near.cosine <= tolerance;
    if (!near || converged || iterations >= maxIterations) break;
    scales = scales.maximum(near.lengths);
    const weights = where(scales.gt(0), scales, 1);
    const step = dampedStep(near.triangle, near.projected, weights.mul(Math.sqrt(damping)));
    const next = x.add(step);
    await next.toHost();
    const trial = problem.residuals(next);
    const norms = [trial, near.triangle.matmul(step), weights.mul(step), weights.mul(x)].map(lengthOf);
    const [reached, modelled, stride, size] = await numbersOf(...norms);
    const gain = (1 - (reached / length) ** 2) / ((modelled / length) ** 2 + 2 * damping * (stride / length) ** 2);
    converged = Number.isFinite(reached) && (reached === 0 || stride <= tolerance * size);
    if (gain > 0) {
      [x, r, length, near] = [next, trial, reached, undefined];
      [damping, growth] = [Math.max(damping * Math.max(1 / 3, 1 - (2 * gain - 1) ** 3), 1e-30), 2];
    } else {
      [damping, growth] = [damping * growth, growth * 2];
    }
    iterations++;
    onProgress?.({ iterations, cost: length ** 2 / 2 });
    if (signal) await nextTurn();
  }
  const found = problem.unpack(x) as AsTensors<X>;
  await toHost(found as Tensor);
  return { x: found, cost: length ** 2 / 2, converged, iterations };
}
