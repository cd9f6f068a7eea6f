// The table of element types. A new type is a row here.
import { DTypeError, describeValue } from './errors.ts';

/** Whole numbers that wrap. */
export type IntegerType = 'int8' | 'int16' | 'int32' | 'int64' | 'uint8' | 'uint16' | 'uint32' | 'uint64';
/** The floats that arithmetic is done in. */
export type FloatType = 'float32' | 'float64';
/** Floats of 16 bits, which compute in `float32`. */
export type HalfType = 'float16' | 'bfloat16';
/** Pairs of `float32` and of `float64`. */
export type ComplexType = 'complex64' | 'complex128';
/** The type of a tensor's elements. */
export type DType = 'bool' | IntegerType | HalfType | FloatType | ComplexType;

/** A real float of any size. */
export type AnyFloat = FloatType | HalfType;

export type TypeKind = 'bool' | 'unsigned' | 'signed' | 'float' | 'complex';

/**
 * Elements as every device holds them, in cells that JavaScript reads as numbers. A half float is its 16 bits. A 64-bit
 * integer takes two cells, the low word first, and so does a complex number, the real part first.
 */
export type StorageArray =
  Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array | Float32Array | Float64Array;

interface StorageConstructor {
  new (length: number): StorageArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): StorageArray;
  readonly BYTES_PER_ELEMENT: number;
}

interface Row {
  readonly kind: TypeKind;
  readonly bytes: number;
  readonly storage: StorageConstructor;
  /** The type of the registers that hold it. Each result is then narrowed again. */
  readonly computesIn: DType;
  /** The type of a running sum or product. */
  readonly accumulatesIn: DType;
  /** Of a float: the bits of its significand, and the exponent of its greatest power of two. */
  readonly format?: readonly [precision: number, maxExponent: number];
  /** Of a complex number. */
  readonly part?: FloatType;
}

// prettier-ignore
const table: Readonly<Record<DType, Row>> = {
  bool:       { kind: 'bool',     bytes: 1,  storage: Uint8Array,   computesIn: 'bool',       accumulatesIn: 'int64' },
  int8:       { kind: 'signed',   bytes: 1,  storage: Int8Array,    computesIn: 'int32',      accumulatesIn: 'int64' },
  int16:      { kind: 'signed',   bytes: 2,  storage: Int16Array,   computesIn: 'int32',      accumulatesIn: 'int64' },
  int32:      { kind: 'signed',   bytes: 4,  storage: Int32Array,   computesIn: 'int32',      accumulatesIn: 'int64' },
  int64:      { kind: 'signed',   bytes: 8,  storage: Uint32Array,  computesIn: 'int64',      accumulatesIn: 'int64' },
  uint8:      { kind: 'unsigned', bytes: 1,  storage: Uint8Array,   computesIn: 'uint32',     accumulatesIn: 'uint64' },
  uint16:     { kind: 'unsigned', bytes: 2,  storage: Uint16Array,  computesIn: 'uint32',     accumulatesIn: 'uint64' },
  uint32:     { kind: 'unsigned', bytes: 4,  storage: Uint32Array,  computesIn: 'uint32',     accumulatesIn: 'uint64' },
  uint64:     { kind: 'unsigned', bytes: 8,  storage: Uint32Array,  computesIn: 'uint64',     accumulatesIn: 'uint64' },
  float16:    { kind: 'float',    bytes: 2,  storage: Uint16Array,  computesIn: 'float32',    accumulatesIn: 'float32', format: [11, 15] },
  bfloat16:   { kind: 'float',    bytes: 2,  storage: Uint16Array,  computesIn: 'float32',    accumulatesIn: 'float32', format: [8, 127] },
  float32:    { kind: 'float',    bytes: 4,  storage: Float32Array, computesIn: 'float32',    accumulatesIn: 'float32', format: [24, 127] },
  float64:    { kind: 'float',    bytes: 8,  storage: Float64Array, computesIn: 'float64',    accumulatesIn: 'float64', format: [53, 1023] },
  complex64:  { kind: 'complex',  bytes: 8,  storage: Float32Array, computesIn: 'complex64',  accumulatesIn: 'complex64', part: 'float32' },
  complex128: { kind: 'complex',  bytes: 16, storage: Float64Array, computesIn: 'complex128', accumulatesIn: 'complex128', part: 'float64' },
};

let lastType: DType = 'bool';
let lastRow = table.bool;

/** Making a node asks much of one type, and a look-up by a key that varies would be a large part of its cost. */
function rowOf(dtype: DType): Row {
  if (dtype !== lastType) lastRow = table[(lastType = dtype)];
  return lastRow;
}

export const dtypes = Object.keys(table) as readonly DType[];

/** The types that a back end's renderer may have registers of. */
export type NativeType = 'float32' | 'float64' | 'int32' | 'uint32' | 'bool';
export const nativeTypes: readonly NativeType[] = ['float32', 'float64', 'int32', 'uint32', 'bool'];

/** The types of plain numbers where nothing else decides. */
export type DefaultFloat = 'float64';
export type DefaultInteger = 'int64';
export const defaultFloat: DefaultFloat = 'float64';
export const defaultInteger: DefaultInteger = 'int64';

export function kindOf(dtype: DType): TypeKind {
  return rowOf(dtype).kind;
}

export function bytesPerElement(dtype: DType): number {
  return rowOf(dtype).bytes;
}

/** In a register, and in a kernel's local and private arrays. */
export function bytesPerRegister(dtype: DType): number {
  return Math.max(rowOf(dtype).bytes, 4);
}

export function cellsPerElement(dtype: DType): number {
  return rowOf(dtype).bytes / rowOf(dtype).storage.BYTES_PER_ELEMENT;
}

/** A zeroed array for `length` elements. */
export function createStorage(dtype: DType, length: number): StorageArray {
  return new (rowOf(dtype).storage)(length * cellsPerElement(dtype));
}

/** `length` elements of memory that exists. */
export function storageOver(dtype: DType, buffer: ArrayBufferLike, byteOffset: number, length: number): StorageArray {
  return new (rowOf(dtype).storage)(buffer, byteOffset, length * cellsPerElement(dtype));
}

export function computeTypeOf(dtype: AnyFloat): FloatType;
export function computeTypeOf(dtype: DType): DType;
export function computeTypeOf(dtype: DType): DType {
  return rowOf(dtype).computesIn;
}

export function accumulatorOf(dtype: DType): DType {
  return rowOf(dtype).accumulatesIn;
}

/** Whether a type is stored in fewer bits than it is computed in. */
export function isNarrow(dtype: DType): boolean {
  return rowOf(dtype).computesIn !== dtype;
}

export function isBool(dtype: DType): dtype is 'bool' {
  return dtype === 'bool';
}

export function isInteger(dtype: DType): dtype is IntegerType {
  const { kind } = rowOf(dtype);
  return kind === 'signed' || kind === 'unsigned';
}

/** Whether it is an integer with values that no JavaScript number holds. */
export function isLong(dtype: DType): boolean {
  return isInteger(dtype) && rowOf(dtype).bytes === 8;
}

export function isFloat(dtype: DType): dtype is AnyFloat {
  return rowOf(dtype).kind === 'float';
}

export function isFullFloat(dtype: DType): dtype is FloatType {
  return isFloat(dtype) && !isNarrow(dtype);
}

export function isHalf(dtype: DType): dtype is HalfType {
  return isFloat(dtype) && isNarrow(dtype);
}

export function isComplex(dtype: DType): dtype is ComplexType {
  return rowOf(dtype).kind === 'complex';
}

/** Whether its arithmetic rounds. */
export function isInexact(dtype: DType): dtype is AnyFloat | ComplexType {
  return isFloat(dtype) || isComplex(dtype);
}

/** The type of a part of a complex number. Any other type is its own. */
export function partOf(dtype: ComplexType): FloatType;
export function partOf(dtype: DType): DType;
export function partOf(dtype: DType): DType {
  return rowOf(dtype).part ?? dtype;
}

/** The least complex type that holds a float. A complex type is its own. */
export function complexOf(dtype: AnyFloat | ComplexType): ComplexType {
  return dtypes.find((other) => table[other].part === computeTypeOf(partOf(dtype))) as ComplexType;
}

/** The integer type of a kind and size, if there is one. */
export function integerOf(kind: TypeKind, bytes: number): IntegerType | undefined {
  return dtypes.filter(isInteger).find((dtype) => rowOf(dtype).kind === kind && rowOf(dtype).bytes === bytes);
}

/** The least and the greatest value of a type. The greatest 64-bit integers round up, to 2^63 and 2^64. */
export function rangeOf(dtype: DType): readonly [number, number] {
  const { kind, bytes } = rowOf(dtype);
  if (kind === 'signed') return [-(2 ** (8 * bytes - 1)), 2 ** (8 * bytes - 1) - 1];
  if (kind === 'unsigned') return [0, 2 ** (8 * bytes) - 1];
  return kind === 'bool' ? [0, 1] : [-Infinity, Infinity];
}

/** The bits of a significand, with its leading 1. */
export function precisionOf(dtype: AnyFloat): number {
  return (rowOf(dtype).format as readonly number[])[0];
}

/** Powers of two are normal from this exponent down to its negative. */
export function normalRangeOf(dtype: AnyFloat): number {
  return (rowOf(dtype).format as readonly number[])[1] - 1;
}

/** The distance from 1 to the next float. */
export function epsilonOf(dtype: AnyFloat): number {
  return 2 ** (1 - precisionOf(dtype));
}

/** The least normal float, below which a shader may give 0. */
export function leastNormalOf(dtype: AnyFloat): number {
  return 2 ** -normalRangeOf(dtype);
}

/** The greatest finite float. */
export function greatestOf(dtype: AnyFloat): number {
  return (2 - epsilonOf(dtype)) * 2 ** (normalRangeOf(dtype) + 1);
}

const double = new DataView(new ArrayBuffer(8));

/** Adding a power of two whose last place is the half's, and taking it off again, rounds to even. */
function roundToHalf(dtype: HalfType, value: number): number {
  const [size, { least, greatest }] = [Math.abs(value), limits[dtype]];
  if (!(size < 2 * greatest)) return value * Infinity;
  double.setFloat64(0, Math.max(size, least));
  double.setUint32(0, (double.getUint32(0) & 0x7ff00000) + ((53 - precisionOf(dtype)) << 20));
  double.setUint32(4, 0);
  const rounded = size + double.getFloat64(0) - double.getFloat64(0);
  return Math.sign(value) * (rounded > greatest ? Infinity : rounded);
}

const limitsOf = (dtype: HalfType): { least: number; greatest: number } => ({
  least: leastNormalOf(dtype),
  greatest: greatestOf(dtype),
});
const limits = { float16: limitsOf('float16'), bfloat16: limitsOf('bfloat16') };

/**
 * The nearest value of the type to an arithmetic result: floats round and integers wrap. A complex type rounds as its parts
 * do. A 64-bit integer is only kept within its range, since a number could not hold the wrapped value.
 */
export function roundTo(dtype: DType, value: number): number {
  switch (dtype) {
    case 'float32':
    case 'complex64':
      return Math.fround(value);
    case 'float64':
    case 'complex128':
      return value;
    case 'int32':
      return value | 0;
    case 'uint32':
      return value >>> 0;
    case 'bool':
      return value === 0 ? 0 : 1;
  }
  if (isHalf(dtype)) return roundToHalf(dtype, value);
  const { kind, bytes } = rowOf(dtype);
  const spare = 32 - 8 * bytes;
  if (spare > 0) return kind === 'signed' ? (value << spare) >> spare : (value << spare) >>> spare;
  const [low, high] = rangeOf(dtype);
  return Math.trunc(Math.min(Math.max(value, low), high)) || 0;
}

/** What `astype` makes of one value. A float saturates at an integer type's ends, and NaN becomes 0. */
export function convertValue(value: number, from: DType, to: DType): number {
  if (!isFloat(from) || !isInteger(to)) return roundTo(to, value);
  const [low, high] = rangeOf(to);
  return roundTo(to, Math.min(Math.max(value, low), high));
}

const kindOrder: readonly TypeKind[] = ['bool', 'unsigned', 'signed', 'float', 'complex'];

/** The type in which two tensors meet: NumPy's, except that an integer takes any float or complex type that it meets. */
export function promote(one: DType, other: DType): DType {
  if (one === other || isBool(one)) return other;
  const [a, b] = kindOrder.indexOf(kindOf(one)) <= kindOrder.indexOf(kindOf(other)) ? [one, other] : [other, one];
  if (isBool(a) || (isInteger(a) && isInexact(b))) return b;
  if (isComplex(b)) return complexOf(promote(partOf(a), partOf(b)) as AnyFloat);
  const [{ kind, bytes }, wider] = [table[a], table[a].bytes > table[b].bytes ? a : b];
  if (kind === kindOf(b)) return bytes === table[b].bytes ? computeTypeOf(a) : wider;
  return integerOf('signed', Math.max(2 * bytes, table[b].bytes)) ?? 'float64';
}

/** The type that operands are converted to, for a result of type `common`. A half float would round an integer, or overflow. */
export function operandTypeOf(common: DType, operands: readonly { readonly dtype: DType }[]): DType {
  return isHalf(common) && operands.some(({ dtype }) => isInteger(dtype)) ? computeTypeOf(common) : common;
}

/** The float or complex type that values of a type are computed in by `sqrt`, `div` and the like. */
export function inexactOf(dtype: DType): AnyFloat | ComplexType {
  return isInexact(dtype) ? dtype : defaultFloat;
}

export function checkReal(operation: string, dtype: DType): void {
  if (isComplex(dtype))
    throw new DTypeError(`${operation}: it takes real values, not ${dtype}: pass .re, .im or abs()`);
}

/** The float that a library computes in and returns: `float32` for a half, and the default float for integers. */
export function workingFloatOf(operation: string, dtype: DType): FloatType {
  checkReal(operation, dtype);
  return computeTypeOf(inexactOf(dtype) as AnyFloat);
}

export function isSingle(dtype: DType): boolean {
  return isFloat(dtype) && rowOf(dtype).bytes === 4;
}

export function isUnsigned(dtype: DType): boolean {
  return rowOf(dtype).kind === 'unsigned';
}

/** Whether a type is the widest real float, so that none is left to refine a result in. */
export function isDouble(dtype: DType): boolean {
  return isFloat(dtype) && rowOf(dtype).bytes === 8;
}

export function checkDType(operation: string, dtype: unknown): DType {
  if (dtypes.includes(dtype as DType)) return dtype as DType;
  throw new DTypeError(`${operation}: ${describeValue(dtype)} is not a type: use one of ${dtypes.join(', ')}`);
}
