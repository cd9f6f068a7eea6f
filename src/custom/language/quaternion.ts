import type { FloatType } from '../../core/dtype.ts';
import { refuseAssignmentToGetters } from '../../core/properties.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import { Compound, matching } from './compound.ts';
import { KernelMatrix } from './matrix.ts';
import type { KernelOperand, KernelValue } from './value.ts';
import { KernelVector } from './vector.ts';

/** The quaternion w + xi + yj + zk of one item. Its components are in that order, with the real part first. */
export class KernelQuaternion<D extends FloatType = FloatType> extends Compound<D> {
  static {
    refuseSurplusInMethods(this.prototype);
    refuseAssignmentToGetters(this.prototype, 'a quaternion');
  }

  /** The real part. */
  get w(): KernelValue<D> {
    return this.components[0];
  }
  /** The factor of i. */
  get x(): KernelValue<D> {
    return this.components[1];
  }
  /** The factor of j. */
  get y(): KernelValue<D> {
    return this.components[2];
  }
  /** The factor of k. */
  get z(): KernelValue<D> {
    return this.components[3];
  }

  /** (x, y, z). */
  get vector(): KernelVector<D> {
    return new KernelVector(this.components.slice(1));
  }

  /** The sum, by component. */
  add(other: KernelQuaternion<D>): this {
    return this.zip('add', other, (a, b) => a.add(b));
  }

  /** The difference, by component. */
  sub(other: KernelQuaternion<D>): this {
    return this.zip('sub', other, (a, b) => a.sub(b));
  }

  /** Hamilton's product, which as a rotation is `other` and then this; or the product with a real number. */
  mul(other: KernelQuaternion<D> | KernelOperand<D>): this {
    if (!(other instanceof Compound)) return this.map((component) => component.mul(other));
    const { w, vector } = this.like(matching(this.tracing, 'mul', this, other));
    const imaginary = vector.mul(this.w).add(this.vector.mul(w)).add(this.vector.cross(vector));
    return this.like([this.w.mul(w).sub(this.vector.dot(vector)), ...imaginary.components]);
  }

  /** The product with the inverse of `other`. */
  div(other: KernelQuaternion<D> | KernelOperand<D>): this {
    return other instanceof KernelQuaternion
      ? this.mul(other.inverse())
      : this.spread('div', other, (a, b) => a.div(b));
  }

  /** The conjugate, which for a length of 1 is the opposite rotation. */
  conj(): this {
    return this.like([this.w, ...this.vector.neg().components]);
  }

  /** The sum of the products of the four components. */
  dot(other: KernelQuaternion<D>): KernelValue<D> {
    return this.inner('dot', other);
  }

  /** The Euclidean length of the four components. */
  length(): KernelValue<D> {
    return this.dot(this).sqrt() as KernelValue as KernelValue<D>;
  }

  /** The quaternion of length 1 in its direction. */
  normalize(): this {
    return this.div(this.length());
  }

  /** The quaternion whose product with this one is 1. */
  inverse(): this {
    return this.conj().div(this.dot(this));
  }

  /** A vector of 3, turned by this quaternion, whose length must be 1. */
  rotate(point: KernelVector<D>): KernelVector<D> {
    const { w, vector } = this;
    matching(this.tracing, 'rotate', vector, point);
    const twice = vector.cross(point).mul(2);
    return point.add(twice.mul(w)).add(vector.cross(twice));
  }

  /** The 3 by 3 matrix that does what `rotate` does. */
  toMatrix(): KernelMatrix<D> {
    const { w, x, y, z } = this;
    const diagonal = (a: KernelValue<D>, b: KernelValue<D>): KernelValue<D> =>
      a.square().add(b.square()).mul(-2).add(1);
    const pair = (product: KernelValue<D>, turn: KernelValue<D>): KernelValue<D>[] => [
      product.sub(turn).mul(2),
      product.add(turn).mul(2),
    ];
    const [[xy, yx], [zx, xz], [yz, zy]] = [
      pair(x.mul(y), w.mul(z)),
      pair(z.mul(x), w.mul(y)),
      pair(y.mul(z), w.mul(x)),
    ];
    return new KernelMatrix([diagonal(y, z), xy, xz, yx, diagonal(x, z), yz, zx, zy, diagonal(x, y)], 3);
  }

  /** @internal */
  describe(): string {
    return 'a quaternion';
  }
}
