// A flattened view finds its row and column by division, and then gathers. With an axis for each, it loads whole vectors.
import { affine, divide, indexAlong } from './indexing.ts';
import { type Nest, mapNest, rootsOf } from './nest.ts';
import { rewrite } from './rewrite.ts';
import { type Terms, termsUnder } from './term.ts';

/** A shorter row costs more to find than its divisions do. */
const shortestRow = 16;

/** The nest with its innermost axis cut into rows, if it divides that axis by the length of a row. */
export function unflattened(terms: Terms, nest: Nest): Nest | undefined {
  const axis = nest.axes.at(-1);
  if (!axis) return undefined;
  const index = indexAlong(terms, axis);
  const lengths = termsUnder(rootsOf(nest)).flatMap(({ form, operands }) =>
    (form.kind === 'quotient' || form.kind === 'remainder') && operands[0] === index ? [form.divisor] : [],
  );
  const length = Math.min(...lengths);
  if (length < shortestRow || length >= axis.extent || axis.extent % length !== 0) return undefined;
  const [row, column] = [terms.axis(axis.extent / length), terms.axis(length)];
  const place = affine(terms, 0, [
    [indexAlong(terms, row), length],
    [indexAlong(terms, column), 1],
  ]);
  const change = rewrite(terms, rootsOf(nest), (term, [dividend]) => {
    const { form } = term;
    if (form.kind === 'axis') return form.axis === axis ? place : undefined;
    if ((form.kind !== 'quotient' && form.kind !== 'remainder') || term.operands[0] !== index) return undefined;
    return divide(terms, dividend, form.divisor)[form.kind === 'quotient' ? 0 : 1];
  });
  return mapNest(nest, change, [...nest.axes.slice(0, -1), row, column]);
}
