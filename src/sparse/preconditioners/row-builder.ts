// A sparse matrix that is written row by row, when the number of its entries is not known.
import type { Csr } from '../csr.ts';

export class RowBuilder {
  readonly indptr: Int32Array;
  indices = new Int32Array(1024);
  values = new Float64Array(1024);
  private readonly shape: Csr['shape'];
  private rows = 0;
  private count = 0;

  constructor(shape: Csr['shape']) {
    this.shape = shape;
    this.indptr = new Int32Array(shape[0] + 1);
  }

  /** The columns of a row must come in rising order. */
  add(column: number, value: number): void {
    if (this.count === this.indices.length) {
      const { indices, values } = this;
      this.indices = new Int32Array(2 * this.count);
      this.values = new Float64Array(2 * this.count);
      this.indices.set(indices);
      this.values.set(values);
    }
    this.indices[this.count] = column;
    this.values[this.count++] = value;
  }

  endRow(): void {
    this.indptr[++this.rows] = this.count;
  }

  finish(): Csr {
    const { shape, indptr, count } = this;
    return { shape, indptr, indices: this.indices.slice(0, count), values: this.values.slice(0, count) };
  }
}

/** Hoare's selection: brings the `count` heaviest columns to the front. */
function select(columns: number[], count: number, weightOf: (column: number) => number): void {
  for (let low = 0, high = columns.length - 1; low < high;) {
    const pivot = weightOf(columns[count]);
    let left = low;
    let right = high;
    while (left <= right) {
      while (weightOf(columns[left]) > pivot) left++;
      while (weightOf(columns[right]) < pivot) right--;
      if (left > right) break;
      const column = columns[left];
      columns[left++] = columns[right];
      columns[right--] = column;
    }
    if (right < count) low = left;
    if (count < left) high = right;
  }
}

/** The `count` heaviest of some columns, in rising order. It takes the list over. */
export function heaviest(columns: number[], count: number, weightOf: (column: number) => number): number[] {
  if (columns.length > count) {
    select(columns, count, weightOf);
    columns.length = count;
  }
  if (columns.length > 64) return columns.sort((a, b) => a - b);
  for (let next = 1; next < columns.length; next++) {
    const column = columns[next];
    let at = next;
    for (; at > 0 && columns[at - 1] > column; at--) columns[at] = columns[at - 1];
    columns[at] = column;
  }
  return columns;
}
