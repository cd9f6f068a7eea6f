import { cellsPerElement, createStorage } from '../core/dtype.ts';
import { numbersOf } from '../core/elements.ts';
import { LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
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
  /** By position, the columns that have a type of their own. Where `data` has NaN, an integer is missing. */
  readonly own: ReadonlyMap<number, HostArray>;
}

/** A table that may have no names, and then no labels. Its dates are known by position. */
export interface TableToWrite {
  readonly data: HostArray;
  readonly columns?: readonly string[];
  /** The labels to write for the codes in some columns. */
  readonly categories?: ReadonlyMap<number, readonly string[]>;
  readonly dates?: ReadonlyMap<number, DateKind>;
  readonly own?: HostTable['own'];
}

/** One column of a matrix, or a vector. */
export function columnOf({ dtype, shape: [height = 1, width = 1], data }: HostArray, column: number): HostArray {
  const [values, cells] = [createStorage(dtype, height), cellsPerElement(dtype)];
  for (let cell = 0; cell < cells; cell++) {
    for (let row = 0; row < height; row++) values[row * cells + cell] = data[(row * width + column) * cells + cell];
  }
  return { dtype, shape: [height], data: values };
}

export function numbersOfColumn(matrix: HostArray, column: number): Float64Array {
  return new Float64Array(numbersOf(matrix.dtype, columnOf(matrix, column).data));
}

export function checkNames(operation: string, names: readonly string[], width: number): void {
  if (names.length !== width) throw new ShapeError(`${operation}: ${names.length} names do not fit ${width} columns`);
  const seen = new Set(['']);
  for (const name of names) {
    if (seen.has(name)) {
      throw new LinfuseError(`${operation}: each column needs a name of its own, not ${describeValue(name)}`);
    }
    seen.add(name);
  }
}
