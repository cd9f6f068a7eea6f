// Cuts long reductions into parts that run side by side, and leaves a short reduction of the parts' results.
import type { DType } from '../../core/dtype.ts';
import { findsPosition } from '../../expr/reductions.ts';
import { denseAddress } from '../terms/indexing.ts';
import { type Nest, denseNest } from '../terms/nest.ts';
import { type Axis, type ReduceTerm, type Share, type Slot, type Term, type Terms, extentOf } from '../terms/term.ts';

interface Split {
  /** Computes the parts. */
  readonly partial: Nest;
  /** For each reduction, the term that finishes it. */
  readonly finished: ReadonlyMap<Term, Term>;
}

interface Cutting {
  readonly parts: number;
  /** The axis that the innermost loop walks, and the multiple in which it is best cut. */
  readonly innermost: Axis;
  readonly granule: number;
  /** The parts of one result lie apart, so that neighbouring results stay neighbours. */
  readonly partsOutermost: boolean;
}

/** `group` are reductions over the same axes, each with one result for every point of `kept`. */
export function splitReductions(
  terms: Terms,
  group: readonly ReduceTerm[],
  kept: readonly Axis[],
  { parts, innermost, granule, partsOutermost }: Cutting,
  scratch: (dtype: DType, size: number) => Slot,
): Split {
  // Outer axes go to the parts whole, until one is long enough to give the rest of them.
  const axes = [...group[0].form.axes.filter((axis) => axis !== innermost), innermost];
  const whole: Axis[] = [];
  while (axes.length > 1 && extentOf(whole) * axes[0].extent <= parts) whole.push(axes.shift() as Axis);
  const [axis] = axes;
  const multiple = axis === innermost ? granule : 1;
  const length = Math.max(2, Math.ceil((axis.extent * extentOf(whole)) / (parts * multiple)) * multiple);
  const count = Math.ceil(axis.extent / length);
  const share: Share | undefined = count > 1 ? { axis, length, part: terms.axis(count) } : undefined;
  const partAxes = share ? [...whole, share.part] : whole;

  const partialAxes = partsOutermost ? [...partAxes, ...kept] : [...kept, ...partAxes];
  const address = denseAddress(terms, partialAxes);
  const outputs: [Slot, Term][] = [];
  const finished = new Map<Term, Term>();
  for (const term of group) {
    const { reducer } = term.form;
    const [body, position] = term.operands;
    const stored = (partReducer: typeof reducer): Term => {
      const value = terms.reduce(
        { kind: 'reduce', reducer: partReducer, axes, share, product: term.form.product },
        body,
        position,
      );
      const slot = scratch(value.dtype, extentOf(partialAxes));
      outputs.push([slot, value]);
      return terms.load(slot, address);
    };
    const results = stored(reducer);
    const values = findsPosition(reducer) ? stored(reducer === 'argmin' ? 'min' : 'max') : results;
    finished.set(term, terms.reduce({ kind: 'reduce', reducer, axes: partAxes }, values, results));
  }
  return { partial: denseNest(terms, partialAxes, outputs), finished };
}
