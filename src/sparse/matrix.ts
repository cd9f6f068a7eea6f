// The sparse matrix that users hold. It lives in ordinary memory, and goes to a device for its products with tensors.
import { type Inspection, type Output, type PageElement, elementOf, showInTslab } from '../core/display/hosts.ts';
import { type ComplexType, type FloatType, complexOf, roundTo } from '../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError } from '../core/errors.ts';
import { guardProperties, refuseListing } from '../core/properties.ts';
import { type Shape, formatShape, sameShape } from '../core/shape.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import { partsOf } from '../expr/elementwise.ts';
import { fromParts } from '../expr/complex.ts';
import { fromHostArray } from '../tensor/host.ts';
import {
  type Axes,
  axesArgument,
  axisArgument,
  flagArgument,
  floatTypeArgument,
  optionsArgument,
  wholeArgument,
} from '../tensor/operands/checks.ts';
import { castData } from '../tensor/operands/data.ts';
import { isComplexOperand, nodeIn, operandOf } from '../tensor/operands/operand.ts';
import { isRecord, opaque } from '../tensor/operands/structure.ts';
import type { ComplexValued } from '../tensor/operands/types.ts';
import { checkIndex } from '../tensor/operations/indexing.ts';
import type { ReduceOptions } from '../tensor/operations/reductions.ts';
import { Tensor, type TensorLike } from '../tensor/tensor.ts';
import { dataArgument, indicesArgument, matrixTypeOf, permutationArgument } from './arguments.ts';
import { type Csr, type FloatArray, convertCsr, dtypeOf, multiplyCsr, rowsOfEntries, transposeCsr } from './csr.ts';
import {
  denseOf,
  diagonalOf,
  entryAt,
  filterEntries,
  mapEntries,
  mergeCsr,
  sumEntries,
  takeRows,
} from './entrywise.ts';
import { sparseHtml } from './html.ts';
import { type SparseFormat, formatArgument } from './product/format.ts';
import { Multiplier } from './product/multiplier.ts';

const shownEntries = 10;

/**
 * A matrix that stores only some of its elements, the entries; the others are 0. It never changes. Its product with a
 * tensor is lazy and runs on the device. Its other operations run at once, on the host.
 */
export class SparseMatrix {
  static {
    refuseSurplusInMethods(this.prototype, { diagonal: 1, take: 2, permute: 2, tril: 1, triu: 1 });
    refuseListing(this.prototype, 'a sparse matrix is not a list: use toDense().toArray() for its values');
    guardProperties(
      this.prototype,
      'a sparse matrix',
      'it never changes: read with get(i, j), and make another with sparse.fromTriplets',
    );
  }

  /** @internal */
  get [opaque](): true {
    return true;
  }

  /** @internal Shared, so it must not be changed. */
  readonly csr: Csr;
  private readonly requested: SparseFormat | undefined;
  /** @internal */
  readonly multiplier: Multiplier;
  private transposed: SparseMatrix | undefined;

  /** @internal Takes the arrays over, with no copy and no check. */
  constructor(csr: Csr, format?: SparseFormat) {
    if (!(csr?.indptr instanceof Int32Array)) {
      throw new LinfuseError(
        'SparseMatrix: make one with sparse.fromTriplets, fromCsr, fromDense or diags, not with new',
      );
    }
    this.csr = csr;
    this.requested = format;
    this.multiplier = new Multiplier(csr, format, () => this.T.multiplier);
    // Deep equality sees only the entries.
    for (const cache of ['requested', 'multiplier', 'transposed'])
      Object.defineProperty(this, cache, { enumerable: false });
  }

  /** `[rows, columns]`. */
  get shape(): Shape {
    return this.csr.shape.slice();
  }

  /** The number of stored entries, of which some may be 0. */
  get nnz(): number {
    return this.csr.indices.length;
  }

  /** The type of the values. */
  get dtype(): FloatType {
    return dtypeOf(this.csr);
  }

  /** How products store it: as was asked, or else as suits its rows and the current device. */
  get format(): SparseFormat {
    return this.multiplier.format;
  }

  /** The transpose. It is made once. */
  get T(): SparseMatrix {
    if (!this.transposed) {
      this.transposed = this.like(transposeCsr(this.csr));
      this.transposed.transposed = this;
    }
    return this.transposed;
  }

  /** The transpose, as `T` is. */
  transpose(): SparseMatrix {
    return this.T;
  }

  /** The same matrix, which products store in the given format. */
  toFormat(format: SparseFormat): SparseMatrix {
    return formatArgument('toFormat', format) === this.requested ? this : new SparseMatrix(this.csr, format);
  }

  /** The same entries in `float32` or `float64`. */
  astype(dtype: FloatType): SparseMatrix {
    if (dtype === undefined) throw new DTypeError('astype: it needs a type, float32 or float64');
    return floatTypeArgument('astype', dtype) === this.dtype ? this : this.like(convertCsr(this.csr, dtype));
  }

  /** The product with another sparse matrix. */
  matmul(other: SparseMatrix): SparseMatrix;
  /** The product with complex values. */
  matmul(x: ComplexValued): Tensor<ComplexType>;
  /** The product with a vector, a dense matrix or a batch of them. It is lazy, and fuses with what reads it. */
  matmul(x: TensorLike): Tensor<FloatType>;
  matmul(other: SparseMatrix | TensorLike): SparseMatrix | Tensor {
    if (other instanceof SparseMatrix) {
      this.checkInnerLength(other.shape);
      return this.like(multiplyCsr(this.csr, other.csr));
    }
    const operand = operandOf('matmul', other);
    const x = nodeIn('matmul', operand, isComplexOperand(operand) ? complexOf(this.dtype) : this.dtype);
    this.checkInnerLength(x.shape);
    return new Tensor(fromParts(partsOf(x).map((part) => this.multiplier.times(part))));
  }

  /** The sum with another sparse matrix. */
  add(other: SparseMatrix): SparseMatrix;
  /** The sum with a number or a dense tensor, which is dense. */
  add(other: TensorLike): Tensor;
  add(other: SparseMatrix | TensorLike): SparseMatrix | Tensor {
    return other instanceof SparseMatrix ? this.merged('add', other, (a, b) => a + b) : this.dense('add').add(other);
  }

  /** The difference with another sparse matrix. */
  sub(other: SparseMatrix): SparseMatrix;
  /** The difference with a number or a dense tensor, which is dense. */
  sub(other: TensorLike): Tensor;
  sub(other: SparseMatrix | TensorLike): SparseMatrix | Tensor {
    return other instanceof SparseMatrix ? this.merged('sub', other, (a, b) => a - b) : this.dense('sub').sub(other);
  }

  /**
   * Each entry times a number, or times the element of a sparse matrix or of a tensor that broadcasts to this shape: a
   * vector scales the columns, and a tensor of shape `[rows, 1]` the rows.
   */
  mul(other: SparseMatrix | TensorLike): SparseMatrix {
    const times = (a: number, b: number): number => a * b;
    return other instanceof SparseMatrix ? this.merged('mul', other, times) : this.scaled('mul', other, times);
  }

  /** Each entry over a number, or over the element of a tensor that broadcasts to this shape. */
  div(other: TensorLike): SparseMatrix {
    return this.scaled('div', other, (a, b) => a / b);
  }

  /** Each entry with the other sign. */
  neg(): SparseMatrix {
    return this.mul(-1);
  }

  /** The magnitude of each entry. */
  abs(): SparseMatrix {
    return this.like(mapEntries('abs', this.csr, this.dtype, Math.abs));
  }

  /** The sum of everything, of each column (axis 0) or of each row (axis 1). */
  sum(axes?: Axes, options?: ReduceOptions): Tensor<FloatType>;
  /** The sum of everything. */
  sum(options: ReduceOptions): Tensor<FloatType>;
  sum(first?: Axes | ReduceOptions, second?: ReduceOptions): Tensor<FloatType> {
    const [axes, options] = isRecord(first) ? [undefined, first as ReduceOptions] : [first, second];
    const { keepDims = false } = optionsArgument('sum', options, ['keepDims']);
    const list = axesArgument('sum', axes, 2);
    if (list.length === 0) return this.dense('sum');
    const data = sumEntries(this.csr, list.length === 1 ? list[0] : undefined);
    const summed = flagArgument('sum', 'keepDims', keepDims) ? [1] : [];
    const shape = this.shape.flatMap((length, axis) => (list.includes(axis) ? summed : length));
    const sums = castData('sum', { shape, dtype: 'float64', data, wanted: this.dtype }, this.dtype);
    return fromHostArray(sums) as Tensor<FloatType>;
  }

  /** A diagonal as a dense vector. A positive offset is above the main one. */
  diagonal(offset: number = 0): Tensor<FloatType> {
    return this.vector(diagonalOf(this.csr, wholeArgument('diagonal', 'the offset', offset)));
  }

  /** One element. A negative index counts from the end. */
  get(row: number, column: number): number {
    const { shape } = this.csr;
    return entryAt(this.csr, checkIndex('get', row, shape, 0), checkIndex('get', column, shape, 1));
  }

  /** A row as a dense vector. */
  row(index: number): Tensor<FloatType> {
    const rows = Int32Array.of(checkIndex('row', index, this.csr.shape, 0));
    return this.vector(denseOf('row', takeRows('row', this.csr, rows)).data as FloatArray);
  }

  /** A column as a dense vector. */
  col(index: number): Tensor<FloatType> {
    return this.T.row(checkIndex('col', index, this.csr.shape, 1));
  }

  /** The rows, or with axis 1 the columns, at these indices. They may repeat, and a negative one counts from the end. */
  take(indices: TensorLike, axis: number = 0): SparseMatrix {
    const along = axisArgument('take', axis, 2);
    const length = this.csr.shape[along];
    const list = indicesArgument('take', 'indices', typeof indices === 'number' ? [indices] : indices, length, -length);
    const taken = list.map((index) => (index < 0 ? index + length : index));
    return this.like(along === 0 ? takeRows('take', this.csr, taken) : takeColumns('take', this.csr, taken));
  }

  /** The matrix whose element `[i, j]` is this one's `[rows[i], columns[j]]`. One permutation serves for both. */
  permute(rows: TensorLike, columns: TensorLike = rows): SparseMatrix {
    const { shape } = this.csr;
    const rowOrder = permutationArgument('permute', 'the order of the rows', rows, shape[0]);
    const columnOrder = permutationArgument('permute', 'the order of the columns', columns, shape[1]);
    return this.like(takeColumns('permute', takeRows('permute', this.csr, rowOrder), columnOrder));
  }

  /** The entries on and below a diagonal. */
  tril(offset: number = 0): SparseMatrix {
    const last = wholeArgument('tril', 'the offset', offset);
    return this.like(filterEntries(this.csr, (_, row, column) => column - row <= last));
  }

  /** The entries on and above a diagonal. */
  triu(offset: number = 0): SparseMatrix {
    const first = wholeArgument('triu', 'the offset', offset);
    return this.like(filterEntries(this.csr, (_, row, column) => column - row >= first));
  }

  /** A tensor with every element. */
  toDense(): Tensor<FloatType> {
    return this.dense('toDense');
  }

  /** Compressed sparse rows, in arrays that are the caller's own. The columns of each row rise. */
  toCsr(): { indptr: Int32Array; indices: Int32Array; values: Float32Array | Float64Array } {
    const { indptr, indices, values } = this.csr;
    return { indptr: indptr.slice(), indices: indices.slice(), values: values.slice() };
  }

  /** The place and value of each entry, row by row, in arrays that are the caller's own. */
  toTriplets(): { rows: Int32Array; cols: Int32Array; values: Float32Array | Float64Array } {
    return { rows: rowsOfEntries(this.csr), cols: this.csr.indices.slice(), values: this.csr.values.slice() };
  }

  /** What `fromCsr` needs to make it again, in plain arrays, for `JSON.stringify`. */
  toJSON(): { shape: Shape; dtype: FloatType; indptr: number[]; indices: number[]; values: number[] } {
    const { indptr, indices, values } = this.csr;
    return { shape: this.shape, dtype: this.dtype, indptr: [...indptr], indices: [...indices], values: [...values] };
  }

  /** Frees its copy on the device early. A later product makes a new one. */
  dispose(): void {
    this.multiplier.dispose();
    this.transposed?.multiplier.dispose();
  }

  /** The shape, the type and the first entries, as text. */
  toString(): string {
    const { shape, indptr, indices, values } = this.csr;
    const lines = [
      `SparseMatrix ${formatShape(shape)} ${this.dtype}, ${this.nnz} ${this.nnz === 1 ? 'entry' : 'entries'}`,
    ];
    for (let at = 0, row = 0; at < Math.min(this.nnz, shownEntries); at++) {
      while (indptr[row + 1] <= at) row++;
      lines.push(`  (${row}, ${indices[at]})  ${Number(values[at].toPrecision(7))}`);
    }
    return [...lines, ...(this.nnz > shownEntries ? ['  ...'] : [])].join('\n');
  }

  /** The shape, the type, a picture of the pattern, and the first and last entries. */
  toHtml(): string {
    return sparseHtml(this.csr);
  }

  /** `toHtml()` as an element, for Observable or any web page. */
  toElement(): PageElement {
    return elementOf(() => outputOf(this));
  }

  /** @internal */
  [Symbol.for('Jupyter.display')](): Output {
    return outputOf(this);
  }

  /** @internal JavaScript's operators would give NaN with no sign. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    throw new DTypeError('a sparse matrix is not a number: use matmul and the like, or String(A) for text');
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](...inspection: Inspection): string {
    return showInTslab(inspection, () => outputOf(this)) ? '' : this.toString();
  }

  /** A result keeps the format that was asked for. */
  private like(csr: Csr): SparseMatrix {
    return new SparseMatrix(csr, this.requested);
  }

  private dense(operation: string): Tensor<FloatType> {
    return fromHostArray(denseOf(operation, this.csr)) as Tensor<FloatType>;
  }

  private vector(data: FloatArray): Tensor<FloatType> {
    return fromHostArray({ shape: [data.length], dtype: this.dtype, data }) as Tensor<FloatType>;
  }

  private checkInnerLength(other: Shape): void {
    const { shape } = this.csr;
    if (other.length === 0)
      throw new ShapeError('matmul: it takes a vector or a matrix: to scale by a number, use mul');
    const inner = other[Math.max(0, other.length - 2)];
    if (inner === shape[1]) return;
    throw new ShapeError(
      `matmul: ${formatShape(shape)} and ${formatShape(other)} do not fit: ${shape[1]} columns against ${inner} rows`,
    );
  }

  private merged(operation: string, other: SparseMatrix, combine: (a: number, b: number) => number): SparseMatrix {
    if (sameShape(this.shape, other.shape)) return this.like(mergeCsr(operation, this.csr, other.csr, combine));
    throw new ShapeError(
      `${operation}: sparse matrices need the same shape, not ${formatShape(this.shape)} and ${formatShape(other.shape)}`,
    );
  }

  private scaled(operation: string, other: unknown, combine: (a: number, b: number) => number): SparseMatrix {
    const { shape, data, wanted } = dataArgument(operation, other);
    const [rows, columns] = [shape.at(-2) ?? 1, shape.at(-1) ?? 1];
    if (shape.length > 2 || ![1, this.shape[0]].includes(rows) || ![1, this.shape[1]].includes(columns)) {
      throw new ShapeError(`${operation}: ${formatShape(shape)} does not broadcast to ${formatShape(this.shape)}`);
    }
    const dtype = matrixTypeOf(operation, this.dtype, wanted);
    const [rowStride, columnStride] = [rows === 1 ? 0 : columns, columns === 1 ? 0 : 1];
    return this.like(
      mapEntries(operation, this.csr, dtype, (value, row, column) =>
        combine(value, roundTo(dtype, data[row * rowStride + column * columnStride])),
      ),
    );
  }
}

function outputOf(matrix: SparseMatrix): Output {
  return { 'text/plain': matrix.toString(), 'text/html': matrix.toHtml() };
}

function takeColumns(operation: string, csr: Csr, columns: Int32Array): Csr {
  return transposeCsr(takeRows(operation, transposeCsr(csr), columns));
}
