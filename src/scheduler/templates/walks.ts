// The ways in which a team goes through its part of a nest.
import { countUpTo } from '../../core/counts.ts';
import type { Value } from '../../kernel/value.ts';
import type { Limit } from '../terms/limits.ts';
import type { Axis, Term } from '../terms/term.ts';
import { outerReductions } from './access.ts';
import type { Emitter } from './emitter.ts';
import { type Binding, type Frame, onePoint } from './frame.ts';
import { countBelow, writtenOutSteps } from './loops.ts';
import { streamReductions } from './streaming.ts';
import type { Team } from './team.ts';

/** How a team walks one axis of the nest. */
export interface Walk {
  readonly axis: Axis;
  readonly lanes: number;
  /** Vectors for each member. Without it the team takes the whole axis, which is then a row. */
  readonly steps?: number;
  /** The last vector may run on into the padding of its buffers. */
  readonly spills: boolean;
  /** As in a `Binding`. */
  readonly straddles?: boolean;
}

/** A team that has found its place in the launch. */
export interface Sweep {
  readonly emitter: Emitter;
  readonly team: Team;
  /** The team's piece of each axis that the launch cuts. */
  readonly pieces: ReadonlyMap<Axis, Value>;
  /** Stands at the team's point of the axes that it does not walk. */
  readonly outer: Frame;
  /** Computes at a frame now, and gives the function that stores. All loads can so go ahead of all stores. */
  prepare(frame: Frame, valid?: Value): () => void;
}

/** A team's elements of the walked axis. Offsets count from the first of them. */
interface Share {
  readonly start: Value;
  /** From the first to the end of the axis. */
  readonly remaining: Value;
  /** The offset of this member's first vector. */
  readonly own: Value;
  at(offset: Value, frame?: Frame): Frame;
}

/** The elements of the walked axis in one team's piece, unless a team takes the whole axis. */
export function spanOf({ lanes, steps }: Walk, teamSize: number): number | undefined {
  return steps && teamSize * lanes * steps;
}

export function shareOf({ emitter, team, pieces, outer }: Sweep, walk: Walk): Share {
  const { axis, lanes, spills, straddles } = walk;
  const span = spanOf(walk, team.size);
  const extent = emitter.extent(axis);
  const start = span ? (pieces.get(axis) as Value).mul(span) : emitter.k.literal('int32', 0);
  const remaining = extent.sub(start);
  // Without room to spill, the last vector steps back and computes some elements twice.
  const overlaps = lanes > 1 && !spills && emitter.limits.model === 'scatter';
  return {
    start,
    remaining,
    own: team.member.mul(lanes),
    at(offset, frame = outer) {
      const base = start.add(overlaps ? offset.minimum(remaining.sub(lanes)) : offset);
      const binding: Binding = { base, lanes, aligned: !overlaps, ragged: lanes > 1 && spills, straddles };
      return frame.bind(axis, binding);
    },
  };
}

/** No axis is walked. Every member has the result, and the first stores it. */
export function storeOnePoint({ team, outer, prepare }: Sweep): void {
  prepare(outer, team.size > 1 ? team.member.eq(0) : undefined)();
}

/** A whole row that `mostSteps` vectors for each member cover, with no loop. */
export function walkShortRow({ emitter, team, outer, prepare }: Sweep, { axis, lanes }: Walk, mostSteps: number): void {
  const steps = writtenOutSteps(emitter, axis, lanes, mostSteps, team);
  const writes = steps.map(({ binding, valid }) => prepare(outer.bind(axis, binding), valid?.lane(0)));
  writes.forEach((write) => write());
}

/** A piece in so many steps, with no loop. A step past the end computes the last vector again, and stores nothing. */
export function walkInSteps(sweep: Sweep, walk: Walk, steps: number): void {
  const { team, prepare } = sweep;
  const { remaining, own, at } = shareOf(sweep, walk);
  const lastVector = remaining.sub(1).bitAnd(-walk.lanes);
  const writes = countUpTo(steps).map((step) => {
    const offset = own.add(step * team.size * walk.lanes);
    return prepare(at(offset.minimum(lastVector)), offset.lt(remaining));
  });
  writes.forEach((write) => write());
}

/** A piece or a whole row, in a loop. The reductions under `streamed` are taken first, in a loop around the walk. */
export function walkInLoop(sweep: Sweep, walk: Walk, streamed?: readonly Term[]): void {
  const { emitter, team, outer, prepare } = sweep;
  const { lanes } = walk;
  const span = spanOf(walk, team.size);
  const { remaining, own, at } = shareOf(sweep, walk);
  const each = (visit: (offset: Value) => void): void =>
    emitter.k.for(own, span ? remaining.minimum(span) : remaining, team.size * lanes, visit);
  const recall = streamed && streamReductions(emitter, outerReductions(streamed), outer, { lanes, each, at });
  each((offset) => {
    const frame = at(offset);
    recall?.(offset, frame);
    prepare(frame)();
  });
}

/** A piece on a CPU, in whole vectors and then in single elements, so that none is computed twice, nor any past `bounds`. */
export function walkEachOnce(sweep: Sweep, walk: Walk, bounds: readonly Limit[] = []): void {
  const { emitter, outer, prepare } = sweep;
  const { axis, lanes } = walk;
  const { start, remaining } = shareOf(sweep, walk);
  const length = bounds.reduce(
    (longest, limit) => {
      const end = emitter.value(limit.length, outer);
      if (limit.axis === axis) return countBelow(end, { start, count: longest });
      return (outer.bindingOf(limit.axis) as Binding).base.lt(end).select(longest, 0);
    },
    remaining.minimum(spanOf(walk, 1) as number),
  );
  const rest = start.add(length.bitAnd(-lanes));
  emitter.k.for(start, rest, lanes, (base) =>
    prepare(outer.bind(axis, { base, lanes, aligned: true, ragged: false }))(),
  );
  if (lanes > 1) emitter.k.for(rest, start.add(length), 1, (base) => prepare(outer.bind(axis, onePoint(base)))());
}
