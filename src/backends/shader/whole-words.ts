// WebGL and WebGPU move only whole, aligned 32-bit words.
import type { StorageArray } from '../../core/dtype.ts';
import { bytesIn } from '../device.ts';

export function isWholeWords({ byteOffset, byteLength }: StorageArray): boolean {
  return byteOffset % 4 === 0 && byteLength % 4 === 0;
}

/** The array itself, or a copy whose last word is filled with zeros. */
export function inWholeWords(data: StorageArray): StorageArray {
  if (isWholeWords(data)) return data;
  const padded = new Uint8Array(4 * Math.ceil(data.byteLength / 4));
  padded.set(bytesIn(data));
  return padded;
}

/** The words that hold a range of bytes: where they start, their bytes, and the bytes ahead of the range. */
export function wordsAround(byteOffset: number, byteLength: number): { start: number; bytes: number; skipped: number } {
  const skipped = byteOffset % 4;
  return { start: byteOffset - skipped, bytes: 4 * Math.ceil((skipped + byteLength) / 4), skipped };
}
