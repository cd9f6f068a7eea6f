// Integers of 8 and 16 bits in a buffer of `uint32` words, the first in the lowest bits.
import { countUpTo } from '../../core/counts.ts';
import { type DType, bytesPerElement, kindOf } from '../../core/dtype.ts';
import type { Memory } from '../ir.ts';
import type { Operand, Value } from '../value.ts';

function layoutOf(dtype: DType): { bits: number; perWord: number; mask: number } {
  const bits = 8 * bytesPerElement(dtype);
  return { bits, perWord: 32 / bits, mask: 2 ** bits - 1 };
}

/** The index of an element's word, and the bit at which it starts there. */
function placeOf(dtype: DType, index: Value): { word: Value; bit: Value } {
  const { bits, perWord } = layoutOf(dtype);
  return {
    word: index.shiftRight(Math.log2(perWord)),
    bit: index
      .bitAnd(perWord - 1)
      .mul(bits)
      .bitcast('uint32'),
  };
}

function indexOfLane(index: Value, lane: number): Value {
  return index.lanes > 1 ? index.lane(lane) : index.add(lane);
}

function extracted(dtype: DType, word: Value, bit: Operand): Value {
  const { bits, mask } = layoutOf(dtype);
  const lowest = bit === 0 ? word : word.shiftRight(bit);
  if (kindOf(dtype) === 'unsigned') return lowest.bitAnd(mask);
  return lowest
    .bitcast('int32')
    .shiftLeft(32 - bits)
    .shiftRight(32 - bits);
}

export function loadPacked(memory: Memory, dtype: DType, index: Value, lanes: number, aligned: boolean): Value {
  const k = index.builder;
  const { bits, perWord } = layoutOf(dtype);
  if (index.lanes > 1 || lanes < perWord) {
    const places = countUpTo(lanes).map((lane) => placeOf(dtype, indexOfLane(index, lane)));
    return k.pack(places.map(({ word, bit }) => extracted(dtype, k.load(memory, word), bit)));
  }
  const { word, bit } = placeOf(dtype, index);
  const loaded = k.load(memory, word, lanes / perWord, aligned);
  let words = countUpTo(loaded.lanes).map((lane) => loaded.lane(lane));
  if (!aligned) {
    // Each word takes its last elements from the next. The shift is in two steps, since none may be by 32.
    const next = [...words.slice(1), k.load(memory, placeOf(dtype, index.add(lanes - 1)).word)];
    words = words.map((own, i) => own.shiftRight(bit).bitOr(next[i].shiftLeft(1).shiftLeft(bit.bitXor(31))));
  }
  return k.pack(words.flatMap((own) => countUpTo(perWord).map((place) => extracted(dtype, own, place * bits))));
}

/** An aligned vector fills whole words. Anything else shares them with other threads, and so takes atomics. */
export function storePacked(memory: Memory, dtype: DType, index: Value, value: Value, aligned: boolean): void {
  const k = index.builder;
  const { bits, perWord, mask } = layoutOf(dtype);
  const cells = value.bitcast('uint32').bitAnd(mask);
  if (aligned && index.lanes === 1 && value.lanes >= perWord) {
    const wordAt = (first: number): Value =>
      countUpTo(perWord)
        .map((place) => cells.lane(first + place))
        .reduce((word, cell, place) => word.bitOr(cell.shiftLeft(place * bits)));
    const words = countUpTo(value.lanes / perWord).map((i) => wordAt(i * perWord));
    return k.store(memory, placeOf(dtype, index).word, k.pack(words), true);
  }
  for (const lane of countUpTo(value.lanes)) {
    const { word, bit } = placeOf(dtype, indexOfLane(index, lane));
    const cell = cells.lane(lane);
    // Only bits that must be 0 are cleared, so threads that store the same value cannot undo each other.
    k.atomic('and', memory, word, cell.bitXor(mask).shiftLeft(bit).bitXor(0xffffffff));
    k.atomic('or', memory, word, cell.shiftLeft(bit));
  }
}
