import { countUpTo } from '../../core/counts.ts';
import type { DType } from '../../core/dtype.ts';
import { ShapeError, describeValue } from '../../core/errors.ts';
import { refuseAssignmentToGetters } from '../../core/properties.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import { Compound } from './compound.ts';
import type { Tracing } from './tracing.ts';
import { type KernelOperand, type KernelValue, describeOperand } from './value.ts';
import { KernelVector } from './vector.ts';

const maxSide = 4;

export function checkSides(tracing: Tracing, rows: unknown, columns: unknown): void {
  if ([rows, columns].every((side) => Number.isInteger(side) && (side as number) >= 1 && (side as number) <= maxSide))
    return;
  throw tracing.error(
    `a matrix has 1 to ${maxSide} rows and columns, not ${describeValue([rows, columns])}`,
    ShapeError,
  );
}

/** A matrix of one item, of up to 4 by 4, whose components go row by row. */
export class KernelMatrix<D extends DType = DType> extends Compound<D> {
  static {
    refuseSurplusInMethods(this.prototype);
    refuseAssignmentToGetters(this.prototype, 'a matrix');
  }

  /** How many rows it has. */
  readonly rows: number;
  /** How many columns it has. */
  readonly columns: number;

  /** @internal */
  constructor(components: readonly KernelValue<D>[], columns: number) {
    super(components);
    this.rows = components.length / columns;
    this.columns = columns;
  }

  /** A component, by plain numbers. */
  get(row: number, column: number): KernelValue<D> {
    if (countUpTo(this.rows).includes(row) && countUpTo(this.columns).includes(column))
      return this.components[row * this.columns + column];
    throw this.tracing.error(`${this.describe()} has no component ${describeValue([row, column])}`, ShapeError);
  }

  /** A row, by a plain number. */
  row(row: number): KernelVector<D> {
    return new KernelVector(countUpTo(this.columns).map((column) => this.get(row, column)));
  }

  /** A column, by a plain number. */
  col(column: number): KernelVector<D> {
    return new KernelVector(countUpTo(this.rows).map((row) => this.get(row, column)));
  }

  /** The sum with a matrix of the same size. */
  add(other: KernelMatrix<D>): this {
    return this.zip('add', other, (a, b) => a.add(b));
  }

  /** The difference from a matrix of the same size. */
  sub(other: KernelMatrix<D>): this {
    return this.zip('sub', other, (a, b) => a.sub(b));
  }

  /** By component, as for tensors. The matrix product is `matmul`. */
  mul(other: KernelMatrix<D> | KernelOperand<D>): this {
    return this.spread('mul', other, (a, b) => a.mul(b));
  }

  /** The quotient by component, by a matrix or a number. */
  div(other: KernelMatrix<D> | KernelOperand<D>): this {
    return this.spread('div', other, (a, b) => a.div(b));
  }

  /** With its rows as columns. */
  transpose(): KernelMatrix<D> {
    return new KernelMatrix(
      countUpTo(this.columns).flatMap((column) => this.col(column).components),
      this.rows,
    );
  }

  /** The transpose. */
  get T(): KernelMatrix<D> {
    return this.transpose();
  }

  /** The product with a vector or a matrix. */
  matmul(other: KernelVector<D>): KernelVector<D>;
  matmul(other: KernelMatrix<D>): KernelMatrix<D>;
  matmul(other: KernelVector<D> | KernelMatrix<D>): KernelVector<D> | KernelMatrix<D> {
    const rows = countUpTo(this.rows).map((row) => this.row(row));
    if (other instanceof KernelVector && other.components.length === this.columns) {
      return new KernelVector(rows.map((row) => row.dot(other)));
    }
    if (other instanceof KernelMatrix && other.rows === this.columns) {
      return new KernelMatrix(
        rows.flatMap((row) => countUpTo(other.columns).map((j) => row.dot(other.col(j)))),
        other.columns,
      );
    }
    throw this.tracing.error(`matmul: ${this.describe()} does not fit ${describeOperand(other)}`, ShapeError);
  }

  /** The sum of the diagonal. */
  trace(): KernelValue<D> {
    return new KernelVector(this.places('trace').map((i) => this.get(i, i))).sum();
  }

  /** Of a square matrix, by Laplace's expansion. */
  determinant(): KernelValue<D> {
    const places = this.places('determinant');
    return this.minor(places, places);
  }

  /** By cofactors. That of a singular matrix holds infinities or NaN. */
  inverse(): KernelMatrix<D> {
    const places = this.places('inverse');
    if (places.length === 1) return this.like([this.components[0].reciprocal()]);
    const without = (place: number): number[] => places.filter((other) => other !== place);
    const cofactor = (row: number, column: number): KernelValue<D> => {
      const minor = this.minor(without(row), without(column));
      return (row + column) % 2 ? minor.neg() : minor;
    };
    return this.like(places.flatMap((i) => places.map((j) => cofactor(j, i)))).div(this.determinant());
  }

  /** @internal */
  describe(): string {
    return `a ${this.rows} by ${this.columns} matrix`;
  }

  private places(operation: string): number[] {
    if (this.rows === this.columns) return countUpTo(this.rows);
    throw this.tracing.error(`${operation} needs a square matrix and got ${this.describe()}`, ShapeError);
  }

  /** Laplace's expansion. The builder shares the minors that come up twice. */
  private minor([row, ...below]: readonly number[], columns: readonly number[]): KernelValue<D> {
    if (below.length === 0) return this.get(row, columns[0]);
    return columns
      .map((column, i) => this.get(row, column).mul(this.minor(below, columns.toSpliced(i, 1))))
      .reduce((sum, term, i) => (i % 2 ? sum.sub(term) : sum.add(term)));
  }
}
