import { askForHugePages } from '../../backends/native/huge-pages.ts';
import { createStorage, type DType, type StorageArray } from '../../core/dtype.ts';
import { LinfuseError, OutOfMemoryError, describeValue } from '../../core/errors.ts';

/** The content of a file: a `Uint8Array` or `Buffer`, any other view, or an `ArrayBuffer`. */
export type Bytes = ArrayBufferView | ArrayBufferLike;

/** A plain view of what a user gave as bytes, without a copy. */
export function checkBytes(operation: string, given: unknown, expected: string): Uint8Array {
  const isView = ArrayBuffer.isView(given);
  // By its tag, since a buffer from another realm fails `instanceof`.
  if (!isView && !Object.prototype.toString.call(given).endsWith('ArrayBuffer]')) {
    throw new LinfuseError(`${operation}: it takes ${expected}, not ${describeValue(given)}`);
  }
  if ((given as Bytes).byteLength === 0) return new Uint8Array(0);
  return isView
    ? new Uint8Array(given.buffer, given.byteOffset, given.byteLength)
    : new Uint8Array(given as ArrayBuffer);
}

/** Whether the bytes at `position` are the characters of `prefix`, each of which is below 256. */
export function startsWith(bytes: Uint8Array, prefix: string, position = 0): boolean {
  for (let i = 0; i < prefix.length; i++) if (bytes[position + i] !== prefix.charCodeAt(i)) return false;
  return true;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let position = 0;
  for (const part of parts) {
    whole.set(part, position);
    position += part.length;
  }
  return whole;
}

/** Room for the elements that a file holds. */
export function allocate(source: string, dtype: DType, length: number): StorageArray {
  try {
    return askForHugePages(createStorage(dtype, length));
  } catch {
    throw new OutOfMemoryError(`${source}: there is no memory for ${length} elements of ${dtype}`);
  }
}

const signatures: readonly (readonly [string, string])[] = [
  ['\x93NUMPY', 'a .npy file: use loadNpy or parseNpy'],
  ['PK\x03\x04', 'a ZIP archive: use loadNpz or parseNpz for a .npz file, and save a workbook as CSV'],
  ['\x1f\x8b', 'compressed with gzip: unpack it first'],
  ['\xd0\xcf\x11\xe0', 'an Excel workbook: save it as CSV'],
  ['\xff\xfe\0\0', 'in UTF-32: save it as UTF-8'],
  ['\0\0\xfe\xff', 'in UTF-32: save it as UTF-8'],
  ['\x89HDF', 'an HDF5 file'],
  ['%PDF-', 'a PDF document'],
  ['version https://git-lfs', 'a Git LFS pointer: fetch the file with git lfs pull'],
];

/** What a file is, where it is one of the kinds that are often given to the wrong reader. */
export function describeFormat(bytes: Uint8Array): string | undefined {
  return signatures.find(([signature]) => startsWith(bytes, signature))?.[1];
}

/** The most that a file may unpack to or call for. */
export function checkMaxBytes(operation: string, maxBytes: unknown = 2 ** 30): number {
  if (typeof maxBytes === 'number' && maxBytes >= 0) return maxBytes;
  throw new LinfuseError(`${operation}: maxBytes is a number from 0 up, not ${describeValue(maxBytes)}`);
}
