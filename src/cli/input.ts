// Files and standard input as operands. A file's format is known by its content, so its name does not matter.
import { type DType, bytesPerElement, isComplex, isFullFloat } from '../core/dtype.ts';
import { DTypeError, LinfuseError, ParseError, ShapeError } from '../core/errors.ts';
import { nodeModule } from '../core/platform.ts';
import { readWhole } from '../core/whole-file.ts';
import { findColumn } from '../io/csv/columns.ts';
import { type CsvOptions, checkCsvOptions } from '../io/csv/options.ts';
import { decodeCsv } from '../io/csv/read.ts';
import type { HostTable } from '../io/host-table.ts';
import { concatBytes, startsWith } from '../io/input/bytes.ts';
import type { WantedType } from '../io/input/convert.ts';
import { decodeMatrixMarket } from '../io/matrix-market-files.ts';
import { type NpyContent, decodeContent } from '../io/numpy/content.ts';
import { decodeNpz, isSparseMatrix, listArrays } from '../io/numpy/npz.ts';
import { decodeSparseNpz } from '../io/numpy/sparse-npz.ts';
import { type CsvTable, toTable } from '../io/table.ts';
import { gunzip, isGzip } from '../io/zip/gzip.ts';
import { listZip } from '../io/zip/read.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import { fromHostArray } from '../tensor/host.ts';
import { Tensor } from '../tensor/tensor.ts';
import { columnOf, list } from './options.ts';

export interface InputOptions extends Omit<CsvOptions, 'columns' | 'dtype'> {
  readonly dtype?: WantedType;
  readonly maxBytes?: number;
}

// prettier-ignore
const tableOptions = [
  'header', 'delimiter', 'decimal', 'encoding', 'skipRows', 'ignoreLines', 'comment', 'missing', 'categorical', 'dates',
  'rowNames',
] as const;

export interface Input {
  readonly value: Tensor | SparseMatrix;
  /** The names of a table's columns, where it has any. */
  readonly columns?: readonly string[];
}

/** A file's bytes, what errors call it, and the columns or the array that was asked for. */
interface Content {
  readonly source: string;
  readonly bytes: Uint8Array;
  readonly part: string | undefined;
}

/** Reads operands. Each file is read once, so standard input and pipes can serve several of them. */
export class Reader {
  /** The type that every input takes, if there is one. */
  readonly namedType: DType | undefined;
  private readonly options: InputOptions;
  private readonly maxBytes: number;
  private readonly files = new Map<string, Uint8Array>();

  constructor(options: InputOptions) {
    this.options = options;
    this.namedType = options.dtype === 'stored' ? undefined : options.dtype;
    this.maxBytes = options.maxBytes ?? 2 ** 30;
  }

  /** `place` is a path or `-`, and after a colon may name columns of a table or an array of an archive. */
  async read(place: string): Promise<Input> {
    const exists = (path: string): boolean => path === '-' || nodeModule('fs').existsSync(path);
    const colon = exists(place)
      ? undefined
      : [...place.matchAll(/:/g)].find(({ index }) => exists(place.slice(0, index)));
    return colon ? this.readPart(place.slice(0, colon.index), place.slice(colon.index + 1)) : this.readPart(place);
  }

  async readPart(path: string, part?: string): Promise<Input> {
    const content = { source: sourceOf(path), bytes: await this.bytesOf(path), part };
    const { source, bytes } = content;
    if (startsWith(bytes, 'PK\x03\x04')) return this.archive(content);
    const isNpy = startsWith(bytes, '\x93NUMPY');
    // Without its zeros, UTF-16 reads as ASCII.
    const head = String.fromCharCode(...bytes.subarray(0, 4096).filter(Boolean));
    const isMatrixMarket = /^\W*%matrixmarket/im.test(head) || /\.(mtx|mm)(\.gz)?$/i.test(path);
    if (!isNpy && !isMatrixMarket) return this.table(content);
    if (isNpy) return inputOf(source, decodeContent(source, bytes, this.options.dtype), part);
    checkNoPart(source, part);
    const dtype = this.namedType ?? 'float64';
    const isDense = !isFullFloat(dtype) || /matrixmarket\s+matrix\s+(array|coordinate\s+complex)/i.test(head);
    const reading = { as: isDense ? 'dense' : 'sparse', dtype, maxBytes: this.maxBytes } as const;
    const value = decodeMatrixMarket(source, bytes, reading);
    // The format has no vectors, and writes one as a column.
    if (value.shape[1] !== 1 || value.shape[0] === 1) return { value };
    return { value: (value instanceof SparseMatrix ? value.toDense() : value).slice(':', 0) };
  }

  /** A sparse matrix as a tensor. `purpose` says what needs that, should it be too large. */
  dense(matrix: SparseMatrix, purpose: string): Tensor {
    const [rows, columns] = matrix.shape;
    const bytes = rows * columns * bytesPerElement(matrix.dtype);
    if (bytes <= this.maxBytes) return matrix.toDense();
    throw new ShapeError(
      `${purpose} needs the sparse matrix of ${rows} by ${columns} dense, in ${bytes} bytes: raise --max-bytes`,
    );
  }

  async bytesOf(path: string): Promise<Uint8Array> {
    let bytes = this.files.get(path);
    if (bytes) return bytes;
    if (path === '') throw new LinfuseError('the name of a file is empty');
    bytes = path === '-' ? concatBytes(await process.stdin.toArray()) : readWhole(path);
    if (isGzip(bytes)) bytes = gunzip(sourceOf(path), bytes, this.maxBytes);
    this.files.set(path, bytes);
    return bytes;
  }

  private archive({ source, bytes, part }: Content): Input {
    if (listZip(source, bytes).some(({ name }) => name === '[Content_Types].xml' || name === 'mimetype')) {
      throw new ParseError(`${source}: this is a workbook or a document: save its table as CSV`);
    }
    const arrays = listArrays(source, bytes);
    const { dtype } = this.options;
    if (part === undefined && isSparseMatrix(source, arrays)) {
      const { namedType } = this;
      if (namedType && !isFullFloat(namedType)) {
        throw new DTypeError(`${source}: a sparse matrix is float32 or float64, not ${namedType}: leave out --dtype`);
      }
      return { value: new SparseMatrix(decodeSparseNpz(source, bytes, this.maxBytes, namedType)) };
    }
    const names = part === undefined ? [...arrays.keys()] : [part];
    if (names.length !== 1) {
      throw new ParseError(`${source}: it holds the arrays ${names.join(', ')}: name one, as in FILE:${names[0]}`);
    }
    const [array] = decodeNpz(source, bytes, { names, dtype, maxBytes: this.maxBytes }).values();
    return inputOf(source, array);
  }

  private table({ source, bytes, part }: Content): Input {
    const options = Object.fromEntries(tableOptions.map((name) => [name, this.options[name]]));
    const decode = (columns?: (string | number)[]): HostTable =>
      decodeCsv(source, bytes, checkCsvOptions(source, { ...options, columns, dtype: this.namedType }));
    return inputOfTable(toTable(part === undefined ? decode() : firstThatExists(decode, part)));
  }
}

function checkNoPart(source: string, part: string | undefined): void {
  if (part !== undefined) throw new ParseError(`${source}: it holds one array, with no part called "${part}"`);
}

function inputOf(source: string, content: NpyContent, part?: string): Input {
  if ('columns' in content) {
    const find = (wanted: (string | number)[]): number[] =>
      wanted.map((one) => findColumn(source, content.columns, one));
    return inputOfTable(toTable(content), part === undefined ? undefined : firstThatExists(find, part));
  }
  checkNoPart(source, part);
  return { value: fromHostArray(content) };
}

/** One column keeps its own type, and several share that of `data`. */
function inputOfTable(table: CsvTable, chosen?: readonly number[]): Input {
  const columns = chosen?.map((index) => table.columns[index]) ?? table.columns;
  if (columns.length === 1) return { value: table.column(chosen?.[0] ?? 0) };
  const value = chosen ? table.data.take(Int32Array.from(chosen), 1) : table.data;
  if (columns.some((name, i) => name !== String(i))) return { value, columns };
  return { value: value.shape[0] === 1 ? value.flatten() : value };
}

export function sourceOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}

/** A name may hold commas or be a number, so the text is tried as one name, as names, and as positions. */
function firstThatExists<Found>(decode: (columns: (string | number)[]) => Found, part: string): Found {
  for (const columns of [[part], list(part)]) {
    try {
      return decode(columns);
    } catch (thrown) {
      if (!(thrown instanceof ShapeError)) throw thrown;
    }
  }
  return decode(list(part).map(columnOf));
}

/** The value of an input, unless it is complex. */
export function realOf(place: string, { value }: Input): Tensor | SparseMatrix {
  if (!isComplex(value.dtype)) return value;
  throw new ParseError(`${sourceOf(place)}: it is complex, and solve takes real systems`);
}
