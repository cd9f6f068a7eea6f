// Matrices that are constant along their diagonals or antidiagonals. A product with one is a convolution.
import type { ComplexType, FloatType } from '../core/dtype.ts';
import type { Shape } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { conjugate } from '../expr/complex.ts';
import { constant } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import { concat, reshape, slice, windows } from '../expr/views.ts';
import type { Common, Field, KindOf, TensorLike } from '../tensor/operands/types.ts';
import { convolveNodes } from '../tensor/operations/convolution.ts';
import { StructuredMatrix, vectorArguments } from './structured.ts';

function flipped(node: Node, axis: number): Node {
  return slice(
    node,
    node.shape.map((count, i) => (i === axis ? { start: count - 1, step: -1, count } : { start: 0, step: 1, count })),
  );
}

function withoutFirst(vector: Node): Node {
  return slice(vector, [{ start: 1, step: 1, count: Math.max(vector.size - 1, 0) }]);
}

/** Element (i, j) is `values[i + j]`. With its columns reversed, that is a Toeplitz matrix. */
class SlidingMatrix<D extends FloatType | ComplexType> extends StructuredMatrix<D> {
  private readonly reversed: boolean;

  constructor(name: 'circulant' | 'toeplitz' | 'hankel', pieces: readonly Node[], shape: Shape) {
    super(name, concat(name, pieces, 0), shape);
    this.reversed = name !== 'hankel';
  }

  protected multiply(values: Node, stack: Node): Node {
    const [count, columns, width] = stack.shape;
    return convolveNodes(this.reversed ? stack : flipped(stack, 1), reshape(values, [1, values.size, 1]), [
      { start: 0, count },
      { start: columns - 1, count: this.shape[0] },
      { start: 0, count: width },
    ]);
  }

  protected dense(values: Node): Node {
    const [rows, columns] = this.shape;
    const matrix = windows(values, [0], [rows], [columns]);
    return this.reversed ? flipped(matrix, 1) : matrix;
  }
}

/** The square matrix whose first column is `c`, and each of whose other columns is the one before rolled down by one. */
export function circulant<C extends TensorLike>(c: C): StructuredMatrix<Field<KindOf<C>>> {
  refuseSurplus('circulant', arguments, 1);
  const [column] = vectorArguments('circulant', [c]);
  return new SlidingMatrix('circulant', [withoutFirst(column), column], [column.size, column.size]);
}

/**
 * The matrix with constant diagonals whose first column is `c` and whose first row is `r`, but for `r[0]`. Without `r` it
 * is symmetric, or for complex values Hermitian off the diagonal.
 */
export function toeplitz<C extends TensorLike, R extends TensorLike = C>(
  c: C,
  r?: R,
): StructuredMatrix<Field<Common<C, R>>> {
  refuseSurplus('toeplitz', arguments, 2);
  const [column, row = conjugate(column)] = vectorArguments('toeplitz', r === undefined ? [c] : [c, r]);
  return new SlidingMatrix('toeplitz', [flipped(withoutFirst(row), 0), column], [column.size, row.size]);
}

/**
 * The matrix with constant antidiagonals whose first column is `c` and whose last row is `r`, but for `r[0]`. Without `r`
 * it is square, with zeros below the longest antidiagonal.
 */
export function hankel<C extends TensorLike, R extends TensorLike = C>(
  c: C,
  r?: R,
): StructuredMatrix<Field<Common<C, R>>> {
  refuseSurplus('hankel', arguments, 2);
  const [column, row = constant(0, column.dtype, column.shape)] = vectorArguments(
    'hankel',
    r === undefined ? [c] : [c, r],
  );
  return new SlidingMatrix('hankel', [column, withoutFirst(row)], [column.size, row.size]);
}
