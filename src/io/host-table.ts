import type { HostArray } from '../core/host-array.ts';
import type { DateKind } from './input/dates.ts';

/** A table in ordinary JS memory. */
export interface HostTable {
  /** All columns in one type, as [rows, columns]. */
  readonly data: HostArray;
  readonly columns: readonly string[];
  /** For each column of labels, the label of each code. */
  readonly categories: ReadonlyMap<string, readonly string[]>;
  readonly dates: ReadonlyMap<string, DateKind>;
}

/** A table that may have no names, and then no labels. Its dates are known by position. */
export interface TableToWrite {
  readonly data: HostArray;
  readonly columns?: readonly string[];
  /** The labels to write for the codes in some columns. */
  readonly categories?: ReadonlyMap<number, readonly string[]>;
  readonly dates?: ReadonlyMap<number, DateKind>;
}

/** One column of a matrix of numbers, or a vector. */
export function columnOf({ shape: [height = 1, width = 1], data }: HostArray, column: number): Float64Array {
  const values = new Float64Array(height);
  for (let row = 0; row < height; row++) values[row] = data[row * width + column];
  return values;
}
