// The kernel for a nest on a device whose items store anywhere: elementwise work, reductions and row-wise chains.
import type { DeviceLimits } from '../../backends/device.ts';
import type { Value } from '../../kernel/value.ts';
import type { Interior } from '../terms/joins.ts';
import { limitsOf } from '../terms/limits.ts';
import { type Nest, readsTarget, rootsOf } from '../terms/nest.ts';
import type { Axis, Term } from '../terms/term.ts';
import { loadsUnder, outerReductions } from './access.ts';
import { Emitter } from './emitter.ts';
import type { Frame } from './frame.ts';
import { cellsOf, frameAt, locate } from './grid.ts';
import { walkByRegion } from './interior.ts';
import type { Emitted } from './launch.ts';
import type { Parking } from './parking.ts';
import { type LoopStyle, emitReductions } from './reduction-loops.ts';
import { Team } from './team.ts';
import {
  type Sweep,
  type Walk,
  spanOf,
  storeOnePoint,
  walkEachOnce,
  walkInLoop,
  walkInSteps,
  walkShortRow,
} from './walks.ts';

/** How a nest is laid over a launch. A team takes one point of every axis that it does not walk. */
export interface Layout {
  readonly groupSize: number;
  readonly teamSize: number;
  readonly walk?: Walk;
  readonly style: LoopStyle;
  readonly parking?: Parking;
  /** The loop of the nest's reductions goes outside the walk. */
  readonly streams?: boolean;
  /** The points that get a loop of their own. */
  readonly interior?: Interior;
  /** The nest is first cut into strips of so many rows of this axis, so that a stencil's rows share their loads. */
  readonly strips?: { readonly axis: Axis; readonly rows: number };
}

/**
 * The loads that an item starts with, so that it waits for memory once. A GPU's compiler moves none above the branch inside a
 * division or a root. More than a few would take too many registers.
 */
function earlyLoads(roots: readonly Term[]): Term[] {
  return loadsUnder(roots)
    .filter(({ operands }) => loadsUnder(operands).length === 0)
    .slice(0, 6);
}

export function sweepKernel(
  nest: Nest,
  { groupSize, teamSize, walk, style, parking, streams, interior }: Layout,
  limits: DeviceLimits,
): Emitted {
  const emitter = new Emitter(limits);
  const { k } = emitter;
  const inPlace = readsTarget(nest);
  if (inPlace) emitter.overwrite(nest.stores[0].target);
  const team = new Team(k, teamSize, groupSize, limits.localBytes);
  const span = walk && spanOf(walk, teamSize);
  const others = nest.axes.filter((axis) => axis !== walk?.axis);
  const pointsPerTeam = (axis: Axis): number => (axis === walk?.axis && span) || 1;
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
  const [{ target, address, when, inTurn }] = nest.stores;
  const onElement =
    parking &&
    ((value: Term, frame: Frame): void => {
      if (value === parking.computed) emitter.prepareStore({ target, address: parking.address, value }, frame)();
    });
  emitReductions(emitter, roots, outer, { ...style, onElement }, span || teamSize === 1 ? undefined : team);

  // On a CPU, the loop of a masked store ends where its mask does.
  const isPlain = limits.model === 'scatter' && span && nest.stores.length === 1 && outerReductions(roots).length === 0;
  const bounds = isPlain && when ? limitsOf(when) : undefined;
  const stores = bounds ? [{ ...nest.stores[0], when: undefined }] : nest.stores;

  // The builder moves no load from a written array out of a loop.
  if (inPlace && walk)
    for (const load of loadsUnder(roots)) if (!load.free.includes(walk.axis)) emitter.value(load, outer);

  const early = limits.model === 'group' && outerReductions(roots).length === 0 && !inTurn ? earlyLoads(roots) : [];
  const prepare = (frame: Frame, valid?: Value): (() => void) => {
    for (const load of early) emitter.value(load, frame);
    emitReductions(emitter, roots, frame, walk?.steps ? style : { ...style, writtenOut: 0 });
    if (parking) frame.valuesFor(parking.needed).set(parking.needed, emitter.load(target, address, frame));
    const writes = stores.map((store) =>
      store.inTurn ? () => emitter.prepareStore(store, frame.detached())() : emitter.prepareStore(store, frame),
    );
    const writeAll = (): void => writes.forEach((write) => write());
    const condition = valid && active ? valid.and(active) : (valid ?? active);
    return condition ? () => k.if(condition, writeAll) : writeAll;
  };

  const sweep: Sweep = { emitter, team, pieces, outer, prepare };
  if (!walk) {
    storeOnePoint(sweep);
  } else if (bounds) {
    walkEachOnce(sweep, walk, bounds);
  } else if (interior) {
    walkByRegion(sweep, walk, nest.axes, interior);
  } else if (!span && teamSize > 1 && walk.axis.extent <= teamSize * walk.lanes * style.writtenOut) {
    walkShortRow(sweep, walk, style.writtenOut);
  } else if (walk.steps && limits.model === 'group') {
    walkInSteps(sweep, walk, walk.steps);
  } else if (inPlace && walk.lanes > 1) {
    walkEachOnce(sweep, walk);
  } else {
    walkInLoop(sweep, walk, streams ? roots : undefined);
  }
  return emitter.finish(groupSize, Math.ceil((cells * teamSize) / groupSize));
}
