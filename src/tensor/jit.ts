import { LinfuseError, describeValue } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { isTaping } from '../expr/tape.ts';
import { checkFunction, optionsArgument, runSynchronously } from './operands/checks.ts';
import { isTypedArray } from './operands/data.ts';
import { nodeFrom, plainNumberNode } from './operands/operand.ts';
import { mapLeaves } from './operands/structure.ts';
import { type SlotValue, type Trace, TracedNumber, activeTrace } from './operands/trace.ts';
import type { TypedArray } from './operands/types.ts';
import { type Recording, recordCall, replay, slotValuesFor } from './recording.ts';
import { Signature } from './signature.ts';
import { Tensor } from './tensor.ts';

/** The options of `jit`. */
export interface JitOptions {
  /** The positions of arguments that arrive as they are, such as shapes and axes. Each new value is traced anew. */
  static?: readonly number[];
}

/** What a caller may pass where the function takes a `T`: a number or a typed array serves for a tensor. */
export type JitArgument<T> = T extends Tensor
  ? T | number | TypedArray
  : T extends (...args: never[]) => unknown
    ? T
    : T extends object
      ? T | { [Key in keyof T]: JitArgument<T[Key]> }
      : T;

/** A function under `jit`. */
export type Jitted<Args extends unknown[], Result> = (...args: { [I in keyof Args]: JitArgument<Args[I]> }) => Result;

const mostRecordings = 64;

function staticPositions(options: JitOptions | undefined): number[] {
  const { static: positions = [] } = optionsArgument('jit', options, ['static']);
  if (Array.isArray(positions) && positions.every((i) => Number.isInteger(i) && i >= 0)) return [...positions];
  throw new LinfuseError(`jit: static is a list of argument positions from 0 up, not ${describeValue(positions)}`);
}

/** An argument of a function that is inlined into a trace or a gradient arrives just as it would otherwise. */
function inlinedLeaf(trace: Trace | undefined, leaf: unknown): unknown {
  if (isTypedArray(leaf)) return new Tensor(nodeFrom('jit', leaf));
  if (typeof leaf !== 'number') return leaf;
  if (!trace) return new Tensor(plainNumberNode(leaf));
  const slot = trace.addSlot(() => leaf);
  return new Tensor(trace.untypedNode(new TracedNumber(slot, leaf)));
}

/**
 * A function that does what `fn` does, without building and planning its expressions again. `fn` runs once for each
 * combination of shapes, types and static arguments, on tensors that have no values. A number arrives as a 0-d tensor.
 * Tensors from outside are read afresh at each call, assignments are repeated, and unseeded random numbers are drawn anew.
 */
export function jit<Args extends Tensor[], Result>(
  fn: (...args: Args) => Result,
  options?: JitOptions,
): Jitted<Args, Result>;
/** The same, for a function that also takes arrays and records of tensors, or static arguments. */
export function jit<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  options?: JitOptions,
): Jitted<Args, Result>;
export function jit(fn: (...args: unknown[]) => unknown, options?: JitOptions): (...args: unknown[]) => unknown {
  refuseSurplus('jit', arguments, 2);
  checkFunction('jit', fn);
  const statics = staticPositions(options);
  /** The most recently used comes first. */
  const recordings: Recording[] = [];

  function callWith(receiver: unknown, args: readonly unknown[], replace: (leaf: unknown) => unknown): unknown {
    const replaced = args.map((value, i) => (statics.includes(i) ? value : mapLeaves('jit', value, replace)));
    return runSynchronously('jit', fn, () => fn.apply(receiver, replaced));
  }

  return function jitted(this: unknown, ...args: unknown[]): unknown {
    const trace = activeTrace;
    if (trace || isTaping()) return callWith(this, args, (leaf) => inlinedLeaf(trace, leaf));
    const signature = new Signature(this, args, statics);
    for (let i = 0; i < recordings.length; i++) {
      const values = slotValuesFor(recordings[i], signature);
      if (!values) continue;
      if (i > 0) recordings.unshift(...recordings.splice(i, 1));
      return replay(recordings[0], values);
    }
    const recording = recordCall(signature, (replace) => callWith(this, args, replace));
    if (recordings.unshift(recording) > mostRecordings) recordings.pop();
    return replay(recording, slotValuesFor(recording, signature) as SlotValue[]);
  };
}
