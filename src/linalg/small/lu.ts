// LU with partial pivoting in registers, where a swap of rows is a choice between values.
import { countUpTo } from '../../core/counts.ts';
import type { Value } from '../../kernel/value.ts';
import { type Matrix, type Vector, transposeOf } from './matrix.ts';
import { substituted } from './triangular.ts';

export interface Factors {
  /** `u`, and below the diagonal each step's multipliers, which later swaps leave in place, as in LINPACK. */
  readonly lu: Matrix;
  /** For each step `j`, whether each row after `j` holds its pivot. At most one does. */
  readonly swaps: Matrix;
}

function swapped(vector: Vector, j: number, flags: Vector): Value[] {
  const pivot = flags.reduce((kept, flag, i) => flag.select(vector[j + 1 + i], kept), vector[j]);
  return vector.map((value, i) => (i < j ? value : i === j ? pivot : flags[i - j - 1].select(vector[j], value)));
}

/** The first of the largest, as in LAPACK. */
function pivotFlags([first, ...others]: Vector): Value[] {
  let largest = first.abs();
  const exceeds = others.map((value) => {
    const flag = value.abs().gt(largest);
    largest = flag.select(value.abs(), largest);
    return flag;
  });
  return exceeds.map((flag, i) => exceeds.slice(i + 1).reduceRight((last, later) => later.not().and(last), flag));
}

/** Step `j` on a later column or a right side. */
function eliminated(given: Vector, j: number, flags: Vector, multipliers: Vector): Value[] {
  const vector = swapped(given, j, flags);
  return vector.map((value, i) => (i > j ? multipliers[i].neg().mad(vector[j], value) : value));
}

/**
 * A pivot of 0 stays on the diagonal. Without `passesZeros` all that follows it is NaN, and each step waits less for its
 * multipliers.
 */
export function factor(rows: Matrix, passesZeros: boolean = true): Factors {
  const [columns, n] = [transposeOf(rows), rows.length];
  const swaps = countUpTo(n).map((j) => {
    const flags = pivotFlags(columns[j].slice(j));
    const column = swapped(columns[j], j, flags);
    const divisor = passesZeros ? column[j].eq(0).select(1, column[j]) : column[j];
    columns[j] = column.map((value, i) => (i > j ? value.div(divisor) : value));
    for (let later = j + 1; later < n; later++) columns[later] = eliminated(columns[later], j, flags, columns[j]);
    return flags;
  });
  return { lu: transposeOf(columns), swaps };
}

export function pivotsOf({ lu }: Factors): Value[] {
  return lu.map((row, i) => row[i]);
}

/** `A⁻¹ b` */
export function solved({ lu, swaps }: Factors, b: Vector): Value[] {
  const y = transposeOf(lu).reduce((rest, multipliers, j) => eliminated(rest, j, swaps[j], multipliers), [...b]);
  return substituted(lu, y, { lower: false, unit: false });
}

/** `A⁻ᵀ b` */
export function solvedTransposed({ lu, swaps }: Factors, b: Vector): Value[] {
  const columns = transposeOf(lu);
  return columns.reduceRight(
    (x, multipliers, j) => {
      const rest = x.reduce((sum, value, i) => (i > j ? multipliers[i].neg().mad(value, sum) : sum), x[j]);
      return swapped(x.with(j, rest), j, swaps[j]);
    },
    substituted(columns, b, { lower: true, unit: false }),
  );
}
