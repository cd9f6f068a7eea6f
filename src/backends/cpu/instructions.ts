// The IR's instructions, on scalars and on vectors. Operands are in locals, so their code may be repeated.
import { isFloat } from '../../core/dtype.ts';
import type { Instruction } from '../../kernel/ir.ts';
import { type Assembler, type Code, integer } from './assembler.ts';
import { bitcast, convert } from './conversions.ts';
import { fusedScalar, fusedVector, hasFusedMultiplyAdd, hasLaneSelect, laneSelect } from './fused.ts';
import { type Lanes, fromParts, keep, laneOf, literal, maskAs, pack, splat } from './lanes.ts';
import { op, opcodeOf, simd, vectorOp } from './opcodes.ts';

export function instruction(name: Instruction, ...operands: Lanes[]): Lanes {
  const [a, b, c] = operands;
  const { dtype, lanes } = a;
  switch (name) {
    case 'select':
      return select(a, b, c);
    case 'mad':
      if (!isFloat(dtype) || !hasFusedMultiplyAdd()) return direct('add', [direct('mul', [a, b]), c]);
      return fromParts(dtype, lanes, (i) =>
        (lanes === 1 ? fusedScalar : fusedVector)(dtype, [a.parts[i], b.parts[i], c.parts[i]]),
      );
    case 'rsqrt':
      return direct('div', [literal(dtype, lanes, 1), direct('sqrt', [a])]);
    case 'isNaN':
      return instruction('ne', a, a);
    case 'eq':
    case 'ne':
    case 'lt':
    case 'le':
      return { ...direct(name, operands), dtype: 'bool' };
    case 'and':
    case 'or':
    case 'xor':
      return direct(name, atOneWidth(a, b));
    case 'neg':
      return lanes > 1 || isFloat(dtype) ? direct(name, operands) : direct('sub', [literal(dtype, 1, 0), a]);
    case 'abs':
      if (dtype === 'uint32') return a;
      // V8 makes the mask of its own `abs` anew each time, and keeps a constant.
      if (dtype === 'float32' && lanes > 1)
        return bitcast(direct('bitAnd', [bitcast(a, 'int32'), literal('int32', lanes, 0x7fffffff)]), dtype);
      return lanes > 1 || isFloat(dtype) ? direct(name, operands) : extreme('maximum', a, instruction('neg', a));
    case 'minimum':
    case 'maximum':
      return extreme(name, a, b);
    case 'shiftLeft':
    case 'shiftRight':
      return shift(name, a, b);
    case 'quotient':
    case 'remainder':
      return divide(name, a, b);
    default:
      return direct(name, operands);
  }
}

/** A scalar `mad`, if it is fused. That takes a vector, in which a sum of products then stays from one term to the next. */
export function fusedChain(assembler: Assembler, operands: readonly Lanes[]): Lanes | undefined {
  const [{ dtype }] = operands;
  if (!isFloat(dtype) || !hasFusedMultiplyAdd()) return undefined;
  const vectors = operands.map((operand) => operand.inVector ?? splat(dtype, 2, operand.parts[0]).parts[0]);
  const vector = keep(
    assembler,
    fromParts(dtype, 2, () => fusedVector(dtype, vectors)),
  );
  return {
    ...keep(
      assembler,
      fromParts(dtype, 1, () => laneOf(vector, 0)),
    ),
    inVector: vector.parts[0],
  };
}

/** One opcode for each part. */
function direct(name: Instruction, operands: readonly Lanes[]): Lanes {
  const { dtype, lanes, wide } = operands[0];
  const opcode = opcodeOf(name, dtype, lanes);
  return fromParts(dtype, lanes, (i) => [operands.map((operand) => operand.parts[i]), opcode], wide);
}

/** Masks stay wide only if both are. */
function atOneWidth(a: Lanes, b: Lanes): Lanes[] {
  return a.wide === b.wide ? [a, b] : [maskAs(a, false), maskAs(b, false)];
}

function select(condition: Lanes, ifTrue: Lanes, ifFalse: Lanes): Lanes {
  const [a, b] = atOneWidth(ifTrue, ifFalse);
  const mask = maskAs(condition, a.wide).parts;
  const part = (i: number): Code => {
    // V8 makes a branch of a scalar select, and a scalar condition is 0 or 1 already.
    if (a.lanes === 1 && !isFloat(a.dtype) && a.literal === 1 && b.literal === 0) return mask[i];
    if (a.lanes === 1) return [a.parts[i], b.parts[i], mask[i], op.select];
    if (Object.is(ifFalse.literal, 0)) return [a.parts[i], mask[i], simd(vectorOp.and)];
    if (Object.is(ifTrue.literal, 0)) return [b.parts[i], mask[i], simd(vectorOp.andNot)];
    if (hasLaneSelect()) return laneSelect(a.parts[i], b.parts[i], mask[i]);
    return [a.parts[i], b.parts[i], mask[i], simd(vectorOp.bitSelect)];
  };
  return fromParts(a.dtype, a.lanes, part, a.wide);
}

function extreme(name: 'minimum' | 'maximum', a: Lanes, b: Lanes): Lanes {
  const { dtype, lanes } = a;
  if (lanes === 1 && !isFloat(dtype)) {
    return name === 'minimum' ? select(instruction('lt', a, b), a, b) : select(instruction('lt', a, b), b, a);
  }
  // The scalar instruction would choose between 0 and -0 in another way, and an element must be alike at every width.
  if (lanes === 1) {
    const [first, second] = [a, b].map((value) => ({ ...splat(dtype, 2, value.parts[0]), literal: value.literal }));
    const vector = extreme(name, first, second);
    return fromParts(dtype, 1, () => laneOf(vector, 0));
  }
  const isNumber = (value: Lanes): boolean => value.literal !== undefined && !Number.isNaN(value.literal);
  if (!isFloat(dtype) || isNumber(b)) return direct(name, [a, b]);
  if (isNumber(a)) return direct(name, [b, a]);
  // One of the two orders keeps a NaN, and no bits that are or-ed in can undo one. Wasm's own `min` costs twice this.
  const [forward, backward] = [direct(name, [a, b]), direct(name, [b, a])];
  return fromParts(dtype, lanes, (i) => [forward.parts[i], backward.parts[i], simd(vectorOp.or)]);
}

/** Wasm shifts all lanes alike, but a float's exponent can be set lane by lane. -2^31 fits an `int32`, and 2^31 does not. */
function minusPowerOfTwo(exponent: Lanes): Lanes {
  const { dtype, lanes } = exponent;
  const signAndExponent = direct('add', [exponent, literal(dtype, lanes, 256 + 127)]);
  return convert(bitcast(shift('shiftLeft', signAndExponent, literal(dtype, lanes, 23)), 'float32'), 'int32');
}

function shift(name: 'shiftLeft' | 'shiftRight', value: Lanes, count: Lanes): Lanes {
  const { dtype, lanes } = value;
  if (lanes > 1 && count.uniform === undefined) {
    if (name === 'shiftLeft') return direct('mul', [direct('neg', [value]), minusPowerOfTwo(count)]);
    return pack(dtype, lanes, (lane) => [laneOf(value, lane), laneOf(count, lane), opcodeOf(name, dtype, 1)]);
  }
  return fromParts(dtype, lanes, (i) => [value.parts[i], laneOf(count, 0), opcodeOf(name, dtype, lanes)]);
}

function divide(name: 'quotient' | 'remainder', a: Lanes, b: Lanes): Lanes {
  const { dtype, lanes } = a;
  if (b.literal && (b.literal & (b.literal - 1)) === 0) {
    if (name === 'remainder') return direct('bitAnd', [a, literal(dtype, lanes, b.literal - 1)]);
    return shift('shiftRight', a, literal(dtype, lanes, 31 - Math.clz32(b.literal)));
  }
  if (lanes === 1) {
    // A division that was hoisted out of an empty loop may meet a zero, which would trap.
    const divisor = b.literal ? integer(b.literal) : [b.parts, b.parts, op.isZero, op.or];
    return fromParts(dtype, 1, () => [a.parts, divisor, opcodeOf(name, dtype, 1)]);
  }
  // A float64 quotient of 32-bit integers never rounds up to the next whole number.
  const quotient = convert(direct('div', [convert(a, 'float64'), convert(b, 'float64')]), dtype);
  return name === 'quotient' ? quotient : direct('sub', [a, direct('mul', [quotient, b])]);
}
