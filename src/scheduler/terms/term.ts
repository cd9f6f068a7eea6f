// Terms are what a fused step computes for one element: views have become index arithmetic, and reductions loops.
import type { DType } from '../../core/dtype.ts';
import type { Reducer } from '../../expr/node.ts';
import { type OperatorName, costIn, operators, resultTypeOf } from '../../expr/operators.ts';
import { findsPosition } from '../../expr/reductions.ts';
import type { ElementBody } from '../primitives/body.ts';
import type { Origin, Pass } from './order.ts';

/** A loop variable, from 0 up to an extent of at least 2. */
export interface Axis {
  readonly id: number;
  readonly extent: number;
}

/** An array of a plan: an input, a result or a temporary. */
export interface Slot {
  readonly id: number;
  readonly dtype: DType;
  readonly size: number;
}

/** Cuts one axis of a reduction into runs of `length`. The reduction then covers only run number `part`. */
export interface Share {
  readonly axis: Axis;
  readonly length: number;
  readonly part: Axis;
}

export interface Reduction {
  readonly kind: 'reduce';
  readonly reducer: Reducer;
  /** Outermost first. */
  readonly axes: readonly Axis[];
  readonly share?: Share;
  /** It is the inner sum of a matrix product. */
  readonly product?: boolean;
  /** Only a reduction whose result depends on its order has one. */
  readonly origin?: Origin;
}

/** One element of a primitive's output. Its operands are the coordinates. */
export interface Inlined {
  readonly kind: 'inlined';
  /** Tells it from the other calls of its step. */
  readonly serial: number;
  readonly body: ElementBody;
  readonly shape: readonly number[];
  readonly slots: readonly Slot[];
  readonly cost: number;
}

export type Form =
  /** It appears only as an operand of `affine`. */
  | { readonly kind: 'axis'; readonly axis: Axis }
  /** An `int32`: the offset plus each operand times its scale. */
  | { readonly kind: 'affine'; readonly offset: number; readonly scales: readonly number[] }
  /** Of an index. For a negative one the result means nothing. */
  | { readonly kind: 'quotient' | 'remainder'; readonly divisor: number }
  /** An index from a tensor, counted from the end if negative, and clamped to 0 .. `length` - 1. */
  | { readonly kind: 'position'; readonly length: number }
  /** One of the plan's numbers. With `most`, it is an index from 0 to that. */
  | { readonly kind: 'scalar'; readonly slot: number; readonly most?: number }
  /** A number that the plan fixes. */
  | { readonly kind: 'constant'; readonly value: number }
  | Inlined
  /** Its operand is the address. Out of range it gives some value and does no harm. */
  | { readonly kind: 'load'; readonly slot: Slot }
  /** A `summand` is a product that the sum around it adds with a fused multiply-add. */
  | { readonly kind: 'apply'; readonly operator: OperatorName; readonly summand?: true }
  | { readonly kind: 'convert'; readonly bits?: true }
  /** Its operands are the body and, for `argmin` and `argmax`, the position to report. */
  | Reduction;

export interface Term {
  readonly id: number;
  readonly form: Form;
  readonly dtype: DType;
  readonly operands: readonly Term[];
  /** The axes that it depends on, by rising id. */
  readonly free: readonly Axis[];
  /** Bounds on the value of an index. */
  readonly low: number;
  readonly high: number;
  /** How deeply reductions nest in it, itself included. */
  readonly height: number;
}

export type ReduceTerm = Term & { readonly form: Reduction };

export function isReduction(term: Term): term is ReduceTerm {
  return term.form.kind === 'reduce';
}

export function isSummand({ form }: Term): boolean {
  return form.kind === 'apply' && form.summand === true;
}

/** The pass that a term must be, if it is a reduction whose order is forced. */
export function forcedPass({ form }: Term): Pass | undefined {
  return form.kind === 'reduce' ? form.origin?.forced?.[form.origin.pass] : undefined;
}

export function extentOf(axes: readonly Axis[]): number {
  return axes.reduce((product, axis) => product * axis.extent, 1);
}

/** How many elements one evaluation of a reduction takes in. */
export function lengthOf({ axes, share }: Reduction): number {
  return share ? (extentOf(axes) / share.axis.extent) * share.length : extentOf(axes);
}

/** Rough work of a term alone, in additions. */
export function costOf({ form, dtype }: Term): number {
  if (form.kind === 'apply') return costIn(form.operator, dtype);
  if (form.kind === 'inlined') return form.cost;
  if (form.kind === 'quotient' || form.kind === 'remainder') return 8;
  return ['axis', 'affine', 'scalar', 'constant'].includes(form.kind) ? 0 : 1;
}

/** The arrays that some terms read. */
export function slotsUnder(roots: readonly Term[]): Set<Slot> {
  return new Set(
    termsUnder(roots).flatMap(({ form }) => ('slots' in form ? form.slots : form.kind === 'load' ? [form.slot] : [])),
  );
}

export function inlinedUnder(roots: readonly Term[]): Inlined[] {
  return termsUnder(roots).flatMap(({ form }) => (form.kind === 'inlined' ? [form] : []));
}

/** Each term at or below the roots once, operands first. It does not look inside a term that `enters` refuses. */
export function termsUnder(roots: readonly Term[], enters: (term: Term) => boolean = () => true): Term[] {
  const found = new Set(roots);
  for (const term of found) if (enters(term)) for (const operand of term.operands) found.add(operand);
  return [...found].sort((a, b) => a.id - b.id);
}

function formKey(form: Form): string | number {
  switch (form.kind) {
    case 'axis':
      return form.axis.id;
    case 'affine':
      return `${form.offset},${form.scales}`;
    case 'quotient':
    case 'remainder':
      return form.divisor;
    case 'position':
      return form.length;
    case 'scalar':
      return `${form.slot},${form.most}`;
    case 'constant':
      return Object.is(form.value, -0) ? '-0' : form.value;
    case 'inlined':
      return form.serial;
    case 'load':
      return form.slot.id;
    case 'apply':
      return form.summand ? 'summand' : form.operator;
    case 'convert':
      return form.bits ? 'bits' : '';
    case 'reduce':
      return `${form.reducer}${form.product}${loopKey(form)} ${form.origin?.node}.${form.origin?.pass}`;
  }
}

/** Equal for reductions that run the same loops. */
export function loopKey({ axes, share }: Reduction): string {
  return axes.map((axis) => axis.id).join() + (share ? `/${share.axis.id},${share.part.id}` : '');
}

function boundsOf(form: Form, operands: readonly Term[]): readonly [number, number] {
  const [first] = operands;
  if (form.kind === 'axis') return [0, form.axis.extent - 1];
  if (form.kind === 'scalar' && form.most !== undefined) return [0, form.most];
  if (form.kind === 'position') return [0, form.length - 1];
  if (form.kind === 'remainder') return [0, form.divisor - 1];
  if (form.kind === 'quotient' && first.low >= 0 && first.high < 2 ** 31) {
    return [Math.floor(first.low / form.divisor), Math.floor(first.high / form.divisor)];
  }
  if (form.kind !== 'affine') return [-(2 ** 31), 2 ** 31];
  const end = (pick: (a: number, b: number) => number): number =>
    operands.reduce((sum, { low, high }, i) => sum + pick(low * form.scales[i], high * form.scales[i]), form.offset);
  return [end(Math.min), end(Math.max)];
}

function freeAxesOf(form: Form, operands: readonly Term[]): readonly Axis[] {
  if (form.kind === 'axis') return [form.axis];
  if (form.kind !== 'reduce' && operands.length === 1) return operands[0].free;
  const free = new Set<Axis>();
  for (const operand of operands) for (const axis of operand.free) free.add(axis);
  if (form.kind === 'reduce') {
    for (const axis of form.axes) free.delete(axis);
    if (form.share) free.add(form.share.part);
  }
  return [...free].sort((a, b) => a.id - b.id);
}

/** Makes the terms of one step. Equal terms are one object, and a term's id is above those of its operands. */
export class Terms {
  private readonly known = new Map<string, Term>();
  private axisCount = 0;

  axis(extent: number): Axis {
    return { id: this.axisCount++, extent };
  }

  make(form: Form, dtype: DType, operands: readonly Term[] = []): Term {
    let key = `${form.kind}${dtype}${formKey(form)}`;
    for (const operand of operands) key += ` ${operand.id}`;
    const found = this.known.get(key);
    if (found) return found;
    const [low, high] = boundsOf(form, operands);
    const height =
      operands.reduce((most, operand) => Math.max(most, operand.height), 0) + Number(form.kind === 'reduce');
    const term = { id: this.known.size, form, dtype, operands, free: freeAxesOf(form, operands), low, high, height };
    this.known.set(key, term);
    return term;
  }

  load(slot: Slot, address: Term): Term {
    return this.make({ kind: 'load', slot }, slot.dtype, [address]);
  }

  apply(operator: OperatorName, ...operands: Term[]): Term {
    const dtype = resultTypeOf(operators[operator], operands[operands.length - 1].dtype);
    return this.make({ kind: 'apply', operator }, dtype, operands);
  }

  summand(a: Term, b: Term): Term {
    return this.make({ kind: 'apply', operator: 'mul', summand: true }, a.dtype, [a, b]);
  }

  reduce(form: Reduction, body: Term, position: Term): Term {
    return findsPosition(form.reducer)
      ? this.make(form, 'int32', [body, position])
      : this.make(form, body.dtype, [body]);
  }
}
