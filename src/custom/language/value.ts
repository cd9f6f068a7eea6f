// One number of one item, with the elementwise operators of tensors under the same names and with the same meaning.
import {
  type AnyFloat,
  type DType,
  type IntegerType,
  bytesPerElement,
  checkDType,
  computeTypeOf,
  isBool,
  isComplex,
  isFloat,
  isInteger,
  isLong,
  kindOf,
} from '../../core/dtype.ts';
import { DTypeError, describeValue } from '../../core/errors.ts';
import { refuseSurplusInMethods } from '../../core/surplus.ts';
import { convertSaturating, reinterpret } from '../../expr/arithmetic.ts';
import { liesIn } from '../../expr/bounds.ts';
import { type OperatorName, lowerOperator, operators } from '../../expr/operators.ts';
import type { Value } from '../../kernel/value.ts';
import { fits } from '../../tensor/operands/data.ts';
import { Handle } from '../../tensor/operands/handle.ts';
import { type Interval, fitsIndex, indexType, intervalOf, intervalOfType } from './intervals.ts';
import type { Region, Tracing } from './tracing.ts';

/** A value of a type, or a plain number, which takes that type. */
export type KernelOperand<D extends DType = DType> =
  KernelValue<D> | number | bigint | (D extends 'bool' ? boolean : never);

type Floating<D extends DType> = D extends AnyFloat ? D : D extends 'int64' | 'uint64' ? 'float64' : 'float32';

// prettier-ignore
type FloatFunction =
  | 'sqrt' | 'rsqrt' | 'cbrt' | 'reciprocal' | 'exp' | 'exp2' | 'expm1' | 'log' | 'log2' | 'log10' | 'log1p' | 'sin' | 'cos'
  | 'tan' | 'asin' | 'acos' | 'atan' | 'sinh' | 'cosh' | 'tanh' | 'asinh' | 'acosh' | 'atanh' | 'erf' | 'erfc' | 'sigmoid'
  | 'softplus' | 'gelu';
type Unary = 'neg' | 'abs' | 'sign' | 'square' | 'floor' | 'ceil' | 'round' | 'trunc' | 'relu';
// prettier-ignore
type Binary =
  | 'add' | 'sub' | 'mul' | 'floorDiv' | 'mod' | 'pow' | 'minimum' | 'maximum' | 'bitAnd' | 'bitOr' | 'bitXor' | 'shiftLeft'
  | 'shiftRight';

/** Written as methods, whose parameters let a `KernelValue<'int32'>` be a `KernelValue`. */
interface Forms<D extends DType> {
  binary(other: KernelOperand<D>): KernelValue<D>;
  floating(other: KernelOperand<D>): KernelValue<Floating<D>>;
  comparison(other: KernelOperand<D>): KernelValue<'bool'>;
}

interface Operators<D extends DType>
  extends
    Record<FloatFunction, () => KernelValue<Floating<D>>>,
    Record<Unary, () => KernelValue<D>>,
    Record<'isNaN' | 'isFinite' | 'not', () => KernelValue<'bool'>>,
    Record<Binary, Forms<D>['binary']>,
    Record<'div' | 'atan2' | 'hypot' | 'copySign', Forms<D>['floating']>,
    Record<'eq' | 'ne' | 'lt' | 'le' | 'gt' | 'ge' | 'and' | 'or' | 'xor', Forms<D>['comparison']> {
  /** `this * factor + addend`, rounded once on devices that can. */
  mad(factor: KernelOperand<D>, addend: KernelOperand<D>): KernelValue<D>;
  /** The nearest value from `low` to `high`. */
  clamp(low: KernelOperand<D>, high: KernelOperand<D>): KernelValue<D>;
  /** The value at the fraction `t` of the way from this to `end`. */
  lerp(end: KernelOperand<D>, t: KernelOperand<D>): KernelValue<Floating<D>>;
  /** With this as the condition. Both sides are computed. */
  where<T extends DType = 'float32'>(ifTrue: KernelOperand<T>, ifFalse: KernelOperand<T>): KernelValue<T>;
}

/** A class with a method for each public row of the operator table. */
function withOperators(): new <D extends DType>() => Operators<D> {
  const base = function (): void {};
  for (const name of Object.keys(operators) as OperatorName[]) {
    if (name === 'randomBits' || name === 'complex') continue;
    base.prototype[name] = function (this: KernelValue, ...others: unknown[]): KernelValue {
      return apply(this.tracing, name, [this, ...others]);
    };
  }
  return base as unknown as ReturnType<typeof withOperators>;
}

/** A number that an item of a kernel computes. Operands have one type: convert with `astype`. */
export class KernelValue<D extends DType = DType> extends withOperators()<D> {
  static {
    refuseSurplusInMethods(this.prototype);
  }

  /** Its element type. */
  readonly dtype: D;
  /** @internal */
  readonly tracing: Tracing;
  /** @internal In the type that `dtype` computes in. Operations go through `valueOf`. */
  readonly value: Value;
  /** @internal */
  readonly region: Region;
  /** @internal Of an `int32`. */
  readonly interval: Interval;

  /** @internal */
  constructor(tracing: Tracing, dtype: D, value: Value, interval: Interval = intervalOfType(dtype)) {
    super();
    this.dtype = dtype;
    this.tracing = tracing;
    this.value = value;
    this.region = tracing.region;
    this.interval = value.known === undefined ? interval : [value.known, value.known];
  }

  /** In another real type. An integer wraps. A float is cut towards 0, and saturates at the ends of an integer type. */
  astype<T extends DType>(dtype: T): KernelValue<T> {
    const { tracing, interval } = this;
    const value = valueOf(tracing, 'astype', this, this.dtype);
    if (isComplex(checkDType(`${tracing.name}: astype`, dtype)))
      throw tracing.error(`astype gives real values, not ${dtype}: use k.complex(re, im)`, DTypeError);
    const kept = fitsIndex(this.dtype) && liesIn(interval, dtype);
    return new KernelValue(tracing, dtype, convertSaturating(tracing.k, value, dtype), kept ? interval : undefined);
  }

  /** The same bits in another integer or float type of the same size. */
  bitcast<T extends IntegerType | AnyFloat>(dtype: T): KernelValue<T> {
    const { tracing, dtype: from } = this;
    checkDType(`${tracing.name}: bitcast`, dtype);
    if (
      ![from, dtype].every((side) => isInteger(side) || isFloat(side)) ||
      bytesPerElement(from) !== bytesPerElement(dtype)
    ) {
      throw tracing.error(
        `bitcast is between integers and floats of one size, not from ${from} to ${dtype}`,
        DTypeError,
      );
    }
    if (from === (dtype as DType) || (isInteger(from) && isInteger(dtype))) return this.astype(dtype);
    if (isFloat(from) && isFloat(dtype)) return this.bitcast('uint16').bitcast(dtype);
    return new KernelValue(
      tracing,
      dtype,
      reinterpret(tracing.k, valueOf(tracing, 'bitcast', this, from), from, dtype),
    );
  }

  /** JavaScript's operators cannot work on a value that only the device will know, so they throw. */
  [Symbol.toPrimitive](): never {
    throw this.tracing.error(
      'a device value is no JavaScript number: use a.add(b), a.lt(b) and x.get(i), and k.if, k.for and k.while',
      DTypeError,
    );
  }
}

/** A new value. If it is a condition, it must be used: JavaScript's `if` takes any object for true, and leaves no other trace. */
export function resultOf<D extends DType>(
  tracing: Tracing,
  operation: string,
  dtype: D,
  value: Value,
  interval?: Interval,
): KernelValue<D> {
  const result = new KernelValue(tracing, dtype, value, interval);
  if (!isBool(dtype)) return result;
  const message =
    `the condition from ${operation} is never used: JavaScript's if, ?:, !, && and || cannot see a device value: ` +
    'use k.if, where, not, and and or (or k.unused, if that is meant)';
  tracing.unusedConditions.set(result, tracing.error(message));
  return result;
}

/** What a message calls something that is not what was wanted. */
export function describeOperand(given: unknown): string {
  if (given instanceof KernelValue) return given.dtype;
  if (given instanceof Handle) return 'a tensor: pass it as one of the inputs or scalars';
  const described = given as { describe?: () => string } | undefined;
  return typeof described?.describe === 'function' ? described.describe() : describeValue(given);
}

/** The register of an operand, which must be usable here and of this type. */
export function valueOf(tracing: Tracing, operation: string, given: unknown, dtype: DType): Value {
  if (given instanceof KernelValue) {
    if (given.tracing !== tracing) throw tracing.error(`${operation} uses a value of another kernel`);
    tracing.enter(operation, given.region);
    tracing.unusedConditions.delete(given);
    if (given.dtype === dtype) return given.value;
    const hint = isBool(dtype) ? 'compare it, as in x.ne(0)' : `convert with astype('${dtype}')`;
    throw tracing.error(`${operation} needs ${dtype} and got ${given.dtype}: ${hint}`, DTypeError);
  }
  tracing.enter(operation);
  if (typeof given === 'boolean' && isBool(dtype)) return tracing.k.literal(dtype, Number(given));
  if (typeof given !== 'number' && typeof given !== 'bigint') {
    throw tracing.error(`${operation} needs ${dtype} and got ${describeOperand(given)}`, DTypeError);
  }
  const { k } = tracing;
  if (isFloat(dtype)) return k.literal(dtype, Number(given));
  if (Number.isInteger(Number(given)) && fits(given, dtype)) {
    if (Number.isSafeInteger(Number(given))) return k.literal(dtype, Number(given));
    const [high, low] = [32n, 0n].map((bits) => k.literal('int32', Number(BigInt.asIntN(32, BigInt(given) >> bits))));
    return k.fromWords(high, low, dtype);
  }
  throw tracing.error(
    `${operation} needs ${dtype}, which cannot hold ${given}: convert the other side with astype`,
    DTypeError,
  );
}

export function typedValue<D extends DType>(
  tracing: Tracing,
  operation: string,
  given: unknown,
  dtype: D,
): KernelValue<D> {
  const value = valueOf(tracing, operation, given, dtype);
  return new KernelValue(tracing, dtype, value, given instanceof KernelValue ? given.interval : undefined);
}

/** The type of the first operand that has one. Plain numbers alone are `float32`. */
export function typeAmong(operands: readonly unknown[]): DType {
  const typed = operands.find((operand) => operand instanceof KernelValue);
  return typed?.dtype ?? (typeof operands[0] === 'boolean' ? 'bool' : 'float32');
}

function workingType(tracing: Tracing, name: OperatorName, given: DType): DType {
  const { typing, predicate } = operators[name];
  const refuse = (wanted: string): never => {
    throw tracing.error(`${name} takes ${wanted}, not ${given}: convert with astype`, DTypeError);
  };
  if (typing === 'logical') return isBool(given) ? given : refuse('conditions (bitAnd and its like take integers)');
  if ((typing === 'bits' || typing === 'integer') && isFloat(given)) refuse('integers');
  if (isBool(given) && !predicate && typing !== 'bits' && name !== 'where') refuse('numbers');
  if (typing === 'float') return isFloat(given) ? given : isLong(given) ? 'float64' : 'float32';
  return isBool(given) && predicate ? 'int32' : given;
}

export function apply(tracing: Tracing, name: OperatorName, given: readonly unknown[]): KernelValue {
  const { arity, conditional, typing, predicate } = operators[name];
  if (given.length !== arity) throw tracing.error(`${name} takes ${arity - 1} arguments, not ${given.length - 1}`);
  const dtype = typeAmong(conditional ? given.slice(1) : given);
  const working = workingType(tracing, name, dtype);
  const operands = given.map((operand, i) => {
    if (conditional && i === 0) return typedValue(tracing, name, operand, 'bool');
    return typedValue(tracing, name, operand, typing === 'float' && typeof operand === 'number' ? working : dtype);
  });
  const values = operands.map(({ value }, i) =>
    conditional && i === 0 ? value : value.convert(computeTypeOf(working)),
  );
  const intervals = operands.map(({ interval }) => interval);
  const result = predicate ? 'bool' : working;
  const value = shortcut(name, values, intervals)?.convert(result) ?? lowerOperator(tracing.k, name, values, result);
  return resultOf(tracing, name, result, value, result === indexType ? intervalOf(name, intervals) : undefined);
}

/** Cheaper code for the cases that indices and inner loops meet. */
function shortcut(
  name: OperatorName,
  [a, b]: readonly Value[],
  [first, second]: readonly Interval[],
): Value | undefined {
  if (name === 'rsqrt') return a.builder.instruction('rsqrt', a);
  if (name === 'pow' && b.known === 2) return a.mul(a);
  if (!isInteger(a.dtype) || isLong(a.dtype)) return undefined;
  if (name === 'shiftLeft' || name === 'shiftRight') return second[0] >= 0 && second[1] < 32 ? a[name](b) : undefined;
  if ((name !== 'floorDiv' && name !== 'mod') || second[0] <= 0) return undefined;
  const power = Math.log2(b.known ?? NaN);
  if (Number.isInteger(power)) return name === 'mod' ? a.bitAnd(2 ** power - 1) : a.shiftRight(power);
  if (kindOf(a.dtype) === 'signed' && first[0] < 0) return undefined;
  return a.bitcast('uint32')[name === 'mod' ? 'remainder' : 'quotient'](b.bitcast('uint32')).bitcast(a.dtype);
}
