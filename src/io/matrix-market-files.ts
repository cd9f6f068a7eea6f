// Matrix Market files.
import { type DType, type FloatType, checkDType, isFullFloat, isLong, partOf } from '../core/dtype.ts';
import { DTypeError, LinfuseError, ParseError, describeValue } from '../core/errors.ts';
import { checkChoice, checkOptions } from '../core/options.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { convertCsr } from '../sparse/csr.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import { complex } from '../tensor/functions/complex.ts';
import { fromHostArray } from '../tensor/host.ts';
import { floatTypeArgument } from '../tensor/operands/checks.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Bytes, checkBytes, checkMaxBytes } from './input/bytes.ts';
import { endOfText, textBytes } from './input/encoding.ts';
import { type OpenFile, plainFileSize, withFile } from './input/open-file.ts';
import { denseArray, sparseValues } from './matrix-market/assemble.ts';
import { blockBytes, blocksOf, findHeader } from './matrix-market/blocks.ts';
import { readEntries } from './matrix-market/entries.ts';
import {
  type Field,
  type Header,
  type Layout,
  type Symmetry,
  fields,
  layouts,
  readHeader,
  symmetries,
} from './matrix-market/header.ts';
import { Lines } from './matrix-market/lines.ts';
import { denseToWrite, encodeMatrixMarket, sparseToWrite } from './matrix-market/write.ts';
import { type FilePath, checkPath, readFile, writeFile } from './path.ts';
import { valuesOf } from './table.ts';
import { gunzip, gzip, isGzip } from './zip/gzip.ts';

/** How `loadMatrixMarket` and `parseMatrixMarket` read a matrix. */
export interface MatrixMarketOptions {
  /** A sparse matrix, which is the default, or a tensor, which for a complex file is complex. */
  readonly as?: 'sparse' | 'dense';
  /** By default `float64`. A real tensor may have any type that holds the values. */
  readonly dtype?: DType;
  /** Of a complex file, only the real or the imaginary parts. A sparse matrix is real, and so needs this. */
  readonly part?: 're' | 'im';
  /** The most bytes that an unpacked gzip file, or the array that a declared shape calls for, may take. By default 1 GiB. */
  readonly maxBytes?: number;
}

/** How `saveMatrixMarket` writes a matrix. */
export interface SaveMatrixMarketOptions {
  /** By default `coordinate` for a sparse matrix, and `array` for a tensor. */
  readonly format?: Layout;
  /** By default as the type of the values is. `pattern` leaves the values out. */
  readonly field?: Field;
  /** By default `general`. Any other writes one triangle, and the matrix must have that symmetry exactly. */
  readonly symmetry?: Symmetry;
  /** Text for comment lines after the banner. */
  readonly comment?: string;
}

type Sparse = MatrixMarketOptions & { readonly as?: 'sparse' };
type Dense = MatrixMarketOptions & { readonly as: 'dense' };
type Loaded = SparseMatrix | Tensor;
type Reading = Required<Omit<MatrixMarketOptions, 'part'>> & Pick<MatrixMarketOptions, 'part'>;

function checkReading(operation: string, options: MatrixMarketOptions | undefined): Reading {
  const given = checkOptions(operation, options, ['as', 'dtype', 'part', 'maxBytes']);
  const { as = 'sparse', dtype = 'float64', part } = given;
  return {
    as: checkChoice(operation, 'as', as, ['sparse', 'dense'] as const),
    dtype: as === 'sparse' ? floatTypeArgument(operation, dtype) : checkDType(operation, dtype),
    part: part === undefined ? part : checkChoice(operation, 'part', part, ['re', 'im'] as const),
    maxBytes: checkMaxBytes(operation, given.maxBytes),
  };
}

/** Reads a matrix, with options that have been checked. `source` is what errors call the file. */
export function decodeMatrixMarket(source: string, input: string | Uint8Array, reading: Reading): Loaded {
  const content = typeof input !== 'string' && isGzip(input) ? gunzip(source, input, reading.maxBytes) : input;
  const lines = new Lines(source, textBytes(source, content));
  return readMatrix(readHeader(lines), lines, [lines], lines.bytes.length, reading);
}

/** The same for a file that is read block by block, if it is text that needs no decoding. */
function streamMatrixMarket(path: string, file: OpenFile, reading: Reading): Loaded | undefined {
  const [first, last] = [file.read(0, new Uint8Array(64)), file.read(file.size - 1, new Uint8Array(1))];
  if (!/^%%[\t -~]*([\r\n]|$)/.test(String.fromCharCode(...first)) || last[0] === endOfText) return undefined;
  const [header, head] = findHeader(path, file);
  return readMatrix(header, head, blocksOf(path, file, head.position, file.size), file.size, reading);
}

/** `head` has been read up to the entries, which `blocks` hold. The whole text has `bytes` bytes. */
function readMatrix(
  header: Header,
  head: Lines,
  blocks: Iterable<Lines>,
  bytes: number,
  { as, dtype, part, maxBytes }: Reading,
): Loaded {
  const { source } = head;
  const sizeLine = head.place();
  const entries = readEntries(head, header, blocks, bytes - head.position, isLong(dtype) && header.field === 'integer');

  const [rows, columns] = header.shape;
  const declared = as === 'sparse' ? 4 * rows : header.layout === 'coordinate' ? 8 * rows * columns : 0;
  if (declared > maxBytes) {
    throw new ParseError(
      `${sizeLine}: a ${as} matrix of ${rows} by ${columns} needs ${declared} bytes, past the limit of ${maxBytes}: ` +
        `${as === 'dense' ? 'read it as sparse, or ' : ''}raise { maxBytes }`,
    );
  }
  const holdsComplex = header.field === 'complex';
  if (part === 'im' && !holdsComplex)
    throw new DTypeError(`${source}: it is ${header.field}, and has no imaginary parts`);
  if (holdsComplex && !part && (as === 'sparse' || !isFullFloat(partOf(dtype)))) {
    throw new DTypeError(
      `${source}: it is complex, and ${as === 'sparse' ? 'a sparse matrix' : dtype} is real: ` +
        "pass { as: 'dense' } for a complex tensor, or { part: 're' } or { part: 'im' } for one part",
    );
  }
  const chosen = part === 'im' ? 1 : 0;
  if (as === 'sparse')
    return new SparseMatrix(convertCsr(sparseValues(source, header, entries, chosen), dtype as FloatType));
  if (!holdsComplex || part) return fromHostArray(denseArray(source, header, entries, chosen, dtype));
  const [re, im] = [0, 1].map((which) => fromHostArray(denseArray(source, header, entries, which, partOf(dtype))));
  return complex(re, im);
}

/** Reads a Matrix Market file, plain or in gzip, as a sparse matrix, in Node. Entries at one place add up. */
export function loadMatrixMarket(path: FilePath, options?: Sparse): SparseMatrix;
/** Reads it as a tensor. A complex file gives a complex one, whose type may be named: `loadMatrixMarket<Complex>(…)`. */
export function loadMatrixMarket<Result extends Tensor = Tensor>(path: FilePath, options: Dense): NoInfer<Result>;
export function loadMatrixMarket(path: FilePath, options?: MatrixMarketOptions): Loaded;
export function loadMatrixMarket(path: FilePath, options?: MatrixMarketOptions): Loaded {
  refuseSurplus('loadMatrixMarket', arguments, 2);
  const file = checkPath('loadMatrixMarket', path);
  const reading = checkReading('loadMatrixMarket', options);
  const streamed =
    plainFileSize(file) > blockBytes &&
    withFile('loadMatrixMarket', file, (open) => streamMatrixMarket(file, open, reading));
  return streamed || decodeMatrixMarket(file, readFile('loadMatrixMarket', file), reading);
}

/** As `loadMatrixMarket`, from text or bytes, in Node or a browser. */
export function parseMatrixMarket(content: string | Bytes, options?: Sparse): SparseMatrix;
/** The same as a tensor, which for a complex file is complex. */
export function parseMatrixMarket<Result extends Tensor = Tensor>(
  content: string | Bytes,
  options: Dense,
): NoInfer<Result>;
export function parseMatrixMarket(content: string | Bytes, options?: MatrixMarketOptions): Loaded;
export function parseMatrixMarket(content: string | Bytes, options?: MatrixMarketOptions): Loaded {
  refuseSurplus('parseMatrixMarket', arguments, 2);
  const operation = 'parseMatrixMarket';
  const reading = checkReading(operation, options);
  if (typeof content === 'string' && /^[^\r\n]{1,4096}\.(mtx|mm)(\.gz)?$/i.test(content)) {
    throw new LinfuseError(
      `${operation}: ${describeValue(content)} is a path, not a file's text: use loadMatrixMarket`,
    );
  }
  const input = typeof content === 'string' ? content : checkBytes(operation, content, 'text or bytes');
  return decodeMatrixMarket(operation, input, reading);
}

/**
 * Writes a sparse matrix, or a real or complex tensor of up to two axes, so that it reads back exactly. A vector is one
 * column. A path that ends in `.gz` is compressed. The file is replaced whole or not at all.
 */
export function saveMatrixMarket(
  path: FilePath,
  value: SparseMatrix | TensorLike,
  options?: SaveMatrixMarketOptions,
): void {
  refuseSurplus('saveMatrixMarket', arguments, 3);
  const operation = 'saveMatrixMarket';
  const file = checkPath(operation, path);
  const { format, field, symmetry, comment } = checkOptions(operation, options, [
    'format',
    'field',
    'symmetry',
    'comment',
  ]);
  if (comment !== undefined && typeof comment !== 'string') {
    throw new LinfuseError(`${operation}: comment is text, not ${describeValue(comment)}`);
  }
  const isSparse = value instanceof SparseMatrix;
  const matrix = isSparse ? sparseToWrite(value.csr) : denseToWrite(operation, valuesOf(operation, value));
  const pieces = encodeMatrixMarket(operation, matrix, {
    layout: checkChoice(operation, 'format', format ?? (isSparse ? 'coordinate' : 'array'), layouts),
    field: checkChoice(operation, 'field', field ?? matrix.field, fields),
    symmetry: checkChoice(operation, 'symmetry', symmetry ?? 'general', symmetries),
    comment,
  });
  writeFile(operation, file, /\.gz$/i.test(file) ? gzip(pieces) : pieces);
}
