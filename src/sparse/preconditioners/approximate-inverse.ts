// Sparse approximate inverses on the pattern of the matrix. Each row or column is a small dense problem of its own.
import { type Csr, transposeCsr } from '../csr.ts';
import { diagonalOf, entryAt, mapEntries } from '../entrywise.ts';
import { RowBuilder, heaviest } from './row-builder.ts';
import { type LinearMap, type Setup, largestInRow, whyNotDefinite } from './setup.ts';

/** Of a matrix with a unit diagonal, a pivot below this marks an unknown that the others nearly determine. */
const leastPivot = 2 ** -40;

/**
 * Solves a small symmetric system with a unit diagonal by LDLᵀ, in place of its right-hand side. An unknown whose pivot
 * vanishes is left out, as 0. Gives the last pivot.
 */
function solveDefinite(entry: (i: number, j: number) => number, right: number[], scratch: Float64Array): number {
  const { length } = right;
  const at = (i: number, j: number): number => (i * (i + 1)) / 2 + j;
  const reciprocals: number[] = [];
  for (let i = 0; i < length; i++) {
    for (let j = 0; j <= i; j++) {
      let sum = j === i ? 1 : entry(i, j);
      for (let k = 0; k < j; k++) sum -= scratch[at(i, k)] * scratch[at(j, k)] * reciprocals[k];
      scratch[at(i, j)] = sum;
    }
    reciprocals.push(scratch[at(i, i)] > leastPivot ? 1 / scratch[at(i, i)] : 0);
    for (let k = 0; k < i; k++) right[i] -= scratch[at(i, k)] * reciprocals[k] * right[k];
  }
  for (let i = length - 1; i >= 0; i--) {
    for (let k = i + 1; k < length; k++) right[i] -= scratch[at(k, i)] * right[k];
    right[i] *= reciprocals[i];
  }
  return scratch[at(length - 1, length - 1)];
}

function columnsOfRow({ indptr, indices }: Csr, row: number, keeps: (column: number) => boolean): number[] {
  const columns: number[] = [];
  for (let at = indptr[row]; at < indptr[row + 1]; at++) if (keeps(indices[at])) columns.push(indices[at]);
  return columns;
}

/** Room for the largest of the small problems. */
function scratchFor({ indptr }: Csr, entriesPerRow: number): Float64Array {
  const longest = indptr.reduce((most, end, row) => (row > 0 ? Math.max(most, end - indptr[row - 1]) : 0), 0);
  return new Float64Array((Math.min(longest, entriesPerRow) + 1) ** 2);
}

/** Kolotilina and Yeremin's FSAI: a lower triangle G that brings G A Gᵀ near I, so that Gᵀ G is definite, as CG needs. */
function factoredInverse(setup: Setup, csr: Csr, entriesPerRow: number): Csr {
  const scales = diagonalOf(csr).map((value) => 1 / Math.sqrt(value));
  const scaled = mapEntries(
    setup.operation,
    csr,
    'float64',
    (value, row, column) => value * scales[row] * scales[column],
  );
  const scratch = scratchFor(csr, entriesPerRow);
  const factor = new RowBuilder(csr.shape);
  for (let row = 0; row < csr.shape[0]; row++) {
    const before = columnsOfRow(csr, row, (column) => column < row);
    const columns = [...heaviest(before, entriesPerRow, (column) => Math.abs(entryAt(scaled, row, column))), row];
    const solution = columns.map((column) => Number(column === row));
    const pivot = solveDefinite((i, j) => entryAt(scaled, columns[i], columns[j]), solution, scratch);
    if (pivot > leastPivot) {
      columns.forEach((column, i) => factor.add(column, solution[i] * Math.sqrt(pivot) * scales[column]));
    } else {
      setup.noteBadPivot(row, pivot / scales[row] ** 2);
      factor.add(row, scales[row]);
    }
    factor.endRow();
  }
  return factor.finish();
}

function dotOfRows(csr: Csr, first: number, second: number): number {
  const { indptr, indices, values } = csr;
  if (indptr[first + 1] - indptr[first] > indptr[second + 1] - indptr[second]) return dotOfRows(csr, second, first);
  let sum = 0;
  for (let at = indptr[first]; at < indptr[first + 1]; at++) sum += values[at] * entryAt(csr, second, indices[at]);
  return sum;
}

/** The M that minimises ‖A M − I‖ in Frobenius' norm (Benson and Frederickson), column by column. */
function leastSquaresInverse(setup: Setup, csr: Csr, entriesPerRow: number): Csr {
  const [size] = csr.shape;
  const transposed = transposeCsr(csr);
  const { indptr, values } = transposed;
  const norms = new Float64Array(size).map((_, column) => {
    const largest = largestInRow(transposed, column);
    if (largest === 0) setup.fail(`the matrix is singular: column ${column} is all zeros`);
    let sum = 0;
    for (let at = indptr[column]; at < indptr[column + 1]; at++) sum += (values[at] / largest) ** 2;
    return largest * Math.sqrt(sum);
  });
  const unitColumns = mapEntries(setup.operation, transposed, 'float64', (value, column) => value / norms[column]);
  // Dense columns meet in nearly every problem, and their products would take quadratic time.
  const longProducts = new Map<string, number>();
  const product = (first: number, second: number): number => {
    const shorter = Math.min(indptr[first + 1] - indptr[first], indptr[second + 1] - indptr[second]);
    if (shorter <= 4 * entriesPerRow) return dotOfRows(unitColumns, first, second);
    const key = `${first} ${second}`;
    if (!longProducts.has(key)) longProducts.set(key, dotOfRows(unitColumns, first, second));
    return longProducts.get(key) as number;
  };

  const scratch = scratchFor(csr, entriesPerRow);
  const inverse = new RowBuilder(csr.shape);
  for (let target = 0; target < size; target++) {
    // The columns of A that reach row `target` are those that can build its unit vector, even with no diagonal.
    const reach = (column: number): number => entryAt(unitColumns, column, target);
    const candidates = columnsOfRow(csr, target, (column) => reach(column) !== 0);
    if (candidates.length === 0) setup.fail(`the matrix is singular: row ${target} is all zeros`);
    const columns = heaviest(candidates, entriesPerRow, (column) => Math.abs(reach(column)));
    const solution = columns.map(reach);
    solveDefinite((i, j) => product(columns[i], columns[j]), solution, scratch);
    columns.forEach((column, i) => inverse.add(column, solution[i] / norms[column]));
    inverse.endRow();
  }
  return transposeCsr(inverse.finish());
}

export function approximateInverse(
  setup: Setup,
  csr: Csr,
  precision: Setup['dtype'],
  entriesPerRow: number,
): LinearMap {
  if (whyNotDefinite(csr, precision)) {
    const inverse = setup.matrix(leastSquaresInverse(setup, csr, entriesPerRow));
    return (r) => inverse.matmul(r);
  }
  const factor = setup.matrix(factoredInverse(setup, csr, entriesPerRow));
  const transposed = factor.T;
  return (r) => transposed.matmul(factor.matmul(r));
}
