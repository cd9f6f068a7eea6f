import type { FloatType } from '../../core/dtype.ts';
import { refuseAssignmentToGetters } from '../../core/properties.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import { Compound, matching } from './compound.ts';
import type { KernelOperand, KernelValue } from './value.ts';

/** A complex number of one item. Its operations take real operands too. */
export class KernelComplex<D extends FloatType = FloatType> extends Compound<D> {
  static {
    refuseSurplusInMethods(this.prototype);
    refuseAssignmentToGetters(this.prototype, 'a complex number');
  }

  /** The real part. */
  get re(): KernelValue<D> {
    return this.components[0];
  }
  /** The imaginary part. */
  get im(): KernelValue<D> {
    return this.components[1];
  }

  /** The sum with a complex or a real number. */
  add(other: KernelComplex<D> | KernelOperand<D>): this {
    return other instanceof Compound
      ? this.zip('add', other, (a, b) => a.add(b))
      : this.like([this.re.add(other), this.im]);
  }

  /** The difference from a complex or a real number. */
  sub(other: KernelComplex<D> | KernelOperand<D>): this {
    return other instanceof Compound
      ? this.zip('sub', other, (a, b) => a.sub(b))
      : this.like([this.re.sub(other), this.im]);
  }

  /** The product with a complex or a real number. */
  mul(other: KernelComplex<D> | KernelOperand<D>): this {
    if (!(other instanceof Compound)) return this.map((part) => part.mul(other));
    const [[a, b], [c, d]] = [this.components, matching(this.tracing, 'mul', this, other) as KernelValue<D>[]];
    return this.like([a.mul(c).sub(b.mul(d)), a.mul(d).add(b.mul(c))]);
  }

  /** The quotient by a complex or a real number. */
  div(other: KernelComplex<D> | KernelOperand<D>): this {
    if (!(other instanceof Compound)) return this.spread('div', other, (a, b) => a.div(b));
    // The divisor is scaled first, so that its square neither overflows nor vanishes.
    const [c, d] = matching(this.tracing, 'div', this, other) as KernelValue<D>[];
    const scale = c.abs().maximum(d.abs());
    const unit = other.div(scale);
    return this.mul(unit.conj()).div(unit.squaredAbs()).div(scale);
  }

  /** Its product with itself. */
  square(): this {
    return this.mul(this);
  }

  /** The complex conjugate. */
  conj(): this {
    return this.like([this.re, this.im.neg()]);
  }

  /** The modulus. */
  abs(): KernelValue<D> {
    return this.re.hypot(this.im) as KernelValue as KernelValue<D>;
  }

  /** The square of `abs`, at a fraction of its cost. */
  squaredAbs(): KernelValue<D> {
    return this.re.square().add(this.im.square());
  }

  /** From -π to π. */
  angle(): KernelValue<D> {
    return this.im.atan2(this.re) as KernelValue as KernelValue<D>;
  }

  /** The complex exponential. */
  exp(): this {
    const size = this.re.exp();
    return this.like([size.mul(this.im.cos()), size.mul(this.im.sin())]);
  }

  /** @internal */
  describe(): string {
    return 'a complex number';
  }
}
