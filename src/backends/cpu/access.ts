// Loads and stores of elements.
import { type DType, bytesPerElement } from '../../core/dtype.ts';
import type { AtomicOperation } from '../../kernel/ir.ts';
import { type Assembler, type Code, get, i32, integer, offsetBy, set } from './assembler.ts';
import { type Lanes, byLane, fromParts, laneOf, lanesPerPart, maskAs } from './lanes.ts';
import { atomicOp, elementOpcodes, op, opcodeOf, simd, vectorOp } from './opcodes.ts';

/** The element `index` of an array that starts `offset` bytes after the address `base`. */
export interface Place {
  readonly dtype: DType;
  readonly base: Code;
  readonly offset: number;
  readonly index: Lanes;
  /** A scalar that is added to each lane of the index. */
  readonly start?: Code;
}

function addressOf({ dtype, base, index, start }: Place, lane: number): Code {
  const bytesOf = (elements: Code): Code => [elements, integer(Math.log2(bytesPerElement(dtype))), op.shiftLeft];
  return [start === undefined ? base : [base, bytesOf(start), op.add], bytesOf(laneOf(index, lane)), op.add];
}

/** Negation takes a vector of `bool` from 0 and 1 in memory to a mask, and back. */
function recoded(value: Lanes): Lanes {
  if (value.dtype !== 'bool') return value;
  const { lanes, parts } = maskAs(value, false);
  return fromParts('bool', lanes, (i) => [parts[i], opcodeOf('neg', 'int32', lanes)]);
}

function isHalfPart(dtype: DType, lanes: number): boolean {
  return lanes * bytesPerElement(dtype) === 8;
}

export function load(place: Place, lanes: number): Lanes {
  const { dtype, offset } = place;
  const opcodes = elementOpcodes[dtype];
  if (lanes === 1) return fromParts(dtype, 1, () => [addressOf(place, 0), opcodes.load, offsetBy(offset)]);
  if (place.index.lanes > 1) return place.index.uniform === undefined ? gather(place) : loadSplat(place, lanes);
  const opcode = simd(isHalfPart(dtype, lanes) ? elementOpcodes.float64.loadSplat : vectorOp.load);
  return recoded(fromParts(dtype, lanes, (i) => [addressOf(place, 0), opcode, offsetBy(offset + 16 * i)]));
}

/** One element in every lane. */
export function loadSplat(place: Place, lanes: number): Lanes {
  const part = [addressOf(place, 0), simd(elementOpcodes[place.dtype].loadSplat), offsetBy(place.offset)];
  return recoded(fromParts(place.dtype, lanes, () => part));
}

function gather(place: Place): Lanes {
  const opcodes = elementOpcodes[place.dtype];
  const offset = offsetBy(place.offset);
  const elements = byLane(
    place.dtype,
    place.index.lanes,
    (lane) => [addressOf(place, lane), simd(opcodes.loadSplat), offset],
    (part, lane, within) => [addressOf(place, lane), part, simd(opcodes.loadLane), offset, within],
  );
  return recoded(elements);
}

export function store(place: Place, value: Lanes): Code {
  const { dtype, offset } = place;
  const opcodes = elementOpcodes[dtype];
  if (value.lanes === 1) return [addressOf(place, 0), value.parts, opcodes.store, offsetBy(offset)];
  const { lanes, parts, wide } = recoded(value);
  if (place.index.lanes > 1) {
    const count = lanesPerPart(wide);
    return Array.from({ length: lanes }, (_, lane) => {
      const part = parts[Math.floor(lane / count)];
      return [addressOf(place, lane), part, simd(opcodes.storeLane), offsetBy(offset), lane % count];
    });
  }
  if (isHalfPart(dtype, lanes)) {
    return [addressOf(place, 0), parts, simd(elementOpcodes.float64.storeLane), offsetBy(offset), 0];
  }
  return parts.map((part, i) => [addressOf(place, 0), part, simd(vectorOp.store), offsetBy(offset + 16 * i)]);
}

/** Gives what the element held. `operands` are the value, after the expected one if there is one. */
export function atomic(
  assembler: Assembler,
  operation: AtomicOperation,
  place: Place,
  operands: readonly Code[],
): Code {
  const offset = offsetBy(place.offset);
  const address = assembler.keep(i32, addressOf(place, 0));
  if (operation !== 'min' && operation !== 'max') {
    return assembler.keep(i32, [address, operands, atomicOp[operation], offset]);
  }
  // Wasm has no atomic minimum or maximum, so this swaps until the element is extreme enough.
  const seen = assembler.local(i32);
  const compared = operation === 'max' ? [get(seen), operands] : [operands, get(seen)];
  const fallsShort = [compared, opcodeOf('lt', place.dtype, 1)];
  assembler.emit(set(seen, [address, op.atomicLoad, offset]));
  assembler.if(fallsShort, () =>
    assembler.doWhile(() => {
      const expected = assembler.keep(i32, get(seen));
      assembler.emit(set(seen, [address, expected, operands, atomicOp.compareExchange, offset]));
      return [get(seen), expected, opcodeOf('ne', 'int32', 1), fallsShort, op.and];
    }),
  );
  return get(seen);
}
