// The kernel for a nest on a device whose items store anywhere: elementwise work, reductions and row-wise chains.
import type { DeviceLimits } from '../../backends/device.ts';
import { countUpTo } from '../../core/counts.ts';
import type { Value } from '../../kernel/value.ts';
import { type Nest, rootsOf } from '../terms/nest.ts';
import type { Axis, Term } from '../terms/term.ts';
import { outerReductions } from './access.ts';
import { Emitter } from './emitter.ts';
import { type Binding, type Frame, onePoint } from './frame.ts';
import { cellsOf, frameAt, locate } from './grid.ts';
import type { Invocation } from './launch.ts';
import { writtenOutSteps } from './loops.ts';
import type { Parking } from './parking.ts';
import { type LoopStyle, emitReductions } from './reduction-loops.ts';
import { streamReductions } from './streaming.ts';
import { Team } from './team.ts';

/** How a team walks one axis of the nest. */
export interface Walk {
  readonly axis: Axis;
  readonly lanes: number;
  /** Vectors for each member. Without it the team takes the whole axis, which is then a row. */
  readonly steps?: number;
  /** The last vector may run on into the padding of its buffers. */
  readonly spills: boolean;
  /** The steps go down this axis and not along the walk, so that a stencil finds the rows beside its own in the cache. */
  readonly down?: Axis;
}

/** How a nest is laid over a launch. A team takes one point of every axis that it does not walk. */
export interface Layout {
  readonly groupSize: number;
  readonly teamSize: number;
  readonly walk?: Walk;
  readonly style: LoopStyle;
  readonly parking?: Parking;
  /** The loop of the nest's reductions goes outside the walk. */
  readonly streams?: boolean;
}

export function sweepKernel(
  nest: Nest,
  { groupSize, teamSize, walk, style, parking, streams }: Layout,
  limits: DeviceLimits,
): Invocation {
  const emitter = new Emitter(limits);
  const { k } = emitter;
  const team = new Team(k, teamSize, groupSize);
  const span = walk?.steps && teamSize * walk.lanes * (walk.down ? 1 : walk.steps);
  const others = nest.axes.filter((axis) => axis !== walk?.axis);
  const pointsPerTeam = (axis: Axis): number =>
    (axis === walk?.axis ? span : axis === walk?.down ? walk.steps : 1) ?? 1;
  const directions = (span ? nest.axes : others).map((axis) => ({
    axis,
    count: Math.ceil(axis.extent / pointsPerTeam(axis)),
  }));

  // A team past the end repeats the last one's work, since it must reach the barriers, and stores nothing.
  const cells = cellsOf(directions);
  const last = teamSize < groupSize ? emitter.size('last team', cells - 1) : undefined;
  const active = last && team.id.le(last);
  const pieces = locate(emitter, last ? team.id.minimum(last) : team.id, directions);
  const outer = frameAt(pieces, others);
  const roots = rootsOf(nest);
  const [{ target, address }] = nest.stores;
  const onElement =
    parking &&
    ((value: Term, frame: Frame): void => {
      if (value === parking.computed) emitter.prepareStore({ target, address: parking.address, value }, frame)();
    });
  emitReductions(emitter, roots, outer, { ...style, onElement }, span || teamSize === 1 ? undefined : team);

  /** Computes at a frame now, and gives the function that stores. All loads can so go ahead of all stores. */
  const prepare = (frame: Frame, valid?: Value): (() => void) => {
    emitReductions(emitter, roots, frame, walk?.steps ? style : { ...style, writtenOut: 0 });
    if (parking) frame.valuesFor(parking.needed).set(parking.needed, emitter.load(target, address, frame));
    const writes = nest.stores.map((store) => emitter.prepareStore(store, frame));
    const writeAll = (): void => writes.forEach((write) => write());
    const condition = valid && active ? valid.and(active) : (valid ?? active);
    return condition ? () => k.if(condition, writeAll) : writeAll;
  };

  if (!walk) {
    prepare(outer, teamSize > 1 ? team.member.eq(0) : undefined)();
  } else if (!span && teamSize > 1 && walk.axis.extent <= teamSize * walk.lanes * style.writtenOut) {
    const steps = writtenOutSteps(emitter, walk.axis, walk.lanes, style.writtenOut, team);
    const writes = steps.map(({ binding, valid }) => prepare(outer.bind(walk.axis, binding), valid?.lane(0)));
    writes.forEach((write) => write());
  } else {
    const { axis, lanes, steps, spills, down } = walk;
    const extent = emitter.extent(axis);
    const start = span ? (pieces.get(axis) as Value).mul(span) : k.literal('int32', 0);
    const remaining = extent.sub(start);
    const own = team.member.mul(lanes);
    const at = (offset: Value, frame: Frame = outer): Frame => {
      // Without room to spill, the last vector steps back and computes some elements twice.
      const overlaps = lanes > 1 && !spills && limits.model === 'scatter';
      const base = start.add(overlaps ? offset.minimum(remaining.sub(lanes)) : offset);
      const binding: Binding = { base, lanes, aligned: !overlaps, ragged: lanes > 1 && spills };
      return frame.bind(axis, binding);
    };
    if (steps && limits.model === 'group') {
      const lastVector = remaining.sub(1).bitAnd(-lanes);
      const writes = countUpTo(steps).map((step) => {
        const offset = own.add(down ? 0 : step * teamSize * lanes);
        if (!down) return prepare(at(offset.minimum(lastVector)), offset.lt(remaining));
        const row = (pieces.get(down) as Value).mul(steps).add(step);
        const frame = outer.bind(down, onePoint(row.minimum(emitter.extent(down).sub(1))));
        return prepare(at(offset.minimum(lastVector), frame), offset.lt(remaining).and(row.lt(emitter.extent(down))));
      });
      writes.forEach((write) => write());
    } else {
      const each = (visit: (offset: Value) => void): void =>
        k.for(own, span ? remaining.minimum(span) : remaining, teamSize * lanes, visit);
      const recall = streams
        ? streamReductions(emitter, outerReductions(roots), outer, { lanes, each, at })
        : undefined;
      each((offset) => {
        const frame = at(offset);
        recall?.(offset, frame);
        prepare(frame)();
      });
    }
  }
  return emitter.finish(groupSize, Math.ceil((cells * teamSize) / groupSize));
}
