// Values from one type to another, by number or by bits.
import type { NativeType } from '../../kernel/legalize/native.ts';
import type { Code } from './assembler.ts';
import { type Lanes, fromParts, interleaved, laneOf, literal, narrowed, pack, shuffle, splat } from './lanes.ts';
import { op, opcodeOf, scalarConversions, simd, vectorOp } from './opcodes.ts';

function followedBy(value: Lanes, dtype: NativeType, code: Code, wide?: boolean): Lanes {
  return fromParts(dtype, value.lanes, (i) => [value.parts[i], code], wide);
}

export function convert(value: Lanes, to: NativeType): Lanes {
  const { dtype: from, lanes } = value;
  const scalar = scalarConversions[from][to];
  if (scalar === undefined) return bitcast(value, to);
  if (lanes === 1) return followedBy(value, to, scalar);
  if (to === 'float64') return widen(value);
  if (from === 'float64') return narrow(value, to);
  if (to === 'float32') {
    return followedBy(value, to, simd(from === 'int32' ? vectorOp.float32OfInt32 : vectorOp.float32OfUint32));
  }
  return followedBy(value, to, simd(to === 'int32' ? vectorOp.int32OfFloat32 : vectorOp.uint32OfFloat32));
}

function widen({ dtype, lanes, parts }: Lanes): Lanes {
  const ofInteger = dtype === 'int32' ? vectorOp.float64OfLowInt32 : vectorOp.float64OfLowUint32;
  return fromParts('float64', lanes, (i) => {
    const part = parts[i >> 1];
    return [
      i % 2 ? shuffle(part, part, [2, 3, 2, 3]) : part,
      simd(dtype === 'float32' ? vectorOp.promoteLow : ofInteger),
    ];
  });
}

function narrow(value: Lanes, to: NativeType): Lanes {
  if (to === 'float32') return narrowed(to, followedBy(value, to, simd(vectorOp.demote), true), 0, 1);
  // Adding 1.5 * 2^52 leaves a whole number in the low word, with none of the work of saturating.
  const shift = [
    opcodeOf('trunc', 'float64', 2),
    literal('float64', 2, 1.5 * 2 ** 52).parts,
    opcodeOf('add', 'float64', 2),
  ];
  return narrowed(to, followedBy(value, 'float64', shift), 0, 2);
}

export function bitcast(value: Lanes, to: NativeType): Lanes {
  const { dtype: from, lanes } = value;
  const reinterpret = from === 'float32' ? op.bitsOfFloat32 : to === 'float32' ? op.float32OfBits : [];
  const result = followedBy(value, to, lanes === 1 ? reinterpret : []);
  return value.uniform === undefined ? result : { ...result, uniform: [value.uniform, reinterpret] };
}

export function word(value: Lanes, half: 'high' | 'low'): Lanes {
  const first = half === 'high' ? 1 : 0;
  if (value.lanes > 1) return narrowed('int32', value, first, first + 2);
  const words = fromParts('int32', 4, () => splat('float64', 2, value.parts[0]).parts);
  return fromParts('int32', 1, () => laneOf(words, first));
}

export function fromWords(high: Lanes, low: Lanes): Lanes {
  if (high.lanes > 1) return interleaved('float64', low, high);
  const words = pack('int32', 2, (lane) => (lane === 0 ? low : high).parts[0]);
  const floats = fromParts('float64', 2, () => words.parts);
  return fromParts('float64', 1, () => laneOf(floats, 0));
}
