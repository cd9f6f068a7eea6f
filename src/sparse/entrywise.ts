// Sums, scaling and other work on each entry of matrices in ordinary memory.
import type { FloatType } from '../core/dtype.ts';
import type { HostArray } from '../core/host-array.ts';
import { checkLimits } from '../core/shape.ts';
import { type Csr, type FloatArray, dtypeOf, indexArray, trimmed, valueArray, widerType } from './csr.ts';

/** The same pattern with other values. */
export function mapEntries(
  operation: string,
  csr: Csr,
  dtype: FloatType,
  map: (value: number, row: number, column: number) => number,
): Csr {
  const { shape, indptr, indices } = csr;
  const values = valueArray(operation, dtype, indices.length);
  for (let row = 0; row < shape[0]; row++) {
    for (let at = indptr[row]; at < indptr[row + 1]; at++) values[at] = map(csr.values[at], row, indices[at]);
  }
  return { ...csr, values };
}

export function filterEntries(csr: Csr, keeps: (value: number, row: number, column: number) => boolean): Csr {
  const { shape } = csr;
  const [indptr, indices, values] = [csr.indptr.slice(), csr.indices.slice(), csr.values.slice()];
  let kept = 0;
  for (let row = 0; row < shape[0]; row++) {
    for (let at = csr.indptr[row]; at < csr.indptr[row + 1]; at++) {
      if (!keeps(values[at], row, indices[at])) continue;
      indices[kept] = indices[at];
      values[kept++] = values[at];
    }
    indptr[row + 1] = kept;
  }
  return { shape, indptr, indices: trimmed(indices, kept), values: trimmed(values, kept) };
}

/** Combines two matrices of one shape wherever either has an entry. Results that are 0 are left out. */
export function mergeCsr(operation: string, a: Csr, b: Csr, combine: (left: number, right: number) => number): Csr {
  const { shape } = a;
  const most = a.indices.length + b.indices.length;
  const indptr = indexArray(operation, shape[0] + 1);
  const indices = indexArray(operation, most);
  const values = valueArray(operation, widerType(a, b), most);
  let kept = 0;
  for (let row = 0, left = 0, right = 0; row < shape[0]; row++) {
    const leftEnd = a.indptr[row + 1];
    const rightEnd = b.indptr[row + 1];
    while (left < leftEnd || right < rightEnd) {
      const leftColumn = left < leftEnd ? a.indices[left] : shape[1];
      const rightColumn = right < rightEnd ? b.indices[right] : shape[1];
      const column = Math.min(leftColumn, rightColumn);
      indices[kept] = column;
      values[kept] = combine(
        leftColumn === column ? a.values[left++] : 0,
        rightColumn === column ? b.values[right++] : 0,
      );
      if (values[kept] !== 0) kept++;
    }
    indptr[row + 1] = kept;
  }
  return { shape, indptr, indices: trimmed(indices, kept), values: trimmed(values, kept) };
}

/** The sum of each column (axis 0), of each row (axis 1), or of everything. It is added up in float64. */
export function sumEntries({ shape, indptr, indices, values }: Csr, axis: number | undefined): Float64Array {
  const sums = valueArray('sum', 'float64', axis === undefined ? 1 : shape[1 - axis]) as Float64Array;
  for (let row = 0; row < shape[0]; row++) {
    let sum = 0;
    for (let at = indptr[row]; at < indptr[row + 1]; at++) {
      if (axis === 0) sums[indices[at]] += values[at];
      else sum += values[at];
    }
    if (axis !== 0) sums[axis === 1 ? row : 0] += sum;
  }
  return sums;
}

/** The value at a place, which is 0 if nothing is stored there. */
export function entryAt({ indptr, indices, values }: Csr, row: number, column: number): number {
  for (let low = indptr[row], high = indptr[row + 1]; low < high;) {
    const middle = (low + high) >>> 1;
    if (indices[middle] === column) return values[middle];
    if (indices[middle] < column) low = middle + 1;
    else high = middle;
  }
  return 0;
}

/** A positive offset is above the main diagonal. */
export function diagonalOf(csr: Csr, offset: number = 0): FloatArray {
  const [row, column] = [Math.max(0, -offset), Math.max(0, offset)];
  const length = Math.max(0, Math.min(csr.shape[0] - row, csr.shape[1] - column));
  const diagonal = valueArray('diagonal', dtypeOf(csr), length);
  for (let i = 0; i < length; i++) diagonal[i] = entryAt(csr, row + i, column + i);
  return diagonal;
}

export function denseOf(operation: string, csr: Csr): HostArray {
  const { indptr, indices, values } = csr;
  const shape = checkLimits(operation, csr.shape.slice());
  const data = valueArray(operation, dtypeOf(csr), shape[0] * shape[1]);
  for (let row = 0; row < shape[0]; row++) {
    for (let at = indptr[row]; at < indptr[row + 1]; at++) data[row * shape[1] + indices[at]] = values[at];
  }
  return { shape, dtype: dtypeOf(csr), data };
}

/** The elements that are not 0, of a row-major array. */
export function csrFromDense(operation: string, shape: Csr['shape'], data: HostArray['data'], dtype: FloatType): Csr {
  let count = 0;
  for (let at = 0; at < data.length; at++) if (data[at] !== 0) count++;
  const indptr = indexArray(operation, shape[0] + 1);
  const indices = indexArray(operation, count);
  const values = valueArray(operation, dtype, count);
  for (let row = 0, at = 0, kept = 0; row < shape[0]; row++) {
    for (let column = 0; column < shape[1]; column++, at++) {
      if (data[at] === 0) continue;
      indices[kept] = column;
      values[kept++] = data[at];
    }
    indptr[row + 1] = kept;
  }
  return { shape, indptr, indices, values };
}

/** The given rows, in that order. They may repeat. */
export function takeRows(operation: string, csr: Csr, rows: Int32Array): Csr {
  const count = rows.reduce((sum, row) => sum + csr.indptr[row + 1] - csr.indptr[row], 0);
  const indptr = indexArray(operation, rows.length + 1);
  const indices = indexArray(operation, count);
  const values = valueArray(operation, dtypeOf(csr), count);
  for (let i = 0, to = 0; i < rows.length; i++) {
    for (let from = csr.indptr[rows[i]], end = csr.indptr[rows[i] + 1]; from < end; from++, to++) {
      indices[to] = csr.indices[from];
      values[to] = csr.values[from];
    }
    indptr[i + 1] = to;
  }
  return { shape: [rows.length, csr.shape[1]], indptr, indices, values };
}

export function kronCsr(a: Csr, b: Csr, shape: Csr['shape']): Csr {
  const count = a.indices.length * b.indices.length;
  const indices = indexArray('sparse.kron', count);
  const values = valueArray('sparse.kron', widerType(a, b), count);
  const indptr = indexArray('sparse.kron', shape[0] + 1);
  for (let row = 0, to = 0; row < shape[0]; row++) {
    const outer = Math.floor(row / b.shape[0]);
    const inner = row - outer * b.shape[0];
    for (let left = a.indptr[outer]; left < a.indptr[outer + 1]; left++) {
      for (let right = b.indptr[inner]; right < b.indptr[inner + 1]; right++, to++) {
        indices[to] = a.indices[left] * b.shape[1] + b.indices[right];
        values[to] = a.values[left] * b.values[right];
      }
    }
    indptr[row + 1] = to;
  }
  return { shape, indptr, indices, values };
}
