// Text is read as bytes in UTF-8, since a large file does not fit in a string. Only the cells that hold words are decoded.
import type { Context } from 'chardet/lib/encoding/index.js';
import { UTF_16BE, UTF_16LE } from 'chardet/lib/encoding/unicode.js';
import { LinfuseError, ParseError, describeValue } from '../../core/errors.ts';
import { inNode, nodeModule } from '../../core/platform.ts';
import { concatBytes, describeFormat, startsWith } from './bytes.ts';

/** DOS ended a text with Ctrl-Z. */
export const endOfText = 0x1a;
const utf8Mark = '\xef\xbb\xbf';
const bytesPerChunk = 2 ** 24;
/** What chardet gives to UTF-16 for a single zero in other text. */
const strayZeroConfidence = 20;

let utf8: TextDecoder | undefined;

/** A piece of what `textBytes` gave, as text. */
export function decodeText(bytes: Uint8Array, start: number, end: number): string {
  if (end - start <= 32) {
    let text = '';
    let position = start;
    while (position < end && bytes[position] < 0x80) text += String.fromCharCode(bytes[position++]);
    if (position === end) return text;
  }
  // Browsers do not decode from shared memory, hence the copy.
  return (utf8 ??= new TextDecoder('utf-8', { ignoreBOM: true })).decode(bytes.slice(start, end));
}

/** The standard name of an encoding that a user named. */
export function checkEncoding(operation: string, label: unknown): string {
  try {
    return new TextDecoder(String(label)).encoding;
  } catch {
    throw new LinfuseError(
      `${operation}: ${describeValue(label)} is not an encoding: use one such as "utf-8", "utf-16le" or "shift_jis"`,
    );
  }
}

/** A text file in UTF-8, without its byte-order mark. A mark outweighs the encoding that is named. */
export function textBytes(source: string, input: string | Uint8Array, named?: string): Uint8Array {
  let bytes = typeof input === 'string' ? new TextEncoder().encode(input) : input;
  if (typeof input !== 'string') {
    const format = describeFormat(input);
    if (format) throw new ParseError(`${source}: this is not a table of text but ${format}`);
    const isMarked = startsWith(input, utf8Mark);
    const encoding = utf16Of(input, named === undefined) ?? named;
    const content = isMarked ? input.subarray(utf8Mark.length) : input;
    bytes = isMarked && isUtf8(content) ? content : toUtf8(source, content, encoding);
  }
  while (startsWith(bytes, utf8Mark)) bytes = bytes.subarray(utf8Mark.length);
  return bytes.at(-1) === endOfText ? bytes.subarray(0, -1) : bytes;
}

/** With no encoding, bytes that are not UTF-8 are Windows-1252. Statistics cannot tell code pages from a few names. */
export function toUtf8(source: string, bytes: Uint8Array, encoding?: string): Uint8Array {
  if ((encoding ?? 'utf-8') === 'utf-8' && isUtf8(bytes)) return bytes;
  const encoder = new TextEncoder();
  try {
    return concatBytes(Array.from(decodeInChunks(bytes, encoding ?? 'windows-1252'), (text) => encoder.encode(text)));
  } catch (thrown) {
    if ((thrown as Error).name !== 'TypeError') throw thrown;
    throw new ParseError(
      `${source}: this is not valid ${encoding}: it is cut short, or needs another { encoding }, such as "windows-1252"`,
    );
  }
}

/** Throws a `TypeError` at bytes that are not valid. Unless it streams, Node 20 takes Windows-1252 for Latin-1. */
function* decodeInChunks(bytes: Uint8Array, encoding: string): Generator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  for (let start = 0; start < bytes.length; start += bytesPerChunk) {
    yield decoder.decode(bytes.slice(start, start + bytesPerChunk), { stream: true });
  }
  yield decoder.decode();
}

function isUtf8(bytes: Uint8Array): boolean {
  if (inNode) return nodeModule('buffer').isUtf8(bytes);
  try {
    for (const text of decodeInChunks(bytes, 'utf-8')) void text;
    return true;
  } catch {
    return false;
  }
}

/** chardet reads 30 bytes. It gets the end of the file too, since the names at the top may have no ASCII. */
function utf16Of(bytes: Uint8Array, mayLackMark: boolean): string | undefined {
  const samples = mayLackMark ? [bytes, bytes.subarray(-30 - (bytes.length % 2))] : [bytes.subarray(0, 2)];
  const matches = samples.flatMap((rawInput) =>
    [new UTF_16LE(), new UTF_16BE()].flatMap((recogniser) => recogniser.match({ rawInput } as Context) ?? []),
  );
  const [best] = matches.sort((a, b) => b.confidence - a.confidence);
  return best?.confidence > strayZeroConfidence ? best.name.toLowerCase() : undefined;
}
