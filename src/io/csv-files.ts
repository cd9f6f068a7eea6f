import type { DType } from '../core/dtype.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import type { HostArray } from '../core/host-array.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { fromHostArray, toHostArray } from '../tensor/host.ts';
import { readData } from '../tensor/operands/data.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { findColumn } from './csv/columns.ts';
import { checkCsvOptions, checkSaveCsvOptions, type CsvOptions, type SaveCsvOptions } from './csv/options.ts';
import { decodeCsv, type HostTable } from './csv/read.ts';
import { encodeCsv, type TableToWrite } from './csv/write.ts';
import { checkBytes, type Bytes } from './input/bytes.ts';
import { checkPath, readFile, writeFile, type FilePath } from './path.ts';

/** What a CSV file holds. */
export interface CsvTable<Type extends DType = DType> {
  /** The values, as [rows, columns]. A missing one is NaN. */
  readonly data: Tensor<Type>;
  /** The name of each column of `data`. One that has none is called by its position in the file: `'0'`, `'1'`… */
  readonly columns: string[];
  /** One column of `data`, by name or by position. */
  readonly column: (name: string | number) => Tensor<Type>;
  /** For each categorical column, its labels in sorted order: the code `i` stands for label `i`. */
  readonly categories: Record<string, string[]>;
}

/** Reads a table of numbers from a file, in Node. The delimiter, decimal mark, encoding and header are detected. */
export function loadCsv<Type extends DType = 'float64'>(path: FilePath, options?: CsvOptions<Type>): CsvTable<Type> {
  refuseSurplus('loadCsv', arguments, 2);
  const file = checkPath('loadCsv', path);
  const checked = checkCsvOptions('loadCsv', options);
  return toTable(decodeCsv(file, readFile('loadCsv', file), checked));
}

/** As `loadCsv`, from text or bytes, in Node or a browser. */
export function parseCsv<Type extends DType = 'float64'>(
  content: string | Bytes,
  options?: CsvOptions<Type>,
): CsvTable<Type> {
  refuseSurplus('parseCsv', arguments, 2);
  const checked = checkCsvOptions('parseCsv', options);
  const input = typeof content === 'string' ? content : checkBytes('parseCsv', content, 'text or bytes');
  if (typeof input === 'string' && /^[^\r\n,;\t]{1,4096}\.(csv|tsv|txt|dat)$/i.test(input)) {
    throw new LinfuseError(`parseCsv: ${describeValue(input)} is a path, not the text of a table: use loadCsv`);
  }
  return toTable(decodeCsv('parseCsv', input, checked));
}

/**
 * Writes a tensor of up to two axes, or a table that was read, so that it reads back exactly. A vector is one column.
 * The file is replaced whole or not at all.
 */
export function saveCsv(path: FilePath, value: TensorLike | CsvTable, options?: SaveCsvOptions): void {
  refuseSurplus('saveCsv', arguments, 3);
  const file = checkPath('saveCsv', path);
  const { columns, delimiter } = checkSaveCsvOptions('saveCsv', options);
  const table = isTable(value) ? fromTable(value, columns) : { data: valuesOf(value), columns };
  writeFile('saveCsv', file, encodeCsv('saveCsv', table, delimiter));
}

function toTable<Type extends DType>(table: HostTable): CsvTable<Type> {
  const data = fromHostArray(table.data) as Tensor<Type>;
  return {
    data,
    columns: [...table.columns],
    column(name) {
      refuseSurplus('column', arguments, 1);
      return data.col(findColumn('column', table.columns, name));
    },
    categories: Object.fromEntries([...table.categories].map(([name, labels]) => [name, [...labels]])),
  };
}

/** Text has no element type, so plain numbers are written as they are, not as the float32 that a tensor makes of them. */
function valuesOf(value: TensorLike): HostArray {
  return Array.isArray(value) || typeof value === 'number' ? readData('saveCsv', value) : toHostArray('saveCsv', value);
}

function isTable(value: unknown): value is CsvTable {
  return typeof value === 'object' && value !== null && 'columns' in value && 'data' in value;
}

function fromTable(table: CsvTable, renamed: readonly string[] | undefined): TableToWrite {
  checkSaveCsvOptions('saveCsv', { columns: table.columns ?? null });
  const columns = renamed ?? table.columns;
  const categories = new Map<string, readonly string[]>();
  for (const [name, labels] of Object.entries(table.categories ?? {})) {
    if (!Array.isArray(labels)) {
      throw new LinfuseError(
        `saveCsv: the categories of ${describeValue(name)} are a list of labels, not ${describeValue(labels)}`,
      );
    }
    categories.set(columns[findColumn('saveCsv', table.columns, name)], Array.from(labels, String));
  }
  const isUnnamed = !renamed && categories.size === 0 && columns.every((name, i) => name === String(i));
  return { data: valuesOf(table.data), columns: isUnnamed ? undefined : columns, categories };
}
