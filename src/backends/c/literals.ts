import { type FloatType } from '../../core/dtype.ts';
import type { NativeType, StoredType } from '../../kernel/legalize/native.ts';
import type { CType, Flavour } from './flavour.ts';

/** How memory and arguments hold each type. */
// prettier-ignore
export const storedTypes: Readonly<Record<StoredType | NativeType, CType>> = {
  float32: 'float', float64: 'double', int32: 'int', uint32: 'uint', bool: 'int',
  int8: 'char', uint8: 'uchar', int16: 'short', uint16: 'ushort', float16: 'ushort',
};

export function elementType({ spellings }: Flavour, dtype: StoredType): string {
  return spellings?.[storedTypes[dtype]] ?? storedTypes[dtype];
}

/** The integer type that holds a float's bits. */
export const bitTypes: Readonly<Record<FloatType, CType>> = { float32: 'uint', float64: 'ulong' };

export function literal(flavour: Flavour, dtype: NativeType, value: number): string {
  if (dtype === 'bool') return value === 0 ? 'false' : 'true';
  if (dtype === 'uint32') return `${value}u`;
  // 2147483648 is no `int`, so neither is its negation.
  if (dtype === 'int32') return value === -(2 ** 31) ? '(-2147483647 - 1)' : value < 0 ? `(${value})` : `${value}`;
  if (!Number.isFinite(value)) return flavour.reinterpret(bitTypes[dtype], storedTypes[dtype], bitsOf(dtype, value));
  const digits = dtype === 'float32' ? float32Digits(Math.abs(value)) : `${Math.abs(value)}`;
  const text = digits + (/[.e]/.test(digits) ? '' : '.0') + (dtype === 'float32' ? 'f' : '');
  return value < 0 || Object.is(value, -0) ? `(-${text})` : text;
}

/** A float's bits as an integer literal. */
export function bitsOf(dtype: FloatType, value: number): string {
  // The bits of a NaN in JS vary with where it came from.
  if (Number.isNaN(value)) return dtype === 'float32' ? '0x7fc00000u' : '0x7ff8000000000000ul';
  return dtype === 'float32'
    ? `0x${new Uint32Array(Float32Array.of(value).buffer)[0].toString(16)}u`
    : `0x${new BigUint64Array(Float64Array.of(value).buffer)[0].toString(16)}ul`;
}

/** Few digits that mean this float32. They stay clear of a tie, which C and JS, rounding twice, could settle apart. */
function float32Digits(value: number): string {
  for (let precision = 1; precision < 9; precision++) {
    const short = Number(value.toPrecision(precision));
    if ([1 - 2 ** -50, 1 + 2 ** -50].every((nudge) => Math.fround(short * nudge) === value)) return `${short}`;
  }
  return `${Number(value.toPrecision(9))}`;
}
