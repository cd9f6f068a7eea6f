import { type StorageArray, isComplex, isLong } from '../../core/dtype.ts';
import { longsOf, numbersOf } from '../../core/elements.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { type TableToWrite, checkNames, columnOf, numbersOfColumn } from '../host-table.ts';
import { dateFormat } from '../input/dates.ts';
import { formatExactly } from '../input/number.ts';
import { MissingValues, isNumber, kindOf, trimCell } from './cell.ts';
import { guardFormulas } from './formula-guard.ts';

const charactersPerPiece = 2 ** 16;

type Format = (value: number, row: number) => string;

/** The pieces of a CSV file in UTF-8, which `decodeCsv` reads back to the same names and values. */
export function encodeCsv(operation: string, table: TableToWrite, wanted = ','): Iterable<Uint8Array> {
  const { columns, categories, dates, own } = table;
  const { dtype, shape } = table.data;
  if (isComplex(dtype)) throw new DTypeError(`${operation}: CSV holds real numbers: save .re and .im, or use saveNpy`);
  const data = numbersOf(dtype, table.data.data);
  const [height = 1, width = 1] = shape;
  // A reader finds no delimiter in one column, and assumes commas.
  const delimiter = width === 1 ? ',' : wanted;
  if (shape.length > 2 || width === 0 || (height === 0 && !columns?.every(isPlainName))) {
    const wayOut =
      shape.length > 2 ? 'reshape it to 2 axes, or use saveNpy' : 'use saveNpy, which keeps an empty shape';
    throw new ShapeError(`${operation}: CSV cannot hold a tensor of ${formatShape(shape)}: ${wayOut}`);
  }
  if (columns) checkNames(operation, columns, width);
  if (columns) checkReadAsNames(operation, columns, delimiter);
  const isAllLabels = categories?.size === width;
  if (isAllLabels && width > 1) checkNoBlankEnd(operation, data, height, width);
  // An empty cell would vanish between spaces, and a lone one as a blank row.
  const noLabel = delimiter === ' ' || width === 1 ? '""' : '';

  const formats = Array.from({ length: width }, (_, column): Format => {
    const [labels, kind] = [categories?.get(column), dates?.get(column)];
    const place = `${operation}: column ${describeValue(columns?.[column] ?? column)}`;
    if (labels) return labelFormat(place, labels, noLabel);
    if (kind) return dateFormat(place, numbersOfColumn(table.data, column), kind);
    const integers = own?.get(column) ?? (isLong(dtype) ? columnOf(table.data, column) : undefined);
    if (!integers || !isLong(integers.dtype)) return (value) => formatNumber(value, delimiter);
    const longs = longsOf(integers.dtype, integers.data);
    return (value, row) => formatExactly(Number.isNaN(value) ? value : longs[row]);
  });

  function* pieces(): Generator<Uint8Array> {
    const encoder = new TextEncoder();
    let text = columns ? formatHeader(columns, delimiter, isAllLabels) : '';
    for (let i = 0; i < height * width; i++) {
      const column = i % width;
      text += formats[column](data[i], (i - column) / width) + (column === width - 1 ? '\n' : delimiter);
      if (text.length < charactersPerPiece) continue;
      yield encoder.encode(text);
      text = '';
    }
    yield encoder.encode(text);
  }
  return pieces();
}

function labelFormat(place: string, labels: readonly string[], noLabel: string): Format {
  const texts = labels.map((label) => formatText(label, false));
  return (code) => {
    const text: string | undefined = Number.isNaN(code) ? noLabel : texts[code];
    if (text !== undefined) return text;
    throw new DTypeError(`${place} has no label for the code ${code}`);
  };
}

function checkReadAsNames(operation: string, names: readonly string[], delimiter: string): void {
  // Quotes mark numbers as names, but not where every name needs them anyway.
  if (names.some((name) => isNumber(trimCell(name))) && names.every((name) => trimCell(name).includes(delimiter))) {
    throw new LinfuseError(
      `${operation}: the names ${describeValue(names)} would read back as data: add a letter to one`,
    );
  }
}

function checkNoBlankEnd(operation: string, data: StorageArray, height: number, width: number): void {
  for (const row of height > 0 ? [0, height - 1] : []) {
    if (data.subarray(row * width, (row + 1) * width).some((code) => !Number.isNaN(code))) continue;
    throw new DTypeError(
      `${operation}: row ${row} has no label at all, and a blank row at either end is not read back: leave it out`,
    );
  }
}

function isPlainName(name: string): boolean {
  return kindOf(trimCell(name), new MissingValues()) === 'text';
}

/** Names that could be taken for data are all put in quotes, which marks the row as the header. */
function formatHeader(names: readonly string[], delimiter: string, overText: boolean): string {
  const quoted = overText || !names.every(isPlainName);
  return `${names.map((name) => formatText(name, quoted)).join(delimiter)}\n`;
}

function formatText(text: string, quoted: boolean): string {
  const guarded = guardFormulas(text);
  const isBare = !quoted && /^[\p{L}\p{N}_.()[\]/-]{1,200}$/u.test(guarded);
  return isBare ? guarded : `"${guarded.replaceAll('"', '""')}"`;
}

function formatNumber(value: number, delimiter: string): string {
  // Without an exponent it would read back as a 64-bit integer, with other last digits.
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER && Number.isFinite(value)) return value.toExponential();
  const text = formatExactly(value);
  // Among semicolons, 1.234 could be taken for a thousand and more.
  return delimiter === ';' && /^-?[1-9]\d{0,2}\.\d{3}$/.test(text) ? `${text}0` : text;
}
