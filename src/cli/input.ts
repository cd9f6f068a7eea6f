// Files and standard input as operands. A file's format is known by its content, so its name does not matter.
import type { FloatType } from '../core/dtype.ts';
import { LinfuseError, ParseError, ShapeError } from '../core/errors.ts';
import { nodeModule } from '../core/platform.ts';
import { readWhole } from '../core/whole-file.ts';
import { type CsvOptions, checkCsvOptions } from '../io/csv/options.ts';
import { decodeCsv } from '../io/csv/read.ts';
import type { HostTable } from '../io/host-table.ts';
import { concatBytes, startsWith } from '../io/input/bytes.ts';
import { decodeMatrixMarket } from '../io/matrix-market-files.ts';
import { toTensor } from '../io/numpy-files.ts';
import { decodeArray } from '../io/numpy/complex-npy.ts';
import { decodeNpz, isSparseMatrix, listArrays } from '../io/numpy/npz.ts';
import { decodeSparseNpz } from '../io/numpy/sparse-npz.ts';
import { gunzip, isGzip } from '../io/zip/gzip.ts';
import { listZip } from '../io/zip/read.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import type { Complex } from '../tensor/complex.ts';
import { fromHostArray } from '../tensor/host.ts';
import { Tensor } from '../tensor/tensor.ts';
import { columnOf, list } from './options.ts';

export interface InputOptions extends Omit<CsvOptions<FloatType>, 'columns'> {
  readonly maxBytes?: number;
}

// prettier-ignore
const tableOptions = [
  'header', 'delimiter', 'decimal', 'encoding', 'skipRows', 'ignoreLines', 'comment', 'missing', 'categorical', 'dates',
  'rowNames', 'dtype',
] as const;

export interface Input {
  readonly value: Tensor | Complex | SparseMatrix;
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
  private readonly options: InputOptions;
  private readonly maxBytes: number;
  private readonly files = new Map<string, Uint8Array>();

  constructor(options: InputOptions) {
    this.options = options;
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
    if (startsWith(bytes, 'PK\x03\x04')) return { value: this.archive(content) };
    const isNpy = startsWith(bytes, '\x93NUMPY');
    // Without its zeros, UTF-16 reads as ASCII.
    const head = String.fromCharCode(...bytes.subarray(0, 4096).filter(Boolean));
    const isMatrixMarket = /^\W*%matrixmarket/im.test(head) || /\.(mtx|mm)(\.gz)?$/i.test(path);
    if (!isNpy && !isMatrixMarket) return this.table(content);
    if (part !== undefined) throw new ParseError(`${source}: it holds one array, with no part called "${part}"`);
    if (isNpy) return { value: toTensor(decodeArray(source, bytes, this.options.dtype), {}) };
    const as = /matrixmarket\s+matrix\s+(array|coordinate\s+complex)/i.test(head) ? 'dense' : 'sparse';
    const reading = { as, dtype: this.options.dtype ?? 'float64', maxBytes: this.maxBytes } as const;
    const value = decodeMatrixMarket(source, bytes, reading);
    // The format has no vectors, and writes one as a column.
    if (value.shape[1] !== 1 || value.shape[0] === 1) return { value };
    return { value: (value instanceof SparseMatrix ? value.toDense() : value).slice(':', 0) };
  }

  /** A sparse matrix as a tensor. `purpose` says what needs that, should it be too large. */
  dense(matrix: SparseMatrix, purpose: string): Tensor {
    const [rows, columns] = matrix.shape;
    const bytes = rows * columns * (matrix.dtype === 'float64' ? 8 : 4);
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

  private archive({ source, bytes, part }: Content): Input['value'] {
    if (listZip(source, bytes).some(({ name }) => name === '[Content_Types].xml' || name === 'mimetype')) {
      throw new ParseError(`${source}: this is a workbook or a document: save its table as CSV`);
    }
    const arrays = listArrays(source, bytes);
    const { dtype } = this.options;
    if (part === undefined && isSparseMatrix(source, arrays)) {
      return new SparseMatrix(decodeSparseNpz(source, bytes, this.maxBytes, dtype));
    }
    const names = part === undefined ? [...arrays.keys()] : [part];
    if (names.length !== 1) {
      throw new ParseError(`${source}: it holds the arrays ${names.join(', ')}: name one, as in FILE:${names[0]}`);
    }
    const [array] = decodeNpz(source, bytes, { names, dtype, maxBytes: this.maxBytes }).values();
    return toTensor(array, {});
  }

  private table({ source, bytes, part }: Content): Input {
    const options = Object.fromEntries(tableOptions.map((name) => [name, this.options[name]]));
    const decode = (columns?: (string | number)[]): HostTable =>
      decodeCsv(source, bytes, checkCsvOptions(source, { ...options, columns }));
    const { data, columns } = part === undefined ? decode() : firstThatExists(decode, part);
    const value = fromHostArray(data);
    const named = columns.some((name, i) => name !== String(i));
    const isVector = columns.length === 1 || (data.shape[0] === 1 && !named);
    return isVector ? { value: value.flatten() } : { value, columns: named ? columns : undefined };
  }
}

export function sourceOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}

/** A name may hold commas or be a number, so the text is tried as one name, as names, and as positions. */
function firstThatExists(decode: (columns: (string | number)[]) => HostTable, part: string): HostTable {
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
  if (value instanceof Tensor || value instanceof SparseMatrix) return value;
  throw new ParseError(`${sourceOf(place)}: it is complex, and solve takes real systems`);
}
