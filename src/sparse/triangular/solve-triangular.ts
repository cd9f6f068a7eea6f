import { type FloatType, leastNormalOf } from '../../core/dtype.ts';
import { DTypeError, LinAlgError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { flagArgument, optionsArgument } from '../../tensor/operands/checks.ts';
import { realNodes } from '../../tensor/operands/operand.ts';
import { Tensor, type TensorLike } from '../../tensor/tensor.ts';
import { type Csr, convertCsr, dtypeOf } from '../csr.ts';
import { diagonalOf, filterEntries } from '../entrywise.ts';
import { SparseMatrix } from '../matrix.ts';
import { Triangle } from './triangle.ts';

/** The options of `sparse.solveTriangular`. */
export interface SolveTriangularOptions {
  /** The triangle to use; the other is ignored. By default it is the one that holds the entries. */
  lower?: boolean;
  /** Takes the diagonal as ones, whatever is stored there. */
  unitDiagonal?: boolean;
}

const operation = 'sparse.solveTriangular';
const analysed = new WeakMap<SparseMatrix, Map<string, Triangle>>();

function strictTriangle(csr: Csr, lower: boolean): Csr {
  return filterEntries(csr, (value, row, column) => value !== 0 && (lower ? column < row : column > row));
}

function isLower(csr: Csr): boolean {
  const [below, above] = [true, false].map((lower) => strictTriangle(csr, lower).values.length);
  if (below === 0 || above === 0) return above === 0;
  throw new LinAlgError(
    `${operation}: the matrix has entries on both sides of its diagonal: choose a side with { lower: true } or false`,
  );
}

function analyse(csr: Csr, lower: boolean, unitDiagonal: boolean): Triangle {
  const diagonal = unitDiagonal ? diagonalOf(csr).fill(1) : diagonalOf(csr);
  const row = diagonal.indexOf(0);
  if (row >= 0) throw new LinAlgError(`${operation}: the matrix is singular: its diagonal is 0 in row ${row}`);
  const reciprocals = diagonal.map((value) => 1 / value);
  const least = leastNormalOf(dtypeOf(csr));
  const extreme = reciprocals.findIndex((value) => Math.abs(value) === Infinity || Math.abs(value) < least);
  if (extreme >= 0) {
    throw new LinAlgError(
      `${operation}: the diagonal is ${diagonal[extreme]} in row ${extreme}, and ${dtypeOf(csr)} cannot hold its reciprocal: scale the matrix`,
    );
  }
  return new Triangle(strictTriangle(csr, lower), reciprocals, lower);
}

/**
 * The `x` with `A @ x = b`, for a sparse triangular `A` and a vector or a matrix `b`. It is lazy. The rows are sorted into
 * levels at the first call with a matrix, and a GPU then solves each level's rows together.
 */
export function solveTriangular(A: SparseMatrix, b: TensorLike, options?: SolveTriangularOptions): Tensor<FloatType> {
  refuseSurplus('sparse.solveTriangular', arguments, 3);
  const given = optionsArgument(operation, options, ['lower', 'unitDiagonal']);
  const lower = given.lower === undefined ? undefined : flagArgument(operation, 'lower', given.lower);
  const unitDiagonal = flagArgument(operation, 'unitDiagonal', given.unitDiagonal ?? false);
  if (!(A instanceof SparseMatrix)) {
    throw new DTypeError(
      `${operation}: it takes a sparse matrix, not ${describeValue(A)}: for a dense one, use linalg.solveTriangular`,
    );
  }
  const [rows, columns] = A.shape;
  if (rows !== columns) throw new ShapeError(`${operation}: the matrix must be square, not ${formatShape(A.shape)}`);
  const [right] = realNodes(operation, [b], A.dtype);
  if (right.shape[0] !== rows || right.shape.length > 2) {
    throw new ShapeError(
      `${operation}: b must be a vector or a matrix of ${rows} rows, not of shape ${formatShape(right.shape)}`,
    );
  }
  const dtype = right.dtype as FloatType;
  const key = `${dtype} ${lower} ${unitDiagonal}`;
  const known = analysed.get(A) ?? new Map<string, Triangle>();
  const triangle = known.get(key) ?? analyse(convertCsr(A.csr, dtype), lower ?? isLower(A.csr), unitDiagonal);
  analysed.set(A, known.set(key, triangle));
  return new Tensor(triangle.solve(right));
}
