// A CPU has too few registers to keep a row. What one pass over it computed at some cost, as softmax does its
// exponentials, waits in the row's own place in the output until the last pass needs it again.
import { indexAlong, strideAlong } from '../terms/indexing.ts';
import type { Nest } from '../terms/nest.ts';
import { substitution } from '../terms/rewrite.ts';
import { type Term, type Terms, costOf, isReduction, termsUnder } from '../terms/term.ts';
import { outerReductions } from './access.ts';
import type { Walk } from './walks.ts';

export interface Parking {
  /** The term as the last pass has it. */
  readonly needed: Term;
  /** The same in the reduction that computes it first, and where that puts it. */
  readonly computed: Term;
  readonly address: Term;
}

/** Less work than this is repeated faster than it is stored and loaded. */
const leastWork = 12;

export function findParking(terms: Terms, nest: Nest, { axis, lanes }: Walk): Parking | undefined {
  const [{ target, address, value, when }] = nest.stores;
  // A last vector that stuck out would write into the next row, and one that stepped back would find its place taken.
  if (nest.stores.length > 1 || when || axis.extent % lanes !== 0 || strideAlong(address, axis) !== 1) return undefined;
  const candidates = termsUnder([value], (term) => !isReduction(term)).filter(
    (term) => term.dtype === target.dtype && term.free.includes(axis),
  );
  for (const needed of candidates.toReversed()) {
    const own = termsUnder([needed], (term) => term.free.includes(axis)).filter((term) => term.free.includes(axis));
    if (own.some(isReduction) || own.reduce((work, term) => work + costOf(term), 0) < leastWork) continue;
    for (const { form, operands, free } of outerReductions([value])) {
      if (form.axes.length > 1 || form.axes[0].extent !== axis.extent || free.includes(axis)) continue;
      const moved = substitution(terms, new Map([[axis, indexAlong(terms, form.axes[0])]]));
      const computed = moved(needed);
      if (operands[0] === computed) return { needed, computed, address: moved(address) };
    }
  }
  return undefined;
}
