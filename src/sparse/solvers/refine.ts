// The outer loop of every solver: take the true residual, solve for a correction, add it. That one loop restarts GMRES,
// recovers from breakdown and from a recurrence that has drifted, and refines float32 corrections in float64.
import { type FloatType, epsilonOf } from '../../core/dtype.ts';
import { zeros } from '../../tensor/functions/making.ts';
import { evaluate } from '../../tensor/functions/running.ts';
import { scope } from '../../tensor/scope.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import type { Cycle, Outcome } from './cycle.ts';
import type { Monitor } from './monitor.ts';
import type { Mapping } from './operands.ts';
import { type Norm, type Space, normOf } from './space.ts';

/** Why a solver stopped. */
export type StopReason = 'converged' | 'maxIterations' | 'stagnation' | 'breakdown' | 'notFinite';

interface Problem {
  readonly space: Space;
  readonly dtype: FloatType;
  /** The matrix for true residuals, and the type of the vectors that it takes. */
  readonly matrix: Mapping;
  readonly residualType: FloatType;
  readonly b: Tensor;
  readonly x0: Tensor | undefined;
  readonly monitor: Monitor;
  /** The type of the first cycles. */
  readonly innerType: FloatType;
  cycleIn(dtype: FloatType): Promise<Cycle>;
}

interface Ending {
  readonly x: Tensor;
  readonly residual: number;
  readonly reason: StopReason;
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

async function measure({ space, dtype, matrix, residualType, b }: Problem, size: Norm, x: Tensor): Promise<Iterate> {
  evaluate(x);
  const r = scope(() => b.sub(matrix.apply(x.astype(residualType))).astype(dtype));
  const norm = await normOf(space, r);
  return { x, r, norm, residual: (norm.largest / size.largest) * (norm.relative / size.relative) };
}

/** One cycle in a type, which is asked to shrink the residual by `factor`, and the `x` that it leads to. */
async function correct(
  problem: Problem,
  from: Iterate,
  cycle: Cycle,
  type: FloatType,
  factor: number,
): Promise<Pick<Outcome, 'x' | 'end'>> {
  const { space, dtype, monitor } = problem;
  const { norm, residual } = from;
  const target = Math.max(factor, type === dtype ? epsilonOf(dtype) : narrowTarget);
  // Exact arithmetic takes no more steps than there are rows. Where float32 does, its rounding is what holds it back.
  const steps = Math.min(monitor.remaining, type === dtype ? Infinity : space.size);
  const unit = scope(() => from.r.div(norm.largest).div(norm.relative).astype(type).clone());
  evaluate(unit);
  const { x: change, end } = await cycle({ b: unit, target, scale: residual, steps, monitor });
  const x = scope(() => from.x.add(change.astype(dtype).mul(norm.relative).mul(norm.largest)));
  for (const used of [unit, change]) used.dispose();
  return { x, end };
}

export async function refine(problem: Problem): Promise<Ending> {
  const { space, dtype, b, x0, monitor } = problem;
  const { tolerance } = monitor;
  const zero = zeros(b.shape, { dtype });
  const size = await normOf(space, b);
  if (![size.largest, size.relative].every(Number.isFinite)) return { x: zero, residual: NaN, reason: 'notFinite' };
  if (size.largest === 0) return { x: zero, residual: 0, reason: 'converged' };

  let current = x0 ? await measure(problem, size, x0) : { x: zero, r: b.clone(), norm: size, residual: 1 };
  let best = current;
  if (!Number.isFinite(current.residual)) return { ...current, reason: 'notFinite' };
  let type = problem.innerType;
  let cycle: Cycle | undefined;
  let end: Outcome['end'] | undefined;
  for (let fruitless = 0; current.residual > tolerance;) {
    if (monitor.remaining <= 0) return { ...current, reason: 'maxIterations' };
    cycle ??= await problem.cycleIn(type);
    // After a miss by rounding, the same target again would be met at once, and gain nothing.
    const factor = Math.min(tolerance / current.residual, end === 'target' ? 0.5 : 1);
    const before = monitor.iterations;
    const outcome = await correct(problem, current, cycle, type, factor);
    const next = await measure(problem, size, outcome.x);
    const finite = Number.isFinite(next.residual);
    const held = [current, best, next];
    end = outcome.end;
    fruitless = gained(next.residual, best.residual, end, dtype) ? 0 : fruitless + 1;
    if (next.residual < best.residual) best = next;
    current = finite ? next : best;
    for (const old of held) if (old !== current && old !== best) [old.x, old.r].forEach((vector) => vector.dispose());

    if (current.residual <= tolerance || (finite && end === 'steps' && monitor.remaining <= 0)) continue;
    if (type !== dtype && (fruitless > 0 || monitor.iterations - before >= space.size)) {
      // The matrix is too ill-conditioned for float32, or out of its range.
      [type, cycle, current, fruitless] = [dtype, undefined, best, 0];
    } else if (!finite) return { ...best, reason: 'notFinite' };
    else if (fruitless >= patience) return { ...best, reason: end === 'breakdown' ? 'breakdown' : 'stagnation' };
  }
  return { ...current, reason: 'converged' };
}
