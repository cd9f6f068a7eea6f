import type { Value } from '../../kernel/value.ts';
import type { Axis, Term } from '../terms/term.ts';

/** The points of an axis that a piece of a kernel works on: `lanes` consecutive ones from `base`, which is in range. */
export interface Binding {
  readonly base: Value;
  readonly lanes: number;
  /** The base is a multiple of the lanes. */
  readonly aligned: boolean;
  /** Lanes after the first may lie past the end of the axis. */
  readonly ragged: boolean;
  /** A load takes its lanes out of the aligned vectors that hold them, which other loads may share. */
  readonly straddles?: boolean;
  /** The length of a `Limit` that holds in all lanes. */
  readonly below?: Term;
}

export function onePoint(base: Value): Binding {
  return { base, lanes: 1, aligned: true, ragged: false };
}

/** The axes bound at some place in a kernel, and the values of the terms that are known there. */
export class Frame {
  private readonly values = new Map<Term, Value>();
  private readonly bound?: { readonly parent: Frame; readonly axis: Axis; readonly binding: Binding };

  constructor(bound?: Frame['bound']) {
    this.bound = bound;
  }

  bind(axis: Axis, binding: Binding): Frame {
    return new Frame({ parent: this, axis, binding });
  }

  /** The same bindings with no values known, for code under a guard, whose values must not be used outside it. */
  detached(): Frame {
    return this.bound ? this.bound.parent.detached().bind(this.bound.axis, this.bound.binding) : new Frame();
  }

  bindingOf(axis: Axis): Binding | undefined {
    return this.bound?.axis === axis ? this.bound.binding : this.bound?.parent.bindingOf(axis);
  }

  /** The axis along which a term is a vector here, if there is one. */
  laneAxisOf(term: Term): Axis | undefined {
    return term.free.find((axis) => (this.bindingOf(axis)?.lanes ?? 1) > 1);
  }

  /** The values of the outermost frame in which a term means what it means here. */
  valuesFor(term: Term): Map<Term, Value> {
    return !this.bound || term.free.includes(this.bound.axis) ? this.values : this.bound.parent.valuesFor(term);
  }
}
