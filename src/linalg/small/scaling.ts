// The scaling of `elimination/scaled-lu.ts`, in registers. A system that needs none only pays for the sums that show it.
import { type FloatType, isDouble } from '../../core/dtype.ts';
import { decompose, formatOf, isInfinite, powerOfTwo } from '../../kernel/maths/format.ts';
import type { Value } from '../../kernel/value.ts';
import type { RegistersScope } from '../../tensor/primitive.ts';
import { rangeOfSides, ranges, usualExponent } from '../elimination/scaled-lu.ts';
import { type Matrix, type Vector, allOf, anyOf, largestOf, magnitudes, rarely, sumOf } from './matrix.ts';

export interface ScaledSystem {
  readonly rows: Matrix;
  readonly sides: Matrix;
  /** For each row, the sum of its scaled magnitudes, and the `int32` power of 2 that it was multiplied by. */
  readonly rowNorms: Vector;
  readonly shifts: Vector;
  /** For each side, the factor of its solution. */
  readonly undo: Vector;
  readonly nonFinite: Value;
}

export const normOf = (vector: Vector): Value => sumOf(magnitudes(vector));

function shiftsOf(rows: Matrix, largest: Vector, dtype: FloatType): Value[] {
  const { depth, most, lift } = ranges[dtype];
  const exponentOf = (size: Value): Value => decompose(formatOf(dtype, !isDouble(dtype)), size, 1).exponent;
  const tops = largest.map((size) => size.gt(0).select(size, 1));
  const spreads = rows.map((row, i) => {
    const smallest = magnitudes(row).reduce(
      (least, size) => size.gt(0).and(size.lt(least)).select(size, least),
      tops[i],
    );
    return exponentOf(tops[i]).sub(exponentOf(smallest));
  });
  const ceiling = largestOf(spreads).sub(depth).maximum(usualExponent).minimum(most);
  return tops
    .map(exponentOf)
    .map((exponent) => exponent.maximum(-usualExponent).minimum(ceiling).sub(exponent).minimum(lift));
}

/** True only if scaling would change nothing, which also rules out a matrix that is not finite. */
export function needsNoScaling(rows: Matrix, sides: Matrix): Value {
  const [n, { lift, greatest }] = [rows.length, rangeOfSides(rows[0][0].dtype as FloatType)];
  const isWithin = (norm: Value, least: number, most: number): Value => norm.gt(2 * n * least).and(norm.lt(most));
  return allOf([
    ...rows.map(normOf).map((norm) => isWithin(norm, 2 ** -usualExponent, 2 ** usualExponent)),
    ...sides.map(normOf).map((norm) => isWithin(norm, 1 / lift, greatest).or(norm.eq(0))),
  ]);
}

export function scaledSystem(scope: RegistersScope, rows: Matrix, sides: Matrix): ScaledSystem {
  const [{ k }, n, dtype] = [scope, rows.length, rows[0][0].dtype as FloatType];
  const { lift, drop, greatest } = rangeOfSides(dtype);
  const one = k.literal(dtype, 1);
  const norms = rows.map(normOf);
  const usual = [
    norms,
    rows.map(() => k.literal('int32', 0)),
    sides.map(() => one),
    [k.literal('bool', 0)],
    ...rows,
    ...sides,
  ];
  const [rowNorms, shifts, undo, [nonFinite], ...scaled] = rarely(
    scope,
    needsNoScaling(rows, sides).not(),
    usual,
    () => {
      const largest = rows.map((row) => largestOf(magnitudes(row)));
      const powers = shiftsOf(rows, largest, dtype);
      const scales = powers.map((power) => powerOfTwo(formatOf(dtype, !isDouble(dtype)), power));
      const choices = sides.map((side) => {
        const size = largestOf(magnitudes(side.map((value, i) => value.mul(scales[i]))));
        return (ifSmall: number, ifLarge: number): Value =>
          size.lt(1 / lift).select(ifSmall, size.gt(greatest).select(ifLarge, one));
      });
      const newRows = rows.map((row, i) => row.map((value) => value.mul(scales[i])));
      return [
        newRows.map(normOf),
        powers,
        choices.map((choose) => choose(1 / lift, drop)),
        [anyOf(largest.map((size) => size.isNaN().or(isInfinite(size))))],
        ...newRows,
        ...sides.map((side, s) => side.map((value, i) => value.mul(choices[s](lift, 1 / drop)).mul(scales[i]))),
      ];
    },
  );
  return { rows: scaled.slice(0, n), sides: scaled.slice(n), rowNorms, shifts, undo, nonFinite };
}
