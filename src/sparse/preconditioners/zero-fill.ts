// Incomplete factorisations on the pattern of the matrix: ILU(0), incomplete Cholesky and Chow and Patel's.
// All three solve w[i,j] = a[i,j] − Σ w[i,k] w[k,j] / w[k,k] over k < min(i, j), which for a symmetric A is LDLᵀ.
import { epsilonOf } from '../../core/dtype.ts';
import { type Csr, csrFromTriplets, rowsOfEntries } from '../csr.ts';
import { filterEntries, mapEntries } from '../entrywise.ts';
import type { Factors } from './factors.ts';
import { type Setup, largestInRow, whyNotDefinite } from './setup.ts';

/** A matrix in which every row has an entry on the diagonal, with the places of those. */
interface Pattern extends Csr {
  readonly diagonalAt: Int32Array;
}

/** Gives the pivot to go on with, or NaN to give up. */
type PivotRule = (row: number, pivot: number) => number;

/** The first place from `low` up to `high` whose column is at least `column`. */
function placeOf(indices: Int32Array, low: number, high: number, column: number): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (indices[middle] < column) low = middle + 1;
    else high = middle;
  }
  return low;
}

function withDiagonal(operation: string, csr: Csr): Pattern {
  const { shape, indptr, indices } = csr;
  const diagonalAt = new Int32Array(shape[0]).map((_, row) => placeOf(indices, indptr[row], indptr[row + 1], row));
  const missing = diagonalAt
    .map((_, row) => row)
    .filter((row) => {
      return diagonalAt[row] === indptr[row + 1] || indices[diagonalAt[row]] !== row;
    });
  if (missing.length === 0) return { ...csr, diagonalAt };
  const length = indices.length + missing.length;
  const triplets = { rows: new Int32Array(length), cols: new Int32Array(length), values: new Float64Array(length) };
  triplets.rows.set(rowsOfEntries(csr));
  triplets.cols.set(indices);
  triplets.values.set(csr.values);
  for (const list of [triplets.rows, triplets.cols]) list.set(missing, indices.length);
  return withDiagonal(operation, csrFromTriplets(operation, shape, triplets));
}

/**
 * One pass over the equations, which reads the w of `from` and writes that of `to`. If they are one array, that is Gaussian
 * elimination. Gives whether the rule took every pivot.
 */
function sweep(pattern: Pattern, from: Float64Array, to: Float64Array, shift: number, rule: PivotRule): boolean {
  const { indptr, indices, values, diagonalAt } = pattern;
  const placeInRow = new Int32Array(diagonalAt.length).fill(-1);
  for (let row = 0; row < diagonalAt.length; row++) {
    const start = indptr[row];
    const end = indptr[row + 1];
    for (let at = start; at < end; at++) {
      placeInRow[indices[at]] = at;
      to[at] = values[at];
    }
    to[diagonalAt[row]] *= 1 + shift;
    for (let at = start; at < diagonalAt[row]; at++) {
      const pivotAt = diagonalAt[indices[at]];
      const pivotRowEnd = indptr[indices[at] + 1];
      const factor = from[at] / from[pivotAt];
      if (pivotRowEnd - pivotAt <= 8 * (end - at)) {
        for (let above = pivotAt + 1; above < pivotRowEnd; above++) {
          const target = placeInRow[indices[above]];
          if (target >= start) to[target] -= factor * from[above];
        }
      } else {
        // To walk a dense pivot row for each short row would take quadratic time.
        for (let target = at + 1; target < end; target++) {
          const above = placeOf(indices, pivotAt + 1, pivotRowEnd, indices[target]);
          if (above < pivotRowEnd && indices[above] === indices[target]) to[target] -= factor * from[above];
        }
      }
    }
    to[diagonalAt[row]] = rule(row, to[diagonalAt[row]]);
    if (Number.isNaN(to[diagonalAt[row]])) return false;
  }
  return true;
}

/** By elimination, or by so many fixed-point sweeps that start from the matrix itself. */
function factorise(pattern: Pattern, sweeps: number | undefined, shift: number, rule: PivotRule): Factors | undefined {
  const { diagonalAt } = pattern;
  let values = Float64Array.from(pattern.values);
  if (sweeps === undefined && !sweep(pattern, values, values, shift, rule)) return undefined;
  if (sweeps !== undefined) diagonalAt.forEach((at, row) => (values[at] = rule(row, values[at] * (1 + shift))));
  for (let turn = 0; turn < (sweeps ?? 0); turn++) {
    const next = new Float64Array(values.length);
    if (!sweep(pattern, values, next, shift, rule)) return undefined;
    values = next;
  }
  const pivots = new Float64Array(diagonalAt.length).map((_, row) => values[diagonalAt[row]]);
  const [below, upper] = [-1, 1].map((side) =>
    filterEntries({ ...pattern, values }, (_, row, column) => Math.sign(column - row) === side),
  );
  return { lower: mapEntries('ilu0', below, 'float64', (value, _, column) => value / pivots[column]), pivots, upper };
}

/** A pivot may have either sign, and one that vanishes is replaced. */
function generalFactors(setup: Setup, csr: Csr, sweeps?: number): Factors {
  const pattern = withDiagonal(setup.operation, csr);
  const rule: PivotRule = (row, pivot) => {
    if (!Number.isFinite(pivot)) setup.fail(`it overflows in row ${row}: reorder the matrix, or choose another`);
    return setup.usablePivot(row, pivot, pattern.values[pattern.diagonalAt[row]], largestInRow(csr, row));
  };
  return factorise(pattern, sweeps, 0, rule) as Factors;
}

/** Manteuffel's shift: the diagonal grows until all pivots are positive, as they are once it dominates. */
function definiteFactors(setup: Setup, csr: Csr, sweeps?: number): Factors {
  const pattern = withDiagonal(setup.operation, csr);
  const rule: PivotRule = (row, pivot) => {
    if (pivot > 4 * epsilonOf(setup.dtype) * pattern.values[pattern.diagonalAt[row]]) return pivot;
    setup.noteBadPivot(row, pivot);
    return NaN;
  };
  // In a definite matrix no entry outweighs the diagonal, so a shift of the number of rows is enough.
  for (; setup.shift <= 2 * csr.shape[0]; setup.shift = Math.max(2 * setup.shift, 2 ** -10)) {
    const factors = factorise(pattern, sweeps, setup.shift, rule);
    if (factors) return factors;
  }
  const row = [...setup.shiftedRows].at(-1);
  return setup.fail(
    `the matrix is not positive definite: no shift mends the pivot of row ${row}: use 'ilu0' or 'ilut'`,
  );
}

export function incompleteLu(setup: Setup, csr: Csr): Factors {
  return generalFactors(setup, csr);
}

export function incompleteCholesky(setup: Setup, csr: Csr, precision: Setup['dtype']): Factors {
  const cause = whyNotDefinite(csr, precision);
  if (cause) setup.fail(`the matrix must be symmetric and positive definite, but ${cause}: use 'ilu0' or 'ilut'`);
  return definiteFactors(setup, csr);
}

/** Chow and Patel (2015): every entry of a sweep is independent of the others. */
export function chowPatel(setup: Setup, csr: Csr, precision: Setup['dtype'], sweeps: number): Factors {
  return whyNotDefinite(csr, precision) ? generalFactors(setup, csr, sweeps) : definiteFactors(setup, csr, sweeps);
}
