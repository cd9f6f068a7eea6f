// The test of `elimination/singularity.ts` and the estimate of `elimination/condition.ts`, in registers.
import { countUpTo } from '../../core/counts.ts';
import { type FloatType, epsilonOf } from '../../core/dtype.ts';
import { isInfinite } from '../../kernel/maths/format.ts';
import type { Value } from '../../kernel/value.ts';
import { carry } from '../../scheduler/templates/loops.ts';
import type { RegistersScope } from '../../tensor/primitive.ts';
import { rounds } from '../elimination/condition.ts';
import { boundsOf, scatteredAt } from '../elimination/singularity.ts';
import { statuses } from '../failures.ts';
import { type Factors, solved, solvedTransposed } from './lu.ts';
import { type Matrix, type Vector, allOf, dot, magnitudes, rarely, sumOf, transposeOf } from './matrix.ts';
import type { ScaledSystem } from './scaling.ts';

const weighted = (a: Vector, b: Vector): Value => dot(magnitudes(a), magnitudes(b));

/** The spectral radius of |A⁻¹| |A|, and the relative error with which the factors give back the worst `v` from `A v`. */
function estimate(
  { k, lanes }: RegistersScope,
  rows: Matrix,
  factors: Factors,
  signs: Vector,
): Record<'condition' | 'error', Value> {
  const columns = transposeOf(rows);
  const ones = rows.map(() => k.literal(signs[0].dtype, 1, lanes));
  const start = columns.map((column, j) => ones[0].div(sumOf(magnitudes(column))).copySign(signs[j]));
  // `v` and `u` tend to the right and left vectors that A shrinks most. `w` is |A| |v|, and `z` is |A|ᵀ |u|.
  const [worst, , weights, [condition]] = carry(k, [0, rounds, 1], [start, ones, ones, [ones[0]]], (_, [v, u]) => {
    const w = rows.map((row) => weighted(row, v));
    const z = columns.map((column) => weighted(column, u));
    const left = solvedTransposed(
      factors,
      z.map((size, j) => size.copySign(v[j])),
    );
    const growth = weighted(left, w).div(weighted(u, w));
    const right = solved(
      factors,
      w.map((size, i) => size.div(growth).copySign(left[i])),
    );
    return [right, left.map((value) => value.div(growth)), z, [growth]];
  });
  const again = solved(
    factors,
    rows.map((row) => dot(row, worst)),
  );
  return {
    condition,
    error: weighted(
      weights,
      again.map((value, i) => value.sub(worst[i])),
    ).div(weighted(weights, worst)),
  };
}

/**
 * 0, or the status of a matrix that is singular to working precision. None is unstable: factors grow at most by
 * 2^(n - 1), which is far from half the digits.
 */
export function doubtOf(scope: RegistersScope, { rows, rowNorms }: ScaledSystem, factors: Factors): Value {
  const [{ k }, n, dtype] = [scope, rows.length, rowNorms[0].dtype as FloatType];
  const [bounds, epsilon] = [boundsOf(dtype, n), epsilonOf(dtype)];
  const probed = countUpTo(bounds.probes).map((probe) =>
    solved(
      factors,
      rowNorms.map((norm, i) => norm.mul(epsilon * scatteredAt(probe * n + i))),
    ),
  );
  const isSuspect = allOf(magnitudes(probed.flat()).map((size) => size.lt(bounds.amplified))).not();
  const none = k.literal('int32', 0);
  const [[doubt]] = rarely(scope, isSuspect, [[none]], () => {
    const { condition, error } = estimate(scope, rows, factors, probed[probed.length - 1]);
    const isSound = error.lt(bounds.error).select(condition.lt(bounds.condition), condition.lt(bounds.roughCondition));
    const finite = condition
      .isNaN()
      .or(isInfinite(condition))
      .select(1 / epsilon, condition);
    const digits = k.maths('log10', finite.maximum(1)).round().convert('int32');
    return [[isSuspect.and(isSound.not()).select(digits.neg().add(statuses.singular), none)]];
  });
  return doubt;
}
