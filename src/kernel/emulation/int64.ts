// The IR's integer instructions for 64 bits, on pairs of 32-bit words.
import type { FloatType } from '../../core/dtype.ts';
import type { Builder } from '../builder.ts';
import type { Operand, Value } from '../value.ts';
import { variableOf } from './variable.ts';

/** The type of a high word, which says whether the integer is signed. */
export type WordType = 'int32' | 'uint32';

/** 64 bits. `low` is a `uint32`; `high` is an `int32` in an `int64` and a `uint32` in a `uint64`. Both have one width. */
export interface Words {
  readonly high: Value;
  readonly low: Value;
}

const isSigned = (a: Words): boolean => a.high.dtype === 'int32';
const unsigned = (word: Value): Value => word.bitcast('uint32');
const filled = (like: Value, value: number): Value => like.builder.literal(like.dtype, value, like.lanes);

/** `value` wraps. */
export function literal(k: Builder, type: WordType, value: bigint, lanes: number = 1): Words {
  const word = (bits: bigint): number => Number(BigInt.asUintN(32, bits));
  return { high: k.literal(type, word(value >> 32n), lanes), low: k.literal('uint32', word(value), lanes) };
}

/** The same bits, signed or unsigned. */
export function bitcast({ high, low }: Words, type: WordType): Words {
  return { high: high.bitcast(type), low };
}

export function select(condition: Value, a: Words, b: Words): Words {
  return { high: condition.select(a.high, b.high), low: condition.select(a.low, b.low) };
}

export function add(a: Words, b: Words): Words {
  const low = a.low.add(b.low);
  return { high: a.high.add(b.high).add(low.lt(b.low).convert(a.high.dtype)), low };
}

export function sub(a: Words, b: Words): Words {
  return { high: a.high.sub(b.high).sub(a.low.lt(b.low).convert(a.high.dtype)), low: a.low.sub(b.low) };
}

/** The upper word of the product of two `uint32`, from halves of 16 bits. No partial sum overflows. */
function productHigh(a: Value, b: Value): Value {
  const [a0, a1, b0, b1] = [a, b].flatMap((word) => [word.bitAnd(0xffff), word.shiftRight(16)]);
  const first = a1.mad(b0, a0.mul(b0).shiftRight(16));
  const second = a0.mad(b1, first.bitAnd(0xffff));
  return a1.mad(b1, first.shiftRight(16)).add(second.shiftRight(16));
}

export function mul(a: Words, b: Words): Words {
  const plus = (sum: Value, high: Value, low: Value): Value => (high.known === 0 ? sum : unsigned(high).mad(low, sum));
  const high = plus(plus(productHigh(a.low, b.low), a.high, b.low), b.high, a.low);
  return { high: high.bitcast(a.high.dtype), low: a.low.mul(b.low) };
}

export function mad(a: Words, b: Words, c: Words): Words {
  return add(mul(a, b), c);
}

export function neg({ high, low }: Words): Words {
  return { high: high.bitXor(-1).add(low.eq(0).convert(high.dtype)), low: low.neg() };
}

export function abs(a: Words): Words {
  return isSigned(a) ? select(a.high.lt(0), neg(a), a) : a;
}

export function eq(a: Words, b: Words): Value {
  return a.high.eq(b.high).and(a.low.eq(b.low));
}

export function ne(a: Words, b: Words): Value {
  return a.high.ne(b.high).or(a.low.ne(b.low));
}

export function lt(a: Words, b: Words): Value {
  return a.high.eq(b.high).select(a.low.lt(b.low), a.high.lt(b.high));
}

export function le(a: Words, b: Words): Value {
  return a.high.eq(b.high).select(a.low.le(b.low), a.high.lt(b.high));
}

export function minimum(a: Words, b: Words): Words {
  return { high: a.high.minimum(b.high), low: lt(a, b).select(a.low, b.low) };
}

export function maximum(a: Words, b: Words): Words {
  return { high: a.high.maximum(b.high), low: lt(a, b).select(b.low, a.low) };
}

export function bitAnd(a: Words, b: Words): Words {
  return { high: a.high.bitAnd(b.high), low: a.low.bitAnd(b.low) };
}

export function bitOr(a: Words, b: Words): Words {
  return { high: a.high.bitOr(b.high), low: a.low.bitOr(b.low) };
}

export function bitXor(a: Words, b: Words): Words {
  return { high: a.high.bitXor(b.high), low: a.low.bitXor(b.low) };
}

/** A shift by less than a word, and the bits that it moves from one word into the other. */
interface WordShift {
  /** Whether the words first move by a whole place. */
  choose(ifFar: Words, ifNear: Words): Words;
  shift(word: Value): Value;
  spilled(word: Value): Value;
}

function wordShift(count: Operand, forward: 'shiftLeft' | 'shiftRight'): WordShift {
  const back = forward === 'shiftLeft' ? 'shiftRight' : 'shiftLeft';
  if (typeof count === 'number') {
    const part = count & 31;
    return {
      choose: (ifFar, ifNear) => (count >= 32 ? ifFar : ifNear),
      shift: (word) => word[forward](part),
      spilled: (word) => (part === 0 ? filled(unsigned(word), 0) : unsigned(word)[back](32 - part)),
    };
  }
  if (count.known !== undefined) return wordShift(count.known, forward);
  const part = unsigned(count).bitAnd(31);
  return {
    choose: (ifFar, ifNear) => select(count.gt(31), ifFar, ifNear),
    shift: (word) => word[forward](part.bitcast(word.dtype)),
    // In two steps, since no shift may be by 32.
    spilled: (word) => unsigned(word)[back](1)[back](part.bitXor(31)),
  };
}

/** `count` is a 32-bit integer in 0..63. */
export function shiftLeft({ high, low }: Words, count: Operand): Words {
  const { choose, shift, spilled } = wordShift(count, 'shiftLeft');
  return choose(
    { high: shift(low).bitcast(high.dtype), low: filled(low, 0) },
    { high: shift(high).bitOr(spilled(low).bitcast(high.dtype)), low: shift(low) },
  );
}

/** `count` is a 32-bit integer in 0..63. A signed integer keeps its sign. */
export function shiftRight({ high, low }: Words, count: Operand): Words {
  const { choose, shift, spilled } = wordShift(count, 'shiftRight');
  return choose(
    { high: extension(high), low: unsigned(shift(high)) },
    { high: shift(high), low: shift(low).bitOr(spilled(high)) },
  );
}

/** The word above this one: its sign in every bit, or 0. */
function extension(word: Value): Value {
  return word.dtype === 'int32' ? word.shiftRight(31) : filled(word, 0);
}

/** The value of an `int32` or a `uint32`, wrapped if it is negative and `type` is unsigned. */
export function fromInteger(x: Value, type: WordType): Words {
  return { high: extension(x).bitcast(type), low: unsigned(x) };
}

/** It wraps. */
export function toInteger({ low }: Words, type: WordType): Value {
  return low.bitcast(type);
}

/** Exact in `float64` until the sum rounds. In `float32` it rounds up to three times. */
function sumOfWords({ high, low }: Words, dtype: FloatType): Value {
  return high.convert(dtype).mad(2 ** 32, low.convert(dtype));
}

/** The nearest `float32` or native `float64`, with ties to even. */
export function toFloat(a: Words, dtype: FloatType): Value {
  if (dtype === 'float64') return sumOfWords(a, dtype);
  // 48 bits are two exact floats, whose sum rounds once. A longer integer first loses 16 bits to a sticky bit.
  const long = unsigned(isSigned(a) ? a.high.add(1 << 16) : a.high).ge(isSigned(a) ? 1 << 17 : 1 << 16);
  const shortened = shiftRight(a, 16);
  const sticky = a.low.bitAnd(0xffff).minimum(1);
  const kept = select(long, { high: shortened.high, low: shortened.low.bitOr(sticky) }, a);
  const [upper, lower] = [shiftRight(kept, 24).low, kept.low.bitAnd(0xffffff)].map((piece) =>
    piece.bitcast('int32').convert(dtype),
  );
  const sum = upper.mad(2 ** 24, lower);
  return sum.mul(long.select(filled(sum, 2 ** 16), 1));
}

/** For a float that is not negative. Every step is exact. */
function fromMagnitude(x: Value): Words {
  const high = x.mul(2 ** -32).trunc();
  return { high: high.convert('uint32'), low: high.mad(-(2 ** 32), x).convert('uint32') };
}

/** Truncates a `float32` or a native `float64`. The result is undefined if it does not fit. */
export function fromFloat(x: Value, type: WordType): Words {
  if (type === 'uint32') return fromMagnitude(x);
  const magnitude = bitcast(fromMagnitude(x.abs()), type);
  return select(x.lt(0), neg(magnitude), magnitude);
}

/**
 * For each type of estimate: a factor that takes off more than its roundings can add, and the steps that suffice. A step
 * leaves at most 2^-19 or 2^-49 of the quotient, plus one.
 */
const estimates = { float32: { margin: 1 - 2 ** -20, steps: 5 }, float64: { margin: 1 - 2 ** -50, steps: 3 } };

/**
 * Unsigned division by a divisor that is not 0. Operands below 2^32 take one 32-bit division. Others take a loop that
 * subtracts low estimates of the quotient, made in `float64` if the device has it.
 */
export function divide(a: Words, b: Words, device: { float64: boolean }): { quotient: Words; remainder: Words } {
  const k = a.low.builder;
  const wide = a.high.bitOr(b.high).ne(0);
  const short = wide.select(0, a.low.quotient(b.low.known ? b.low : b.low.maximum(1)));
  const quotient = variableOf(fromInteger(short, 'uint32'));
  const remainder = variableOf({ high: a.high.splat(short.lanes), low: a.low.sub(short.mul(b.low)) });
  k.if(wide.any(), () => {
    const dtype = device.float64 ? 'float64' : 'float32';
    const { margin, steps } = estimates[dtype];
    const reciprocal = k.literal(dtype, margin).div(sumOfWords(b, dtype));
    k.for(0, steps, 1, () => {
      const rest = remainder.get();
      const pending = le(b, rest);
      k.if(pending.any(), () => {
        const part = fromMagnitude(pending.select(sumOfWords(rest, dtype).mul(reciprocal).maximum(1), 0));
        quotient.set(add(quotient.get(), part));
        remainder.set(sub(rest, mul(part, b)));
      });
    });
  });
  return { quotient: quotient.get(), remainder: remainder.get() };
}
