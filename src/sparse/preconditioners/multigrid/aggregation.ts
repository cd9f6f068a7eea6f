// From one level to the next: strong connections, aggregates, and the smoothed prolongator (Vaněk, Mandel and Brezina, 1996).
import { type Csr, multiplyCsr } from '../../csr.ts';
import { diagonalOf, filterEntries, mapEntries, mergeCsr } from '../../entrywise.ts';
import { RowBuilder } from '../row-builder.ts';
import { jacobiRadius } from './spectral-radius.ts';

interface Coarsening {
  readonly prolongator: Csr;
  /** The coarse vector that stands for the smooth one. */
  readonly smooth: Float64Array;
}

/** The diagonal and the strong connections. The weak ones go to the diagonal, so the smooth vector keeps its image. */
function strongPart(csr: Csr, smooth: Float64Array, threshold: number): Csr {
  const diagonal = diagonalOf(csr);
  const roots = diagonal.map((value) => Math.sqrt(Math.abs(value)));
  const lumped = diagonal.slice();
  const strong = filterEntries(csr, (value, row, column) => {
    if (row === column || Math.abs(value) > threshold * roots[row] * roots[column]) return true;
    lumped[row] += (value * smooth[column]) / smooth[row];
    return false;
  });
  const safeDiagonal = (row: number): number => (lumped[row] / diagonal[row] > 0.25 ? lumped[row] : diagonal[row]);
  return mapEntries('amg', strong, 'float64', (value, row, column) => (row === column ? safeDiagonal(row) : value));
}

/** The aggregate of each row, or -1 for one with no strong neighbour, which smoothing alone takes care of. */
function aggregate({ shape, indptr, indices, values }: Csr): { aggregateOf: Int32Array; count: number } {
  const seeded = new Int32Array(shape[0]).fill(-1);
  let count = 0;
  for (let row = 0; row < shape[0]; row++) {
    let free = indptr[row + 1] - indptr[row] > 1;
    for (let at = indptr[row]; free && at < indptr[row + 1]; at++) free = seeded[indices[at]] < 0;
    if (!free) continue;
    for (let at = indptr[row]; at < indptr[row + 1]; at++) seeded[indices[at]] = count;
    count++;
  }
  // Any other row with neighbours has one in an aggregate, or it would have seeded one. It joins the strongest.
  const aggregateOf = seeded.map((found, row) => {
    if (found >= 0) return found;
    let strongest = -1;
    for (let at = indptr[row]; at < indptr[row + 1]; at++) {
      if (seeded[indices[at]] < 0) continue;
      if (strongest < 0 || Math.abs(values[at]) > Math.abs(values[strongest])) strongest = at;
    }
    return strongest < 0 ? -1 : seeded[indices[strongest]];
  });
  return { aggregateOf, count };
}

/** `smooth` is what relaxation leaves of an error, and has no zero. Gives undefined if nothing is strongly connected. */
export function coarsen(csr: Csr, smooth: Float64Array, threshold: number): Coarsening | undefined {
  const strong = strongPart(csr, smooth, threshold);
  const { aggregateOf, count } = aggregate(strong);
  if (count === 0) return undefined;

  const squares = new Float64Array(count);
  aggregateOf.forEach((group, row) => group >= 0 && (squares[group] += smooth[row] ** 2));
  const norms = squares.map(Math.sqrt);
  const builder = new RowBuilder([csr.shape[0], count]);
  aggregateOf.forEach((group, row) => {
    if (group >= 0) builder.add(group, smooth[row] / norms[group]);
    builder.endRow();
  });
  const tentative = builder.finish();

  const diagonal = diagonalOf(strong);
  const weight = 4 / 3 / jacobiRadius(strong, diagonal);
  const relaxation = mapEntries('amg', strong, 'float64', (value, row) => (weight * value) / diagonal[row]);
  const prolongator = mergeCsr('amg', tentative, multiplyCsr(relaxation, tentative), (a, b) => a - b);
  return { prolongator, smooth: norms };
}
