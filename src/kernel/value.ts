import { type DType, isComplex, partOf } from '../core/dtype.ts';
import type { Builder, Scope } from './builder.ts';
import { convert } from './convert.ts';
import type { Register } from './ir.ts';

/** A JS number takes the type and width of the value beside it. */
export type Operand = Value | number;

/** A register of a kernel under construction. Each method adds one instruction; a scalar beside a vector is splatted. */
export class Value {
  readonly builder: Builder;
  readonly register: Register;
  /** The block that defines it. */
  readonly scope: Scope;
  /** Its value, if it is a literal. */
  readonly known: number | undefined;

  constructor(builder: Builder, register: Register, scope: Scope, known?: number) {
    this.builder = builder;
    this.register = register;
    this.scope = scope;
    this.known = known;
  }

  get dtype(): DType {
    return this.register.dtype;
  }
  get lanes(): number {
    return this.register.lanes;
  }

  add(other: Operand): Value {
    return this.builder.instruction('add', this, other);
  }
  sub(other: Operand): Value {
    return this.builder.instruction('sub', this, other);
  }
  mul(other: Operand): Value {
    return this.builder.instruction('mul', this, other);
  }
  div(other: Operand): Value {
    return this.builder.instruction('div', this, other);
  }
  minimum(other: Operand): Value {
    return this.builder.instruction('minimum', this, other);
  }
  maximum(other: Operand): Value {
    return this.builder.instruction('maximum', this, other);
  }
  quotient(other: Operand): Value {
    return this.builder.instruction('quotient', this, other);
  }
  remainder(other: Operand): Value {
    return this.builder.instruction('remainder', this, other);
  }
  bitAnd(other: Operand): Value {
    return this.builder.instruction('bitAnd', this, other);
  }
  bitOr(other: Operand): Value {
    return this.builder.instruction('bitOr', this, other);
  }
  bitXor(other: Operand): Value {
    return this.builder.instruction('bitXor', this, other);
  }
  shiftLeft(other: Operand): Value {
    return this.builder.instruction('shiftLeft', this, other);
  }
  shiftRight(other: Operand): Value {
    return this.builder.instruction('shiftRight', this, other);
  }
  eq(other: Operand): Value {
    return this.builder.instruction('eq', this, other);
  }
  ne(other: Operand): Value {
    return this.builder.instruction('ne', this, other);
  }
  lt(other: Operand): Value {
    return this.builder.instruction('lt', this, other);
  }
  le(other: Operand): Value {
    return this.builder.instruction('le', this, other);
  }
  and(other: Operand): Value {
    return this.builder.instruction('and', this, other);
  }
  or(other: Operand): Value {
    return this.builder.instruction('or', this, other);
  }
  xor(other: Operand): Value {
    return this.builder.instruction('xor', this, other);
  }
  gt(other: Operand): Value {
    return this.builder.instruction('lt', other, this);
  }
  ge(other: Operand): Value {
    return this.builder.instruction('le', other, this);
  }
  mad(factor: Operand, addend: Operand): Value {
    return this.builder.instruction('mad', this, factor, addend);
  }
  neg(): Value {
    return this.builder.instruction('neg', this);
  }
  abs(): Value {
    return this.builder.instruction('abs', this);
  }
  sqrt(): Value {
    return this.builder.instruction('sqrt', this);
  }
  floor(): Value {
    return this.builder.instruction('floor', this);
  }
  ceil(): Value {
    return this.builder.instruction('ceil', this);
  }
  trunc(): Value {
    return this.builder.instruction('trunc', this);
  }
  round(): Value {
    return this.builder.instruction('round', this);
  }
  isNaN(): Value {
    return this.builder.instruction('isNaN', this);
  }
  not(): Value {
    return this.builder.instruction('not', this);
  }

  /** With this as the condition. At least one branch is a `Value`, which gives the type. */
  select(ifTrue: Operand, ifFalse: Operand): Value {
    return this.builder.select(this, ifTrue, ifFalse);
  }

  /** The IR's `convert`, for any pair of types. A narrow type gives a value that fits it, in the type that it computes in. */
  convert(dtype: DType): Value {
    return convert(this, dtype);
  }

  bitcast(dtype: DType): Value {
    if (dtype === this.dtype) return this;
    return this.builder.pure(dtype, this.lanes, { kind: 'bitcast', operand: this.register }, [this]);
  }

  word(half: 'high' | 'low'): Value {
    return this.builder.pure('int32', this.lanes, { kind: 'word', half, operand: this.register }, [this]);
  }

  re(): Value {
    return this.part('re');
  }
  im(): Value {
    return this.part('im');
  }

  lane(lane: number): Value {
    if (this.lanes === 1) return this;
    return this.builder.pure(this.dtype, 1, { kind: 'lane', operand: this.register, lane }, [this]);
  }

  any(): Value {
    if (this.lanes === 1) return this;
    return this.builder.pure('bool', 1, { kind: 'any', operand: this.register }, [this]);
  }

  /** This value at a width: itself, or a scalar in every lane. */
  splat(lanes: number): Value {
    if (lanes === this.lanes) return this;
    if (this.lanes !== 1) throw new TypeError(`vectors of ${this.lanes} and ${lanes} lanes do not mix`);
    if (this.known !== undefined) return this.builder.literal(this.dtype, this.known, lanes);
    return this.builder.pure(this.dtype, lanes, { kind: 'splat', operand: this.register }, [this]);
  }

  /** The magnitude of this float with the sign of another. */
  copySign(sign: Value): Value {
    const merge = (magnitude: Value, signed: Value): Value =>
      magnitude.bitAnd(0x7fffffff).bitOr(signed.bitAnd(-0x80000000));
    if (this.dtype === 'float32') return merge(this.bitcast('int32'), sign.bitcast('int32')).bitcast('float32');
    return this.builder.fromWords(merge(this.word('high'), sign.word('high')), this.word('low'));
  }

  private part(part: 're' | 'im'): Value {
    if (!isComplex(this.dtype)) throw new TypeError(`${part} does not take ${this.dtype}`);
    return this.builder.pure(partOf(this.dtype), this.lanes, { kind: 'part', part, operand: this.register }, [this]);
  }
}
