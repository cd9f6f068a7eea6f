// The loops of reductions, wherever in a kernel they stand.
import { type DeviceLimits, emulates } from '../../backends/device.ts';
import { countUpTo } from '../../core/counts.ts';
import { isBool, isInexact } from '../../core/dtype.ts';
import type { Value } from '../../kernel/value.ts';
import { workOf } from '../terms/nest.ts';
import { type Guard, guardKey, guardsOf } from '../terms/guards.ts';
import { summedLength } from '../terms/limits.ts';
import type { LoopOrder } from '../terms/order.ts';
import { type Axis, type ReduceTerm, type Term, forcedPass, isReduction, loopKey, termsUnder } from '../terms/term.ts';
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
import {
  type Stretch,
  type Totalling,
  blockFor,
  blockLengthOf,
  carry,
  countBelow,
  inBlocks,
  lengthAlong,
  stretchOf,
  writtenOutSteps,
} from './loops.ts';
import { eachRowGroup } from './streaming.ts';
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
  const due = new Set(reachable(roots).filter((term) => term.free.every((axis) => frame.bindingOf(axis))));
  const isDue = (term: ReduceTerm): boolean => due.has(term) && !frame.valuesFor(term).has(term);
  // Where memory is the limit, as on a GPU, siblings cost less than a second loop. A parked value is needed in any case.
  const guards = emitter.limits.model === 'scatter' && !style.onElement ? guardsOf(roots) : undefined;
  const emit = (terms: readonly ReduceTerm[]): void => {
    const groups = new Map<string, ReduceTerm[]>();
    for (const term of terms.toSorted((a, b) => a.height - b.height)) {
      const key = `${term.height} ${frame.laneAxisOf(term)?.id} ${loopKey(term.form)} ${guardKey(guards?.get(term))}`;
      groups.set(key, [...(groups.get(key) ?? []), term]);
    }
    for (const siblings of groups.values()) {
      const group = siblings.filter(isDue);
      if (group.length === 0) continue;
      const results = new ReductionLoops(
        emitter,
        group,
        frame,
        style,
        team,
        needed(guards?.get(group[0]) ?? []),
      ).emit();
      group.forEach((term, i) => frame.valuesFor(term).set(term, results[i]));
    }
  };
  const needed = (own: readonly Guard[]): Value | undefined => {
    if (own.length === 0) return undefined;
    emit(
      termsUnder(own.map(({ condition }) => condition))
        .filter(isReduction)
        .filter(isDue),
    );
    const truths = own.map(({ condition, holds }) =>
      holds ? emitter.value(condition, frame) : emitter.value(condition, frame).not(),
    );
    return truths.reduce((all, next) => all.and(next)).any();
  };
  emit([...due]);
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

/** Whether the loop of a group is light enough to be unrolled. */
function isSimple(group: readonly ReduceTerm[], limits: DeviceLimits): boolean {
  if (limits.emulated && termsUnder(group).some(({ dtype }) => emulates(limits, dtype))) return false;
  const light = workOf(group.flatMap((term) => term.operands).filter((term) => term.height === 0)) <= 64;
  return light && group.every((term) => nestedReductions(term).length === 0);
}

class ReductionLoops implements Totalling {
  private readonly emitter: Emitter;
  private readonly group: readonly ReduceTerm[];
  private readonly frame: Frame;
  private readonly style: LoopStyle;
  private readonly team: Team | undefined;
  /** Where it is false nothing reads the results, and the loops make no step. */
  private readonly needed: Value | undefined;
  private readonly accumulators: readonly Accumulator[];
  private readonly order: LoopOrder;
  private readonly innermost: Axis;
  /** Whether the innermost loop is unrolled in full. */
  private readonly loopless: boolean;
  /** The reduction that lets the loop skip to one block. */
  private readonly searched: ReduceTerm | undefined;
  /** Lanes of a state: those that walk the innermost axis, or those of the result. */
  private readonly stateLanes: number;
  /** From a frame to that of each row that goes abreast, or to itself. */
  private readonly rows: readonly ((frame: Frame) => Frame)[];

  constructor(
    emitter: Emitter,
    group: readonly ReduceTerm[],
    frame: Frame,
    style: LoopStyle,
    team?: Team,
    needed?: Value,
  ) {
    this.needed = needed;
    this.emitter = emitter;
    this.group = group;
    this.frame = frame;
    this.style = style;
    this.team = team;
    const { limits } = emitter;
    const [{ form }] = group;
    const forced = forcedPass(group[0])?.loops;
    const across = frame.laneAxisOf(group[0]);
    const results = across && frame.bindingOf(across);
    const along = forced
      ? { axis: form.axes[forced.innermost], lanes: forced.lanes }
      : innermostLoop(group, across ? rowsAbreast : style.width, limits);
    const abreast =
      across &&
      results?.lanes === rowsAbreast &&
      along.lanes === rowsAbreast &&
      group.every((term) => goesAbreast(term, across, limits));
    this.rows = abreast
      ? eachRow(emitter, across, results).map((row) => (inner: Frame) => inner.bind(across, row))
      : [(inner) => inner];
    this.accumulators = this.rows.flatMap(() => group.map((term) => accumulatorFor(emitter, term)));
    this.innermost = along.axis;
    this.stateLanes = results?.lanes ?? along.lanes;

    const lanes = across && !abreast ? 1 : along.lanes;
    const threads = team?.size ?? 1;
    const simple = isSimple(group, limits);
    const fits = form.share?.axis !== along.axis && along.axis.extent <= threads * lanes * style.writtenOut;
    this.loopless = !forced && !needed && fits && (simple || team !== undefined);
    const maySkip = limits.model === 'scatter' && !style.onElement && !abreast && !this.loopless;
    this.searched = maySkip ? searchedIn(group, lanes, lengthAlong(form, along.axis)) : undefined;
    const unroll = simple && !abreast && !this.searched && !this.loopless ? style.unroll : 1;
    const blockLength = Math.min(
      ...group.map(({ form: { reducer }, dtype }) =>
        reducer === 'sum' && isInexact(dtype) ? blockLengthOf(dtype) : Infinity,
      ),
    );
    const stepsAlong = (axis: Axis): number =>
      axis !== along.axis
        ? lengthAlong(form, axis)
        : this.loopless
          ? 0
          : Math.floor(lengthAlong(form, axis) / (threads * lanes * unroll));
    const blocks = form.axes.map((axis) => blockFor(stepsAlong(axis), blockLength));
    // What a forced order cannot impose on the frame is recorded as it is, so that the planner sees the difference.
    this.order = forced
      ? { ...forced, lanes, threads }
      : { innermost: form.axes.indexOf(along.axis), lanes, threads, unroll, blocks, streamed: false };
    for (const term of group) emitter.orders.push([term.form, this.order]);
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
    const own = totals.map((vector, i) => {
      const accumulator = this.accumulators[i];
      const { lanes } = this.order;
      const eachLane = Array.from({ length: lanes }, (_, lane) => vector.map((value) => value.lane(lane)));
      const inVectors = this.emitter.limits.model === 'scatter' && !isBool(vector[0].dtype);
      if (lanes === 1) return vector;
      return inVectors ? mergeLanes(vector, accumulator.merge) : mergeAll<State>(eachLane, accumulator.merge);
    });
    return (this.team?.totals(this.accumulators, own) ?? own).map((state) => state.at(-1) as Value);
  }

  empty(): Totals {
    return this.accumulators.map((accumulator) => accumulator.empty(this.stateLanes));
  }

  readonly merge = (a: Totals, b: Totals): Totals =>
    this.accumulators.map((accumulator, i) => accumulator.merge(a[i], b[i]));

  private take(totals: Totals, frame: Frame, valid?: Value): Totals {
    const bodies = this.group.flatMap((term) => term.operands);
    emitReductions(this.emitter, bodies, frame, this.style);
    for (const { operands } of this.group) this.style.onElement?.(operands[0], frame);
    const frames = this.rows.map((row) => row(frame)).flatMap((own) => this.group.map(() => own));
    return this.accumulators.map((accumulator, i) => accumulator.take(totals[i], frames[i], valid));
  }

  private stretch(axis: Axis): Stretch {
    const whole = stretchOf(this.emitter, this.group[0].form, axis, this.frame);
    return this.needed ? { ...whole, count: this.needed.select(whole.count, 0) } : whole;
  }

  private blockAlong(axis: Axis): number {
    return this.order.blocks[this.group[0].form.axes.indexOf(axis)];
  }

  private over([axis, ...rest]: readonly Axis[], frame: Frame): Totals {
    if (!axis)
      return this.loopless ? this.unrolled(frame) : this.order.streamed ? this.streamed(frame) : this.loop(frame);
    const { k } = this.emitter;
    const { start, count, longest } = this.stretch(axis);
    const range = { from: k.literal('int32', 0), to: count, stride: 1, steps: longest };
    return inBlocks(this, range, this.blockAlong(axis), (from, to) =>
      carry(k, [from, to, 1], this.empty(), (offset, totals) =>
        this.merge(totals, this.over(rest, frame.bind(axis, onePoint(start.add(offset))))),
      ),
    );
  }

  private unrolled(frame: Frame): Totals {
    const { emitter, innermost: axis, team } = this;
    const { lanes } = this.order;
    const count = team ? this.style.writtenOut : Math.ceil(axis.extent / lanes);
    return writtenOutSteps(emitter, axis, lanes, count, team).reduce(
      (totals, { binding, valid }) => this.take(totals, frame.bind(axis, binding), valid),
      this.empty(),
    );
  }

  /** The order of streamed columns, in registers. Only a forced order comes here. */
  private streamed(frame: Frame): Totals {
    const { emitter, innermost: axis, group } = this;
    const total = emitter.k.variable(this.empty()[0][0]);
    eachRowGroup(this.stretch(axis), this.order.streamed, undefined, (rows) => {
      const elements = rows.map((row): Totals => [
        [emitter.value(group[0].operands[0], frame.bind(axis, onePoint(row)))],
      ]);
      total.set(this.merge([[total.get()]], mergeAll(elements, this.merge))[0][0]);
    });
    return [[total.get()]];
  }

  private loop(frame: Frame): Totals {
    const { emitter, innermost: axis, team, searched } = this;
    const { lanes, threads, unroll } = this.order;
    const { k } = emitter;
    const stride = threads * lanes;
    const stretch = this.stretch(axis);
    const { start, count, longest } = searched
      ? decisiveBlock(emitter, searched, frame, { axis, lanes }, stretch)
      : stretch;
    const own = (team?.member ?? k.literal('int32', 0)).mul(lanes);
    const at = (offset: Value, ragged: boolean, below?: Term): Frame =>
      frame.bind(axis, { base: start.add(offset), lanes, aligned: !searched, ragged, below });
    const chunk = stride * unroll;
    const whole = chunk === 1 ? count : count.bitAnd(-chunk);
    // A CPU stops at the chunk in which a mask ends, and masks no other.
    const length =
      emitter.limits.model === 'scatter' && !this.style.onElement ? summedLength(this.group, axis) : undefined;
    const live = length && countBelow(emitter.value(length, frame), { start, count: whole });
    const end = live ? live.add(chunk - 1).bitAnd(-chunk) : whole;
    const range = { from: k.literal('int32', 0), to: end, stride: chunk, steps: Math.floor(longest / chunk) };
    const main = inBlocks(this, range, this.blockAlong(axis), (from, to) => {
      const copies = countUpTo(unroll);
      const each = this.accumulators.length;
      const copyOf = (all: Totals, copy: number): Totals => all.slice(copy * each, (copy + 1) * each);
      const run = (first: Value, last: Value, initial: Totals, below?: Term): Totals =>
        carry(k, [first, last, chunk], initial, (offset, all) =>
          copies.flatMap((copy) => this.take(copyOf(all, copy), at(offset.add(own.add(copy * stride)), false, below))),
        );
      const middle = live ? live.bitAnd(-chunk).minimum(to) : to;
      const unmasked = run(
        from,
        middle,
        copies.flatMap(() => this.empty()),
        length,
      );
      const ends = live && chunk > 1 ? run(middle, to, unmasked) : unmasked;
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
