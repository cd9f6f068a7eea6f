// Complex numbers as pairs of floats.
import { isComplex, partOf } from '../../core/dtype.ts';
import * as arithmetic from '../emulation/complex.ts';
import type { ComplexParts } from '../emulation/complex.ts';
import * as functions from '../emulation/complex-functions.ts';
import type { Instruction, MathsFunction } from '../ir.ts';
import { Value } from '../value.ts';
import type { Splitting } from './pairs.ts';

type Operation = (a: ComplexParts, b: ComplexParts, c: ComplexParts) => ComplexParts | Value;

const operations: Readonly<Partial<Record<Instruction | MathsFunction, Operation>>> = {
  ...arithmetic,
  ...functions,
  select: undefined,
  round: (z) => arithmetic.mapParts(z, (part) => part.round()),
};

export const complexSplitting: Splitting = {
  halvesOf: (dtype) => (isComplex(dtype) ? [partOf(dtype), partOf(dtype)] : undefined),
  split: (_, value) => [value, 0],
  scalar: (k, dtype) => [k.scalar(partOf(dtype)), k.literal(partOf(dtype), 0)],
  compute(_, expression, operands) {
    if (expression.kind === 'complex') return operands.flat();
    if (expression.kind === 'part') return [operands[0][expression.part === 're' ? 0 : 1]];
    if (!('name' in expression)) throw new TypeError(`${expression.kind} does not take complex numbers`);
    const [a, b, c] = operands.map(([re, im]) => ({ re, im }));
    const result = operations[expression.name]!(a, b, c);
    return result instanceof Value ? [result] : [result.re, result.im];
  },
};
