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

/** The `count` heaviest of some columns, in rising order. It may reorder the list. */
export function heaviest(columns: number[], count: number, weightOf: (column: number) => number): number[] {
  const kept = columns.length > count ? columns.sort((a, b) => weightOf(b) - weightOf(a)).slice(0, count) : columns;
  return kept.sort((a, b) => a - b);
}
