// Reads the rows of data into one array. Plain numbers never leave the bytes; any other cell takes the slow way.
import {
  type DType,
  type StorageArray,
  bytesPerElement,
  cellsPerElement,
  isDouble,
  isHalf,
  isInexact,
  isLong,
  isSingle,
  roundTo,
} from '../../core/dtype.ts';
import { storeNumbers } from '../../core/elements.ts';
import { ParseError, describeValue } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { checkLimits, maxSize } from '../../core/shape.ts';
import { fits } from '../../tensor/operands/data.ts';
import { type HostTable, numbersOfColumn } from '../host-table.ts';
import { allocate } from '../input/bytes.ts';
import { type DateKind, dateKinds, parseDate } from '../input/dates.ts';
import { breakFloat32Tie, isFloat32Tie, parseLong, parseNumber } from '../input/number.ts';
import { isAmount, isNumber, plainSpelling, trimCell } from './cell.ts';
import type { Column } from './columns.ts';
import { dependsOnMark, findDecimal, type Decimal } from './decimal.ts';
import { Labels } from './labels.ts';
import type { CsvFile, Layout } from './layout.ts';
import { LongColumn } from './long-column.ts';
import { sampleRow } from './sample.ts';
import { RowScanner, maxCellLength } from './scanner.ts';
import { checkTotals } from './totals.ts';

export function readBody(file: CsvFile, layout: Layout, columns: readonly Column[]): HostTable {
  return new BodyReader(file, layout, columns).read();
}

class BodyReader {
  private readonly file: CsvFile;
  private readonly layout: Layout;
  private readonly columns: readonly Column[];
  private readonly labels: readonly (Labels | undefined)[];
  /** For each column of dates, the fullest way in which one was written. */
  private readonly dates = new Map<string, DateKind>();
  /** By column. One that turns out to hold floats has undefined. */
  private readonly longs = new Map<number, LongColumn | undefined>();
  private readonly dtype: DType;
  /** The type that rows are read into, whose storage is plain numbers. */
  private readonly working: DType;
  private readonly keepsDigits: boolean;
  private readonly scanner: RowScanner;
  /** Settled by the first cell whose value depends on it. */
  private decimal: Decimal | undefined;
  private point = -1;

  constructor(file: CsvFile, layout: Layout, columns: readonly Column[]) {
    this.file = file;
    this.layout = layout;
    this.columns = columns;
    this.labels = columns.map((column) => column.labels && new Labels());
    this.dtype = file.options.dtype ?? 'float64';
    this.keepsDigits = file.options.dtype === undefined || isLong(this.dtype);
    this.working = isHalf(this.dtype) || cellsPerElement(this.dtype) > 1 ? 'float64' : this.dtype;
    const start = layout.rows[0] ?? { position: file.bytes.length, line: 0 };
    this.scanner = new RowScanner(file.bytes, file.dialect, start);
    if (file.options.decimal) this.settle({ mark: file.options.decimal });
  }

  read(): HostTable {
    const { scanner, dtype, columns } = this;
    const { width } = this.layout;
    const cells = columns.map((column) => (column.labels || column.isDated ? -1 : column.cell));
    let data = allocate(this.file.source, this.working, 0);
    let filled = 0;
    const last = { position: 0, line: 0 };
    while (scanner.next()) {
      if (scanner.count !== width && (scanner.count < width || scanner.filled() > width)) throw this.raggedRow();
      if (scanner.emptyRows > 0) {
        const end = filled + scanner.emptyRows * cells.length;
        if (!isInexact(dtype)) throw this.emptyRow();
        if (end >= data.length) data = this.grow(data, filled, end / cells.length);
        data.fill(NaN, filled, (filled = end));
      }
      if (filled === data.length) data = this.grow(data, filled, filled / cells.length);
      this.readRow(cells, data, filled);
      filled += cells.length;
      last.position = scanner.position;
      last.line = scanner.line;
    }
    if (filled < data.length) data = data.slice(0, filled);
    const array = { dtype: this.working, shape: [filled / columns.length, columns.length], data };
    checkTotals(this.file, last, array, cells);

    const categories = new Map<string, readonly string[]>();
    this.labels.forEach((labels, i) => labels && categories.set(columns[i].name, labels.sort(data, i, columns.length)));
    return { ...this.inTypes(array), columns: columns.map(({ name }) => name), categories, dates: this.dates };
  }

  private inTypes(read: HostArray): Pick<HostTable, 'data' | 'own'> {
    const { dtype } = this;
    const convert = (): StorageArray =>
      storeNumbers(dtype, read.data, allocate(this.file.source, dtype, read.data.length));
    const data = dtype === read.dtype ? read : { dtype, shape: read.shape, data: convert() };
    const own = new Map<number, HostArray>();
    for (const [column, longs] of this.longs) {
      if (isLong(dtype)) longs?.restore(data, column);
      const array = isLong(dtype) ? undefined : longs?.complete(numbersOfColumn(data, column));
      if (array) own.set(column, array);
    }
    return { data, own };
  }

  /** `cells` has the position of each column of numbers, and -1 for one of labels or dates. */
  private readRow(cells: readonly number[], data: StorageArray, offset: number): void {
    const { bytes, starts, ends } = this.scanner;
    const { dtype, keepsDigits } = this;
    const sentinels = this.file.missing.numbers;
    const hasSentinels = sentinels.size > 0;
    const isPlain = isDouble(dtype) && !hasSentinels;
    const inSingles = isSingle(dtype);
    for (let i = 0; i < cells.length; i++) {
      const cell = cells[i];
      let value = cell < 0 ? this.readWords(i) : parseNumber(bytes, starts[cell], ends[cell], this.point);
      if (cell >= 0 && Number.isNaN(value) && starts[cell] < ends[cell]) value = this.readSpelled(this.columns[i]);
      if (!isPlain) {
        if (hasSentinels && cell >= 0 && sentinels.has(value)) value = NaN;
        if (inSingles ? isFloat32Tie(value) : !isInexact(dtype) && roundTo(dtype, value) !== value) {
          value = this.narrow(value, this.columns[i]);
        }
      }
      if (keepsDigits && Math.abs(value) >= 2 ** 53) this.keepDigits(value, offset / cells.length, i);
      data[offset + i] = value;
    }
  }

  /** Room for more than `rows`, and for the rest of the file if its rows are like those so far. */
  private grow(data: StorageArray, filled: number, rows: number): StorageArray {
    const { source, bytes } = this.file;
    const width = this.columns.length;
    checkLimits(source, [rows + 1, width]);
    const start = this.layout.rows[0].position;
    const expected =
      rows === 0 ? this.layout.rows.length : (rows * (bytes.length - start)) / (this.scanner.position - start);
    const capacity = Math.min(Math.ceil(Math.max(expected * 1.05, rows * 1.25)), Math.floor(maxSize / width));
    const grown = allocate(source, this.working, capacity * width);
    grown.set(data.subarray(0, filled));
    return grown;
  }

  private textOf(column: Column): string {
    const { scanner } = this;
    if (scanner.hasOpenQuote(column.cell))
      throw this.refuse(column, 'opens a quote that does not close where the cell ends');
    if (scanner.ends[column.cell] - scanner.starts[column.cell] > maxCellLength) {
      throw this.refuse(column, `is longer than the limit of ${maxCellLength} bytes a cell`);
    }
    return trimCell(scanner.text(column.cell));
  }

  /** With no type asked for, a number with an exponent, such as 1e18, is a float. */
  private keepDigits(value: number, row: number, index: number): void {
    const { longs, dtype } = this;
    const column = this.columns[index];
    if (!longs.has(index)) longs.set(index, new LongColumn());
    const kept = longs.get(index);
    if (!kept) return;
    const text = this.textOf(column);
    const plain = /^\d{1,20}$/.test(text) ? text : plainSpelling(text, this.decimal?.mark ?? '.');
    const isInteger = plain !== undefined && Math.abs(value) <= 2 ** 64 && (isLong(dtype) || !/e/i.test(plain));
    const exact = isInteger ? parseLong(plain) : undefined;
    if (isLong(dtype) && (exact === undefined || !fits(exact, dtype))) this.narrow(value, column);
    if (exact === undefined) longs.set(index, undefined);
    else kept.add(row, exact);
  }

  private readWords(index: number): number {
    return this.labels[index] ? this.readLabel(index) : this.readDate(this.columns[index]);
  }

  private readDate(column: Column): number {
    const text = this.textOf(column);
    const date = parseDate(text);
    if (!date && this.file.missing.amongNumbers(text)) return NaN;
    if (!date) {
      throw this.refuse(
        column,
        'is not a date such as 2024-12-31 or 2024-12-31T23:59:59Z, as others in its column are: correct it, list it in ' +
          `{ missing }, or pass { categorical: [${this.reference(column)}] } to read all of them as labels`,
      );
    }
    if (this.dates.get(column.name) === date.kind) return date.time;
    if (bytesPerElement(this.dtype) < 8) {
      throw this.refuse(
        column,
        `is a date, whose milliseconds do not fit ${this.dtype}: pass { dtype: 'float64' }, or leave it out with { columns }`,
      );
    }
    const known = this.dates.get(column.name) ?? date.kind;
    if (dateKinds.indexOf(date.kind) >= dateKinds.indexOf(known)) this.dates.set(column.name, date.kind);
    return date.time;
  }

  private readLabel(index: number): number {
    const column = this.columns[index];
    const labels = this.labels[index] as Labels;
    const text = this.textOf(column);
    const known = labels.find(text);
    if (known !== undefined) return known;
    if (this.file.missing.amongLabels(text)) return NaN;
    if (column.labels === 'detected' && /\d/.test(text) && isNumber(text)) {
      throw this.refuse(
        column,
        `is a number in a column of text: pass { categorical: [${this.reference(column)}] } to read all of it as ` +
          'labels, or list the text in { missing }',
      );
    }
    if (labels.isFull)
      throw this.refuse(column, 'is past the limit of 2^24 labels: leave the column out with { columns }');
    const code = labels.add(text);
    if (roundTo(this.dtype, code) === code) return code;
    throw this.refuse(column, `gets the code ${code}, which does not fit ${this.dtype}: pass { dtype: 'float64' }`);
  }

  private readSpelled(column: Column): number {
    const text = this.textOf(column);
    if (this.file.missing.amongNumbers(text)) return NaN;
    if (!this.decimal && dependsOnMark(text)) this.settle(this.findDecimal(column));
    const plain = plainSpelling(text, this.decimal?.mark ?? '.');
    if (plain !== undefined) return Number(plain);
    throw this.refuse(column, this.whyNoNumber(text, column));
  }

  private findDecimal(column: Column): Decimal {
    const labelled = new Set(this.columns.filter(({ labels }) => labels).map(({ cell }) => cell));
    // Columns that are not read are evidence too.
    const others = [...this.layout.numeric.keys()].filter((cell) => this.layout.numeric[cell] && !labelled.has(cell));
    const decimal = findDecimal(this.scanner.fork(), [column.cell, ...others], this.file.dialect.delimiter);
    if (decimal) return decimal;
    throw this.refuse(
      column,
      "may have a decimal mark or a thousands separator: pass { decimal: '.' } or { decimal: ',' }",
    );
  }

  private settle(decimal: Decimal): void {
    this.decimal = decimal;
    this.point = decimal.mark.charCodeAt(0);
  }

  /** What a type other than float64 makes of a value that it cannot take as it is. */
  private narrow(value: number, column: Column): number {
    if (isSingle(this.dtype)) {
      const plain = column.labels ? undefined : plainSpelling(this.textOf(column), this.decimal?.mark ?? '.');
      return plain === undefined ? value : breakFloat32Tie(plain, value);
    }
    const fault = Number.isNaN(value) ? `is missing, and ${this.dtype} has no NaN` : `does not fit ${this.dtype}`;
    throw this.refuse(column, `${fault}: pass { dtype: 'float64' }`);
  }

  private whyNoNumber(text: string, column: Column): string {
    const { decimal, scanner, layout } = this;
    if (decimal && isNumber(text)) {
      const shown = decimal.line === undefined ? '' : `, which line ${decimal.line} has`;
      return `is not a number with the decimal mark "${decimal.mark}"${shown}: correct it, or pass { decimal }`;
    }
    if (isAmount(text)) {
      return 'is not a number: save it without a currency, percent sign or brackets, and with any minus in front';
    }
    if (
      /^(\d{4}([./-])\d\d?\2\d\d?|\d\d?([./-])\d\d?\3(\d\d){1,2})([T ]\d|$)/.test(text) &&
      !layout.numeric[column.cell]
    ) {
      const option =
        this.file.options.dates === false ? 'pass { dates: true }' : 'write dates as 2024-12-31 (ISO 8601)';
      return `is not a number: ${option}, or leave the column out with { columns }`;
    }
    const row = sampleRow(scanner, this.file.missing);
    if (row.numbers === 0 && layout.numeric[column.cell] && layout.width > 1) {
      return `is not a number, nor is any in its row: if these are units or notes, pass { ignoreLines: [${row.line}] }`;
    }
    const asText =
      `pass { categorical: [${this.reference(column)}] } or { categorical: 'auto' } to read labels as codes, ` +
      'or leave the column out with { columns }';
    if (!layout.numeric[column.cell]) return `is not a number: ${asText}`;
    const asName = !layout.header && row.line === layout.rows[0].line ? 'if it is a name, pass { header: true }; ' : '';
    return `is not a number: ${asName}if it stands for no value, list it in { missing }; otherwise ${asText}`;
  }

  private emptyRow(): ParseError {
    const { emptyLine } = this.scanner;
    return new ParseError(
      `${this.file.source} line ${emptyLine}: the row's values are missing, and ${this.dtype} has no NaN: ` +
        `pass { dtype: 'float64' }, or { ignoreLines: [${emptyLine}] } to leave it out`,
    );
  }

  private raggedRow(): ParseError {
    const { scanner, layout } = this;
    const { line } = scanner;
    const count = scanner.count < layout.width ? scanner.count : scanner.filled();
    const { delimiter } = this.file.dialect;
    const wayOut = line === layout.rows[0].line && !layout.header ? `skipRows: ${line}` : `ignoreLines: [${line}]`;
    const mayBeDecimal = delimiter === ',' && Math.max(count, layout.width) === 2;
    const open = scanner.starts.slice(0, scanner.count).findIndex((_, cell) => scanner.hasOpenQuote(cell));
    const cause = open < 0 ? '' : `, and the quote that opens column ${open + 1} does not close`;
    return new ParseError(
      `${this.file.source} line ${line}, column ${Math.min(count, layout.width) + 1}: the row that starts with ` +
        `${describeValue(scanner.text(0, 64))} has ${count} ${count === 1 ? 'cell' : 'cells'} where the table has ` +
        `${layout.width}${cause}: correct it, pass { ${wayOut} } to leave it out, or ` +
        (mayBeDecimal
          ? "{ decimal: ',' } if it is one number"
          : `a { delimiter } other than ${describeValue(delimiter)}`),
    );
  }

  /** How options refer to a column. */
  private reference(column: Column): string {
    return describeValue(this.layout.header ? column.name : column.cell);
  }

  private refuse(column: Column, fault: string): ParseError {
    const { scanner } = this;
    const name = this.layout.header ? describeValue(column.name) : column.cell + 1;
    const cell = describeValue(scanner.text(column.cell, 256));
    return new ParseError(`${this.file.source} line ${scanner.line}, column ${name}: ${cell} ${fault}`);
  }
}
