// Strided matrices in the terms of BLAS.
import type { GemmCall, StridedMatrices } from '../routines.ts';

interface BlasLayout {
  /** Whether memory holds the columns one after another, and not the rows. */
  readonly transposed: boolean;
  /** The elements from one stored row or column to the next. */
  readonly leading: number;
}

/** The stride of an axis of one element may be anything, but BLAS checks it all the same, so a valid one stands in. */
function layoutOf({ rowStride, columnStride }: StridedMatrices, rows: number, columns: number): BlasLayout {
  const transposed = columns > 1 && columnStride !== 1;
  const [stride, lines, length] = transposed ? [columnStride, columns, rows] : [rowStride, rows, columns];
  return { transposed, leading: Math.max(1, length, lines > 1 ? stride : 0) };
}

export function layoutsOf({ rows, columns, depth, a, b, c }: GemmCall): [a: BlasLayout, b: BlasLayout, c: BlasLayout] {
  return [layoutOf(a, rows, depth), layoutOf(b, depth, columns), layoutOf(c, rows, columns)];
}
