// The outer loop of every solver: take the true residual, solve for a correction, add it. That one loop restarts GMRES,
// recovers from breakdown and from a recurrence that has drifted, and refines float32 corrections in float64.
import type { FloatType } from '../../core/dtype.ts';
import { zeros } from '../../tensor/functions/making.ts';
import { evaluate } from '../../tensor/functions/running.ts';
import { scope } from '../../tensor/scope.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { epsilonOf } from '../preconditioners/setup.ts';
import type { Cycle, Outcome } from './cycle.ts';
import type { Monitor } from './monitor.ts';
import type { Mapping } from './operands.ts';
import { type Norm, type Space, normOf } from './space.ts';

/** Why a solver stopped. */
export type StopReason = 'converged' | 'maxIterations' | 'stagnation' | 'breakdown' | 'notFinite';

export interface Problem {
  readonly space: Space;
  readonly dtype: FloatType;
  readonly matrix: Mapping;
  readonly b: Tensor;
  readonly x0: Tensor | undefined;
  readonly monitor: Monitor;
  /** The type of the first cycles. */
  readonly innerType: FloatType;
  cycleIn(dtype: FloatType): Promise<Cycle>;
}

interface Iterate {
  readonly x: Tensor;
  readonly r: Tensor;
  readonly norm: Norm;
  readonly residual: number;
}

/** So many cycles in a row may gain nothing. */
const patience = 3;
/** What a float32 cycle is asked to gain for float64. Its true residual seldom follows further. */
const narrowTarget = 1e-4;

/** Whether a cycle got further than the best before it. One that ended early must show more than rounding could. */
function gained(residual: number, best: number, end: Outcome['end'], dtype: FloatType): boolean {
  return residual < best * (end === 'steps' ? 1 - Math.sqrt(epsilonOf(dtype)) : 0.9);
}

export async function refine(problem: Problem): Promise<{ x: Tensor; residual: number; reason: StopReason }> {
  const { space, dtype, matrix, b, x0, monitor } = problem;
  const { tolerance } = monitor;
  const zero = zeros(b.shape, { dtype });
  const size = await normOf(space, b);
  if (size.largest === 0 && size.relative === 0) return { x: zero, residual: 0, reason: 'converged' };
  if (!(Number.isFinite(size.largest) && Number.isFinite(size.relative)))
    return { x: zero, residual: NaN, reason: 'notFinite' };

  const measure = async (x: Tensor): Promise<Iterate> => {
    evaluate(x);
    const r = b.sub(matrix.apply(x));
    const norm = await normOf(space, r);
    return { x, r, norm, residual: (norm.largest / size.largest) * (norm.relative / size.relative) };
  };
  const corrected = async (from: Iterate, cycle: Cycle, type: FloatType): Promise<[Iterate, Outcome['end']]> => {
    const { norm, residual } = from;
    // After a miss by rounding, the same target again would be met at once, and gain nothing.
    const wanted = Math.min(tolerance / residual, 0.5);
    const target = Math.max(wanted, type === dtype ? epsilonOf(dtype) : narrowTarget);
    const unit = scope(() => from.r.div(norm.largest).div(norm.relative).astype(type).clone());
    evaluate(unit);
    const { x: change, end } = await cycle({ b: unit, target, scale: residual, monitor });
    const x = scope(() => from.x.add(change.astype(dtype).mul(norm.relative).mul(norm.largest)));
    for (const used of [unit, change]) used.dispose();
    return [await measure(x), end];
  };

  let current = x0 ? await measure(x0) : { x: zero, r: b, norm: size, residual: 1 };
  let best = current;
  let type = problem.innerType;
  let cycle: Cycle | undefined;
  const result = ({ x, residual }: Iterate, reason: StopReason): Awaited<ReturnType<typeof refine>> => ({
    x,
    residual,
    reason,
  });
  if (!Number.isFinite(current.residual)) return result(current, 'notFinite');

  for (let fruitless = 0; current.residual > tolerance;) {
    if (monitor.remaining <= 0) return result(current, 'maxIterations');
    cycle ??= await problem.cycleIn(type);
    const [next, end] = await corrected(current, cycle, type);
    const finite = Number.isFinite(next.residual);
    fruitless = gained(next.residual, best.residual, end, dtype) ? 0 : fruitless + 1;
    if (next.residual < best.residual) best = next;
    current = finite ? next : best;
    if (current.residual <= tolerance || (finite && end === 'steps' && monitor.remaining <= 0)) continue;
    if (type !== dtype && fruitless > 0) {
      // The matrix is too ill-conditioned for float32, or out of its range.
      [type, cycle, current, fruitless] = [dtype, undefined, best, 0];
    } else if (!finite) return result(best, 'notFinite');
    else if (fruitless >= patience) return result(best, end === 'breakdown' ? 'breakdown' : 'stagnation');
  }
  return result(current, 'converged');
}
