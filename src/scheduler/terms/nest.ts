import { affine, denseAddress, indexAlong, partsOf } from './indexing.ts';
import { remake, rewrite, substitution } from './rewrite.ts';
import {
  type Axis,
  type Slot,
  type Term,
  type Terms,
  costOf,
  extentOf,
  forcedPass,
  isReduction,
  lengthOf,
  slotsUnder,
  termsUnder,
} from './term.ts';

export interface Store {
  readonly target: Slot;
  readonly address: Term;
  readonly value: Term;
  /** The store happens only where this is true. */
  readonly when?: Term;
  /** It raises the element to the value, atomically. */
  readonly raises?: boolean;
  /** It reads what the stores before it have written at its point. */
  readonly inTurn?: boolean;
}

/** Stores to be made at every point of some axes, outermost first. One launch runs one nest. */
export interface Nest {
  readonly axes: readonly Axis[];
  readonly stores: readonly Store[];
}

/** A nest that fills each target with a value. */
export function denseNest(terms: Terms, axes: readonly Axis[], outputs: readonly (readonly [Slot, Term])[]): Nest {
  const address = denseAddress(terms, axes);
  return { axes, stores: outputs.map(([target, value]) => ({ target, address, value })) };
}

/** Whether a nest fills its targets whole and in order. */
export function isDense(terms: Terms, { axes, stores }: Nest): boolean {
  const dense = denseAddress(terms, axes);
  return stores.every(({ target, address, when }) => address === dense && target.size === extentOf(axes) && !when);
}

export function rootsOf({ stores }: Nest): Term[] {
  return stores.flatMap(({ address, value, when }) => (when ? [address, value, when] : [address, value]));
}

/** Whether a nest reads an array that it writes. Each of its points must then be computed exactly once. */
export function readsTarget(nest: Nest): boolean {
  const read = slotsUnder(rootsOf(nest));
  return nest.stores.some(({ target }) => read.has(target));
}

export function mapNest(nest: Nest, change: (term: Term) => Term, axes: readonly Axis[] = nest.axes): Nest {
  const stores = nest.stores.map((store) => ({
    ...store,
    address: change(store.address),
    value: change(store.value),
    when: store.when && change(store.when),
  }));
  return { axes, stores };
}

export function replaceTerms(terms: Terms, nest: Nest, replacements: ReadonlyMap<Term, Term>): Nest {
  return mapNest(
    nest,
    rewrite(terms, rootsOf(nest), (term) => replacements.get(term)),
  );
}

/** The same nest on axes of its own, which no reduction inside it binds. */
export function withFreshAxes(terms: Terms, nest: Nest): Nest {
  const fresh = nest.axes.map((axis) => terms.axis(axis.extent));
  const indices = new Map(nest.axes.map((axis, i) => [axis, indexAlong(terms, fresh[i])]));
  return mapNest(nest, substitution(terms, indices), fresh);
}

/** Removes a short axis from the nest by writing out the stores for each of its points. */
export function unrollAxis(terms: Terms, nest: Nest, axis: Axis): Nest {
  const stores = Array.from({ length: axis.extent }, (_, point) => {
    return mapNest(nest, substitution(terms, new Map([[axis, affine(terms, point)]]))).stores;
  });
  return { axes: nest.axes.filter((other) => other !== axis), stores: stores.flat() };
}

/** Writes out the stores for so many points of an axis at a time. The last strip steps back, and makes some stores again. */
export function inStrips(terms: Terms, nest: Nest, axis: Axis, rows: number): Nest {
  const strip = terms.axis(Math.ceil(axis.extent / rows));
  const start = affine(terms, 0, [[indexAlong(terms, strip), rows]]);
  const first = terms.make({ kind: 'position', length: axis.extent - rows + 1 }, 'int32', [start]);
  const within = terms.axis(rows);
  const index = affine(terms, 0, [
    [first, 1],
    [indexAlong(terms, within), 1],
  ]);
  const axes = nest.axes.map((other) => (other === axis ? strip : other));
  return unrollAxis(terms, mapNest(nest, substitution(terms, new Map([[axis, index]])), axes), within);
}

/** Merges neighbouring axes that every index walks as if they were one, so that loops are few and long. */
export function coalesce(terms: Terms, nest: Nest): Nest {
  const all = termsUnder(rootsOf(nest));
  const indices = all.filter((term) => term.form.kind === 'affine').map((term) => partsOf(term).parts);
  const walkedAsOne = (outer: Axis, inner: Axis): boolean =>
    indices.every((parts) => {
      const scaleOf = (axis: Axis): number =>
        parts.find(([{ form }]) => form.kind === 'axis' && form.axis === axis)?.[1] ?? 0;
      return scaleOf(outer) === scaleOf(inner) * inner.extent;
    });

  // The innermost axis of a run stands for the whole run, and the others become 0.
  const merged = new Map<Axis, Axis | undefined>();
  const free = all.filter(isReduction).filter((term) => !forcedPass(term));
  for (const axes of [nest.axes, ...free.map(({ form }) => form.axes)]) {
    if (axes.some((axis) => merged.has(axis))) continue;
    let extent = 1;
    axes.forEach((axis, i) => {
      extent *= axis.extent;
      if (i + 1 < axes.length && extent * axes[i + 1].extent < 2 ** 31 && walkedAsOne(axis, axes[i + 1])) {
        merged.set(axis, undefined);
        return;
      }
      if (extent > axis.extent) merged.set(axis, terms.axis(extent));
      extent = 1;
    });
  }
  if (merged.size === 0) return nest;

  const mergedAxes = (axes: readonly Axis[]): Axis[] =>
    axes.flatMap((axis) => (merged.has(axis) ? (merged.get(axis) ?? []) : axis));
  const change = rewrite(terms, rootsOf(nest), (term, operands) => {
    const { form } = term;
    if (form.kind === 'reduce') return remake(terms, term, operands, { ...form, axes: mergedAxes(form.axes) });
    if (form.kind !== 'axis' || !merged.has(form.axis)) return undefined;
    const whole = merged.get(form.axis);
    return whole ? indexAlong(terms, whole) : affine(terms, 0);
  });
  return mapNest(nest, change, mergedAxes(nest.axes));
}

/** Rough work of evaluating terms once, in additions, with the loops of their reductions. */
export function workOf(roots: readonly Term[]): number {
  return termsUnder(roots, (term) => !isReduction(term)).reduce((work, term) => {
    if (!isReduction(term)) return work + costOf(term);
    const repeated = termsUnder(term.operands, (inner) => !isReduction(inner)).filter((inner) =>
      inner.free.some((axis) => term.form.axes.includes(axis)),
    );
    const each = repeated.reduce((sum, inner) => sum + (isReduction(inner) ? workOf([inner]) : costOf(inner)), 1);
    return work + lengthOf(term.form) * each;
  }, 0);
}
