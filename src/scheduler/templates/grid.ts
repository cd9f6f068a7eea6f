import { divide } from '../../kernel/indices.ts';
import type { Value } from '../../kernel/value.ts';
import type { Axis } from '../terms/term.ts';
import type { Emitter } from './emitter.ts';
import { Frame, onePoint } from './frame.ts';

/** One direction of a launch: an axis, cut into `count` pieces. */
export interface Direction {
  readonly axis: Axis;
  readonly count: number;
}

export function pointsOf(axes: readonly Axis[]): Direction[] {
  return axes.map((axis) => ({ axis, count: axis.extent }));
}

export function cellsOf(directions: readonly Direction[]): number {
  return directions.reduce((product, { count }) => product * count, 1);
}

/** The piece of each direction in cell number `cell`. The last direction runs fastest. */
export function locate(emitter: Emitter, cell: Value, directions: readonly Direction[]): Map<Axis, Value> {
  const pieces = new Map<Axis, Value>();
  let rest = cell;
  for (const { axis, count } of directions.slice(1).reverse()) {
    const [quotient, piece] = divide(rest, emitter.size(`pieces ${axis.id}`, count));
    pieces.set(axis, piece);
    rest = quotient;
  }
  if (directions.length > 0) pieces.set(directions[0].axis, rest);
  return pieces;
}

/** A frame in which each of the axes stands at its piece. */
export function frameAt(pieces: ReadonlyMap<Axis, Value>, axes: readonly Axis[]): Frame {
  return axes.reduce((frame, axis) => frame.bind(axis, onePoint(pieces.get(axis) as Value)), new Frame());
}
