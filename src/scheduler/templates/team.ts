import { bytesPerRegister } from '../../core/dtype.ts';
import type { Builder } from '../../kernel/builder.ts';
import type { Memory } from '../../kernel/ir.ts';
import type { Value } from '../../kernel/value.ts';
import { type Accumulator, type State, mergeAll } from './accumulators.ts';

/** Local memory for each item that any one state fits. */
export const stateBytes = 24;
/** More local memory than this would leave room for fewer groups at a time. */
const modestLocalBytes = 2 ** 14;

/** Neighbouring items of a group that share one piece of work. Its size is a power of two, and may be 1. */
export class Team {
  readonly size: number;
  /** This item's place in its team. */
  readonly member: Value;
  /** The team's place in the launch. */
  readonly id: Value;
  private readonly k: Builder;
  private readonly groupSize: number;
  private readonly locals = new Map<string, Memory>();
  /** The bytes of local memory for each item that may still go to merging states together. */
  private spareBytes: number;

  constructor(k: Builder, size: number, groupSize: number, localBytes: number) {
    this.k = k;
    this.spareBytes = Math.min(localBytes, modestLocalBytes) / groupSize - stateBytes;
    this.size = size;
    this.groupSize = groupSize;
    if (size === 1) {
      this.member = k.literal('int32', 0);
      this.id = k.id('global');
    } else {
      this.member = size === groupSize ? k.id('local') : k.id('local').bitAnd(size - 1);
      this.id = size === groupSize ? k.id('group') : k.id('global').shiftRight(Math.log2(size));
    }
  }

  /**
   * Merges the members' states through local memory, and gives each the totals. Every item of the group must come here.
   * Where there is room the states go together, and so share their barriers.
   */
  totals(accumulators: readonly Accumulator[], own: readonly State[]): readonly State[] {
    if (this.size === 1) return own;
    const bytes = own.flat().reduce((sum, { dtype }) => sum + bytesPerRegister(dtype), 0);
    if (own.length === 1 || bytes > this.spareBytes)
      return own.map((state, i) => this.total(accumulators[i].merge, state));
    this.spareBytes -= bytes;
    const apart = (all: State): State[] => {
      const rest = [...all];
      return own.map(({ length }) => rest.splice(0, length));
    };
    const merge = (a: State, b: State): State => {
      const others = apart(b);
      return apart(a).flatMap((state, i) => accumulators[i].merge(state, others[i]));
    };
    return apart(this.total(merge, own.flat()));
  }

  private total(merge: Accumulator['merge'], own: State): State {
    const { k, member } = this;
    const names = own.map((value, i) => value.dtype + i);
    if (names.some((name) => this.locals.has(name))) k.barrier();
    const arrays = names.map((name, i) => {
      this.locals.set(name, this.locals.get(name) ?? k.local(own[i].dtype, this.groupSize));
      return this.locals.get(name) as Memory;
    });
    const place = k.id('local');
    const write = (state: State): void => arrays.forEach((array, i) => k.store(array, place, state[i]));
    const read = (first: Value, count: number, stride: number): State => {
      const states = Array.from({ length: count }, (_, i) =>
        arrays.map((array) => k.load(array, first.add(i * stride))),
      );
      return mergeAll<State>(states, merge);
    };

    write(own);
    k.barrier();
    let remaining = this.size;
    while (remaining > 4) {
      const next = Math.max(remaining / 8, 4);
      k.if(member.lt(next), () => write(read(place, remaining / next, next)));
      k.barrier();
      remaining = next;
    }
    return read(place.sub(member), remaining, 1);
  }
}
