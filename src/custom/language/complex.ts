import type { FloatType } from '../../core/dtype.ts';
import { refuseAssignmentToGetters } from '../../core/properties.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import { type ComplexParts, abs, add, angle, conj, div, mul, sub } from '../../kernel/emulation/complex.ts';
import { exp } from '../../kernel/emulation/complex-functions.ts';
import type { Value } from '../../kernel/value.ts';
import { Compound, matching } from './compound.ts';
import { type KernelOperand, KernelValue } from './value.ts';

const arithmetic = { add, sub, mul, div };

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
    return other instanceof Compound ? this.binary('add', other) : this.like([this.re.add(other), this.im]);
  }

  /** The difference from a complex or a real number. */
  sub(other: KernelComplex<D> | KernelOperand<D>): this {
    return other instanceof Compound ? this.binary('sub', other) : this.like([this.re.sub(other), this.im]);
  }

  /** The product with a complex or a real number. */
  mul(other: KernelComplex<D> | KernelOperand<D>): this {
    return other instanceof Compound ? this.binary('mul', other) : this.map((part) => part.mul(other));
  }

  /** The quotient by a complex or a real number. */
  div(other: KernelComplex<D> | KernelOperand<D>): this {
    return other instanceof Compound ? this.binary('div', other) : this.spread('div', other, (a, b) => a.div(b));
  }

  /** Its product with itself. */
  square(): this {
    return this.mul(this);
  }

  /** The complex conjugate. */
  conj(): this {
    return this.withParts(conj(this.partsOf('conj', this)));
  }

  /** The modulus. */
  abs(): KernelValue<D> {
    return this.real(abs(this.partsOf('abs', this)));
  }

  /** The square of `abs`, at a fraction of its cost. */
  squaredAbs(): KernelValue<D> {
    return this.re.square().add(this.im.square());
  }

  /** From -π to π. */
  angle(): KernelValue<D> {
    return this.real(angle(this.partsOf('angle', this)));
  }

  /** The complex exponential. */
  exp(): this {
    return this.withParts(exp(this.partsOf('exp', this)));
  }

  /** @internal */
  describe(): string {
    return 'a complex number';
  }

  /** The registers of this number, or of another of its type, in the type that they are computed in. */
  private partsOf(operation: string, number: unknown): ComplexParts {
    const [re, im] = matching(this.tracing, operation, this, number);
    return { re: re.value, im: im.value };
  }

  private real(value: Value): KernelValue<D> {
    return new KernelValue(this.tracing, this.dtype, value.convert(this.dtype));
  }

  private withParts({ re, im }: ComplexParts): this {
    return this.like([this.real(re), this.real(im)]);
  }

  private binary(operation: keyof typeof arithmetic, other: Compound): this {
    return this.withParts(arithmetic[operation](this.partsOf(operation, this), this.partsOf(operation, other)));
  }
}
