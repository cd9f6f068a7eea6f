// What every function of dense linear algebra does first and last: float types, and batches of matrices.
import type { FloatType } from '../core/dtype.ts';
import { ShapeError } from '../core/errors.ts';
import { type Shape, formatShape, sizeOf } from '../core/shape.ts';
import { detached } from '../expr/tape.ts';
import { nodeOf } from '../tensor/operands/handle.ts';
import { inexactNodes, realNodes } from '../tensor/operands/operand.ts';
import { Tensor } from '../tensor/tensor.ts';

/** Matrices with their leading axes made one. */
export interface Batch {
  /** Of shape `[count, rows, columns]`. */
  readonly matrices: Tensor;
  /** The leading axes as the user had them. */
  readonly leading: Shape;
  readonly count: number;
  readonly rows: number;
  readonly columns: number;
  readonly dtype: FloatType;
}

/** The operands in the one float type that they are computed in. */
export function floatOperands(operation: string, ...given: unknown[]): Tensor[] {
  return realNodes(operation, given).map((node) => new Tensor(node));
}

/** The same for the functions that take complex operands too. Real ones stay real. */
export function inexactOperands(operation: string, ...given: unknown[]): Tensor[] {
  return inexactNodes(operation, given).map((node) => new Tensor(node));
}

/** A matrix or a stack of them, in floats. */
export function batchOf(operation: string, given: unknown): Batch {
  const [tensor] = floatOperands(operation, given);
  if (tensor.ndim < 2) {
    throw new ShapeError(`${operation}: it takes a matrix or a stack of matrices, not ${formatShape(tensor.shape)}`);
  }
  const leading = tensor.shape.slice(0, -2);
  const [rows, columns] = tensor.shape.slice(-2);
  const count = sizeOf(leading);
  return {
    matrices: tensor.reshape([count, rows, columns]),
    leading,
    count,
    rows,
    columns,
    dtype: tensor.dtype as FloatType,
  };
}

/** As `batchOf`, for square matrices. `instead` is the way out for one who has another shape. */
export function squareBatchOf(operation: string, given: unknown, instead?: string): Batch {
  const batch = batchOf(operation, given);
  const { leading, rows, columns } = batch;
  if (rows === columns) return batch;
  const problem = `${formatShape([...leading, rows, columns])} is not square: ${rows} rows against ${columns} columns`;
  throw new ShapeError(`${operation}: ${problem}${instead ? `: ${instead}` : ''}`);
}

/** A result whose first axis counts the batch, with the user's leading axes in its place. */
export function unbatched({ leading }: Pick<Batch, 'leading'>, result: Tensor): Tensor {
  return result.reshape([...leading, ...result.shape.slice(1)]).clone();
}

/** The same values, as constants to any derivative. */
export function withoutGradient(values: Tensor): Tensor {
  return new Tensor(detached(nodeOf('linalg', values)));
}

/** Each matrix of a stack, transposed. */
export function transposed(matrices: Tensor): Tensor {
  const axes = matrices.shape.map((_, axis) => axis);
  return matrices.transpose([...axes.slice(0, -2), axes.length - 1, axes.length - 2]);
}
