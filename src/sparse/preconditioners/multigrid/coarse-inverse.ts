import type { Csr } from '../../csr.ts';

/**
 * The dense inverse of a small matrix, row-major, by Gauss-Jordan exchanges with the largest diagonal pivot first. The
 * coarsest matrix of a problem with no boundary is singular: unknowns whose pivots fall below `noise` times their scale
 * are then held at 0, which gives a generalised inverse that is symmetric if the matrix is.
 */
export function coarseInverse(
  { shape, indptr, indices, values }: Csr,
  scales: Float64Array,
  noise: number,
): Float64Array {
  const [size] = shape;
  const dense = new Float64Array(size * size);
  for (let row = 0; row < size; row++) {
    for (let at = indptr[row]; at < indptr[row + 1]; at++) dense[row * size + indices[at]] = values[at];
  }
  const remaining = new Set(scales.keys());
  const strength = (row: number): number => Math.abs(dense[row * size + row]) / scales[row];
  while (remaining.size > 0) {
    const chosen = [...remaining].reduce((best, row) => (strength(row) > strength(best) ? row : best));
    if (!(strength(chosen) > noise)) break;
    remaining.delete(chosen);
    const pivotRow = dense.subarray(chosen * size, (chosen + 1) * size);
    const pivot = pivotRow[chosen];
    pivotRow[chosen] = 1;
    for (let column = 0; column < size; column++) pivotRow[column] /= pivot;
    for (let row = 0; row < size; row++) {
      const factor = dense[row * size + chosen];
      if (row === chosen || factor === 0) continue;
      dense[row * size + chosen] = 0;
      for (let column = 0; column < size; column++) dense[row * size + column] -= factor * pivotRow[column];
    }
  }
  for (const held of remaining) {
    for (let other = 0; other < size; other++) dense[held * size + other] = dense[other * size + held] = 0;
  }
  return dense;
}
