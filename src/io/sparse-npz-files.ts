// SciPy's archives of sparse matrices.
import type { FloatType } from '../core/dtype.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import { checkOptions } from '../core/options.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import { flagArgument, floatTypeArgument } from '../tensor/operands/checks.ts';
import { type Bytes, checkBytes, checkMaxBytes } from './input/bytes.ts';
import type { SaveNpzOptions } from './numpy-files.ts';
import { decodeSparseNpz, encodeSparseNpz } from './numpy/sparse-npz.ts';
import { type FilePath, checkPath, readFile, writeFile } from './path.ts';

/** How `loadSparseNpz` and `parseSparseNpz` read a matrix. */
export interface SparseNpzOptions {
  /** By default `float32` if the file has that, and otherwise `float64`. */
  readonly dtype?: FloatType;
  /** The most bytes that the archive may unpack to. By default 1 GiB. */
  readonly maxBytes?: number;
}

function sparseNpzReader(
  operation: string,
  options?: SparseNpzOptions,
): (source: string, bytes: Uint8Array) => SparseMatrix {
  const given = checkOptions(operation, options, ['dtype', 'maxBytes']);
  const dtype = given.dtype === undefined ? undefined : floatTypeArgument(operation, given.dtype);
  const maxBytes = checkMaxBytes(operation, given.maxBytes);
  return (source, bytes) => new SparseMatrix(decodeSparseNpz(source, bytes, maxBytes, dtype));
}

/** Reads what `scipy.sparse.save_npz` wrote, in any of its formats, in Node. */
export function loadSparseNpz(path: FilePath, options?: SparseNpzOptions): SparseMatrix {
  refuseSurplus('loadSparseNpz', arguments, 2);
  const file = checkPath('loadSparseNpz', path);
  return sparseNpzReader('loadSparseNpz', options)(file, readFile('loadSparseNpz', file));
}

/** As `loadSparseNpz`, from bytes, in Node or a browser. */
export function parseSparseNpz(content: Bytes, options?: SparseNpzOptions): SparseMatrix {
  refuseSurplus('parseSparseNpz', arguments, 2);
  const bytes = checkBytes('parseSparseNpz', content, 'the bytes of a file (loadSparseNpz takes a path)');
  return sparseNpzReader('parseSparseNpz', options)('parseSparseNpz', bytes);
}

/** Writes a sparse matrix for `scipy.sparse.load_npz`, by default compressed. The file is replaced whole or not at all. */
export function saveSparseNpz(path: FilePath, matrix: SparseMatrix, options?: SaveNpzOptions): void {
  refuseSurplus('saveSparseNpz', arguments, 3);
  const file = checkPath('saveSparseNpz', path);
  const { compressed = true } = checkOptions('saveSparseNpz', options, ['compressed']);
  if (!(matrix instanceof SparseMatrix)) {
    throw new LinfuseError(
      `saveSparseNpz: it takes a sparse matrix, not ${describeValue(matrix)}: use saveNpz for tensors`,
    );
  }
  writeFile(
    'saveSparseNpz',
    file,
    encodeSparseNpz(matrix.csr, flagArgument('saveSparseNpz', 'compressed', compressed)),
  );
}
