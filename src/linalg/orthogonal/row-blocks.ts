// A tall matrix as a batch of short ones, for TSQR (Demmel, Grigori, Hoemmen and Langou, 2012). The rounding error of one
// Householder QR grows with its rows. That of a tree of them hardly does, so the cutoff for the rank need not either.
import type { Tensor } from '../../tensor/tensor.ts';

/** How many blocks the rows of a matrix should be cut into. It is 1 if the matrix is short enough. */
export function blocksFor(rows: number, columns: number): number {
  const height = Math.max(512, 8 * columns);
  return rows > 2 * height ? Math.ceil(rows / height) : 1;
}

/**
 * From `[count, rows, columns]` to `[count * blocks, height, columns]`. The blocks take rows in turn, so each ends in at
 * most one row of zeros, which no reflector touches.
 */
export function inRowBlocks(matrices: Tensor, blocks: number): Tensor {
  const [count, rows, columns] = matrices.shape;
  const height = Math.ceil(rows / blocks);
  return matrices
    .pad([
      [0, 0],
      [0, height * blocks - rows],
      [0, 0],
    ])
    .reshape([count, height, blocks, columns])
    .transpose([0, 2, 1, 3])
    .reshape([count * blocks, height, columns]);
}

/** The inverse of `inRowBlocks`. */
export function fromRowBlocks(pieces: Tensor, blocks: number, rows: number): Tensor {
  const [all, height, columns] = pieces.shape;
  return pieces
    .reshape([all / blocks, blocks, height, columns])
    .transpose([0, 2, 1, 3])
    .reshape([all / blocks, height * blocks, columns])
    .slice(':', { stop: rows });
}
