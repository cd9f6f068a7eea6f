// What the set-up of every preconditioner is given, and the checks that several share. Set-up is in float64, on the host.
import { type FloatType, epsilonOf } from '../../core/dtype.ts';
import { LinAlgError } from '../../core/errors.ts';
import { retain } from '../../expr/node.ts';
import type { Shape } from '../../core/shape.ts';
import { arrayNode } from '../../tensor/operands/data.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { type Csr, type FloatArray, convertCsr, rowsOfEntries, valueArray } from '../csr.ts';
import { diagonalOf, entryAt } from '../entrywise.ts';
import { SparseMatrix } from '../matrix.ts';

export type LinearMap = (vector: Tensor) => Tensor;

export class Setup {
  /** The multiple of the diagonal that was added to the matrix. */
  shift = 0;
  readonly shiftedRows = new Set<number>();
  /** The call, for messages. */
  readonly operation: string;
  /** The type in which the preconditioner is applied. */
  readonly dtype: FloatType;
  private readonly mayShift: boolean;

  constructor(operation: string, dtype: FloatType, mayShift: boolean) {
    this.operation = operation;
    this.dtype = dtype;
    this.mayShift = mayShift;
  }

  fail(cause: string): never {
    throw new LinAlgError(`${this.operation}: ${cause}`);
  }

  /** Notes a pivot that the caller is about to mend, or throws if the user wants none mended. */
  noteBadPivot(row: number, pivot: number): void {
    if (!this.mayShift) this.fail(`the pivot of row ${row} is ${pivot}: with { shift: true } it would be shifted`);
    this.shiftedRows.add(row);
  }

  /** The pivot, or in place of one that is lost in rounding the row's largest magnitude, which keeps the factors small. */
  usablePivot(row: number, pivot: number, diagonal: number, largest: number): number {
    if (largest === 0) this.fail(`the matrix is singular: row ${row} is all zeros`);
    const noise = Math.max(4 * epsilonOf(this.dtype) * Math.abs(diagonal), epsilonOf('float64') * largest);
    if (Math.abs(pivot) > noise) return pivot;
    this.noteBadPivot(row, pivot);
    return pivot < 0 ? -largest : largest;
  }

  /** The reciprocals of a diagonal, in the type of the preconditioner. */
  reciprocals(diagonal: ArrayLike<number>, what: string, wayOut: string): FloatArray {
    const reciprocals = valueArray(this.operation, this.dtype, diagonal.length);
    for (let row = 0; row < diagonal.length; row++) {
      reciprocals[row] = 1 / diagonal[row];
      if (Number.isFinite(reciprocals[row]) && reciprocals[row] !== 0) continue;
      const advice = diagonal[row] === 0 ? wayOut : `${this.dtype} cannot hold its reciprocal: scale the matrix`;
      this.fail(`${what} of row ${row} is ${diagonal[row]}: ${advice}`);
    }
    return reciprocals;
  }

  /** A result of the set-up in the type of the preconditioner, which must hold it. */
  narrowed(csr: Csr): Csr {
    const narrow = convertCsr(csr, this.dtype);
    const row = rowNotFinite(narrow);
    if (row >= 0) this.fail(`it overflows ${this.dtype} in row ${row}: scale or reorder the matrix, or choose another`);
    return narrow;
  }

  matrix(csr: Csr): SparseMatrix {
    return new SparseMatrix(this.narrowed(csr));
  }

  /** Gives a tensor of these values at each call. What it holds is a node, which no `scope` disposes of. */
  resident(values: FloatArray, shape: Shape = [values.length]): () => Tensor {
    const data = valueArray(this.operation, this.dtype, values.length);
    data.set(values);
    const node = retain(arrayNode({ shape, dtype: this.dtype, data }));
    return () => new Tensor(node);
  }
}

/** The first row that holds NaN or an infinity, or -1. */
export function rowNotFinite(csr: Csr): number {
  const { values } = csr;
  for (let at = 0; at < values.length; at++) if (!Number.isFinite(values[at])) return rowsOfEntries(csr)[at];
  return -1;
}

export function largestInRow({ indptr, values }: Csr, row: number): number {
  let largest = 0;
  for (let at = indptr[row]; at < indptr[row + 1]; at++) largest = Math.max(largest, Math.abs(values[at]));
  return largest;
}

/** Why a matrix cannot be positive definite, judging by its symmetry and its diagonal. */
export function whyNotDefinite(csr: Csr, dtype: FloatType): string | undefined {
  const { indptr, indices, values } = csr;
  const diagonal = diagonalOf(csr);
  const bad = diagonal.findIndex((value) => value <= 0);
  if (bad >= 0) return `its diagonal is ${diagonal[bad]} in row ${bad}`;
  const roots = diagonal.map(Math.sqrt);
  const tolerance = Math.sqrt(epsilonOf(dtype));
  for (let row = 0; row < diagonal.length; row++) {
    for (let at = indptr[row]; at < indptr[row + 1]; at++) {
      const column = indices[at];
      const mirrored = entryAt(csr, column, row);
      if (Math.abs(values[at] - mirrored) <= tolerance * roots[row] * roots[column]) continue;
      return `it has ${values[at]} at [${row}, ${column}] and ${mirrored} at [${column}, ${row}]`;
    }
  }
  return undefined;
}
