// Reductions down columns on the CPU. Memory is fetched ahead only if it is read in order, so an item runs along a few
// rows at a time, and its totals wait in the first cache.
import { countUpTo } from '../../core/counts.ts';
import type { Operand, Value } from '../../kernel/value.ts';
import { workOf } from '../terms/nest.ts';
import { summedLength } from '../terms/limits.ts';
import { type LoopOrder, sequential } from '../terms/order.ts';
import { type Axis, type ReduceTerm, forcedPass, loopKey } from '../terms/term.ts';
import { type State, accumulatorFor, mergeAll } from './accumulators.ts';
import type { Emitter } from './emitter.ts';
import { type Frame, onePoint } from './frame.ts';
import { type Stretch, countBelow, stretchOf } from './loops.ts';

/** The columns of one item. */
export const streamedColumns = 2048;
const rowsTogether = 4;
/** A total takes in this many rows, in fours: about as many additions as a sum in registers makes before it starts afresh. */
export const streamedRows = 32 * rowsTogether;

/** Whether reductions are plain and light, and share one loop across `columns`. */
export function canStream(reductions: readonly ReduceTerm[], columns: Axis): boolean {
  const [{ form }] = reductions;
  const suits = (term: ReduceTerm): boolean =>
    loopKey(term.form) === loopKey(form) &&
    term.height === 1 &&
    term.free.includes(columns) &&
    term.operands.length === 1;
  return (
    form.axes.length === 1 && reductions.every(suits) && workOf(reductions.map(({ operands }) => operands[0])) <= 16
  );
}

/**
 * Loops over the rows of a range in groups. Rows that lie `apart` each run on into the next in memory. `adjacent` ones let the
 * loop end after the `live` rows, where the others change nothing. `visit` is told if all of a group are live.
 */
export function eachRowGroup(
  { start, count }: Stretch,
  grouping: LoopOrder['streamed'],
  live: Value | undefined,
  visit: (rows: Value[], areLive: boolean) => void,
): void {
  const { builder: k } = count;
  const groups = count.shiftRight(Math.log2(rowsTogether));
  const grouped = groups.mul(rowsTogether);
  const rowsFrom = (first: Value, stride: Operand): Value[] =>
    countUpTo(rowsTogether).map((i) => start.add(first).add(k.literal('int32', i).mul(stride)));
  if (grouping === 'apart') {
    k.for(0, groups, 1, (row) => visit(rowsFrom(row, groups), false));
  } else {
    const whole = live?.bitAnd(-rowsTogether);
    if (whole) k.for(0, whole, rowsTogether, (row) => visit(rowsFrom(row, 1), true));
    k.for(whole ?? 0, grouped.minimum(live ?? grouped), rowsTogether, (row) => visit(rowsFrom(row, 1), false));
  }
  k.for(grouped, live ?? count, 1, (row) => visit([start.add(row)], false));
}

/** The vectors of an item's columns: a loop over them, and the frame at one. */
interface Columns {
  readonly lanes: number;
  each(visit: (offset: Value) => void): void;
  at(offset: Value, frame: Frame): Frame;
}

/** Writes the loops, and gives the function that makes their results known in the frame at an offset. */
export function streamReductions(
  emitter: Emitter,
  reductions: readonly ReduceTerm[],
  outer: Frame,
  { lanes, each, at }: Columns,
): (offset: Value, frame: Frame) => void {
  const { k } = emitter;
  const [{ form }] = reductions;
  const stretch = stretchOf(emitter, form, form.axes[0], outer);
  const totals = reductions.map((term) => ({
    term,
    memory: k.private(term.dtype, streamedColumns),
    ...accumulatorFor(emitter, term),
  }));
  const length = summedLength(reductions, form.axes[0]);
  const live = length && countBelow(emitter.value(length, outer), stretch);
  const streamed = forcedPass(reductions[0])?.loops.streamed ?? (length ? 'adjacent' : 'apart');
  for (const term of reductions) emitter.orders.push([term.form, { ...sequential(0), streamed }]);
  each((offset) => totals.forEach(({ memory, empty }) => k.store(memory, offset, empty(lanes)[0])));
  eachRowGroup(stretch, streamed, live, (rows, areLive) =>
    each((offset) => {
      const frames = rows.map((row) =>
        at(offset, outer.bind(form.axes[0], { ...onePoint(row), below: areLive ? length : undefined })),
      );
      for (const { term, memory, merge } of totals) {
        const elements = frames.map((frame): State => [emitter.value(term.operands[0], frame)]);
        k.store(memory, offset, merge([k.load(memory, offset, lanes)], mergeAll(elements, merge))[0]);
      }
    }),
  );
  return (offset, frame) => {
    for (const { term, memory } of totals) frame.valuesFor(term).set(term, k.load(memory, offset, lanes));
  };
}
