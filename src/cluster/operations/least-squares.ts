// Least squares by TSQR (Demmel, Grigori, Hoemmen and Langou, 2012). The triangle of [A b] has the same solutions,
// residuals and singular values as the rows that it came from, so triangles are merged in pairs up a tree.
import { ShapeError } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { floatOperands } from '../../linalg/arguments.ts';
import { type LstsqOptions, type LstsqResult, leastSquaresOf } from '../../linalg/lstsq.ts';
import { blocksFor, inRowBlocks } from '../../linalg/orthogonal/row-blocks.ts';
import { qr } from '../../linalg/qr.ts';
import { concat } from '../../tensor/functions/views.ts';
import { fromHostArray, toHostArray } from '../../tensor/host.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { together } from '../agreement.ts';
import { broadcastTensor, describeArray } from '../collectives.ts';
import type { Communicator } from '../mpi/communicator.ts';
import { isShard, ownPart, unsupported, wholeOperand, wholeShape } from '../shard.ts';

const operation = 'lstsq';

/** Square, with rows of zeros below that of a short matrix. */
function triangleOf(rows: Tensor): Tensor {
  const blocks = blocksFor(rows.shape[0], rows.shape[1]);
  if (blocks > 1) return triangleOf(qr(inRowBlocks(rows.expandDims(0), blocks)).r.reshape([-1, rows.shape[1]]));
  const { r } = qr(rows);
  const [height, width] = r.shape;
  return r.pad([
    [0, width - height],
    [0, 0],
  ]);
}

/** On rank 0, the triangle of all the ranks' rows. */
function mergeTriangles(ranks: Communicator, own: Tensor): Tensor {
  const { rank, size } = ranks;
  let triangle = own;
  for (let distance = 1; distance < size; distance *= 2) {
    const place = rank % (2 * distance);
    const [sends, receives] = [place === distance, place === 0 && rank + distance < size];
    const array = toHostArray(operation, triangle);
    ranks.exchange(sends ? [[rank - distance, array.data]] : [], receives ? [[rank + distance, array.data]] : []);
    triangle = together(ranks, operation, () =>
      receives ? triangleOf(concat([triangle, fromHostArray(array)])) : own,
    );
  }
  return triangle;
}

export function shardedLeastSquares(a: unknown, b: unknown, options?: LstsqOptions): LstsqResult {
  if (!isShard(a) || a.axis !== 0 || a.local.ndim !== 2 || (isShard(b) && b.axis !== 0)) {
    throw unsupported(operation, 'anything but one matrix with sharded rows');
  }
  const { partition } = a;
  const { ranks } = partition;
  const right = isShard(b) ? b : wholeOperand(operation, b, [a]);
  const [shape, other] = [wholeShape(a), isShard(right) ? wholeShape(right) : right.shape];
  if (other[0] !== shape[0] || other.length > 2) {
    throw new ShapeError(
      `${operation}: the right side of ${formatShape(shape)} is a vector or a matrix of ${shape[0]} rows, not ${formatShape(other)}`,
    );
  }
  if (isShard(right)) partition.checkSame(operation, right.partition);
  const own = isShard(right) ? right.local : ownPart(operation, right, 0, partition);
  const rows = concat(floatOperands(operation, a.local, own.ndim === 1 ? own.expandDims(1) : own), 1);
  const triangle = mergeTriangles(
    ranks,
    together(ranks, operation, () => triangleOf(rows), describeArray),
  );
  const [, columns] = shape;
  const sides = triangle.slice(':', own.ndim === 1 ? columns : { start: columns });
  // One rank solves, since two kinds of device could round differently, or even disagree on the rank.
  const found = together(ranks, operation, () =>
    ranks.rank === 0 ? leastSquaresOf(triangle.slice(':', { stop: columns }), sides, options, shape[0]) : undefined,
  );
  const [x, residuals, rank] = (['x', 'residuals', 'rank'] as const).map((name) =>
    broadcastTensor(ranks, operation, () => (found as LstsqResult)[name], 0),
  );
  return { x, residuals, rank: rank as Tensor<'int32'> };
}
