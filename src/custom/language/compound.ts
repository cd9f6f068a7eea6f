// What vectors, matrices, complex numbers and quaternions share: they are a few values that an item keeps in registers.
import type { DType } from '../../core/dtype.ts';
import { DTypeError } from '../../core/errors.ts';
import { guardProperties } from '../../core/properties.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import type { Value } from '../../kernel/value.ts';
import type { Tracing } from './tracing.ts';
import { type KernelOperand, KernelValue, describeOperand, resultOf, typeAmong, typedValue } from './value.ts';

export abstract class Compound<D extends DType = DType> {
  static {
    refuseSurplusInMethods(this.prototype);
    guardProperties(
      this.prototype,
      'a vector or a matrix of a kernel',
      'read with get or components, and keep what changes in k.variable or k.private',
    );
  }

  /** Its numbers, in the order in which an array holds them. */
  readonly components: readonly KernelValue<D>[];

  /** @internal */
  constructor(components: readonly KernelValue<D>[]) {
    this.components = components;
  }

  /** The type of its components. */
  get dtype(): D {
    return this.components[0].dtype;
  }

  /** @internal Its kind and size, for messages. Two that can be combined have the same. */
  abstract describe(): string;

  /** @internal Another of its kind and size. */
  like(components: readonly KernelValue[]): this {
    return Object.assign(Object.create(Object.getPrototypeOf(this)), this, { components });
  }

  /** Applies a function, which keeps the type, to each component. */
  map(change: (component: KernelValue<D>, place: number) => KernelValue): this {
    return this.like(
      this.components.map((component, place) => typedValue(this.tracing, 'map', change(component, place), this.dtype)),
    );
  }

  /** With the sign of every component turned. */
  neg(): this {
    return this.map((component) => component.neg());
  }

  /** @internal */
  get tracing(): Tracing {
    return this.components[0].tracing;
  }

  protected zip(
    operation: string,
    other: unknown,
    combine: (a: KernelValue<D>, b: KernelValue<D>) => KernelValue,
  ): this {
    const others = matching(this.tracing, operation, this, other) as KernelValue<D>[];
    return this.like(this.components.map((component, place) => combine(component, others[place])));
  }

  /** As `zip`, where a lone number stands for every component. */
  protected spread(
    operation: string,
    other: unknown,
    combine: (a: KernelValue<D>, b: KernelOperand<D>) => KernelValue,
  ): this {
    if (other instanceof Compound) return this.zip(operation, other, combine);
    return this.like(this.components.map((component) => combine(component, other as KernelOperand<D>)));
  }

  /** The sum of the products of the components. */
  protected inner(operation: string, other: unknown): KernelValue<D> {
    const [first, ...rest] = matching(this.tracing, operation, this, other) as KernelValue<D>[];
    return rest.reduce((sum, b, place) => this.components[place + 1].mad(b, sum), this.components[0].mul(first));
  }
}

/** What a variable holds or a function returns. */
export type Quantity = KernelValue | Compound;

export function componentsOf(quantity: Quantity): readonly KernelValue[] {
  return quantity instanceof Compound ? quantity.components : [quantity];
}

/** Another of the model's kind, size and type, from its registers. */
export function rebuilt<T extends Quantity>(
  tracing: Tracing,
  operation: string,
  model: T,
  values: readonly Value[],
): T {
  if (model instanceof KernelValue) return resultOf(tracing, operation, model.dtype, values[0]) as T;
  return model.like(values.map((value) => new KernelValue(tracing, model.dtype, value))) as T;
}

/** Operands as values of one type. */
export function valuesOf<D extends DType>(
  tracing: Tracing,
  operation: string,
  given: readonly unknown[],
): KernelValue<D>[] {
  const dtype = typeAmong(given) as D;
  return Array.from(given, (operand) => typedValue(tracing, operation, operand, dtype));
}

export function quantityOf(tracing: Tracing, operation: string, given: unknown): Quantity {
  return given instanceof Compound ? given : valuesOf(tracing, operation, [given])[0];
}

/** The components of an operand, which must have the kind, size and type of `model`. */
export function matching(tracing: Tracing, operation: string, model: Quantity, given: unknown): KernelValue[] {
  if (model instanceof KernelValue) return [typedValue(tracing, operation, given, model.dtype)];
  if (!(given instanceof Compound) || given.describe() !== model.describe()) {
    throw tracing.error(`${operation} needs ${model.describe()} and got ${describeOperand(given)}`, DTypeError);
  }
  return given.components.map((component) => typedValue(tracing, operation, component, model.dtype));
}
