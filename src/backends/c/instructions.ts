import { type FloatType, isFloat } from '../../core/dtype.ts';
import type { Instruction } from '../../kernel/ir.ts';
import type { InstructionSyntax } from '../source/dialect.ts';
import type { Flavour } from './flavour.ts';

function infix(operator: string): InstructionSyntax {
  return (_dtype, a, b) => `${a} ${operator} ${b}`;
}

/** Overflow of an `int` is undefined in C, so it computes as a `uint`, which wraps. */
function wrapping(operator: string): InstructionSyntax {
  return (dtype, a, b) => (dtype === 'int32' ? `(int)((uint)${a} ${operator} (uint)${b})` : `${a} ${operator} ${b}`);
}

export function instructionsOf(flavour: Flavour): Record<Instruction, InstructionSyntax> {
  const maths =
    (name: string): InstructionSyntax =>
    (dtype, ...operands) =>
      `${flavour.maths(name, dtype as FloatType)}(${operands.filter((operand) => operand !== undefined).join(', ')})`;
  const extreme =
    (name: 'minimum' | 'maximum', integer: string, operator: string): InstructionSyntax =>
    (dtype, a, b) => {
      if (!isFloat(dtype)) return `${integer}(${a}, ${b})`;
      if (dtype === 'float32' && flavour.float32Extremes) return `${flavour.float32Extremes[name]}(${a}, ${b})`;
      // `fmin` and `fmax` would drop a NaN.
      return `(${a} ${operator} ${b} || ${a} != ${a}) ? ${a} : ${b}`;
    };
  return {
    add: wrapping('+'),
    sub: wrapping('-'),
    mul: wrapping('*'),
    mad(dtype, a, b, c) {
      if (dtype === 'int32') return `(int)((uint)${a} * (uint)${b} + (uint)${c})`;
      return isFloat(dtype) && flavour.fusedMultiplyAdd ? maths('fma')(dtype, a, b, c) : `${a} * ${b} + ${c}`;
    },
    // NVIDIA's compiler can lose an integer negation that it folds into a minimum or a maximum.
    neg: (dtype, a) =>
      isFloat(dtype) ? `-${a}` : `(${dtype === 'int32' ? 'int' : 'uint'})((0u - (uint)${a}) ^ ${flavour.zero})`,
    abs(dtype, a) {
      if (isFloat(dtype)) return `${flavour.maths('fabs', dtype)}(${a})`;
      return dtype === 'int32' ? `${a} < 0 ? (int)(0u - (uint)${a}) : ${a}` : a;
    },
    minimum: extreme('minimum', 'min', '<'),
    maximum: extreme('maximum', 'max', '>'),
    div: infix('/'),
    sqrt: maths('sqrt'),
    rsqrt: maths('rsqrt'),
    floor: maths('floor'),
    ceil: maths('ceil'),
    trunc: maths('trunc'),
    round: maths('rint'),
    isNaN: (_dtype, a) => `${a} != ${a}`,
    quotient: infix('/'),
    remainder: infix('%'),
    bitAnd: infix('&'),
    bitOr: infix('|'),
    bitXor: infix('^'),
    shiftLeft: wrapping('<<'),
    shiftRight: infix('>>'),
    eq: infix('=='),
    ne: infix('!='),
    lt: infix('<'),
    le: infix('<='),
    and: infix('&&'),
    or: infix('||'),
    xor: infix('!='),
    not: (_dtype, a) => `!${a}`,
    select: (_dtype, condition, a, b) => `${condition} ? ${a} : ${b}`,
  };
}
