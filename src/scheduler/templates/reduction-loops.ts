// The loops of reductions, wherever in a kernel they stand.
import { countUpTo } from '../../core/counts.ts';
import { isFloat } from '../../core/dtype.ts';
import type { Value } from '../../kernel/value.ts';
import { workOf } from '../terms/nest.ts';
import { type Axis, type ReduceTerm, type Term, loopKey } from '../terms/term.ts';
import { eachRow, goesAbreast, mergeRows, rowsAbreast } from './abreast.ts';
import {
  addressesOf,
  contiguity,
  dependsOn,
  fastestAxis,
  loadsUnder,
  nestedReductions,
  outerReductions,
  usableWidth,
} from './access.ts';
import { type Accumulator, type State, accumulatorFor, mergeAll, mergeLanes } from './accumulators.ts';
import { decisiveBlock, searchedIn } from './block-search.ts';
import type { Emitter } from './emitter.ts';
import { type Frame, onePoint } from './frame.ts';
import { repeatsInlined } from './inlining.ts';
import { carry, stretchOf, writtenOutSteps } from './loops.ts';
import type { Team } from './team.ts';

export interface LoopStyle {
  /** Lanes along a reduction's own axis, where its result is no vector already. */
  readonly width: number;
  /** Independent accumulators in the innermost loop. */
  readonly unroll: number;
  /** A loop of up to this many steps is written out, which ties the kernel to about that length. */
  readonly writtenOut: number;
  /** Called wherever a reduction takes in an element. */
  readonly onElement?: (body: Term, frame: Frame) => void;
}

/** One state for each reduction of a group, and that for each row that goes abreast. */
type Totals = readonly State[];

/** A float sum adds at most about this many terms one after another, then starts afresh: its error grows as a logarithm. */
const blockLengths = { float32: 32, float64: 16 };

/** The reductions under some terms that can run before any loop of another. */
function reachable(roots: readonly Term[]): ReduceTerm[] {
  return outerReductions(roots).flatMap((term) => [
    term,
    ...reachable(term.operands).filter((inner) => !dependsOn(inner, term.form.axes)),
  ]);
}

/**
 * Writes every reduction under `roots` whose axes the frame binds, siblings in one loop, and tells the frame their
 * results. With a team, its members share each loop.
 */
export function emitReductions(
  emitter: Emitter,
  roots: readonly Term[],
  frame: Frame,
  style: LoopStyle,
  team?: Team,
): void {
  if (roots.every((root) => root.height === 0)) return;
  const due = [...new Set(reachable(roots))].filter(
    (term) => term.free.every((axis) => frame.bindingOf(axis)) && !frame.valuesFor(term).has(term),
  );
  const groups = new Map<string, ReduceTerm[]>();
  for (const term of due.sort((a, b) => a.height - b.height)) {
    const key = `${term.height} ${frame.laneAxisOf(term)?.id} ${loopKey(term.form)}`;
    groups.set(key, [...(groups.get(key) ?? []), term]);
  }
  for (const group of groups.values()) {
    const results = new ReductionLoops(emitter, group, frame, style, team).emit();
    group.forEach((term, i) => frame.valuesFor(term).set(term, results[i]));
  }
}

/** The axis that a group's innermost loop walks, and with how many lanes. */
export function innermostLoop(
  group: readonly ReduceTerm[],
  width: number,
  limits: Emitter['limits'],
): { axis: Axis; lanes: number } {
  const loads = loadsUnder(group.flatMap((term) => term.operands));
  const axis = fastestAxis(loads, group[0].form.axes);
  const nested = group.flatMap(nestedReductions);
  const gathers = limits.model === 'map' && contiguity(loads, axis) < 0;
  if (gathers || repeatsInlined(group, axis, width) || !nested.every((term) => goesAbreast(term, axis, limits)))
    return { axis, lanes: 1 };
  const wanted = nested.length === 0 ? width : width < rowsAbreast ? 1 : rowsAbreast;
  // Parts were cut for all siblings together, which may take fewer lanes or another axis, and vectors must start aligned.
  const { share } = group[0].form;
  const widest = share?.axis === axis ? Math.min(wanted, share.length & -share.length) : wanted;
  return { axis, lanes: usableWidth(widest, axis, addressesOf(loads), limits) };
}

class ReductionLoops {
  private readonly emitter: Emitter;
  private readonly group: readonly ReduceTerm[];
  private readonly frame: Frame;
  private readonly style: LoopStyle;
  private readonly team: Team | undefined;
  private readonly accumulators: readonly Accumulator[];
  private readonly innermost: Axis;
  /** Lanes that walk the innermost axis. */
  private readonly lanes: number;
  /** Lanes of a state: those, or the lanes of the result. */
  private readonly stateLanes: number;
  /** From a frame to that of each row that goes abreast, or to itself. */
  private readonly rows: readonly ((frame: Frame) => Frame)[];

  constructor(emitter: Emitter, group: readonly ReduceTerm[], frame: Frame, style: LoopStyle, team?: Team) {
    this.emitter = emitter;
    this.group = group;
    this.frame = frame;
    this.style = style;
    this.team = team;
    const across = frame.laneAxisOf(group[0]);
    const results = across && frame.bindingOf(across);
    const along = innermostLoop(group, across ? rowsAbreast : style.width, emitter.limits);
    const abreast =
      across && results?.lanes === along.lanes && group.every((term) => goesAbreast(term, across, emitter.limits));
    this.rows = abreast
      ? eachRow(emitter, across, results).map((row) => (inner: Frame) => inner.bind(across, row))
      : [(inner) => inner];
    this.accumulators = this.rows.flatMap(() => group.map((term) => accumulatorFor(emitter, term)));
    this.innermost = along.axis;
    this.lanes = across && !abreast ? 1 : along.lanes;
    this.stateLanes = results?.lanes ?? along.lanes;
  }

  emit(): Value[] {
    const outer = this.group[0].form.axes.filter((axis) => axis !== this.innermost);
    const totals = this.over(outer, this.frame);
    if (this.rows.length > 1) {
      return this.group.map((_, i, { length }) => {
        const ofEachRow = totals.filter((_state, place) => place % length === i);
        return mergeRows(ofEachRow, this.accumulators[i].merge).at(-1) as Value;
      });
    }
    return totals.map((vector, i) => {
      const accumulator = this.accumulators[i];
      const eachLane = Array.from({ length: this.lanes }, (_, lane) => vector.map((value) => value.lane(lane)));
      const inVectors = this.emitter.limits.model === 'scatter' && vector[0].dtype !== 'bool';
      const own =
        this.lanes === 1
          ? vector
          : inVectors
            ? mergeLanes(vector, accumulator.merge)
            : mergeAll<State>(eachLane, accumulator.merge);
      return (this.team?.total(accumulator, own) ?? own).at(-1) as Value;
    });
  }

  private empty(): Totals {
    return this.accumulators.map((accumulator) => accumulator.empty(this.stateLanes));
  }

  private readonly merge = (a: Totals, b: Totals): Totals =>
    this.accumulators.map((accumulator, i) => accumulator.merge(a[i], b[i]));

  private take(totals: Totals, frame: Frame, valid?: Value): Totals {
    const bodies = this.group.flatMap((term) => term.operands);
    emitReductions(this.emitter, bodies, frame, this.style);
    for (const { operands } of this.group) this.style.onElement?.(operands[0], frame);
    const frames = this.rows.map((row) => row(frame)).flatMap((own) => this.group.map(() => own));
    return this.accumulators.map((accumulator, i) => accumulator.take(totals[i], frames[i], valid));
  }

  /** Covers offsets `from` to `to`, at most `steps` strides, in blocks if that is too long a run for a float sum. */
  private blocked(
    from: Value,
    to: Value,
    stride: number,
    steps: number,
    run: (from: Value, to: Value) => Totals,
  ): Totals {
    const blockLength = Math.min(
      ...this.group.map(({ form, dtype }) =>
        form.reducer === 'sum' && isFloat(dtype) ? blockLengths[dtype] : Infinity,
      ),
    );
    if (steps <= 2 * blockLength) return run(from, to);
    let block = blockLength;
    while (steps > 2 * blockLength * block) block *= blockLength;
    return carry(this.emitter.k, [from, to, block * stride], this.empty(), (first, totals) => {
      const last = first.add(to.sub(first).minimum(block * stride));
      return this.merge(totals, this.blocked(first, last, stride, block, run));
    });
  }

  private over([axis, ...rest]: readonly Axis[], frame: Frame): Totals {
    if (!axis) return this.sweep(frame);
    const { k } = this.emitter;
    const { start, count, longest } = stretchOf(this.emitter, this.group[0].form, axis, this.frame);
    return this.blocked(k.literal('int32', 0), count, 1, longest, (from, to) =>
      carry(k, [from, to, 1], this.empty(), (offset, totals) =>
        this.merge(totals, this.over(rest, frame.bind(axis, onePoint(start.add(offset))))),
      ),
    );
  }

  private sweep(frame: Frame): Totals {
    const { emitter, innermost: axis, lanes, team, group, style } = this;
    const { k } = emitter;
    const stride = (team?.size ?? 1) * lanes;
    const light = workOf(group.flatMap((term) => term.operands).filter((term) => term.height === 0)) <= 64;
    const simple = light && group.every((term) => nestedReductions(term).length === 0);
    if (group[0].form.share?.axis !== axis && axis.extent <= stride * style.writtenOut && (simple || team)) {
      const steps = writtenOutSteps(
        emitter,
        axis,
        lanes,
        team ? style.writtenOut : Math.ceil(axis.extent / stride),
        team,
      );
      return steps.reduce(
        (totals, { binding, valid }) => this.take(totals, frame.bind(axis, binding), valid),
        this.empty(),
      );
    }

    const stretch = stretchOf(emitter, group[0].form, axis, this.frame);
    const alone = this.rows.length === 1;
    const maySkip = emitter.limits.model === 'scatter' && !style.onElement && alone;
    const searched = maySkip ? searchedIn(group, lanes, stretch.longest) : undefined;
    const { start, count, longest } = searched
      ? decisiveBlock(emitter, searched, frame, { axis, lanes }, stretch)
      : stretch;
    const own = (team?.member ?? k.literal('int32', 0)).mul(lanes);
    const at = (offset: Value, ragged: boolean): Frame =>
      frame.bind(axis, { base: start.add(offset), lanes, aligned: !searched, ragged });
    const unroll = simple && alone && !searched ? style.unroll : 1;
    const chunk = stride * unroll;
    const whole = chunk === 1 ? count : count.bitAnd(-chunk);
    const main = this.blocked(k.literal('int32', 0), whole, chunk, Math.floor(longest / chunk), (from, to) => {
      const copies = countUpTo(unroll);
      const { length } = this.accumulators;
      const copyOf = (all: Totals, copy: number): Totals => all.slice(copy * length, (copy + 1) * length);
      const ends = carry(
        k,
        [from, to, chunk],
        copies.flatMap(() => this.empty()),
        (offset, all) =>
          copies.flatMap((copy) => this.take(copyOf(all, copy), at(offset.add(own.add(copy * stride)), false))),
      );
      return mergeAll(
        copies.map((copy) => copyOf(ends, copy)),
        this.merge,
      );
    });
    if (chunk === 1) return main;
    return carry(k, [whole.add(own), count, stride], main, (offset, totals) => {
      const valid = lanes > 1 ? offset.add(emitter.laneNumbers(lanes)).lt(count) : undefined;
      return this.take(totals, at(offset, lanes > 1), valid);
    });
  }
}
