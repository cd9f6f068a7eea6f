// Text is read as bytes, since a large file does not fit in a string. Only the cells that hold words are decoded.
import { LinfuseError, ParseError, describeValue } from '../../core/errors.ts';
import { concatBytes, describeFormat, startsWith } from './bytes.ts';

/** DOS ended a text with Ctrl-Z. */
export const endOfText = 0x1a;
const bytesPerChunk = 2 ** 24;
/** Windows-1252 from 0x80 to 0x9F, where it departs from Latin-1. Some Node releases decode it as Latin-1. */
const windowsSpecials = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

let strictUtf8: TextDecoder | undefined;

/** A piece of a file as text: UTF-8 where it is valid, which other encodings hardly ever are, else Windows-1252. */
export function decodeText(bytes: Uint8Array, start: number, end: number): string {
  if (end - start <= 32) {
    let text = '';
    let position = start;
    while (position < end && bytes[position] < 0x80) text += String.fromCharCode(bytes[position++]);
    if (position === end) return text;
  }
  const piece = bytes.subarray(start, end);
  try {
    // Browsers do not decode from shared memory, hence the copy.
    return (strictUtf8 ??= new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })).decode(piece.slice());
  } catch {
    return decodeWindows1252(piece);
  }
}

function decodeWindows1252(bytes: Uint8Array): string {
  const codes = new Uint16Array(bytes);
  for (let i = 0; i < codes.length; i++) {
    if (codes[i] >= 0x80 && codes[i] < 0xa0) codes[i] = windowsSpecials.charCodeAt(codes[i] - 0x80);
  }
  return new TextDecoder('utf-16le').decode(codes);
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

/** A text file as bytes for `decodeText`, in which ASCII stands for itself, without its byte-order mark. */
export function textBytes(source: string, input: string | Uint8Array, encoding?: string): Uint8Array {
  let bytes = typeof input === 'string' ? new TextEncoder().encode(input) : transcode(source, input, encoding);
  while (startsWith(bytes, '\xef\xbb\xbf')) bytes = bytes.subarray(3);
  return bytes.at(-1) === endOfText ? bytes.subarray(0, -1) : bytes;
}

function transcode(source: string, bytes: Uint8Array, named: string | undefined): Uint8Array {
  const format = describeFormat(bytes);
  if (format) throw new ParseError(`${source}: this is not a table of text but ${format}`);
  if (startsWith(bytes, '\xff\xfe\0\0') || startsWith(bytes, '\0\0\xfe\xff')) {
    throw new ParseError(`${source}: the text is in UTF-32, which is not read: save it as UTF-8`);
  }
  const encoding = markedEncoding(bytes) ?? named ?? unmarkedUtf16(bytes) ?? 'utf-8';
  if (encoding === 'utf-8') return bytes;

  const decoder = new TextDecoder(encoding, { fatal: true });
  const encoder = new TextEncoder();
  const parts: Uint8Array[] = [];
  for (let start = 0; start < bytes.length; start += bytesPerChunk) {
    const chunk = bytes.slice(start, start + bytesPerChunk);
    const stream = start + bytesPerChunk < bytes.length;
    try {
      const text = encoding === 'windows-1252' ? decodeWindows1252(chunk) : decoder.decode(chunk, { stream });
      parts.push(encoder.encode(text));
    } catch {
      throw new ParseError(`${source}: this is not valid ${encoding}: it is cut short, or needs another { encoding }`);
    }
  }
  return concatBytes(parts);
}

function markedEncoding(bytes: Uint8Array): string | undefined {
  if (startsWith(bytes, '\xff\xfe')) return 'utf-16le';
  if (startsWith(bytes, '\xfe\xff')) return 'utf-16be';
  return startsWith(bytes, '\xef\xbb\xbf') ? 'utf-8' : undefined;
}

/** Digits and delimiters in UTF-16 have a zero in every second byte. */
function unmarkedUtf16(bytes: Uint8Array): string | undefined {
  const head = bytes.subarray(0, 4096);
  const zeros = [0, 0];
  head.forEach((byte, i) => (zeros[i % 2] += Number(byte === 0)));
  if (Math.abs(zeros[0] - zeros[1]) <= head.length / 4) return undefined;
  return zeros[1] > zeros[0] ? 'utf-16le' : 'utf-16be';
}
