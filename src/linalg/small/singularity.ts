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
import { type Matrix, type Vector, allOf, dot, magnitudes, rarely, transposeOf } from './matrix.ts';
import { type ScaledSystem, normOf } from './scaling.ts';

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
  const start = columns.map((column, j) => ones[0].div(normOf(column)).copySign(signs[j]));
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

/** Whether random right sides have large solutions, and one of those. */
export function probe(rowNorms: Vector, factors: Factors): { isSuspect: Value; signs: Vector } {
  const [n, dtype] = [rowNorms.length, rowNorms[0].dtype as FloatType];
  const { probes, amplified } = boundsOf(dtype, n);
  const sideOf = (side: number): Value[] =>
    rowNorms.map((norm, i) => norm.mul(epsilonOf(dtype) * scatteredAt(side * n + i)));
  const solutions = countUpTo(probes).map((side) => solved(factors, sideOf(side)));
  const isSuspect = allOf(magnitudes(solutions.flat()).map((size) => size.lt(amplified))).not();
  return { isSuspect, signs: solutions[probes - 1] };
}

/** False only if `probe` would find nothing, as the columns of the inverse show for less work. */
export function mayBeSuspect(rowNorms: Vector, columns: Matrix): Value {
  const dtype = rowNorms[0].dtype as FloatType;
  const limit = boundsOf(dtype, rowNorms.length).amplified / epsilonOf(dtype);
  return dot(columns.map(normOf), rowNorms)
    .lt(limit / 2)
    .not();
}

/**
 * 0, or the status of a matrix that is singular to working precision. None is unstable: factors grow at most by
 * 2^(n - 1), which is far from half the digits.
 */
export function doubtOf(scope: RegistersScope, { rows, rowNorms }: ScaledSystem, factors: Factors): Value {
  const [{ k }, n, dtype] = [scope, rows.length, rowNorms[0].dtype as FloatType];
  const [bounds, epsilon] = [boundsOf(dtype, n), epsilonOf(dtype)];
  const { isSuspect, signs } = probe(rowNorms, factors);
  const none = k.literal('int32', 0);
  const [[doubt]] = rarely(scope, isSuspect, [[none]], () => {
    const { condition, error } = estimate(scope, rows, factors, signs);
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
