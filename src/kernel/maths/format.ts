// The layout of a float type, and the steps that read or write its bits.
import type { FloatType } from '../../core/dtype.ts';
import type { Value } from '../value.ts';
import { coefficients } from './coefficients.ts';

export interface Format {
  readonly dtype: FloatType;
  /**
   * The code is for a shading language: there is no float64, the compiler may regroup arithmetic and assume that it is
   * finite, subnormals may be flushed, and division and square roots are a few ulp off.
   */
  readonly shader: boolean;
  /** Bits of the significand, the hidden one included. */
  readonly precision: number;
  readonly bias: number;
  /** Where the exponent starts in the word that holds it. */
  readonly exponentShift: number;
  readonly constants: (typeof coefficients)[FloatType];
}

export function formatOf(dtype: FloatType, shader: boolean): Format {
  const layout =
    dtype === 'float32'
      ? { precision: 24, bias: 127, exponentShift: 23 }
      : { precision: 53, bias: 1023, exponentShift: 20 };
  return { dtype, shader, constants: coefficients[dtype], ...layout };
}

const signBit = -0x80000000;

export function constant(like: Value, value: number): Value {
  return like.builder.literal(like.dtype, value);
}

/** The 32 bits that start with the sign and the exponent. */
export function topWord(x: Value): Value {
  return x.dtype === 'float32' ? x.bitcast('int32') : x.word('high');
}

function withTopWord(x: Value, word: Value): Value {
  return x.dtype === 'float32' ? word.bitcast('float32') : x.builder.fromWords(word, x.word('low'));
}

/** The float whose other bits are zero. */
export function fromTopWord(format: Format, word: Value): Value {
  return format.dtype === 'float32' ? word.bitcast('float32') : word.builder.fromWords(word, 0);
}

/** Negates `x` where the top bit of `word` is set. */
export function flipSign(x: Value, word: Value): Value {
  return withTopWord(x, topWord(x).bitXor(word.bitAnd(signBit)));
}

export function isInfinite(x: Value): Value {
  return x.dtype === 'float32' ? topWord(x).bitAnd(~signBit).eq(0x7f800000) : x.abs().eq(Infinity);
}

export function isZero(x: Value): Value {
  return x.dtype === 'float32' ? topWord(x).bitAnd(~signBit).eq(0) : x.eq(0);
}

/** Cheaper than `minimum`, and NaN still passes. */
export function atMost(x: Value, limit: number): Value {
  return x.gt(limit).select(limit, x);
}

export function atLeast(x: Value, limit: number): Value {
  return x.lt(limit).select(limit, x);
}

/**
 * `x`, rounded here and not regrouped with what follows. A shader compiler cannot see through the integer minimum,
 * which changes nothing but the payload of one NaN.
 */
export function pinned(format: Format, x: Value): Value {
  return format.shader ? x.bitcast('int32').minimum(0x7ffffffe).bitcast('float32') : x;
}

/**
 * The integer nearest to `x` times `factor`, for a product below 2^(precision - 3), and an `int32` whose low 22 bits are those of that integer
 * plus `offset`.
 */
export function nearestInteger(
  format: Format,
  x: Value,
  factor: number,
  offset: number,
): { nearest: Value; bits: Value } {
  // Floats this large are one apart, so the sum is rounded to an integer, which its last bits spell.
  const shift = 1.5 * 2 ** (format.precision - 1) + offset;
  const shifted = pinned(
    format,
    factor === 1 ? x.add(shift) : format.shader ? x.mul(factor).add(shift) : x.mad(factor, shift),
  );
  return {
    nearest: pinned(format, shifted.sub(shift)),
    bits: x.dtype === 'float32' ? shifted.bitcast('int32') : shifted.word('low'),
  };
}

/** 2^exponent, which must be normal. */
export function powerOfTwo(format: Format, exponent: Value): Value {
  return fromTopWord(format, exponent.add(format.bias).shiftLeft(format.exponentShift));
}

/** x * 2^exponent for `x` near 1. Two steps span twice the exponent range, and only the second can round. */
export function scale(format: Format, x: Value, exponent: Value): Value {
  const half = exponent.shiftRight(1);
  return pinned(format, x.mul(powerOfTwo(format, half))).mul(powerOfTwo(format, exponent.sub(half)));
}

/** significand * 2^exponent, where the exponent is an `int32`. */
export interface Decomposed {
  readonly significand: Value;
  readonly exponent: Value;
}

/** Splits a positive normal float so that the significand lies from about `least`, in (1/2, 1], to twice that. */
export function decomposeNormal(format: Format, x: Value, least: number): Decomposed {
  const { bias, exponentShift } = format;
  const leastWord = Math.round((bias - 2 + 2 * least) * 2 ** exponentShift);
  const exponent = topWord(x).sub(leastWord).shiftRight(exponentShift);
  return { significand: withTopWord(x, topWord(x).sub(exponent.shiftLeft(exponentShift))), exponent };
}

/** As `decomposeNormal`, for subnormals too. */
export function decompose(format: Format, x: Value, least: number): Decomposed {
  const word = topWord(x);
  const subnormal = word.lt(1 << format.exponentShift);
  // The bits of a float32 subnormal count units of 2^-149, and reading them works where arithmetic would flush.
  const [raised, shift]: [Value, number] =
    x.dtype === 'float32' ? [word.convert('float32'), 149] : [x.mul(2 ** 54), 54];
  const { significand, exponent } = decomposeNormal(format, subnormal.select(raised, x), least);
  return { significand, exponent: subnormal.select(exponent.sub(shift), exponent) };
}

/** `usual`, but where `condition` holds, what `rare` gives. That costs nothing while no lane needs it. */
export function unless(condition: Value, usual: Value, rare: () => Value): Value {
  const result = usual.builder.variable(usual);
  usual.builder.if(condition, () => result.set(rare()));
  return result.get();
}
