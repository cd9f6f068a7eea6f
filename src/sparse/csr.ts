// A sparse matrix in ordinary memory, and the algorithms that build one row by row. All take time linear in their input.
import { askForHugePages } from '../backends/native/huge-pages.ts';
import { type FloatType, isDouble } from '../core/dtype.ts';
import { ShapeError } from '../core/errors.ts';
import { maxSize } from '../core/shape.ts';
import { allocate } from '../tensor/operands/data.ts';
import { groupOnThreads } from './grouping.ts';

export type FloatArray = Float32Array | Float64Array;

/** Compressed sparse rows. The columns of a row rise strictly. A stored value may be 0. The arrays never change. */
export interface Csr {
  readonly shape: readonly [rows: number, columns: number];
  /** Row `i` has the entries from `indptr[i]` up to `indptr[i + 1]`. */
  readonly indptr: Int32Array;
  readonly indices: Int32Array;
  readonly values: FloatArray;
}

/** Entries in any order, of which several may share a place. */
export interface Triplets {
  readonly rows: Int32Array;
  readonly cols: Int32Array;
  readonly values: FloatArray;
}

/** Fewer entries do not repay compiling kernels, nor do far more rows than entries repay their memory. */
const entriesForThreads = 2 ** 18;
const mostRowsPerEntry = 4;

export function dtypeOf({ values }: Pick<Csr, 'values'>): FloatType {
  return values.BYTES_PER_ELEMENT === 8 ? 'float64' : 'float32';
}

export function widerType(a: Csr, b: Csr): FloatType {
  return dtypeOf(isDouble(dtypeOf(a)) ? a : b);
}

function checkCount(operation: string, count: number): number {
  if (count <= maxSize) return count;
  throw new ShapeError(`${operation}: ${count} entries are past the limit of 2^31 - 1 a sparse matrix`);
}

export function indexArray(operation: string, length: number): Int32Array {
  return askForHugePages(allocate(operation, 'int32', checkCount(operation, length))) as Int32Array;
}

export function valueArray(operation: string, dtype: FloatType, length: number): FloatArray {
  return askForHugePages(allocate(operation, dtype, checkCount(operation, length))) as FloatArray;
}

/** The first `length` elements, without keeping the rest alive. */
export function trimmed<Values extends Int32Array | FloatArray>(array: Values, length: number): Values {
  return length === array.length ? array : (array.slice(0, length) as Values);
}

/** Where each of `count` groups would start if the keys were sorted, and where the last ends. */
function groupStarts(operation: string, keys: Int32Array, count: number): Int32Array {
  const starts = indexArray(operation, count + 1);
  for (let at = 0; at < keys.length; at++) starts[keys[at] + 1]++;
  for (let key = 0; key < count; key++) starts[key + 1] += starts[key];
  return starts;
}

/** The row of each entry. */
export function rowsOfEntries({ indptr }: Pick<Csr, 'indptr'>): Int32Array {
  const rows = new Int32Array(indptr[indptr.length - 1]);
  for (let row = 0; row + 1 < indptr.length; row++) {
    for (let at = indptr[row], end = indptr[row + 1]; at < end; at++) rows[at] = row;
  }
  return rows;
}

/** Sorts a stretch of entries by column, keeping the order of equal ones, so that they always add up alike. */
function sortEntries(indices: Int32Array, values: FloatArray, start: number, end: number): void {
  if (end - start > 64) {
    const [columns, unsorted] = [indices.slice(start, end), values.slice(start, end)];
    const order = Array.from(columns, (_, at) => at).sort((a, b) => columns[a] - columns[b]);
    order.forEach((from, to) => {
      indices[start + to] = columns[from];
      values[start + to] = unsorted[from];
    });
    return;
  }
  for (let next = start + 1; next < end; next++) {
    const column = indices[next];
    const value = values[next];
    let at = next;
    for (; at > start && indices[at - 1] > column; at--) {
      indices[at] = indices[at - 1];
      values[at] = values[at - 1];
    }
    indices[at] = column;
    values[at] = value;
  }
}

/** Takes over arrays whose rows may be out of order or repeat a column, and sorts them and adds the repeats up. */
export function canonicalCsr({ shape, indptr, indices, values }: Csr): Csr {
  let kept = 0;
  for (let row = 0, start = 0; row < shape[0]; row++) {
    const end = indptr[row + 1];
    let rising = start + 1;
    while (rising < end && indices[rising - 1] < indices[rising]) rising++;
    if (rising >= end && kept === start) kept = end;
    else {
      if (rising < end) sortEntries(indices, values, start, end);
      for (let at = start; at < end; kept++) {
        const column = indices[at];
        let sum = values[at++];
        while (at < end && indices[at] === column) sum += values[at++];
        indices[kept] = column;
        values[kept] = sum;
      }
    }
    indptr[row + 1] = kept;
    start = end;
  }
  return { shape, indptr, indices: trimmed(indices, kept), values: trimmed(values, kept) };
}

function isSorted(keys: Int32Array): boolean {
  for (let at = 1; at < keys.length; at++) if (keys[at] < keys[at - 1]) return false;
  return true;
}

function roomFor(operation: string, { values }: Pick<Csr, 'values'>): Pick<Triplets, 'cols' | 'values'> {
  return {
    cols: indexArray(operation, values.length),
    values: valueArray(operation, dtypeOf({ values }), values.length),
  };
}

/** Entries grouped by row, in their given order within each. If they are `spare`, their arrays may be overwritten. */
function groupByRow(operation: string, shape: Csr['shape'], given: Triplets, spare: boolean = false): Csr {
  const { rows, cols, values: unsorted } = given;
  if (rows.length >= Math.max(entriesForThreads, shape[0] / mostRowsPerEntry)) {
    const room = spare ? given : roomFor(operation, given);
    const csr = { shape, indptr: indexArray(operation, shape[0] + 1), indices: room.cols, values: room.values };
    if (groupOnThreads(given, dtypeOf(given), csr)) return csr;
  }
  const { cols: indices, values } = roomFor(operation, given);
  const indptr = groupStarts(operation, rows, shape[0]);
  const next = indptr.slice();
  for (let from = 0; from < rows.length; from++) {
    const to = next[rows[from]]++;
    indices[to] = cols[from];
    values[to] = unsorted[from];
  }
  return { shape, indptr, indices, values };
}

/** Takes over triplets whose indices are within the shape. Those at one place add up. */
export function csrFromTriplets(operation: string, shape: Csr['shape'], triplets: Triplets): Csr {
  const { rows, cols: indices, values } = triplets;
  if (isSorted(rows)) return canonicalCsr({ shape, indptr: groupStarts(operation, rows, shape[0]), indices, values });
  return canonicalCsr(groupByRow(operation, shape, triplets, true));
}

export function transposeCsr(csr: Csr): Csr {
  const { shape, indices, values } = csr;
  return groupByRow('transpose', [shape[1], shape[0]], { rows: indices, cols: rowsOfEntries(csr), values });
}

export function convertCsr(csr: Csr, dtype: FloatType): Csr {
  if (dtypeOf(csr) === dtype) return csr;
  const values = valueArray('astype', dtype, csr.values.length);
  values.set(csr.values);
  return { ...csr, values };
}

/** Gustavson's product: each row of the result gathers in a dense accumulator. Entries that cancel stay, as zeros. */
export function multiplyCsr(a: Csr, b: Csr): Csr {
  const shape = [a.shape[0], b.shape[1]] as const;
  const indptr = indexArray('matmul', shape[0] + 1);
  const lastRowOf = indexArray('matmul', shape[1]).fill(-1);
  let count = 0;
  for (let row = 0; row < shape[0]; row++) {
    for (let left = a.indptr[row]; left < a.indptr[row + 1]; left++) {
      const inner = a.indices[left];
      for (let right = b.indptr[inner], end = b.indptr[inner + 1]; right < end; right++) {
        const column = b.indices[right];
        if (lastRowOf[column] !== row) count++;
        lastRowOf[column] = row;
      }
    }
    indptr[row + 1] = checkCount('matmul', count);
  }

  const indices = indexArray('matmul', count);
  const values = valueArray('matmul', widerType(a, b), count);
  const sums = valueArray('matmul', 'float64', shape[1]);
  lastRowOf.fill(-1);
  for (let row = 0, filled = 0; row < shape[0]; row++) {
    const start = filled;
    for (let left = a.indptr[row]; left < a.indptr[row + 1]; left++) {
      const inner = a.indices[left];
      const factor = a.values[left];
      for (let right = b.indptr[inner], end = b.indptr[inner + 1]; right < end; right++) {
        const column = b.indices[right];
        if (lastRowOf[column] !== row) {
          lastRowOf[column] = row;
          sums[column] = 0;
          indices[filled++] = column;
        }
        sums[column] += factor * b.values[right];
      }
    }
    if (filled - start > 32) indices.subarray(start, filled).sort();
    else sortEntries(indices, values, start, filled);
    for (let at = start; at < filled; at++) values[at] = sums[indices[at]];
  }
  return { shape, indptr, indices, values };
}
