import { refuseSurplusInMethods } from '../../core/surplus.ts';
import type { Variable } from '../../kernel/builder.ts';
import { type Quantity, componentsOf, matching, rebuilt } from './compound.ts';
import type { Region, Tracing } from './tracing.ts';
import { type KernelOperand, type KernelValue, valueOf } from './value.ts';

/** What can stand for a `T`: itself, or for a single value a plain number. */
export type Assignable<T> = T extends KernelValue<infer D> ? KernelOperand<D> : T;

/** A value, vector, matrix, complex number or quaternion that an item can change. It keeps its type. */
export class KernelVariable<T extends Quantity = KernelValue> {
  static {
    refuseSurplusInMethods(this.prototype);
  }

  private readonly tracing: Tracing;
  private readonly region: Region;
  private readonly model: T;
  private readonly slots: readonly Variable[];

  /** @internal */
  constructor(tracing: Tracing, initial: T) {
    this.tracing = tracing;
    this.region = tracing.region;
    this.model = initial;
    this.slots = componentsOf(initial).map((part) =>
      tracing.k.variable(valueOf(tracing, 'k.variable', part, part.dtype)),
    );
  }

  /** What it holds now. A later `set` does not change that value. */
  get(): T {
    const { tracing, model, slots } = this;
    tracing.enter('get', this.region);
    return rebuilt(
      tracing,
      'get',
      model,
      slots.map((slot) => slot.get()),
    );
  }

  /** Replaces what it holds. */
  set(value: Assignable<T>): void {
    this.tracing.enter('set', this.region);
    matching(this.tracing, "a variable's set", this.model, value).forEach((part, i) => this.slots[i].set(part.value));
  }

  /** Adds to what it holds. */
  addAssign(value: Assignable<T>): void {
    this.update('add', value);
  }

  /** Subtracts from what it holds. */
  subAssign(value: Assignable<T>): void {
    this.update('sub', value);
  }

  /** Multiplies what it holds. */
  mulAssign(value: Assignable<T> | KernelOperand<T['dtype']>): void {
    this.update('mul', value);
  }

  /** Divides what it holds. */
  divAssign(value: Assignable<T> | KernelOperand<T['dtype']>): void {
    this.update('div', value);
  }

  /** @internal */
  describe(): string {
    return 'a variable: read it with get()';
  }

  [Symbol.toPrimitive](): never {
    return componentsOf(this.model)[0][Symbol.toPrimitive]();
  }

  private update(operation: 'add' | 'sub' | 'mul' | 'div', value: unknown): void {
    const held = this.get() as unknown as Record<typeof operation, (other: unknown) => Assignable<T>>;
    this.set(held[operation](value));
  }
}
