// How a register of the IR lies in wasm values, and the moves between lanes.
import { createStorage } from '../../core/dtype.ts';
import type { NativeType } from '../../kernel/legalize/native.ts';
import { type Assembler, type Code, type ValueType, f32, f64, i32, integer, v128 } from './assembler.ts';
import { elementOpcodes, op, simd, vectorOp } from './opcodes.ts';

/**
 * A scalar is one part, and a `bool` one is 0 or 1. A vector is one v128 for every four lanes, or for every two where
 * it is `wide`, and a `bool` one is a mask. Two narrow lanes lie twice in their part, so that no lane ever holds junk.
 */
export interface Lanes {
  readonly dtype: NativeType;
  readonly lanes: number;
  /** Lanes of 64 bits: a `float64`, or a mask that came from comparing those. */
  readonly wide: boolean;
  /** The code that puts each part on the stack. */
  readonly parts: readonly Code[];
  /** Where all lanes are known to be equal, the code of that scalar. */
  readonly uniform?: Code;
  readonly literal?: number;
  /** For a scalar that was computed in all lanes of a vector, the code of that vector. */
  readonly inVector?: Code;
}

export function typeOf(dtype: NativeType, lanes: number): ValueType {
  if (lanes > 1) return v128;
  return dtype === 'float32' ? f32 : dtype === 'float64' ? f64 : i32;
}

export function lanesPerPart(wide: boolean): number {
  return wide ? 2 : 4;
}

/** A value made part by part. */
export function fromParts(
  dtype: NativeType,
  lanes: number,
  part: (index: number) => Code,
  wide: boolean = dtype === 'float64',
): Lanes {
  const parts: Code[] = [];
  for (let index = 0; index * lanesPerPart(wide) < lanes; index++) parts.push(part(index));
  return { dtype, lanes, wide, parts };
}

/** Computes a value into locals, so that its parts are cheap to use many times. */
export function keep(assembler: Assembler, value: Lanes): Lanes {
  const type = typeOf(value.dtype, value.lanes);
  const kept: Code[] = [];
  value.parts.forEach((part, i) => kept.push(part === value.parts[i - 1] ? kept[i - 1] : assembler.keep(type, part)));
  return { ...value, parts: kept };
}

/** Elements as they lie in a vector. */
export function bytesOf(dtype: NativeType, values: readonly number[]): number[] {
  const storage = createStorage(dtype === 'bool' ? 'int32' : dtype, values.length);
  storage.set(values);
  return [...new Uint8Array(storage.buffer)];
}

export function literal(dtype: NativeType, lanes: number, value: number): Lanes {
  const uniform =
    typeOf(dtype, 1) === i32
      ? integer(value)
      : [dtype === 'float32' ? op.float32Constant : op.float64Constant, bytesOf(dtype, [value])];
  let part = uniform;
  if (lanes > 1) {
    const elements = Array<number>(lanesPerPart(dtype === 'float64')).fill(dtype === 'bool' ? -value : value);
    part = [simd(vectorOp.constant), bytesOf(dtype, elements)];
  }
  return { ...fromParts(dtype, lanes, () => part), uniform, literal: value };
}

/** A vector of whole parts whose lanes differ. */
export function literals(dtype: NativeType, values: readonly number[]): Lanes {
  const count = lanesPerPart(dtype === 'float64');
  const elements = dtype === 'bool' ? values.map((value) => -value) : values;
  return fromParts(dtype, values.length, (i) => [
    simd(vectorOp.constant),
    bytesOf(dtype, elements.slice(i * count, (i + 1) * count)),
  ]);
}

/** Four 32-bit words out of the eight of `a` and `b`. */
export function shuffle(a: Code, b: Code, words: readonly number[]): Code {
  return [a, b, simd(vectorOp.shuffle), words.map((word) => [4 * word, 4 * word + 1, 4 * word + 2, 4 * word + 3])];
}

/** Narrow lanes from two words of each wide part. */
export function narrowed(dtype: NativeType, { lanes, parts }: Lanes, first: number, second: number): Lanes {
  return fromParts(dtype, lanes, (i) =>
    shuffle(parts[2 * i], parts[2 * i + 1] ?? parts[2 * i], [first, second, first + 4, second + 4]),
  );
}

/** Wide lanes whose halves are the lanes of two narrow values. */
export function interleaved(dtype: NativeType, low: Lanes, high: Lanes): Lanes {
  const part = (i: number): Code => shuffle(low.parts[i >> 1], high.parts[i >> 1], i % 2 ? [2, 6, 3, 7] : [0, 4, 1, 5]);
  return fromParts(dtype, low.lanes, part, true);
}

/** A mask with lanes of the given width. */
export function maskAs(mask: Lanes, wide: boolean): Lanes {
  if (mask.lanes === 1 || mask.wide === wide) return mask;
  return wide ? interleaved('bool', mask, mask) : narrowed('bool', mask, 0, 2);
}

export function anyTrue(mask: Lanes): Code {
  return [mask.parts.reduce((a, b) => [a, b, simd(vectorOp.or)]), simd(vectorOp.anyTrue)];
}

export function laneOf(value: Lanes, lane: number): Code {
  if (value.lanes === 1) return value.parts[0];
  if (value.uniform !== undefined) return value.uniform;
  const count = lanesPerPart(value.wide);
  const part = [value.parts[Math.floor(lane / count)], simd(elementOpcodes[value.dtype].extractLane)];
  if (value.dtype !== 'bool') return [part, lane % count];
  return [part, (lane % count) * (4 / count), integer(1), op.and];
}

function asLane(dtype: NativeType, scalar: Code): Code {
  return dtype === 'bool' ? [integer(0), scalar, op.sub] : scalar;
}

export function splat(dtype: NativeType, lanes: number, scalar: Code): Lanes {
  const part = lanes === 1 ? scalar : [asLane(dtype, scalar), simd(elementOpcodes[dtype].splat)];
  return { ...fromParts(dtype, lanes, () => part), uniform: scalar };
}

/** A vector that is filled a lane at a time: `start` sets all of a part, and `insert` one more lane of it. */
export function byLane(
  dtype: NativeType,
  lanes: number,
  start: (lane: number) => Code,
  insert: (part: Code, lane: number, place: number) => Code,
): Lanes {
  const count = lanesPerPart(dtype === 'float64');
  return fromParts(dtype, lanes, (i) => {
    let part = start(i * count);
    for (let place = 1; place < count; place++) {
      const lane = (i * count + place) % lanes;
      if (lane !== i * count) part = insert(part, lane, place);
    }
    return part;
  });
}

/** One lane of a vector that is no wide mask. */
export interface LanePick {
  readonly vector: Lanes;
  readonly lane: number;
}

/** A vector of other vectors' lanes, by shuffles. Those of a transposition have their first halves in common. */
export function shuffled(dtype: NativeType, picks: readonly LanePick[]): Lanes {
  const count = lanesPerPart(dtype === 'float64');
  const words = 4 / count;
  return fromParts(dtype, picks.length, (i) => {
    const sources = Array.from({ length: 4 }, (_, place) => {
      const { vector, lane } = picks[(i * count + Math.floor(place / words)) % picks.length];
      return { part: vector.parts[Math.floor(lane / count)], word: (lane % count) * words + (place % words) };
    });
    const [first, second = first, third] = new Set(sources.map(({ part }) => part));
    if (third === undefined)
      return shuffle(
        first,
        second,
        sources.map(({ part, word }) => (part === first ? word : word + 4)),
      );
    const [low, high] = [0, 2].map((place) => {
      const [a, b] = sources.slice(place);
      return shuffle(a.part, b.part, [a.word & 2, (b.word & 2) + 4, a.word | 1, (b.word | 1) + 4]);
    });
    return shuffle(
      low,
      high,
      sources.map(({ word }, place) => 2 * (word & 1) + (place & 1) + 2 * (place & 2)),
    );
  });
}

export function pack(dtype: NativeType, lanes: number, scalar: (lane: number) => Code): Lanes {
  const opcodes = elementOpcodes[dtype];
  return byLane(
    dtype,
    lanes,
    (lane) => [asLane(dtype, scalar(lane)), simd(opcodes.splat)],
    (part, lane, place) => [part, asLane(dtype, scalar(lane)), simd(opcodes.replaceLane), place],
  );
}
