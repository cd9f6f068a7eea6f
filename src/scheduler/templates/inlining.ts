// What the primitives that are inlined into a kernel ask of its layout.
import { isAligned, strideAlong } from '../terms/indexing.ts';
import { type Axis, type Term, inlinedUnder, termsUnder } from '../terms/term.ts';
import type { TuningOf } from './parameters.ts';

/** Whether a term is an inlined call that can give its elements along an axis as aligned vectors. */
export function givesVectors({ form, operands }: Term, axis: Axis, lanes: number): boolean {
  if (form.kind !== 'inlined' || form.body.laneAxis === undefined) return false;
  return operands.every((place, i) =>
    i === form.body.laneAxis
      ? strideAlong(place, axis) === 1 && isAligned(place, axis, lanes) && place.low >= 0 && place.high < form.shape[i]
      : !place.free.includes(axis),
  );
}

/** Whether lanes along an axis would only repeat the code of some inlined call. */
export function repeatsInlined(roots: readonly Term[], axis: Axis, lanes: number): boolean {
  return termsUnder(roots).some(
    (term) => term.form.kind === 'inlined' && term.free.includes(axis) && !givesVectors(term, axis, lanes),
  );
}

/** The parameters of the dearest inlined call that has any. */
export function inlinedTuning(roots: readonly Term[]): TuningOf<'sparse'> | undefined {
  const tuned = inlinedUnder(roots).filter(({ body }) => body.tuning);
  return tuned.sort((a, b) => b.cost - a.cost)[0]?.body.tuning;
}
