import portable from 'crc-32';
import { inNode, nodeModule } from '../../core/platform.ts';

const bytesPerCall = 2 ** 30;

/** ZIP's checksum of the parts laid end to end. */
export function crc32(parts: readonly Uint8Array[]): number {
  const update = inNode ? nodeModule('zlib').crc32 : portable.buf;
  let crc = 0;
  for (const part of parts) {
    for (let start = 0; start < part.length; start += bytesPerCall) {
      crc = update(part.subarray(start, start + bytesPerCall), crc) >>> 0;
    }
  }
  return crc;
}
