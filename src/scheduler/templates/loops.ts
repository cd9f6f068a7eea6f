// Pieces of loops that several templates use.
import { type DType, bytesPerRegister, partOf } from '../../core/dtype.ts';
import type { Builder } from '../../kernel/builder.ts';
import type { Operand, Value } from '../../kernel/value.ts';
import type { Axis, Reduction } from '../terms/term.ts';
import type { Emitter } from './emitter.ts';
import type { Binding, Frame } from './frame.ts';
import type { Team } from './team.ts';

/** Values in rows. */
export type Carried = readonly (readonly Value[])[];

/** A loop that carries values from each step to the next. */
export function carry(
  k: Builder,
  [start, end, step]: readonly Operand[],
  initial: Carried,
  body: (counter: Value, carried: Carried) => Carried,
): Carried {
  const variables = initial.map((state) => state.map((value) => k.variable(value)));
  const current = (): Carried => variables.map((state) => state.map((variable) => variable.get()));
  k.for(start, end, step, (counter) => {
    body(counter, current()).forEach((state, i) => state.forEach((value, j) => variables[i][j].set(value)));
  });
  return current();
}

/** A float sum adds at most about this many terms one after another, then starts afresh: its error grows as a logarithm. */
export const blockLengthOf = (dtype: DType): number => 128 / bytesPerRegister(partOf(dtype));

/** The block length that `inBlocks` would use for a loop of so many steps, or 0 if it would not cut it. */
export function blockFor(steps: number, blockLength: number): number {
  return steps > 2 * blockLength ? blockLength : 0;
}

/** How partial sums begin and are joined. */
export interface Totalling {
  empty(): Carried;
  merge(a: Carried, b: Carried): Carried;
}

/**
 * Covers offsets `from` to `to`, at most `steps` strides, in blocks of `blockLength` steps, and blocks of such blocks. The
 * error of a float sum then grows as a logarithm. A length of 0 makes one run.
 */
export function inBlocks(
  totalling: Totalling,
  { from, to, stride, steps }: { from: Value; to: Value; stride: number; steps: number },
  blockLength: number,
  run: (from: Value, to: Value) => Carried,
): Carried {
  if (!blockFor(steps, blockLength)) return run(from, to);
  let block = blockLength;
  while (blockFor(steps / block, blockLength)) block *= blockLength;
  return carry(from.builder, [from, to, block * stride], totalling.empty(), (first, totals) => {
    const last = first.add(to.sub(first).minimum(block * stride));
    return totalling.merge(
      totals,
      inBlocks(totalling, { from: first, to: last, stride, steps: block }, blockLength, run),
    );
  });
}

/**
 * Where a team's members stand at each step of a loop that is written out. `valid` is there if some may be past the end,
 * which without a team only the last step is.
 */
export function writtenOutSteps(
  emitter: Emitter,
  axis: Axis,
  lanes: number,
  steps: number,
  team?: Team,
): { binding: Binding; valid?: Value }[] {
  const { k } = emitter;
  const members = team?.size ?? 1;
  const exact = steps * members * lanes === axis.extent;
  return Array.from({ length: steps }, (_, step) => {
    const start = (team?.member ?? k.literal('int32', 0)).mul(lanes).add(step * members * lanes);
    if (exact || (!team && step < steps - 1)) return { binding: { base: start, lanes, aligned: true, ragged: false } };
    // Named by its value, so that all passes over one row have the same addresses and share their loads.
    const extent = emitter.size(`row of ${axis.extent}`, axis.extent);
    const base = start.minimum(extent.sub(1).bitAnd(-lanes));
    return {
      binding: { base, lanes, aligned: true, ragged: lanes > 1 },
      valid: start.add(emitter.laneNumbers(lanes)).lt(extent),
    };
  });
}

export interface Stretch {
  readonly start: Value;
  readonly count: Value;
  /** The most that `count` can be. */
  readonly longest: number;
}

/** How many points of a range lie below a limit. */
export function countBelow(limit: Value, { start, count }: Pick<Stretch, 'start' | 'count'>): Value {
  return limit.maximum(start).sub(start).minimum(count);
}

/** The most elements that a reduction covers along one of its axes. */
export function lengthAlong({ share }: Reduction, axis: Axis): number {
  return share?.axis === axis ? share.length : axis.extent;
}

/** What a reduction covers of one of its axes. Loops count from the start of that, so that no counter nears 2^31. */
export function stretchOf(emitter: Emitter, { share }: Reduction, axis: Axis, frame: Frame): Stretch {
  if (share?.axis !== axis)
    return { start: emitter.k.literal('int32', 0), count: emitter.extent(axis), longest: axis.extent };
  const length = emitter.size(`share ${share.part.id}`, share.length);
  const start = (frame.bindingOf(share.part) as Binding).base.mul(length);
  return { start, count: emitter.extent(axis).sub(start).minimum(length), longest: share.length };
}
