// Between the tables that users hold and those that files are read into and written from.
import type { DType } from '../core/dtype.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import type { HostArray } from '../core/host-array.ts';
import { checkChoice } from '../core/options.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { fromHostArray, toHostArray } from '../tensor/host.ts';
import { readData } from '../tensor/operands/data.ts';
import { Handle, nodeOf } from '../tensor/operands/handle.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { findColumn } from './csv/columns.ts';
import { checkSaveCsvOptions } from './csv/options.ts';
import { dateColumns } from './date-columns.ts';
import type { HostTable, TableToWrite } from './host-table.ts';
import { type DateKind, dateKinds } from './input/dates.ts';

/** What a CSV file, or a .npy file of records, holds. */
export interface CsvTable<Type extends DType = DType> {
  /** The values, as [rows, columns]. A missing one is NaN. */
  readonly data: Tensor<Type>;
  /** The name of each column of `data`. One that has none is called by its position in the file: `'0'`, `'1'`… */
  readonly columns: string[];
  /** One column of `data`, by name or by position. */
  readonly column: (name: string | number) => Tensor<Type>;
  /** For each categorical column, its labels in sorted order: the code `i` stands for label `i`. */
  readonly categories: Record<string, string[]>;
  /** For each column of dates, which are milliseconds since 1970 in UTC, how the file wrote them. */
  readonly dates: Record<string, DateKind>;
}

/** A table that was read, or one that a user put together. */
export type TableLike = Pick<CsvTable, 'data' | 'columns'> & Partial<CsvTable>;

export function toTable<Type extends DType>({ data: array, columns, categories, dates }: HostTable): CsvTable<Type> {
  const data = fromHostArray(array) as Tensor<Type>;
  return {
    data,
    columns: [...columns],
    column(name) {
      refuseSurplus('column', arguments, 1);
      const index = findColumn('column', columns, name);
      const column = data.col(index);
      const kind = dates.get(columns[index]);
      if (kind) dateColumns.set(nodeOf('column', column), kind);
      return column;
    },
    categories: Object.fromEntries([...categories].map(([name, labels]) => [name, [...labels]])),
    dates: Object.fromEntries(dates),
  };
}

export function isTable(value: unknown): value is TableLike {
  return typeof value === 'object' && value !== null && 'columns' in value && 'data' in value;
}

/** Text has no element type, so plain numbers are written as they are, whatever type a tensor would give them. */
function valuesOf(operation: string, value: TensorLike): HostArray {
  return Array.isArray(value) || typeof value === 'number' ? readData(operation, value) : toHostArray(operation, value);
}

/** A tensor as a table with no names. */
export function fromTensor(operation: string, value: TensorLike): TableToWrite {
  const kind = value instanceof Handle ? dateColumns.get(nodeOf(operation, value)) : undefined;
  return { data: valuesOf(operation, value), dates: new Map(kind && [[0, kind]]) };
}

export function fromTable(operation: string, table: TableLike): Required<TableToWrite> {
  const { columns } = table;
  checkSaveCsvOptions(operation, { columns: columns ?? null });
  const categories = new Map<number, readonly string[]>();
  for (const [name, labels] of Object.entries(table.categories ?? {})) {
    if (!Array.isArray(labels)) {
      throw new LinfuseError(
        `${operation}: the categories of ${describeValue(name)} are a list of labels, not ${describeValue(labels)}`,
      );
    }
    categories.set(findColumn(operation, columns, name), Array.from(labels, String));
  }
  const dates = new Map<number, DateKind>();
  for (const [name, kind] of Object.entries(table.dates ?? {})) {
    dates.set(findColumn(operation, columns, name), checkChoice(operation, `dates.${name}`, kind, dateKinds));
  }
  return { data: valuesOf(operation, table.data), columns, categories, dates };
}
