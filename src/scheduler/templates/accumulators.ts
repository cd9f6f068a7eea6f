import { countUpTo } from '../../core/counts.ts';
import { type DType, isInexact, rangeOf } from '../../core/dtype.ts';
import { findsPosition } from '../../expr/reductions.ts';
import type { Builder } from '../../kernel/builder.ts';
import { inEachPart } from '../../kernel/emulation/complex.ts';
import type { Value } from '../../kernel/value.ts';
import { type ReduceTerm, isSummand } from '../terms/term.ts';
import type { Emitter } from './emitter.ts';
import type { Frame } from './frame.ts';

/** What a reduction knows so far: a value and, for `argmin` and `argmax`, where it was. The last is the answer. */
export type State = readonly Value[];

export interface Accumulator {
  /** The state before any element. */
  empty(lanes: number): State;
  /** Takes in the element at a frame, but for lanes that `valid` rules out. Along one loop, elements come in order. */
  take(state: State, frame: Frame, valid?: Value): State;
  merge(a: State, b: State): State;
}

export const combining = { sum: 'add', prod: 'mul', min: 'minimum', max: 'maximum', any: 'or', all: 'and' } as const;

export function identityOf(k: Builder, reducer: ReduceTerm['form']['reducer'], dtype: DType, lanes: number): Value {
  if (reducer === 'sum' || reducer === 'any') return k.literal(dtype, 0, lanes);
  if (reducer === 'prod' || reducer === 'all') return k.literal(dtype, 1, lanes);
  return inEachPart(k, dtype, rangeOf(dtype)[reducer === 'min' || reducer === 'argmin' ? 1 : 0], lanes);
}

/** Whether `argmin` or `argmax` prefers `a`. NaN beats every number, as in NumPy. */
export function beats(reducer: ReduceTerm['form']['reducer'], a: Value, b: Value): Value {
  if (!isInexact(a.dtype)) return reducer === 'argmin' ? a.lt(b) : a.gt(b);
  return (reducer === 'argmin' ? a.ge(b) : a.le(b)).or(b.isNaN()).not();
}

export function accumulatorFor(emitter: Emitter, { form: { reducer }, operands }: ReduceTerm): Accumulator {
  const [body, position] = operands;
  const { k } = emitter;
  const identity = (lanes: number): Value => identityOf(k, reducer, body.dtype, lanes);
  const element = (frame: Frame, valid?: Value): Value => {
    const value = emitter.value(body, frame);
    return valid ? valid.select(value, identity(1)) : value;
  };

  if (!findsPosition(reducer)) {
    const combine = combining[reducer as keyof typeof combining];
    return {
      empty: (lanes) => [identity(lanes)],
      take: ([total], frame, valid) => {
        if (!isSummand(body)) return [total[combine](element(frame, valid))];
        const [a, b] = body.operands.map((factor) => emitter.value(factor, frame));
        return [valid ? valid.select(a.mad(b, total), total) : a.mad(b, total)];
      },
      merge: ([a], [b]) => [a[combine](b)],
    };
  }

  const choose = (second: Value, a: State, b: State): State => a.map((value, i) => second.select(b[i], value));
  const merge = (a: State, b: State): State =>
    choose(beats(reducer, b[0], a[0]).or(beats(reducer, a[0], b[0]).not().and(b[1].lt(a[1]))), a, b);
  return {
    // Position 0 can win only if every element equals the identity, and then it is the answer.
    empty: (lanes) => [identity(lanes), k.literal('int32', 0, lanes)],
    take: (state, frame, valid) => {
      const place = emitter.value(position, frame);
      const value = element(frame, valid);
      if (position.form.kind === 'affine') return choose(beats(reducer, value, state[0]), state, [value, place]);
      return merge(state, [value, valid ? valid.select(place, 0) : place]);
    },
    merge,
  };
}

/** Merges the lanes of a state as vectors, since a CPU's scalar choices are branches. */
export function mergeLanes(state: State, merge: Accumulator['merge']): State {
  const { builder, lanes } = state[0];
  const picked = (from: State, count: number, laneAt: (place: number) => number): State =>
    from.map((value) => builder.pack(countUpTo(count).map((place) => value.lane(laneAt(place)))));
  let merged = state;
  for (let half = lanes / 2; half >= 1; half /= 2) {
    const width = Math.max(half, 2);
    merged = merge(
      picked(merged, width, (place) => place % half),
      picked(merged, width, (place) => half + (place % half)),
    );
  }
  return merged.map((value) => value.lane(0));
}

/** Merges neighbours pairwise. */
export function mergeAll<T>(items: readonly T[], merge: (a: T, b: T) => T): T {
  if (items.length === 1) return items[0];
  const half = Math.ceil(items.length / 2);
  return merge(mergeAll(items.slice(0, half), merge), mergeAll(items.slice(half), merge));
}
