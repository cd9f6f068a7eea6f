// On the CPU, several rows are reduced abreast, each in vectors along itself. They share what they have in common, and
// their lanes are merged together, straight into one vector of results.
import type { DeviceLimits } from '../../backends/device.ts';
import { countUpTo } from '../../core/counts.ts';
import { findsPosition } from '../../expr/reductions.ts';
import { workOf } from '../terms/nest.ts';
import { type Axis, type ReduceTerm, inlinedUnder, lengthOf } from '../terms/term.ts';
import { contiguity, fastestAxis, loadsUnder } from './access.ts';
import type { Accumulator, State } from './accumulators.ts';
import type { Emitter } from './emitter.ts';
import { type Binding, onePoint } from './frame.ts';

/** The rows that go together, which is also the lanes along each. */
export const rowsAbreast = 4;
/** The body is written out for each row. */
const heaviestBody = 16;

/** Whether a reduction is light, and reads consecutive elements along its own axis but not `across` its results. */
export function goesAbreast(term: ReduceTerm, across: Axis, limits: DeviceLimits): boolean {
  const { form, operands, height, free } = term;
  if (limits.model !== 'scatter' || height > 1 || form.share || !free.includes(across)) return false;
  const loads = loadsUnder(operands);
  const axis = fastestAxis(loads, form.axes);
  const inRows = axis.extent >= rowsAbreast && contiguity(loads, axis) > 0 && contiguity(loads, across) < 0;
  return inRows && workOf(operands) <= heaviestBody && inlinedUnder(operands).length === 0;
}

/**
 * Whether a nest's own reductions gain. A search for a position does, until a search by blocks does better, and so does a
 * long product, whose rows share a vector. Others are as fast row by row.
 */
export function worthGoingAbreast(reductions: readonly ReduceTerm[], across: Axis, limits: DeviceLimits): boolean {
  const gains = ({ form }: ReduceTerm): boolean =>
    findsPosition(form.reducer) ? lengthOf(form) <= 2048 : form.product === true && lengthOf(form) > 64;
  return across.extent >= 16 && reductions.some(gains) && reductions.every((term) => goesAbreast(term, across, limits));
}

/** A binding for each lane of one. A lane past the end repeats the last row. */
export function eachRow(emitter: Emitter, across: Axis, { base, lanes, ragged }: Binding): Binding[] {
  return countUpTo(lanes).map((lane) =>
    onePoint(ragged && lane > 0 ? base.add(lane).minimum(emitter.extent(across).sub(1)) : base.add(lane)),
  );
}

/** The state whose lanes are the totals of four states of four lanes. It pairs lanes as `mergeLanes` does, for the same bits. */
export function mergeRows([a, b, c, d]: readonly State[], merge: Accumulator['merge']): State {
  const picked = (first: State, second: State, lanes: readonly number[]): State =>
    first.map(({ builder }, i) =>
      builder.pack([first[i], second[i]].flatMap((value) => lanes.map((lane) => value.lane(lane)))),
    );
  const folded = (first: State, second: State, these: readonly number[], those: readonly number[]): State =>
    merge(picked(first, second, these), picked(first, second, those));
  return folded(folded(a, b, [0, 1], [2, 3]), folded(c, d, [0, 1], [2, 3]), [0, 2], [1, 3]);
}
