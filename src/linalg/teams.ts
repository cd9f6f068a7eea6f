// How the kernels of dense linear algebra share out their work, so that each is written once for every kind of device.
import type { DeviceLimits } from '../backends/device.ts';
import { groupSizeOn, hasGroups } from '../backends/groups.ts';
import { powerOfTwoBelow } from '../core/counts.ts';
import type { DType } from '../core/dtype.ts';
import type { Builder } from '../kernel/builder.ts';
import { divide, inVectors } from '../kernel/indices.ts';
import type { Fence } from '../kernel/ir.ts';
import { type KernelArray, localArray, privateArray } from '../kernel/named.ts';
import type { Operand, Value } from '../kernel/value.ts';
import type { Target } from '../tensor/primitive.ts';

/** A matrix with no more rows than this is left to one item, so that a large batch of them fills the device. */
export const tinySide = 8;

/** Where there are no groups, an item takes this many neighbouring elements at a time. */
export const lanesOn = (limits: DeviceLimits): number => (hasGroups(limits) ? 1 : 8);

/** A `refuses` for kernels in which an item loops about so often. */
export function refusesLoops(iterations: number): (target: Target) => string | undefined {
  return ({ limits }) => {
    if (limits.model === 'map') return 'unsupported kernel: the device has no scattered writes';
    return iterations > limits.maxIterations ? 'device limit: iterations of a loop' : undefined;
  };
}

const written = new WeakMap<DeviceLimits, Map<string, unknown>>();

/** A large elimination launches a few kernels hundreds of times. `key` must hold all that one depends on besides the device. */
export function writtenOnce<Kernel>(limits: DeviceLimits, key: readonly unknown[], write: () => Kernel): Kernel {
  const [kernels, name] = [written.get(limits) ?? new Map<string, unknown>(), key.join()];
  if (!kernels.has(name)) written.set(limits, kernels.set(name, write()));
  return kernels.get(name) as Kernel;
}

/** The items that do one task together: a whole group, or one item alone. */
export class Team {
  /** A power of two. */
  readonly size: number;
  readonly groupSize: number;
  private readonly lanes: number;

  constructor(limits: DeviceLimits, wanted: number) {
    this.size = Math.min(wanted, powerOfTwoBelow(limits.maxGroupSize));
    this.groupSize = this.size > 1 ? this.size : groupSizeOn(limits, 128);
    this.lanes = lanesOn(limits);
  }

  groupsFor(tasks: number): number {
    return Math.ceil((tasks * this.size) / this.groupSize);
  }

  /** Writes the work of this team, which is the one of that number among `tasks`. */
  takeTask(k: Builder, tasks: Value, body: (task: Value) => void): void {
    if (this.size > 1) body(k.id('group'));
    else k.if(k.id('global').lt(tasks), () => body(k.id('global')));
  }

  member(k: Builder): Value {
    return this.size > 1 ? k.id('local') : k.literal('int32', 0);
  }

  /** An array that all members see. */
  array(k: Builder, dtype: DType, length: number): KernelArray {
    return (this.size > 1 ? localArray : privateArray)(k, dtype, length);
  }

  meet(k: Builder, fence: Fence = 'local'): void {
    if (this.size > 1) k.barrier(fence);
  }

  /** Shares a range out, one index at a time. */
  each(k: Builder, from: Operand, to: Value, body: (index: Value) => void): void {
    k.for(this.member(k).add(from), to, this.size, body);
  }

  /** Shares out a range of elements that lie side by side. */
  eachVector(k: Builder, from: Value, to: Value, body: (index: Value, lanes: number) => void): void {
    if (this.size > 1) this.each(k, from, to, (index) => body(index, 1));
    else inVectors(from, to, this.lanes, body);
  }
}

/** Work on each element of many lines, none of which waits for another. An item takes an element, or on the CPU a line. */
export class Sweep {
  private readonly limits: DeviceLimits;
  private readonly team: Team;

  constructor(limits: DeviceLimits) {
    this.limits = limits;
    this.team = new Team(limits, 1);
  }

  get groupSize(): number {
    return this.team.groupSize;
  }

  groupsFor(lines: number, length: number): number {
    return this.team.groupsFor(lines * (hasGroups(this.limits) ? length : Math.sign(length)));
  }

  each(k: Builder, lines: Value, length: Value, body: (line: Value) => (index: Value, lanes: number) => void): void {
    const { team, limits } = this;
    if (!hasGroups(limits)) {
      return team.takeTask(k, lines, (line) => team.eachVector(k, k.literal('int32', 0), length, body(line)));
    }
    team.takeTask(k, lines.mul(length), (element) => {
      const [line, index] = divide(element, length);
      body(line)(index, 1);
    });
  }
}
