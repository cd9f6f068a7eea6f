// Preconditioners that scale each row.
import type { Csr, FloatArray } from '../csr.ts';
import { type LinearMap, type Setup, largestInRow } from './setup.ts';

function scaling(setup: Setup, factors: FloatArray): LinearMap {
  const resident = setup.resident(factors);
  return (r) => r.mul(resident());
}

export function jacobi(setup: Setup, diagonal: ArrayLike<number>): LinearMap {
  return scaling(setup, setup.reciprocals(diagonal, 'the diagonal', "use 'rowScaling' or 'ilut', which do without it"));
}

export function rowScaling(setup: Setup, csr: Csr, ord: number): LinearMap {
  const { indptr, values } = csr;
  const norms = new Float64Array(csr.shape[0]).map((_, row) => {
    const largest = largestInRow(csr, row);
    if (largest === 0 || ord === Infinity) return largest;
    let sum = 0;
    for (let at = indptr[row]; at < indptr[row + 1]; at++) sum += (Math.abs(values[at]) / largest) ** ord;
    return largest * sum ** (1 / ord);
  });
  return scaling(setup, setup.reciprocals(norms, 'the norm', 'the matrix is singular'));
}
