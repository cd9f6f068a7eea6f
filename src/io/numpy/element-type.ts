import type { DType } from '../../core/dtype.ts';
import { ParseError, describeValue } from '../../core/errors.ts';

/** How one of NumPy's types is read. */
interface ElementType {
  readonly name: string;
  readonly size: number;
  /** The type that it becomes unless another is asked for. */
  readonly dtype: DType;
  readonly read: (view: DataView, position: number, littleEndian: boolean) => number;
}

const elementTypes: Readonly<Record<string, ElementType>> = {
  b1: { name: 'bool', size: 1, dtype: 'bool', read: (view, at) => Math.sign(view.getUint8(at)) },
  i1: { name: 'int8', size: 1, dtype: 'int32', read: (view, at) => view.getInt8(at) },
  u1: { name: 'uint8', size: 1, dtype: 'int32', read: (view, at) => view.getUint8(at) },
  i2: { name: 'int16', size: 2, dtype: 'int32', read: (view, at, little) => view.getInt16(at, little) },
  u2: { name: 'uint16', size: 2, dtype: 'int32', read: (view, at, little) => view.getUint16(at, little) },
  i4: { name: 'int32', size: 4, dtype: 'int32', read: (view, at, little) => view.getInt32(at, little) },
  u4: { name: 'uint32', size: 4, dtype: 'uint32', read: (view, at, little) => view.getUint32(at, little) },
  i8: { name: 'int64', size: 8, dtype: 'int32', read: (view, at, little) => readLong(view, at, little, true) },
  u8: { name: 'uint64', size: 8, dtype: 'int32', read: (view, at, little) => readLong(view, at, little, false) },
  f2: { name: 'float16', size: 2, dtype: 'float32', read: (view, at, little) => fromHalf(view.getUint16(at, little)) },
  f4: { name: 'float32', size: 4, dtype: 'float32', read: (view, at, little) => view.getFloat32(at, little) },
  f8: { name: 'float64', size: 8, dtype: 'float64', read: (view, at, little) => view.getFloat64(at, little) },
};

/** By NumPy's letter for a kind: what it holds, and what to save in its place. */
const refusedKinds: Readonly<Record<string, readonly [string, string]>> = {
  c: ['complex numbers', 'loadNpy and loadNpz read complex64 and complex128'],
  O: ['pickled Python objects', 'convert it with astype(float) before saving'],
  S: ['strings', 'save numeric codes for them'],
  U: ['strings', 'save numeric codes for them'],
  V: ['records or raw bytes', 'save each field as an array of numbers'],
  M: ['dates', 'save them as numbers, such as days since a start'],
  m: ['time spans', 'save them as numbers, such as seconds'],
  f: ['floats of a size other than 2, 4 or 8 bytes', 'convert it with astype(float) before saving'],
};

/** One part of a complex type of `size` bytes. */
function complexPart(size: number, part: 0 | 1): ElementType {
  const { dtype, read } = elementTypes[`f${size / 2}`];
  return {
    name: `complex${8 * size}`,
    size,
    dtype,
    read: (view, at, little) => read(view, at + (part * size) / 2, little),
  };
}

/** The type that a header's `descr` names, or one `part` of a complex one, and its byte order. */
export function elementTypeOf(
  source: string,
  descr: string,
  part?: 0 | 1,
): { type: ElementType; littleEndian: boolean } {
  const code = descr.replace(/^[<>|=]/, '').replace(/^\?$/, 'b1');
  const littleEndian = descr[0] !== '>';
  if (part !== undefined) return { type: complexPart(Number(code.slice(1)), part), littleEndian };
  if (Object.hasOwn(elementTypes, code)) return { type: elementTypes[code], littleEndian };
  const [held, wayOut] = refusedKinds[code[0]] ?? ['an unknown type', 'save floats, integers or booleans'];
  throw new ParseError(`${source}: it holds ${held} (${describeValue(descr)}), which a tensor cannot: ${wayOut}`);
}

/** The nearest float64 to a 64-bit integer. */
function readLong(view: DataView, position: number, littleEndian: boolean, signed: boolean): number {
  const high = view.getInt32(littleEndian ? position + 4 : position, littleEndian);
  return (signed ? high : high >>> 0) * 2 ** 32 + view.getUint32(littleEndian ? position : position + 4, littleEndian);
}

function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 31) return fraction === 0 ? sign * Infinity : NaN;
  return sign * (exponent === 0 ? fraction * 2 : (1024 + fraction) * (1 << exponent)) * 2 ** -25;
}
