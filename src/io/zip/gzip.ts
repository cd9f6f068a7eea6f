// The gzip wrapper around DEFLATE (RFC 1952).
import { ParseError, messageOf } from '../../core/errors.ts';
import { inNode, nodeModule } from '../../core/platform.ts';
import { startsWith, viewOf } from '../input/bytes.ts';
import { crc32 } from './crc32.ts';
import { inflateWithoutZlib } from './inflate.ts';
import { maxRatio } from './read.ts';
import { deflate, fields, lengthOf } from './write.ts';

const flag = { headerChecksum: 2, extra: 4, name: 8, comment: 16 } as const;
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

/** Reads a file of one member. */
export function gunzipWithoutZlib(bytes: Uint8Array, maxBytes: number): Uint8Array {
  const view = viewOf(bytes);
  const flags = bytes[3];
  let start = headerLength;
  if (flags & flag.extra) start += 2 + view.getUint16(start, true);
  if (flags & flag.name) start = bytes.indexOf(0, start) + 1;
  if (flags & flag.comment) start = bytes.indexOf(0, start) + 1;
  if (flags & flag.headerChecksum) start += 2;
  if (declaredSize(bytes) > maxBytes) throw Object.assign(new Error(), { code: 'ERR_BUFFER_TOO_LARGE' });
  const content = inflateWithoutZlib(bytes.subarray(start, -trailerLength), declaredSize(bytes));
  if (crc32([content]) !== view.getUint32(bytes.length - trailerLength, true)) throw new Error('incorrect data check');
  return content;
}

export function gunzip(source: string, bytes: Uint8Array, maxBytes: number): Uint8Array {
  try {
    if (bytes.length < headerLength + trailerLength) throw new Error('unexpected end of file');
    if (!inNode) return gunzipWithoutZlib(bytes, maxBytes);
    const content = nodeModule('zlib').gunzipSync(bytes, {
      maxOutputLength: Math.max(1, Math.min(Math.floor(maxBytes), 2 ** 32)),
      chunkSize: Math.max(2 ** 16, Math.min(declaredSize(bytes) + 64, maxBytes, 2 ** 28)),
    });
    return new Uint8Array(content.buffer, content.byteOffset, content.length);
  } catch (thrown) {
    throw new ParseError(
      (thrown as { code?: string }).code === 'ERR_BUFFER_TOO_LARGE'
        ? `${source}: it unpacks to more than the limit of ${maxBytes} bytes: raise { maxBytes }`
        : `${source}: the gzip file is damaged or cut short: ${messageOf(thrown)}`,
    );
  }
}

/** The pieces of a gzip file with this content. */
export function gzip(content: Iterable<Uint8Array>): Uint8Array[] {
  const parts = [...content];
  const header = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, unknownSystem);
  return [header, ...deflate(parts), fields(4, crc32(parts), lengthOf(parts) % 2 ** 32)];
}
