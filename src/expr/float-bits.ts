// Operators that work on the bits of a float.
import { type DType, bytesPerElement, isComplex, isHalf } from '../core/dtype.ts';
import type { Builder } from '../kernel/builder.ts';
import * as half from '../kernel/emulation/half.ts';
import { isInfinite, isZero, topWord } from '../kernel/maths/format.ts';
import type { Value } from '../kernel/value.ts';

export function signBit(x: Value): Value {
  return topWord(x).lt(0);
}

export function isInf(x: Value): Value {
  return isComplex(x.dtype) ? isInfinite(x.re()).or(isInfinite(x.im())) : isInfinite(x);
}

/** Neighbouring floats of one sign have consecutive bits. */
function neighbour(k: Builder, x: Value, outwards: Value, dtype: DType): Value {
  const step = outwards.select(k.literal('int32', 1), -1);
  if (isHalf(dtype)) return half.decode(half.encode(x, dtype).add(step.bitcast('uint32')).bitAnd(0xffff), dtype);
  if (bytesPerElement(dtype) === 4) return topWord(x).add(step).bitcast(dtype);
  const low = x.word('low').add(step);
  const carries = outwards.select(low, x.word('low')).eq(0);
  return k.fromWords(topWord(x).add(carries.select(step, 0)), low);
}

export function nextAfter(k: Builder, a: Value, b: Value, dtype: DType): Value {
  const start = isZero(a).select(a.copySign(b), a);
  const next = neighbour(k, start, a.lt(b).xor(signBit(start)), dtype);
  return a.isNaN().select(a, a.eq(b).or(b.isNaN()).select(b, next));
}
