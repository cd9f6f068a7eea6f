// Complex numbers as pairs of floats.
import { isComplex, partOf } from '../../core/dtype.ts';
import type { Splitting } from './pairs.ts';

export const complexSplitting: Splitting = {
  halvesOf: (dtype) => (isComplex(dtype) ? [partOf(dtype), partOf(dtype)] : undefined),
  split: (_, value) => [value, 0],
  scalar: (k, dtype) => [k.scalar(partOf(dtype)), k.literal(partOf(dtype), 0)],
  compute(_, expression, operands) {
    if (expression.kind === 'complex') return operands.flat();
    if (expression.kind === 'part') return [operands[0][expression.part === 're' ? 0 : 1]];
    throw new TypeError(`${expression.kind} does not take complex numbers`);
  },
};
