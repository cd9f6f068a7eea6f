// A padded axis has a true length that comes with each run, and masks keep its padding out of sums and stores. A loop that
// knows of such a mask can stop at the true length.
import { isComplex } from '../../core/dtype.ts';
import { partsOf } from './indexing.ts';
import { type Axis, type ReduceTerm, type Term, isSummand } from './term.ts';

/** A condition that holds for the points of an axis below `length`, which is the same at all points. */
export interface Limit {
  readonly axis: Axis;
  readonly length: Term;
}

const applies = ({ form }: Term, operator: string): boolean => form.kind === 'apply' && form.operator === operator;

function limitOf(condition: Term): Limit | undefined {
  if (!applies(condition, 'lt')) return undefined;
  const [index, length] = condition.operands;
  const { offset, parts } = partsOf(index);
  if (offset !== 0 || parts.length !== 1 || length.free.length + length.height > 0) return undefined;
  const [[{ form }, scale]] = parts;
  return form.kind === 'axis' && scale === 1 ? { axis: form.axis, length } : undefined;
}

/** The limits that together make up a condition, if it holds nothing else. */
export function limitsOf(condition: Term): Limit[] | undefined {
  const tests = applies(condition, 'and') ? condition.operands.map(limitsOf) : [[limitOf(condition)]];
  const limits = tests.flat();
  return limits.every((limit) => limit !== undefined) ? limits : undefined;
}

/** The limit up to which a `where` takes its first branch. */
export function maskOf(term: Term): Limit | undefined {
  return applies(term, 'where') ? limitOf(term.operands[0]) : undefined;
}

/** The length of an axis past which some sums only add -0, which changes no bit of them. */
export function summedLength(sums: readonly ReduceTerm[], axis: Axis): Term | undefined {
  const lengthOf = (factor: Term, place: number): Term | undefined => {
    const mask = maskOf(factor);
    if (mask?.axis !== axis || isComplex(factor.dtype)) return undefined;
    const { form } = factor.operands[2];
    return form.kind === 'constant' && Object.is(form.value, place === 0 ? -0 : 0) ? mask.length : undefined;
  };
  const lengths = sums.flatMap(({ form, operands: [body] }) =>
    form.reducer === 'sum' ? (isSummand(body) ? body.operands : [body]).map(lengthOf) : [undefined],
  );
  return lengths.every((length) => length === lengths[0]) ? lengths[0] : undefined;
}
