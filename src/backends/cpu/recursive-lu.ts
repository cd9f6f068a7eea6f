// LU with partial pivoting by Toledo's recursion on the columns, which leaves nearly all the work to BLAS's products.
import type { Pointer } from '../native/library.ts';
import type { Lapack } from './lapack-workspace.ts';

/** So many columns are left to `getrf`, on one thread. */
const panelWidth = 64;

/** Does what `getrf` does to a square matrix, and gives its `info`. `pivots` is the first array that `lapack` reserved. */
export function factorRecursively(
  lapack: Lapack,
  matrix: Pointer,
  rows: number,
  pivots: Pointer,
  threads: number,
): number {
  const { call, one, minusOne } = lapack;
  const found = lapack.integers(rows);
  const at = (row: number, column: number): Pointer => matrix + BigInt((column * rows + row) * lapack.real);
  let firstZero = 0;

  const factorPanel = (first: number, end: number): void => {
    const own = pivots + BigInt(first * lapack.integer);
    lapack.setThreads(1);
    call.getrf(rows - first, end - first, at(first, first), rows, own, lapack.info);
    lapack.setThreads(threads);
    if (lapack.lastInfo > 0) firstZero ||= first + lapack.lastInfo;
    for (let i = first; i < end; i++) {
      const pivot = first + Number(found[i]);
      found[i] = found instanceof Int32Array ? pivot : BigInt(pivot);
    }
  };
  const factor = (first: number, end: number): void => {
    if (end - first <= panelWidth) return factorPanel(first, end);
    const left = panelWidth * Math.ceil((end - first) / (2 * panelWidth));
    const middle = first + left;
    const right = end - middle;
    const [upper, below, rest] = [at(first, middle), at(middle, first), at(middle, middle)];
    factor(first, middle);
    call.laswp(right, at(0, middle), rows, first + 1, middle, pivots, 1);
    call.trsm('L', 'L', 'N', 'U', left, right, one, at(first, first), rows, upper, rows);
    call.gemm('N', 'N', rows - middle, right, left, minusOne, below, rows, upper, rows, one, rest, rows);
    factor(middle, end);
    call.laswp(left, at(0, first), rows, middle + 1, end, pivots, 1);
  };
  factor(0, rows);
  return firstZero;
}
