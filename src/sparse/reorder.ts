// Orders of the unknowns that bring the entries of a matrix near its diagonal.
import { LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { checkChoice } from '../core/options.ts';
import { formatShape } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { type Csr, indexArray, transposeCsr } from './csr.ts';
import { filterEntries, mergeCsr } from './entrywise.ts';
import { SparseMatrix } from './matrix.ts';

/** Each row has the neighbours of a node: those that an entry joins it to, in either direction. */
function graphOf(csr: Csr): Csr {
  const edges = filterEntries(csr, (_, row, column) => row !== column);
  return mergeCsr('sparse.reorder', edges, transposeCsr(edges), () => 1);
}

/** Cuthill and McKee's order reversed, each component from a node that George and Liu's search finds at its rim. */
function reverseCuthillMcKee({ shape: [size], indptr, indices }: Csr): Int32Array {
  const order = indexArray('sparse.reorder', size);
  /** The number of the last search that reached each node. */
  const reachedBy = indexArray('sparse.reorder', size);
  const byDegree = (a: number, b: number): number => indptr[a + 1] - indptr[a] - (indptr[b + 1] - indptr[b]) || a - b;
  let searches = 0;

  /** Lists the root's component from `order[start]` on, level by level, with the neighbours of a node by rising degree. */
  const search = (root: number, start: number): { end: number; lastLevel: number; depth: number } => {
    order[start] = root;
    reachedBy[root] = ++searches;
    let [end, lastLevel, levelEnd, depth] = [start + 1, start, start + 1, 0];
    for (let next = start; next < end; next++) {
      if (next === levelEnd) [lastLevel, levelEnd, depth] = [next, end, depth + 1];
      const first = end;
      for (let at = indptr[order[next]]; at < indptr[order[next] + 1]; at++) {
        if (reachedBy[indices[at]] === searches) continue;
        reachedBy[indices[at]] = searches;
        order[end++] = indices[at];
      }
      if (end - first > 1) order.subarray(first, end).sort(byDegree);
    }
    return { end, lastLevel, depth };
  };

  for (let seed = 0, placed = 0; seed < size; seed++) {
    if (reachedBy[seed] > 0) continue;
    let levels = search(seed, placed);
    for (let depth = 0; levels.depth > depth;) {
      depth = levels.depth;
      const farthest = order.subarray(levels.lastLevel, levels.end);
      levels = search(
        farthest.reduce((a, b) => (byDegree(a, b) < 0 ? a : b)),
        placed,
      );
    }
    placed = levels.end;
  }
  return order.reverse();
}

/**
 * A permutation `p` for which `A.permute(p)` has a narrow band, by reverse Cuthill-McKee on the pattern of `A + A.T`. A
 * vector follows with `b.take(p)`.
 */
export function reorder(A: SparseMatrix, method: 'rcm' = 'rcm'): Int32Array {
  refuseSurplus('sparse.reorder', arguments, 2);
  if (!(A instanceof SparseMatrix)) {
    throw new LinfuseError(
      `sparse.reorder: it takes a sparse matrix, not ${describeValue(A)}: make one with fromDense`,
    );
  }
  checkChoice('sparse.reorder', 'the method', method, ['rcm']);
  if (A.shape[0] !== A.shape[1]) {
    throw new ShapeError(`sparse.reorder: it takes a square matrix, not ${formatShape(A.shape)}`);
  }
  return reverseCuthillMcKee(graphOf(A.csr));
}
