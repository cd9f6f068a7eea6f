// Between the tables that users hold and those that files are read into and written from.
import { type DType, isLong } from '../core/dtype.ts';
import { longsOf, numbersOf } from '../core/elements.ts';
import { DTypeError, LinfuseError, describeValue } from '../core/errors.ts';
import type { HostArray } from '../core/host-array.ts';
import { checkChoice } from '../core/options.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { fromHostArray, toHostArray } from '../tensor/host.ts';
import { castData, readData } from '../tensor/operands/data.ts';
import { Handle, nodeOf } from '../tensor/operands/handle.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { findColumn } from './csv/columns.ts';
import { checkSaveCsvOptions } from './csv/options.ts';
import { dateColumns } from './date-columns.ts';
import { type HostTable, type TableToWrite, numbersOfColumn } from './host-table.ts';
import { type DateKind, dateKinds } from './input/dates.ts';

/** What a CSV file, or a .npy file of records, holds. */
export interface CsvTable<Type extends DType = DType> {
  /** The values, as [rows, columns]. A missing one is NaN. */
  readonly data: Tensor<Type>;
  /** The name of each column of `data`. One that has none is called by its position in the file: `'0'`, `'1'`… */
  readonly columns: string[];
  /**
   * One column, by name or by position. Unless `dtype` was given, a field of records has its own type, and so have
   * integers beyond 2^53, which `data` rounds. The compiler can be told so: `table.column<'int64'>('id')`.
   */
  readonly column: <Own extends DType = Type>(name: string | number) => NoInfer<Tensor<Own>>;
  /** For each categorical column, its labels in sorted order: the code `i` stands for label `i`. */
  readonly categories: Record<string, string[]>;
  /** For each column of dates, which are milliseconds since 1970 in UTC, how the file wrote them. */
  readonly dates: Record<string, DateKind>;
}

/** A table that was read, or one that a user put together. */
export type TableLike = Pick<CsvTable, 'data' | 'columns'> & Partial<CsvTable>;

/** What a table knows beside its members, by its `column`, which a copy of the table shares. */
const origins = new WeakMap<object, Pick<HostTable, 'own'> & { readonly data: Tensor }>();

/** Whether `float64` would give each value back as the file has it. */
function survivesAsFloats({ dtype, data }: HostArray): boolean {
  return !isLong(dtype) || [...longsOf(dtype, data)].every((value) => String(Number(value)) === String(value));
}

export function toTable<Type extends DType>(table: HostTable): CsvTable<Type> {
  const { columns, categories, dates, own } = table;
  const withGaps = [...own].flatMap(([index, { dtype }]) =>
    isLong(dtype) && numbersOfColumn(table.data, index).some(Number.isNaN) ? index : [],
  );
  const data = fromHostArray(table.data) as Tensor<Type>;
  const tensorOf = (index: number): Tensor => {
    const array = own.get(index);
    if (array && !withGaps.includes(index)) return fromHostArray({ ...array, data: array.data.slice() });
    if (!array || survivesAsFloats(array)) return data.col(index);
    throw new DTypeError(
      `column: ${describeValue(columns[index])} needs ${array.dtype}, which has no NaN for its missing values: list it ` +
        "in { categorical }, or pass { dtype: 'float64' } to round it",
    );
  };
  function column<Own extends DType>(name: string | number): Tensor<Own> {
    refuseSurplus('column', arguments, 1);
    const index = findColumn('column', columns, name);
    const [values, kind] = [tensorOf(index), dates.get(columns[index])];
    if (kind) dateColumns.set(nodeOf('column', values), kind);
    return values as Tensor<Own>;
  }
  origins.set(column, { own, data });
  return {
    data,
    columns: [...columns],
    column,
    categories: Object.fromEntries([...categories].map(([name, labels]) => [name, [...labels]])),
    dates: Object.fromEntries(dates),
  };
}

export function isTable(value: unknown): value is TableLike {
  return typeof value === 'object' && value !== null && 'columns' in value && 'data' in value;
}

/** Text has no element type, so plain numbers are written as they are, whatever type a tensor would give them. */
export function valuesOf(operation: string, value: TensorLike): HostArray {
  if (value instanceof Handle) return toHostArray(operation, value);
  const given = readData(operation, value, true);
  return castData(operation, given, given.wanted ?? (given.imaginary ? 'complex128' : 'float64'));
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
  const data = valuesOf(operation, table.data);
  return { data, columns, categories, dates, own: unchangedColumns(operation, table, data) };
}

/** A column keeps its own type while `data` has its values. Integers that `data` has rounded are not lost in silence. */
function unchangedColumns(operation: string, table: TableLike, data: HostArray): HostTable['own'] {
  const origin = table.column && origins.get(table.column);
  const own = new Map<number, HostArray>();
  for (const [index, array] of origin?.own ?? []) {
    const read = numbersOf(array.dtype, array.data);
    const isKept = (value: number, row: number): boolean =>
      Object.is(value, read[row]) || (Number.isNaN(value) && isLong(array.dtype));
    if (table.data === origin?.data && numbersOfColumn(data, index).every(isKept)) own.set(index, array);
    else if (!survivesAsFloats(array)) {
      throw new DTypeError(
        `${operation}: the table's data has changed, and holds the ${array.dtype} values of column ${index} only ` +
          "rounded: read the table with that column in { categorical }, or with { dtype: 'float64' } to accept that",
      );
    }
  }
  return own;
}
