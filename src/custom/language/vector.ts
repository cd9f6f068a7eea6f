import type { DType } from '../../core/dtype.ts';
import { ShapeError, describeValue } from '../../core/errors.ts';
import { refuseAssignmentToGetters } from '../../core/properties.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import { Compound, matching } from './compound.ts';
import type { KernelOperand, KernelValue } from './value.ts';

/** The most components of a vector, and those of the largest matrix. */
export const maxComponents = 16;

/** A short vector of one item. Arithmetic is by component, and a lone number stands for every component. */
export class KernelVector<D extends DType = DType> extends Compound<D> {
  static {
    refuseSurplusInMethods(this.prototype, { slice: 2 });
    refuseAssignmentToGetters(this.prototype, 'a vector');
  }

  /** The first component. */
  get x(): KernelValue<D> {
    return this.get(0);
  }
  /** The second component. */
  get y(): KernelValue<D> {
    return this.get(1);
  }
  /** The third component. */
  get z(): KernelValue<D> {
    return this.get(2);
  }
  /** The fourth component. */
  get w(): KernelValue<D> {
    return this.get(3);
  }

  /** A component, by a plain number. For an index that the device computes, use `k.private`. */
  get(place: number): KernelValue<D> {
    if (Number.isInteger(place) && place >= 0 && place < this.components.length) return this.components[place];
    throw this.tracing.error(`${this.describe()} has no component ${describeValue(place)}`, ShapeError);
  }

  /** The components from `start` up to `end`. */
  slice(start: number, end: number = this.components.length): KernelVector<D> {
    this.get(start);
    this.get(end > start ? end - 1 : -1);
    return new KernelVector(this.components.slice(start, end));
  }

  /** The sum, by component. */
  add(other: KernelVector<D> | KernelOperand<D>): this {
    return this.spread('add', other, (a, b) => a.add(b));
  }
  /** The difference, by component. */
  sub(other: KernelVector<D> | KernelOperand<D>): this {
    return this.spread('sub', other, (a, b) => a.sub(b));
  }
  /** The product, by component. */
  mul(other: KernelVector<D> | KernelOperand<D>): this {
    return this.spread('mul', other, (a, b) => a.mul(b));
  }
  /** The quotient, by component. */
  div(other: KernelVector<D> | KernelOperand<D>): this {
    return this.spread('div', other, (a, b) => a.div(b));
  }
  /** The lesser of each pair of components. */
  minimum(other: KernelVector<D> | KernelOperand<D>): this {
    return this.spread('minimum', other, (a, b) => a.minimum(b));
  }
  /** The greater of each pair of components. */
  maximum(other: KernelVector<D> | KernelOperand<D>): this {
    return this.spread('maximum', other, (a, b) => a.maximum(b));
  }
  /** The magnitude of each component. */
  abs(): this {
    return this.map((component) => component.abs());
  }

  /** `this * factor + addend`, rounded once on devices that can. */
  mad(factor: KernelOperand<D>, addend: KernelVector<D>): this {
    return this.zip('mad', addend, (a, b) => a.mad(factor, b));
  }

  /** With its components in another type. */
  astype<T extends DType>(dtype: T): KernelVector<T> {
    return new KernelVector(this.components.map((component) => component.astype(dtype)));
  }

  /** The sum of the components. */
  sum(): KernelValue<D> {
    return this.components.reduce((a, b) => a.add(b));
  }
  /** The least component. */
  min(): KernelValue<D> {
    return this.components.reduce((a, b) => a.minimum(b));
  }
  /** The greatest component. */
  max(): KernelValue<D> {
    return this.components.reduce((a, b) => a.maximum(b));
  }

  /** The inner product. */
  dot(other: KernelVector<D>): KernelValue<D> {
    return this.inner('dot', other);
  }

  /** The cross product of two vectors of 3. */
  cross(other: KernelVector<D>): KernelVector<D> {
    if (this.components.length !== 3)
      throw this.tracing.error(`cross needs a vector of 3 and got ${this.describe()}`, ShapeError);
    const [a, b] = [this.components, matching(this.tracing, 'cross', this, other) as KernelValue<D>[]];
    const minor = (i: number, j: number): KernelValue<D> => a[i].mul(b[j]).sub(a[j].mul(b[i]));
    return new KernelVector([minor(1, 2), minor(2, 0), minor(0, 1)]);
  }

  /** The Euclidean length. */
  length(): ReturnType<KernelValue<D>['sqrt']> {
    return this.dot(this).sqrt() as ReturnType<KernelValue<D>['sqrt']>;
  }

  /** The vector of length 1 in its direction. */
  normalize(): this {
    return this.spread('normalize', this.length(), (a, b) => a.div(b));
  }

  /** @internal */
  describe(): string {
    return `a vector of ${this.components.length}`;
  }
}
