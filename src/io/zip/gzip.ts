// The gzip wrapper around DEFLATE (RFC 1952).
import { gunzipSync } from 'fflate';
import { ParseError, messageOf } from '../../core/errors.ts';
import { inNode, nodeModule } from '../../core/platform.ts';
import { startsWith, viewOf } from '../input/bytes.ts';
import { crc32 } from './crc32.ts';
import { isPastLimit, maxRatio } from './inflate.ts';
import { deflate, fields, lengthOf } from './write.ts';

const headerLength = 10;
const trailerLength = 8;
const unknownSystem = 255;

export function isGzip(bytes: Uint8Array): boolean {
  return startsWith(bytes, '\x1f\x8b');
}

/** What the last member says that it unpacks to, as far as that can be so. */
function declaredSize(bytes: Uint8Array): number {
  return Math.min(viewOf(bytes).getUint32(bytes.length - 4, true), bytes.length * maxRatio);
}

/** fflate reads one member, and leaves its checksum to the caller. */
function gunzipInPage(bytes: Uint8Array): Uint8Array {
  const content = gunzipSync(bytes, { out: new Uint8Array(declaredSize(bytes) + 1) });
  const isSound =
    content.length === declaredSize(bytes) &&
    crc32([content]) === viewOf(bytes).getUint32(bytes.length - trailerLength, true);
  if (!isSound) throw new Error('incorrect data check');
  return content;
}

export function gunzip(source: string, bytes: Uint8Array, maxBytes: number): Uint8Array {
  try {
    if (bytes.length < headerLength + trailerLength) throw new Error('unexpected end of file');
    if (inNode) {
      const content = nodeModule('zlib').gunzipSync(bytes, {
        maxOutputLength: Math.max(1, Math.min(Math.floor(maxBytes), 2 ** 32)),
        chunkSize: Math.max(2 ** 16, Math.min(declaredSize(bytes) + 64, maxBytes, 2 ** 28)),
      });
      return new Uint8Array(content.buffer, content.byteOffset, content.length);
    }
    if (declaredSize(bytes) <= maxBytes) return gunzipInPage(bytes);
  } catch (thrown) {
    if (!isPastLimit(thrown)) {
      throw new ParseError(`${source}: the gzip file is damaged or cut short: ${messageOf(thrown)}`);
    }
  }
  throw new ParseError(`${source}: it unpacks to more than the limit of ${maxBytes} bytes: raise { maxBytes }`);
}

/** The pieces of a gzip file with this content. */
export function gzip(content: Iterable<Uint8Array>): Uint8Array[] {
  const parts = [...content];
  const header = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, unknownSystem);
  return [header, ...deflate(parts), fields(4, crc32(parts), lengthOf(parts) % 2 ** 32)];
}
