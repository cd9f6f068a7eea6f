// What `jit` learns while it runs a function on parameters. Tensors from outside are never touched: the trace keeps what
// they would point at, so an error leaves nothing to undo.
import { type DType, defaultFloat, rangeOf } from '../../core/dtype.ts';
import type { Shape } from '../../core/shape.ts';
import { arrayParameter, constant, parameterLike, scalarParameter } from '../../expr/leaves.ts';
import { type Node, retain } from '../../expr/node.ts';
import type { Handle } from './handle.ts';

/** What fills a parameter slot in one call. */
export type SlotValue = Handle | Node | number;

/** Gives the value of a slot that is not an argument, from the slots before it or the call's values. It changes nothing. */
export type Supplier = (earlier: readonly SlotValue[], given: readonly SlotValue[]) => SlotValue;

/** A number that the host knows at each call, and that may differ from call to call. */
export class TracedNumber {
  readonly slot: number;
  /** Its value in the call that is being traced. */
  readonly example: number;

  constructor(slot: number, example: number) {
    this.slot = slot;
    this.example = example;
  }
}

export type HostNumber = number | TracedNumber;

/** A tensor from outside, as the traced function sees it. */
export interface Binding {
  readonly slot: number;
  readonly parameter: Node;
  node: Node;
}

/** Numbers that are alike to the type rules of a trace: the fractions, or the whole numbers from `low` up to but without `high`. */
export interface Band {
  readonly whole: boolean;
  readonly low: number;
  readonly high: number;
}

export function isInBand(value: number, { whole, low, high }: Band): boolean {
  return whole ? Number.isInteger(value) && value >= low && value < high : !Number.isInteger(value);
}

/** The run of a function that is traced by itself: under `jit`, or as the body of a primitive. */
export class Trace {
  readonly operation = 'jit';
  readonly recording: Trace = this;
  readonly positions: readonly Node[] = [];
  /** Whether its function is still running. */
  isOpen = true;
  /** One for each slot after the arguments. */
  readonly suppliers: Supplier[] = [];
  readonly bindings = new Map<Handle, Binding>();
  /** Each tensor that the function reached by itself. */
  readonly captures = new Set<Handle>();
  /** The nodes that stand for plain numbers, and so take the type of the tensor beside them. */
  readonly numbers = new Map<Node, TracedNumber>();
  /** The band of each number that a type depended on, by slot. */
  readonly bands = new Map<number, Band>();
  /** How many unseeded random draws it makes. */
  draws = 0;
  private readonly argumentCount: number;
  private readonly passed = new Map<Handle, Binding>();

  constructor(argumentCount: number) {
    this.argumentCount = argumentCount;
  }

  addSlot(supplier: Supplier): number {
    return this.argumentCount + this.suppliers.push(supplier) - 1;
  }

  /** Makes `standIn`, whose node is the slot's parameter, stand for the argument. */
  pass(argument: Handle, standIn: Handle, slot: number): void {
    const binding = { slot, parameter: standIn.node, node: retain(standIn.node) };
    this.passed.set(argument, binding);
    this.bindings.set(standIn, binding);
  }

  capture(handle: Handle): Binding {
    let binding = this.passed.get(handle);
    this.captures.add(handle);
    if (!binding) {
      const slot = this.addSlot(() => handle);
      const parameter = parameterLike(slot, handle.node);
      binding = { slot, parameter, node: retain(parameter) };
    }
    this.bindings.set(handle, binding);
    return binding;
  }

  /** The 0-d node of a number that is yet to meet a tensor. */
  untypedNode(number: TracedNumber): Node {
    const node = scalarParameter(number.slot, defaultFloat);
    node.weak = true;
    this.numbers.set(node, number);
    return node;
  }
}

/**
 * The run of the body of a loop, a branch or a batch. It sees the tensors around it as they are, and may not change them. Under
 * `jit`, that trace takes what the body reaches outside both.
 */
export class Subtrace {
  readonly operation: string;
  readonly recording = activeRecording;
  /** The number of the turn or the lane, for this body and for each around it that has one. */
  readonly positions: readonly Node[];
  isOpen = true;

  constructor(operation: string, position: Node | undefined) {
    this.operation = operation;
    this.positions = [...(activeTrace?.positions ?? []), ...(position ? [position] : [])];
  }
}

/** The innermost trace. While there is one, nothing is evaluated unasked, and an inner `jit` is inlined. */
export let activeTrace: Trace | Subtrace | undefined;
/** The trace that takes the numbers and the outside tensors of the innermost one, if any does. */
export let activeRecording: Trace | undefined;

/** What traces the running function, as an error names it. */
export function tracerName(): string {
  return activeTrace?.operation ?? 'jit';
}

export function record<T>(trace: Trace | Subtrace, run: () => T): T {
  const outer = activeTrace;
  [activeTrace, activeRecording] = [trace, trace.recording];
  try {
    return run();
  } finally {
    trace.isOpen = false;
    [activeTrace, activeRecording] = [outer, outer?.recording];
  }
}

function valuesIn(slots: readonly SlotValue[], numbers: readonly HostNumber[]): number[] {
  return numbers.map((number) => (typeof number === 'number' ? number : (slots[number.slot] as number)));
}

/** A function of numbers, computed now, or at each call if one of them is traced. */
export function derive(numbers: readonly HostNumber[], compute: (...values: number[]) => number): HostNumber {
  const value = compute(...numbers.map((number) => (typeof number === 'number' ? number : number.example)));
  if (!activeRecording || numbers.every((number) => typeof number === 'number')) return value;
  const slot = activeRecording.addSlot((earlier) => compute(...valuesIn(earlier, numbers)));
  return new TracedNumber(slot, value);
}

/** The same for an array that the host computes. */
export function deriveArray(
  numbers: readonly HostNumber[],
  shape: Shape,
  dtype: DType,
  compute: (...values: number[]) => Node,
): Node {
  if (!activeRecording || numbers.every((number) => typeof number === 'number'))
    return compute(...valuesIn([], numbers));
  const slot = activeRecording.addSlot((earlier) => compute(...valuesIn(earlier, numbers)));
  return arrayParameter(slot, shape, dtype);
}

/**
 * A value to decide a type by. The trace then serves only calls whose number is as whole, has the same sign, and lies on the
 * same side of each end of `dtype`.
 */
export function exampleOf(number: HostNumber, dtype?: DType): number {
  if (typeof number === 'number') return number;
  const { slot, example } = number;
  const { low = -Infinity, high = Infinity } = activeRecording?.bands.get(slot) ?? {};
  const edges = dtype ? [0, rangeOf(dtype)[0], rangeOf(dtype)[1] + 1] : [0];
  activeRecording?.bands.set(slot, {
    whole: Number.isInteger(example),
    low: Math.max(low, ...edges.filter((edge) => edge <= example)),
    high: Math.min(high, ...edges.filter((edge) => edge > example)),
  });
  return example;
}

export function numberNode(number: HostNumber, dtype: DType): Node {
  return typeof number === 'number' ? constant(number, dtype) : scalarParameter(number.slot, dtype);
}
