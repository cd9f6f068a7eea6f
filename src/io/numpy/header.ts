// The header of a .npy file: a magic string, a version, a length, and a Python dictionary (numpy.lib.format).
import { ParseError, describeValue } from '../../core/errors.ts';
import type { Shape } from '../../core/shape.ts';
import { concatBytes, describeFormat, startsWith, viewOf } from '../input/bytes.ts';
import { decodeText } from '../input/encoding.ts';
import { formatLiteral, parseLiteral } from './python-literal.ts';

const magic = '\x93NUMPY';
const alignment = 64;
/** NumPy leaves room for the first axis to grow to so many digits. */
const growthDigits = 21;
const maxHeaderLength = 2 ** 20;

export interface NpyHeader {
  /** Byte order, kind and size, such as `<f8`. Records are raw bytes, `|V`. */
  readonly descr: string;
  /** Of records: a list of a name, a type and perhaps a shape for each, which has not been checked. */
  readonly fields?: readonly unknown[];
  readonly fortranOrder: boolean;
  readonly shape: Shape;
  /** Where the elements start. */
  readonly offset: number;
}

export function readHeader(source: string, bytes: Uint8Array): NpyHeader {
  const refuse = (cause: string): ParseError => new ParseError(`${source}: ${cause}`);
  if (!startsWith(bytes, magic)) {
    const format = bytes.length === 0 ? 'empty' : describeFormat(bytes);
    throw refuse(`this is not a .npy file: it ${format ? `is ${format}` : 'does not start with \\x93NUMPY'}`);
  }
  if (bytes.length < 12) throw refuse('the file ends inside its header');
  const [major, minor] = bytes.subarray(6, 8);
  if (major < 1 || major > 3 || minor !== 0) {
    throw refuse(`version ${major}.${minor} of the .npy format is not read: 1.0, 2.0 and 3.0 are`);
  }
  const start = major === 1 ? 10 : 12;
  const length = major === 1 ? viewOf(bytes).getUint16(8, true) : viewOf(bytes).getUint32(8, true);
  if (start + length > bytes.length) {
    throw refuse(`the header claims ${length} bytes, and the file holds ${bytes.length - start} more`);
  }

  const raw = bytes.subarray(start, start + Math.min(length, maxHeaderLength));
  const text =
    major === 3 ? decodeText(raw, 0, raw.length) : Array.from(raw, (byte) => String.fromCharCode(byte)).join('');
  const entries = Object(length > maxHeaderLength ? undefined : parseLiteral(text)) as Record<string, unknown>;
  const { descr, fortran_order: fortranOrder, shape } = entries;
  const isType = typeof descr === 'string' || Array.isArray(descr);
  if (Object.keys(entries).length !== 3 || !isType || typeof fortranOrder !== 'boolean' || !isShape(shape)) {
    throw refuse(`the header is not a dictionary of descr, fortran_order and shape: ${describeValue(text.trim())}`);
  }
  const type = typeof descr === 'string' ? { descr } : { descr: '|V', fields: descr };
  return { ...type, fortranOrder, shape, offset: start + length };
}

export function isShape(value: unknown): value is Shape {
  return Array.isArray(value) && value.every((length) => Number.isInteger(length) && length >= 0);
}

/** A header for elements in row-major order, of the first version that can hold it. Records have a list of fields. */
export function writeHeader(
  descr: string | readonly (readonly [name: string, descr: string])[],
  shape: Shape,
): Uint8Array {
  const type = typeof descr === 'string' ? formatLiteral(descr) : `[${descr.map(formatLiteral).join(', ')}]`;
  const room = ' '.repeat(shape.length === 0 ? 0 : growthDigits - String(shape[0]).length);
  const text = `{'descr': ${type}, 'fortran_order': False, 'shape': ${formatLiteral(shape)}, }${room}`;
  const latin1 = (characters: string): Uint8Array => Uint8Array.from(characters, (one) => one.charCodeAt(0));
  const isLatin1 = !/[\u0100-\uffff]/.test(text);
  const dictionary = isLatin1 ? latin1(text) : new TextEncoder().encode(text);
  const endAfter = (start: number): number => (Math.floor((start + dictionary.length + 1) / alignment) + 1) * alignment;
  const major = !isLatin1 ? 3 : endAfter(10) - 10 > 0xffff ? 2 : 1;
  const start = major === 1 ? 10 : 12;
  const length = endAfter(start) - start;
  const lengthField = new Uint8Array(Uint32Array.of(length).buffer, 0, start - 8);
  const padding = latin1('\n'.padStart(length - dictionary.length));
  return concatBytes([latin1(magic), Uint8Array.of(major, 0), lengthField, dictionary, padding]);
}
