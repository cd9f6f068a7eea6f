// A conversion between any two types, in terms of the few that the IR has.
import {
  type DType,
  type HalfType,
  bytesPerElement,
  computeTypeOf,
  isBool,
  isComplex,
  isFloat,
  isInteger,
  isNarrow,
  kindOf,
  partOf,
  precisionOf,
} from '../core/dtype.ts';
import type { Value } from './value.ts';

export function convert(value: Value, dtype: DType): Value {
  const { builder: k, dtype: from, lanes } = value;
  if (dtype === from) return value;
  if (isBool(dtype)) return value.ne(0);
  if (isBool(from)) return value.select(k.literal(dtype, 1), 0);
  if (isComplex(dtype)) {
    const part = partOf(dtype);
    if (!isComplex(from)) return k.complex(value.convert(part), 0);
    return k.complex(value.re().convert(part), value.im().convert(part));
  }
  if (isComplex(from)) throw new TypeError(`${from} does not convert to ${dtype}`);
  if (!isNarrow(dtype)) return k.pure(dtype, lanes, { kind: 'convert', operand: value.register }, [value]);
  if (isInteger(dtype)) return wrapped(value.convert(computeTypeOf(dtype)), dtype);
  const half = dtype as HalfType;
  const float = isFloat(from) ? value : roundedToOdd(value, half).convert('float32');
  return k.pure(half, lanes, { kind: 'roundToHalf', half, operand: float.register }, [float]);
}

function wrapped(value: Value, dtype: DType): Value {
  const bits = 8 * bytesPerElement(dtype);
  return kindOf(dtype) === 'signed' ? value.shiftLeft(32 - bits).shiftRight(32 - bits) : value.bitAnd(2 ** bits - 1);
}

/** An integer that a `float32` holds and that has the same nearest half float, so that two roundings act as one. */
function roundedToOdd(value: Value, half: HalfType): Value {
  // What a `float32` cannot hold overflows a `float16` anyway.
  if (half === 'float16') return value;
  const [exact, kept] = [precisionOf('float32'), precisionOf(half) + 2];
  const size = value.convert('float32').abs();
  let dropped = value.builder.literal(value.dtype, 0);
  for (let bits = exact; bits < 8 * bytesPerElement(value.dtype); bits += exact - kept) {
    dropped = size.ge(2 ** bits).select(2 ** (bits - kept) - 1, dropped);
  }
  const sticky = value.bitAnd(dropped).add(dropped).bitOr(value);
  return sticky.bitOr(dropped).bitXor(dropped);
}
