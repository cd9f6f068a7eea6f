// DEFLATE by Node's zlib, and in a page by fflate, since a browser's own decoder is asynchronous.
import { inflateSync } from 'fflate';
import { inNode, nodeModule } from '../../core/platform.ts';

/** DEFLATE spends at least two bits on 258 bytes. */
export const maxRatio = 1032;

export function isPastLimit(thrown: unknown): boolean {
  return (thrown as { code?: unknown }).code === 'ERR_BUFFER_TOO_LARGE';
}

/** What a raw stream unpacks to, or undefined where that is more than `limit` bytes. Throws where it is damaged. */
export function inflate(packed: Uint8Array, limit: number): Uint8Array | undefined {
  if (!inNode) {
    // fflate drops what does not fit, so one byte more shows that there was any.
    const bytes = inflateSync(packed, { out: new Uint8Array(limit + 1) });
    return bytes.length > limit ? undefined : bytes;
  }
  try {
    const chunkSize = Math.min(limit + 64, 2 ** 30);
    const bytes = nodeModule('zlib').inflateRawSync(packed, { maxOutputLength: Math.max(limit, 1), chunkSize });
    return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  } catch (thrown) {
    if (isPastLimit(thrown)) return undefined;
    throw thrown;
  }
}
