// Functions that make sparse matrices. Each copies what it is given.
import type { DType, FloatType } from '../core/dtype.ts';
import { ShapeError } from '../core/errors.ts';
import { type Shape, formatShape, maxSize } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { floatTypeArgument, optionsArgument, wholeArgument } from '../tensor/operands/checks.ts';
import { type Data, castData } from '../tensor/operands/data.ts';
import type { TensorLike } from '../tensor/tensor.ts';
import { dataArgument, indicesArgument, listArgument, matrixShape, matrixTypeOf } from './arguments.ts';
import { type Csr, type FloatArray, canonicalCsr, convertCsr, csrFromTriplets, indexArray, valueArray } from './csr.ts';
import { csrFromDense, filterEntries, kronCsr } from './entrywise.ts';
import { SparseMatrix } from './matrix.ts';
import { type SparseFormat, formatArgument } from './product/format.ts';

/** The options of a function that makes a sparse matrix. */
export interface MatrixOptions {
  /** By default `float32` for values of that type and for half floats, and otherwise `float64`. */
  dtype?: FloatType;
  /** How products store it. By default that is chosen from the lengths of the rows and the device. */
  format?: SparseFormat;
}

/** The same, where the data does not fix the shape. */
export interface ShapedMatrixOptions extends MatrixOptions {
  /** `[rows, columns]`. By default the least that holds the entries. */
  shape?: Shape;
}

interface Checked {
  readonly shape: Csr['shape'] | undefined;
  readonly dtype: FloatType | undefined;
  readonly format: SparseFormat | undefined;
}

function checked(operation: string, options: ShapedMatrixOptions | undefined, ...more: 'shape'[]): Checked {
  const { shape, dtype, format } = optionsArgument(operation, options, [...more, 'dtype', 'format']);
  return {
    shape: shape === undefined ? shape : matrixShape(operation, shape),
    dtype: dtype === undefined ? dtype : floatTypeArgument(operation, dtype),
    format: format === undefined ? format : formatArgument(operation, format),
  };
}

const extentOf = (indices: Int32Array): number => indices.reduce((most, index) => Math.max(most, index + 1), 0);

/** Values in a type that loses nothing of them, so that duplicates are rounded only once they have been added. */
function exactValues(operation: string, values: Data, dtype: FloatType): FloatArray {
  return castData(operation, values, values.dtype === dtype ? dtype : 'float64').data as FloatArray;
}

/** A matrix with `values[k]` in row `rows[k]` and column `cols[k]`, counted from 0. Values at one place add up. */
export function fromTriplets(
  rows: TensorLike,
  cols: TensorLike,
  values: TensorLike,
  options?: ShapedMatrixOptions,
): SparseMatrix {
  refuseSurplus('sparse.fromTriplets', arguments, 4);
  const operation = 'sparse.fromTriplets';
  const data = listArgument(operation, 'values', values);
  const { shape, dtype = matrixTypeOf(operation, data.wanted), format } = checked(operation, options, 'shape');
  const triplets = {
    rows: indicesArgument(operation, 'rows', rows, shape?.[0] ?? maxSize - 1),
    cols: indicesArgument(operation, 'cols', cols, shape?.[1] ?? maxSize - 1),
    values: exactValues(operation, data, dtype),
  };
  const lengths = Object.values(triplets).map(({ length }) => length);
  if (lengths.some((length) => length !== lengths[0])) {
    throw new ShapeError(`${operation}: rows, cols and values must be equally long, not ${lengths.join(', ')}`);
  }
  const csr = csrFromTriplets(operation, shape ?? [extentOf(triplets.rows), extentOf(triplets.cols)], triplets);
  return new SparseMatrix(convertCsr(csr, dtype), format);
}

/**
 * A matrix whose row `i` has the entries from `indptr[i]` up to `indptr[i + 1]` of `indices`, their columns, and `values`.
 * The columns of a row may come in any order, and values at one place add up.
 */
export function fromCsr(
  indptr: TensorLike,
  indices: TensorLike,
  values: TensorLike,
  options?: ShapedMatrixOptions,
): SparseMatrix {
  refuseSurplus('sparse.fromCsr', arguments, 4);
  const operation = 'sparse.fromCsr';
  const data = listArgument(operation, 'values', values);
  const { shape, dtype = matrixTypeOf(operation, data.wanted), format } = checked(operation, options, 'shape');
  const columns = indicesArgument(operation, 'indices', indices, shape?.[1] ?? maxSize - 1);
  const count = columns.length;
  if (data.data.length !== count) {
    throw new ShapeError(`${operation}: indices and values must be equally long, not ${count} and ${data.data.length}`);
  }
  const starts = indicesArgument(operation, 'indptr', indptr, count + 1);
  const rows = shape?.[0] ?? Math.max(0, starts.length - 1);
  if (starts.length !== rows + 1) {
    throw new ShapeError(`${operation}: indptr needs ${rows + 1} elements for ${rows} rows, not ${starts.length}`);
  }
  if (starts[0] !== 0 || starts[rows] !== count) {
    throw new ShapeError(
      `${operation}: indptr must run from 0 to ${count}, the number of entries, not from ${starts[0]} to ${starts[rows]}`,
    );
  }
  const fall = starts.findIndex((start, row) => start < starts[row - 1]);
  if (fall >= 0) throw new ShapeError(`${operation}: indptr must not fall, and does at indptr[${fall}]`);
  const csr = canonicalCsr({
    shape: shape ?? [rows, extentOf(columns)],
    indptr: starts,
    indices: columns,
    values: exactValues(operation, data, dtype),
  });
  return new SparseMatrix(convertCsr(csr, dtype), format);
}

function matrixArgument(operation: string, given: unknown): SparseMatrix | Data {
  const matrix = given instanceof SparseMatrix ? given : dataArgument(operation, given);
  if (matrix.shape.length === 2) return matrix;
  throw new ShapeError(`${operation}: it takes a matrix, not the shape ${formatShape(matrix.shape)}`);
}

const typeOf = (matrix: SparseMatrix | Data): DType | undefined =>
  matrix instanceof SparseMatrix ? matrix.dtype : matrix.wanted;

function csrOf(operation: string, matrix: SparseMatrix | Data, dtype: FloatType): Csr {
  if (matrix instanceof SparseMatrix) return convertCsr(matrix.csr, dtype);
  return csrFromDense(operation, matrixShape(operation, matrix.shape), matrix.data, dtype);
}

/** The elements of a dense matrix that are not 0. */
export function fromDense(dense: TensorLike, options?: MatrixOptions): SparseMatrix {
  refuseSurplus('sparse.fromDense', arguments, 2);
  const operation = 'sparse.fromDense';
  const matrix = matrixArgument(operation, dense);
  const { dtype = matrixTypeOf(operation, typeOf(matrix)), format } = checked(operation, options);
  return new SparseMatrix(csrOf(operation, matrix, dtype), format);
}

/** Each diagonal as a list, or as one number. */
function diagonalsArgument(operation: string, given: unknown, single: boolean): Data[] {
  if (Array.isArray(given) && !(single && given.every((item) => typeof item === 'number'))) {
    return Array.from(given, (diagonal) => dataArgument(operation, diagonal));
  }
  const all = dataArgument(operation, given);
  if (single || all.shape.length === 0) return [all];
  const [count, ...shape] = all.shape;
  const length = all.data.length / count;
  return Array.from({ length: count }, (_, i) => ({
    ...all,
    shape,
    data: all.data.subarray(i * length, (i + 1) * length),
  }));
}

/**
 * A matrix from its diagonals, each a list or one number that fills it. A positive offset is above the main diagonal:
 * `diags([-1, 2, -1], [-1, 0, 1], { shape: [n, n] })`. With one offset, or none, `diagonals` is that diagonal.
 */
export function diags(
  diagonals: TensorLike | readonly TensorLike[],
  offsets: number | TensorLike = 0,
  options?: ShapedMatrixOptions,
): SparseMatrix {
  refuseSurplus('sparse.diags', arguments, 3);
  const operation = 'sparse.diags';
  const single = typeof offsets === 'number';
  const places = indicesArgument(operation, 'offsets', single ? [offsets] : offsets, maxSize, -maxSize);
  const lists = diagonalsArgument(operation, diagonals, single);
  const natural = matrixTypeOf(operation, ...lists.map(({ wanted }) => wanted));
  const { shape: givenShape, dtype = natural, format } = checked(operation, options, 'shape');
  if (lists.length !== places.length) {
    throw new ShapeError(`${operation}: there are ${lists.length} diagonals and ${places.length} offsets`);
  }
  if (new Set(places).size < places.length) throw new ShapeError(`${operation}: an offset comes twice`);
  const sized = lists.findIndex(({ shape }) => shape.length > 0);
  if (!givenShape && sized < 0) throw new ShapeError(`${operation}: numbers alone have no size: give { shape }`);
  const side = (): number => lists[sized].shape[0] + Math.abs(places[sized]);
  const shape = givenShape ?? matrixShape(operation, [side(), side()]);

  const lengths = lists.map(({ shape: own, data }, i) => {
    const length = Math.min(shape[0] + Math.min(0, places[i]), shape[1] - Math.max(0, places[i]));
    if (length < 0) throw new ShapeError(`${operation}: offset ${places[i]} is outside ${formatShape(shape)}`);
    if (own.length <= 1 && (data.length === 1 || data.length === length)) return length;
    throw new ShapeError(
      `${operation}: diagonal ${places[i]} of ${formatShape(shape)} has ${length} elements, not the shape ${formatShape(own)}`,
    );
  });
  const count = lengths.reduce((sum, length) => sum + length, 0);
  const [rows, cols] = [indexArray(operation, count), indexArray(operation, count)];
  const values = valueArray(operation, dtype, count);
  let at = 0;
  lists.forEach(({ data }, i) => {
    for (let step = 0; step < lengths[i]; step++, at++) {
      rows[at] = step - Math.min(0, places[i]);
      cols[at] = step + Math.max(0, places[i]);
      values[at] = data[data.length === 1 ? 0 : step];
    }
  });
  const csr = csrFromTriplets(operation, shape, { rows, cols, values });
  return new SparseMatrix(values.includes(0) ? filterEntries(csr, (value) => value !== 0) : csr, format);
}

/** The identity matrix of `n` rows, `float64` by default. */
export function eye(n: number, options?: MatrixOptions): SparseMatrix {
  refuseSurplus('sparse.eye', arguments, 2);
  const side = wholeArgument('sparse.eye', 'the number of rows', n, 0);
  const { dtype, format } = checked('sparse.eye', options);
  return diags(1, 0, { shape: matrixShape('sparse.eye', [side, side]), dtype, format });
}

/** The Kronecker product of two matrices, sparse or dense. */
export function kron(a: SparseMatrix | TensorLike, b: SparseMatrix | TensorLike): SparseMatrix {
  refuseSurplus('sparse.kron', arguments, 2);
  const operands = [a, b].map((matrix) => matrixArgument('sparse.kron', matrix));
  const dtype = matrixTypeOf('sparse.kron', ...operands.map(typeOf));
  const [left, right] = operands.map((matrix) => csrOf('sparse.kron', matrix, dtype));
  const shape = matrixShape('sparse.kron', [left.shape[0] * right.shape[0], left.shape[1] * right.shape[1]]);
  return new SparseMatrix(kronCsr(left, right, shape));
}
