// What every function of dense linear algebra does first and last: float types, batches of matrices, and failures.
import { type FloatType, type StorageArray, isFloat } from '../core/dtype.ts';
import { LinAlgError, ShapeError } from '../core/errors.ts';
import { type Shape, formatShape, sizeOf, stridesOf } from '../core/shape.ts';
import { where } from '../tensor/functions/ternary.ts';
import { commonType, nodeIn, operandOf } from '../tensor/operands/operand.ts';
import { verified } from '../tensor/primitive.ts';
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

/** The operands in one float type: `float64` if any has it, else `float32`. Plain numbers go straight to that type. */
export function floatOperands(operation: string, ...given: unknown[]): Tensor[] {
  const operands = given.map((value) => operandOf(operation, value));
  const dtype = commonType(operation, operands, 'float32');
  return operands.map((operand) => new Tensor(nodeIn(operation, operand, dtype)).astype(dtype));
}

/** A matrix or a stack of them, in floats. */
export function batchOf(operation: string, given: unknown): Batch {
  const [tensor] = given instanceof Tensor && isFloat(given.dtype) ? [given] : floatOperands(operation, given);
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

/** Each matrix of a stack, transposed. */
export function transposed(matrices: Tensor): Tensor {
  const axes = matrices.shape.map((_, axis) => axis);
  return matrices.transpose([...axes.slice(0, -2), axes.length - 1, axes.length - 2]);
}

/** One matrix of a batch as a message names it: `the matrix`, or `the matrix at batch entry [1, 0]`. */
export function entryName(what: string, leading: Shape, entry: number): string {
  if (leading.length === 0) return what;
  const index = stridesOf(leading).map((stride, axis) => Math.floor(entry / stride) % leading[axis]);
  return `${what} at batch entry ${formatShape(index)}`;
}

/**
 * A lazy `true`, or a `LinAlgError` for the first matrix whose status is not 0. `status` has one `int32` for each matrix.
 * `describe` may depend on nothing but its arguments and `variant`.
 */
export function statusCheck(
  operation: string,
  { leading }: Pick<Batch, 'leading'>,
  status: Tensor,
  describe: (status: number, name: (what: string) => string) => string,
  variant: string = '',
): Tensor<'bool'> {
  const raise = (values: StorageArray): void => {
    const entry = values.findIndex((value) => value !== 0);
    if (entry < 0) return;
    throw new LinAlgError(`${operation}: ${describe(values[entry], (what) => entryName(what, leading, entry))}`);
  };
  return verified(operation, status, raise, `${variant} ${formatShape(leading)}`);
}

/** For each matrix of `[count, rows, columns]`, whether it holds NaN or an infinity. */
export function nonFinite(matrices: Tensor): Tensor<'bool'> {
  return matrices.isFinite().not().any([1, 2]);
}

export function notFiniteMessage(name: string): string {
  return `${name} is not finite: it holds NaN or an infinity`;
}

/** A lazy `true`, or a `LinAlgError` that names the first matrix with NaN or an infinity. */
export function finiteCheck(operation: string, batch: Batch, what: string = 'the matrix'): Tensor<'bool'> {
  const status = nonFinite(batch.matrices).astype('int32');
  return statusCheck(operation, batch, status, (_, name) => notFiniteMessage(name(what)), `finite ${what}`);
}

/** The value, which now fails with the check. */
export function after(check: Tensor<'bool'>, value: Tensor): Tensor {
  return where(check, value, 0);
}
