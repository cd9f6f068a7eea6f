// Cuts long reductions into parts that run side by side, and leaves a short reduction of the parts' results.
import type { DType } from '../../core/dtype.ts';
import { findsPosition } from '../../expr/reductions.ts';
import { type Guards, underGuards } from '../terms/guards.ts';
import { denseAddress } from '../terms/indexing.ts';
import { type Nest, denseNest } from '../terms/nest.ts';
import type { Cut } from '../terms/order.ts';
import { type Axis, type ReduceTerm, type Share, type Slot, type Term, type Terms, extentOf } from '../terms/term.ts';

interface Split {
  /** Computes the parts. */
  readonly partial: Nest;
  /** For each reduction, the term that finishes it. */
  readonly finished: ReadonlyMap<Term, Term>;
}

interface Cutting {
  readonly cut: Cut;
  /** The parts of one result lie apart, so that neighbouring results stay neighbours. */
  readonly partsOutermost: boolean;
  /** The conditions must hold no reduction. */
  readonly guards?: Guards;
}

const withInnermost = (axes: readonly Axis[], place: number): Axis[] => [...axes.toSpliced(place, 1), axes[place]];

/** About so many parts. The innermost loop walks `innermost`, which is best cut in multiples of `granule`. */
export function cutInto(parts: number, reduced: readonly Axis[], innermost: Axis, granule: number): Cut {
  const axes = withInnermost(reduced, reduced.indexOf(innermost));
  // Outer axes go to the parts whole, until one is long enough to give the rest of them.
  let whole = 0;
  while (whole < axes.length - 1 && extentOf(axes.slice(0, whole + 1)) <= parts) whole++;
  const multiple = axes[whole] === innermost ? granule : 1;
  const length = Math.max(2, Math.ceil(extentOf(axes.slice(0, whole + 1)) / (parts * multiple)) * multiple);
  return { innermost: reduced.indexOf(innermost), whole, length };
}

/** `group` are reductions over the same axes, each with one result for every point of `kept`. */
export function splitReductions(
  terms: Terms,
  group: readonly ReduceTerm[],
  kept: readonly Axis[],
  { cut, partsOutermost, guards }: Cutting,
  scratch: (dtype: DType, size: number) => Slot,
): Split {
  const reduced = group[0].form.axes;
  const axes = withInnermost(reduced, cut.innermost);
  const whole = axes.splice(0, cut.whole);
  const count = Math.ceil(axes[0].extent / cut.length);
  const share: Share | undefined =
    count > 1 ? { axis: axes[0], length: cut.length, part: terms.axis(count) } : undefined;
  const partAxes = share ? [...whole, share.part] : whole;
  const around = (parts: readonly Axis[]): Axis[] => (partsOutermost ? [...parts, ...kept] : [...kept, ...parts]);
  const everyPart = terms.axis(extentOf(partAxes));
  const address = denseAddress(terms, around([everyPart]));
  const split = { extents: reduced.map(({ extent }) => extent), cut };

  const outputs: [Slot, Term][] = [];
  const finished = new Map<Term, Term>();
  for (const term of group) {
    const { reducer, product, origin } = term.form;
    const [body, position] = term.operands;
    const stored = (partReducer: typeof reducer): Term => {
      const form = { kind: 'reduce', reducer: partReducer, axes, share, product } as const;
      const value = terms.reduce({ ...form, origin: origin && { ...origin, split } }, body, position);
      const slot = scratch(value.dtype, extentOf(around(partAxes)));
      outputs.push([slot, underGuards(terms, value, guards?.get(term))]);
      return terms.load(slot, address);
    };
    const results = stored(reducer);
    const values = findsPosition(reducer) ? stored(reducer === 'argmin' ? 'min' : 'max') : results;
    const next = origin && { ...origin, pass: origin.pass + 1 };
    finished.set(term, terms.reduce({ kind: 'reduce', reducer, axes: [everyPart], origin: next }, values, results));
  }
  return { partial: denseNest(terms, around(partAxes), outputs), finished };
}
