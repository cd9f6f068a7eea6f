// What each type holds, and how a value is rounded or wrapped to it. Nothing here comes from the library's table of types.
import type { DType } from '../../src/core/dtype.ts';

interface Format {
  readonly bits: number;
  /** The bits of the significand, with its leading 1. */
  readonly precision: number;
  readonly greatestExponent: number;
}

const formats: Partial<Record<DType, Format>> = {
  float16: { bits: 16, precision: 11, greatestExponent: 15 },
  bfloat16: { bits: 16, precision: 8, greatestExponent: 127 },
  float32: { bits: 32, precision: 24, greatestExponent: 127 },
  float64: { bits: 64, precision: 53, greatestExponent: 1023 },
};

// prettier-ignore
const widths: Partial<Record<DType, number>> = {
  int8: 8, int16: 16, int32: 32, int64: 64, uint8: 8, uint16: 16, uint32: 32, uint64: 64,
};

const parts: Partial<Record<DType, DType>> = { complex64: 'float32', complex128: 'float64' };

export const complexTypes = Object.keys(parts) as readonly DType[];
export const floatTypes = Object.keys(formats) as readonly DType[];
export const integerTypes = Object.keys(widths) as readonly DType[];

export const formatOf = (dtype: DType): Format => formats[dtype] as Format;
export const isFloatType = (dtype: DType): boolean => dtype in formats;
export const isComplexType = (dtype: DType): boolean => dtype in parts;
export const isInexactType = (dtype: DType): boolean => isFloatType(dtype) || isComplexType(dtype);
/** A real type is its own. */
export const partTypeOf = (dtype: DType): DType => parts[dtype] ?? dtype;
export const isIntegerType = (dtype: DType): boolean => dtype in widths;
export const isHalfType = (dtype: DType): boolean => formats[dtype]?.bits === 16;
export const isSignedType = (dtype: DType): boolean => dtype[0] === 'i';
export const widthOf = (dtype: DType): number =>
  isComplexType(dtype) ? 2 * widthOf(partTypeOf(dtype)) : (widths[dtype] ?? formats[dtype]?.bits ?? 1);

/** The least and the greatest value of an integer type, or of `bool`. */
export function endsOf(dtype: DType): readonly [bigint, bigint] {
  const count = 1n << BigInt(widthOf(dtype));
  return isSignedType(dtype) ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

export function wrapInteger(dtype: DType, value: bigint): bigint {
  if (dtype === 'bool') return value === 0n ? 0n : 1n;
  return isSignedType(dtype) ? BigInt.asIntN(widthOf(dtype), value) : BigInt.asUintN(widthOf(dtype), value);
}

/** A float cut towards 0, and held within an integer type's ends. NaN is 0. */
export function saturate(dtype: DType, value: number): bigint {
  const [low, high] = endsOf(dtype);
  return value <= low ? low : value >= high ? high : BigInt(Math.trunc(value) || 0);
}

export const isNegative = (x: number): boolean => x < 0 || Object.is(x, -0);
export const copySign = (x: number, sign: number): number => (isNegative(sign) ? -Math.abs(x) : Math.abs(x));

export function roundToEven(x: number): number {
  const below = Math.floor(x);
  return copySign(x - below > 0.5 || (x - below === 0.5 && below % 2 !== 0) ? below + 1 : below, x);
}

/** The exponent of a magnitude, which for a subnormal is that of the least normal float. */
function exponentIn({ greatestExponent }: Format, size: number): number {
  const nearest = Math.round(Math.log2(size));
  return Math.max(nearest - Number(2 ** nearest > size), 1 - greatestExponent);
}

const gapAt = (format: Format, size: number): number => 2 ** exponentIn(format, size) * 2 ** (1 - format.precision);

/** The nearest float of a type, with ties to even. */
export function roundFloat(dtype: DType, value: number): number {
  if (!isHalfType(dtype) || !Number.isFinite(value)) return dtype === 'float32' ? Math.fround(value) : value;
  const format = formatOf(dtype);
  const gap = gapAt(format, Math.abs(value));
  const rounded = roundToEven(value / gap) * gap;
  return Math.abs(rounded) < 2 ** (format.greatestExponent + 1) ? rounded : rounded * Infinity;
}

/** The same for an integer. Its lowest 12 bits count only as one sticky bit, so that it is rounded once. */
export function roundInteger(dtype: DType, value: bigint): number {
  if (dtype === 'float64' || Number.isSafeInteger(Number(value))) return roundFloat(dtype, Number(value));
  return roundFloat(dtype, Number((value & 0xfffn) === 0n ? value : (value & ~0xfffn) | 0x1000n));
}

/** The bits of a float that the type holds, and that is not NaN. */
export function bitsOfFloat(dtype: DType, value: number): bigint {
  const format = formatOf(dtype);
  const { bits, precision, greatestExponent } = format;
  const [size, fraction] = [Math.abs(value), BigInt(precision - 1)];
  const magnitude = Number.isFinite(size)
    ? (BigInt(exponentIn(format, size) + greatestExponent - 1) << fraction) + BigInt(size / gapAt(format, size))
    : BigInt(2 * greatestExponent + 1) << fraction;
  return magnitude | (BigInt(isNegative(value)) << BigInt(bits - 1));
}

export function floatOfBits(dtype: DType, given: bigint): number {
  const { bits, precision, greatestExponent } = formatOf(dtype);
  const field = Number(BigInt.asUintN(bits - 1, given) >> BigInt(precision - 1));
  const fraction = Number(BigInt.asUintN(precision - 1, given)) / 2 ** (precision - 1);
  const sign = BigInt.asIntN(bits, given) < 0n ? -1 : 1;
  if (field > 2 * greatestExponent) return fraction === 0 ? sign * Infinity : NaN;
  return sign * (Number(field > 0) + fraction) * 2 ** (Math.max(field, 1) - greatestExponent);
}
