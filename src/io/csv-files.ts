import type { DType } from '../core/dtype.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import type { TensorLike } from '../tensor/tensor.ts';
import { checkCsvOptions, checkSaveCsvOptions, type CsvOptions, type SaveCsvOptions } from './csv/options.ts';
import { decodeCsv } from './csv/read.ts';
import { encodeCsv } from './csv/write.ts';
import { checkBytes, type Bytes } from './input/bytes.ts';
import { checkPath, readFile, writeFile, type FilePath } from './path.ts';
import { type CsvTable, type TableLike, fromTable, fromTensor, isTable, toTable } from './table.ts';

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
export function saveCsv(path: FilePath, value: TensorLike | TableLike, options?: SaveCsvOptions): void {
  refuseSurplus('saveCsv', arguments, 3);
  const file = checkPath('saveCsv', path);
  const { columns, delimiter } = checkSaveCsvOptions('saveCsv', options);
  const table = isTable(value) ? fromTable('saveCsv', value) : fromTensor('saveCsv', value);
  const isUnnamed = !table.categories?.size && table.columns?.every((name, i) => name === String(i));
  const names = columns ?? (isUnnamed ? undefined : table.columns);
  writeFile('saveCsv', file, encodeCsv('saveCsv', { ...table, columns: names }, delimiter));
}
