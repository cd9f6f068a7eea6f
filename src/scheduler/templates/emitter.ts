import { type DType, bytesPerElement, isSingle, isUnsigned } from '../../core/dtype.ts';
import type { DeviceLimits } from '../../backends/device.ts';
import { countUpTo } from '../../core/counts.ts';
import { convertSaturating, reinterpret } from '../../expr/arithmetic.ts';
import { lowerOperator } from '../../expr/operators.ts';
import { Builder } from '../../kernel/builder.ts';
import type { Memory } from '../../kernel/ir.ts';
import { KernelArray } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { isAligned, misalignment, partsOf, strideAlong } from '../terms/indexing.ts';
import { maskOf } from '../terms/limits.ts';
import type { Store } from '../terms/nest.ts';
import type { LoopOrder } from '../terms/order.ts';
import type { Axis, Inlined, Reduction, Slot, Term } from '../terms/term.ts';
import type { Binding, Frame } from './frame.ts';
import { givesVectors } from './inlining.ts';
import type { Argument, Emitted } from './launch.ts';

/** Writes terms into one kernel, and collects the arguments that it will need. The templates give it its loops. */
export class Emitter {
  readonly k = new Builder();
  readonly limits: DeviceLimits;
  /** Whatever writes the loops of a reduction adds their order here. */
  readonly orders: [Reduction, LoopOrder][] = [];
  private readonly memories = new Map<Slot, Memory>();
  private readonly scalars: Argument[] = [];
  private readonly numbers = new Map<Term, Value>();
  private readonly sizes = new Map<string, Value>();
  private overwrites = false;

  constructor(limits: DeviceLimits) {
    this.limits = limits;
  }

  finish(groupSize: number, groups: number): Emitted {
    const kernel = { ...this.k.finish(groupSize), ...(!this.overwrites && ({ readsOwnStores: true } as const)) };
    const { scalars, orders, overwrites } = this;
    return { kernel, buffers: [...this.memories.keys()], scalars, groups, orders, overwrites };
  }

  /** A size as an argument, so that the kernel serves other sizes too. Sizes of one name are one argument. */
  size(name: string, value: number): Value {
    const known = this.sizes.get(name);
    if (known) return known;
    // The other half of the device's scalars is kept for the user's numbers.
    if (this.sizes.size >= this.limits.maxScalars / 2) return this.k.literal('int32', value);
    this.scalars.push(value | 0);
    const argument = this.k.scalar('int32');
    this.sizes.set(name, argument);
    return argument;
  }

  extent(axis: Axis): Value {
    return this.size(`extent ${axis.id}`, axis.extent);
  }

  memory(slot: Slot, written: boolean): Memory {
    const memory = this.memories.get(slot) ?? this.k.buffer(slot.dtype, written);
    this.memories.set(slot, memory);
    return memory;
  }

  /** Declares an array whose old elements the kernel reads and replaces. It comes before the first load. */
  overwrite(slot: Slot): void {
    this.overwrites = true;
    this.memory(slot, true);
  }

  /** 0, 1, 2 ... in the lanes of a vector. */
  laneNumbers(lanes: number): Value {
    return this.k.pack(Array.from({ length: lanes }, (_, lane) => this.k.literal('int32', lane)));
  }

  /** A vector if the term depends on an axis that is bound to lanes. Reductions in it must be known to the frame. */
  value(term: Term, frame: Frame): Value {
    const values = frame.valuesFor(term);
    const value = values.get(term) ?? this.compute(term, frame);
    values.set(term, value);
    return value;
  }

  /** Computes what a store needs now, and gives the function that makes it, which may be called under a guard. */
  prepareStore({ target, address, value: stored, when, raises }: Store, frame: Frame): () => void {
    const { k } = this;
    const axis = frame.laneAxisOf(address);
    const binding = axis && (frame.bindingOf(axis) as Binding);
    const value = this.value(stored, frame).splat(binding?.lanes ?? 1);
    const consecutive = axis && binding && strideAlong(address, axis) === 1;
    const index = consecutive ? this.index(address, frame, true) : this.value(address, frame);
    const aligned = consecutive && binding.aligned && isAligned(address, axis, binding.lanes);
    const condition = when && this.value(when, frame);
    const memory = this.memory(target, true);
    const write = (): void => {
      if (!raises) return k.store(memory, index, value, aligned);
      for (let lane = 0; lane < index.lanes; lane++) k.atomic('max', memory, index.lane(lane), value.lane(lane));
    };
    if (!condition) return write;
    if (condition.lanes === 1) return () => k.if(condition, write);
    // Only consecutive stores get lanes that differ in their condition.
    const writeSome = (): void =>
      countUpTo(condition.lanes).forEach((lane) =>
        k.if(condition.lane(lane), () => k.store(memory, index.add(lane), value.lane(lane))),
      );
    return () => k.if(condition.not().any(), writeSome, write);
  }

  private number(term: Term, argument: Argument): Value {
    if (!this.numbers.has(term)) {
      this.scalars.push(argument);
      const scalar = this.k.scalar(term.dtype);
      // The mask changes nothing, but tells a CPU that it may compare in lanes of 8 bits.
      const isByte = this.limits.model === 'scatter' && isUnsigned(term.dtype) && bytesPerElement(term.dtype) === 1;
      this.numbers.set(term, isByte ? this.k.within(scalar.scope, () => scalar.bitAnd(255)) : scalar);
    }
    return this.numbers.get(term) as Value;
  }

  private compute(term: Term, frame: Frame): Value {
    const { k } = this;
    const { form, dtype } = term;
    const operands = (): Value[] => term.operands.map((operand) => this.value(operand, frame));
    switch (form.kind) {
      case 'axis': {
        const { base, lanes } = frame.bindingOf(form.axis) as Binding;
        return base.add(this.laneNumbers(lanes));
      }
      case 'affine':
        return this.index(term, frame, false);
      case 'quotient':
      case 'remainder': {
        const divisor = this.size(`divisor ${term.operands[0].id} ${form.divisor}`, form.divisor).bitcast('uint32');
        const dividend = operands()[0].bitcast('uint32');
        const quotient = dividend.quotient(divisor);
        return (form.kind === 'quotient' ? quotient : dividend.sub(quotient.mul(divisor))).bitcast('int32');
      }
      case 'position':
        return positionAlong(operands()[0], this.size(`length ${term.id}`, form.length));
      case 'scalar':
        return this.number(term, { slot: form.slot, dtype });
      case 'constant':
        return this.number(term, form.value);
      case 'inlined':
        return this.inlined(term, form, frame);
      case 'load':
        return this.load(form.slot, term.operands[0], frame);
      case 'apply': {
        const mask = maskOf(term);
        const binding = mask && frame.bindingOf(mask.axis);
        if (mask && binding?.below === mask.length) return widened(this.value(term.operands[1], frame), binding.lanes);
        return lowerOperator(k, form.operator, operands(), dtype);
      }
      case 'convert':
        return convertElement(operands()[0], term.operands[0].dtype, dtype, form.bits, this.limits);
      case 'reduce':
        throw new TypeError('a reduction is used before its loop was written');
    }
  }

  /** A primitive's code for one element, once for each lane unless it gives vectors, and outside the loops that it does not depend on. */
  private inlined(term: Term, { serial, body, shape, slots }: Inlined, frame: Frame): Value {
    const { k, limits } = this;
    const size = (name: string, value: number): Value => this.size(`call ${serial} ${name}`, value);
    const inputs = slots.map((slot) => new KernelArray(k, this.memory(slot, false), slot.dtype));
    const laneAxis = frame.laneAxisOf(term);
    const binding = laneAxis && frame.bindingOf(laneAxis);
    const whole = laneAxis && binding?.aligned && givesVectors(term, laneAxis, binding.lanes) ? binding.lanes : 1;
    const places = term.operands.map((coordinate, axis) => {
      const place =
        whole > 1 && axis === body.laneAxis ? this.index(coordinate, frame, true) : this.value(coordinate, frame);
      const strays = coordinate.low < 0 || coordinate.high >= shape[axis] || place.lanes > 1;
      return strays ? place.maximum(0).minimum(size(`last ${axis}`, shape[axis] - 1)) : place;
    });
    const lanes = Math.max(1, ...places.map((place) => place.lanes));
    const element = (lane: number): Value =>
      body.element({ k, limits, inputs, size, lanes: whole, index: places.map((place) => place.lane(lane)) });
    return k.within(k.outermostScope(places), () => k.pack(countUpTo(lanes).map(element)));
  }

  /** An affine index, or just its first lane. Summands go from the outermost in, so that partial sums leave loops. */
  private index(index: Term, frame: Frame, firstLane: boolean, otherOffset?: Value): Value {
    const { offset, parts } = partsOf(index);
    const summands = parts.map(([atom, scale]) => {
      const { form } = atom;
      const value =
        firstLane && form.kind === 'axis' ? (frame.bindingOf(form.axis) as Binding).base : this.value(atom, frame);
      if (Math.abs(scale) === 1) return scale === 1 ? value : value.neg();
      return value.mul(this.size(`scale ${atom.id} ${scale}`, scale));
    });
    const start =
      otherOffset ??
      (offset === 0 && parts.length > 0 ? this.k.literal('int32', 0) : this.size(`offset ${index.id}`, offset));
    return summands
      .sort((a, b) => a.scope.depth - b.scope.depth || a.lanes - b.lanes)
      .reduce((sum, next) => sum.add(next), start);
  }

  load(slot: Slot, address: Term, frame: Frame): Value {
    const { k } = this;
    const memory = this.memory(slot, false);
    const strays = address.low < 0 || address.high >= slot.size;
    const last = (): Value => this.size(`last ${slot.id}`, slot.size - 1);
    const gather = (index: Value, clamped: boolean): Value =>
      k.load(memory, clamped ? index.maximum(0).minimum(last()) : index);
    const axis = frame.laneAxisOf(address);
    if (!axis) return gather(this.value(address, frame), strays);

    const { lanes, aligned, ragged, straddles } = frame.bindingOf(axis) as Binding;
    const alignedAt = (start: Value): Value =>
      k.load(memory, strays ? start.maximum(0).minimum(last().bitAnd(-lanes)) : start, lanes, true);
    if (straddles) {
      const skipped = misalignment(address, axis, lanes) as number;
      const element = (place: number): Value => {
        const offset = partsOf(address).offset - skipped + place - (place % lanes);
        return alignedAt(this.index(address, frame, true, this.size(`vector ${slot.id} ${offset}`, offset))).lane(
          place % lanes,
        );
      };
      return k.pack(countUpTo(lanes).map((lane) => element(skipped + lane)));
    }
    const stride = strideAlong(address, axis);
    if (stride === undefined) return gather(this.value(address, frame), strays || ragged);
    const first = this.index(address, frame, true);
    if (Math.abs(stride) === 1) {
      const start = stride === 1 ? first : first.sub(lanes - 1);
      const whole = aligned && stride === 1 && isAligned(address, axis, lanes);
      let vector: Value | undefined;
      if (!strays && (whole || !ragged || this.limits.model === 'scatter'))
        vector = k.load(memory, start, lanes, whole);
      else if (this.limits.model === 'scatter') {
        const raised = address.low < 0 ? start.maximum(1 - lanes) : start;
        vector = k.load(memory, address.high < slot.size ? raised : raised.minimum(last()), lanes);
      } else if (whole) vector = alignedAt(start);
      if (vector) return stride === 1 ? vector : reversed(vector);
    }
    const steps = this.laneNumbers(lanes).mul(this.size(`stride ${axis.id} ${stride}`, stride));
    return gather(first.add(steps), strays || ragged);
  }
}

/** An index from a tensor, counted from the end if negative, and clamped to an axis. */
export function positionAlong(index: Value, length: Value): Value {
  if (isUnsigned(index.dtype)) return index.minimum(length.sub(1).bitcast('uint32')).bitcast('int32');
  return index.lt(0).select(index.add(length), index).maximum(0).minimum(length.sub(1));
}

/** One element of a `convert` node. */
export function convertElement(
  value: Value,
  from: DType,
  to: DType,
  bits: true | undefined,
  limits: DeviceLimits,
): Value {
  if (bits) return reinterpret(value.builder, value, from, to);
  const byItself = limits.saturates && isSingle(value.dtype) && bytesPerElement(to) === 4;
  return byItself ? value.convert(to) : convertSaturating(value.builder, value, to);
}

const widened = (value: Value, lanes: number): Value => (value.lanes < lanes ? value.splat(lanes) : value);

function reversed(vector: Value): Value {
  const { builder, lanes } = vector;
  return builder.pack(Array.from({ length: lanes }, (_, lane) => vector.lane(lanes - 1 - lane)));
}
