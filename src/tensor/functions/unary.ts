// Elementwise functions of one tensor.
import type { DType } from '../../core/dtype.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import type {
  Bits,
  ComplexValued,
  Inexact,
  Integral,
  KindOf,
  Magnitude,
  Numeric,
  Same,
  TensorLike,
} from '../operands/types.ts';
import { bitcastTo, convertTo, elementwise } from '../operations/elementwise.ts';
import { Tensor } from '../tensor.ts';

/** The negative of each element. */
export function neg<T extends TensorLike>(x: T): Tensor<Numeric<KindOf<T>>> {
  refuseSurplus('neg', arguments, 1);
  return new Tensor(elementwise('neg', x));
}

/** Each element as it is: unary plus. */
export function positive<T extends TensorLike>(x: T): Tensor<Numeric<KindOf<T>>> {
  refuseSurplus('positive', arguments, 1);
  return new Tensor(elementwise('positive', x));
}

/** The modulus of each complex element, with no overflow on the way. */
export function abs<T extends ComplexValued>(x: T): Tensor<Magnitude<KindOf<T>>>;
/** The absolute value of each element. */
export function abs<T extends TensorLike>(x: T): Tensor<Same<KindOf<T>>>;
export function abs(x: TensorLike): Tensor {
  refuseSurplus('abs', arguments, 1);
  return new Tensor(elementwise('abs', x));
}

/** The argument of each element, from -π to π. That of a real number is 0 or π. */
export function angle<T extends TensorLike>(x: T): Tensor<Magnitude<KindOf<T>>> {
  refuseSurplus('angle', arguments, 1);
  return new Tensor(elementwise('angle', x));
}

/** The complex conjugate of each element. A real number is its own. */
export function conj<T extends TensorLike>(x: T): Tensor<Same<KindOf<T>>> {
  refuseSurplus('conj', arguments, 1);
  return new Tensor(elementwise('conj', x));
}

/** -1, 0 or 1 by the sign of each element, and NaN for NaN. For a complex element it is z / |z|. */
export function sign<T extends TensorLike>(x: T): Tensor<Numeric<KindOf<T>>> {
  refuseSurplus('sign', arguments, 1);
  return new Tensor(elementwise('sign', x));
}

/** The square of each element. */
export function square<T extends TensorLike>(x: T): Tensor<Numeric<KindOf<T>>> {
  refuseSurplus('square', arguments, 1);
  return new Tensor(elementwise('square', x));
}

/** The square root of each element. */
export function sqrt<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('sqrt', arguments, 1);
  return new Tensor(elementwise('sqrt', x));
}

/** One over the square root of each element. */
export function rsqrt<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('rsqrt', arguments, 1);
  return new Tensor(elementwise('rsqrt', x));
}

/** The cube root of each element. */
export function cbrt<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('cbrt', arguments, 1);
  return new Tensor(elementwise('cbrt', x));
}

/** One over each element. */
export function reciprocal<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('reciprocal', arguments, 1);
  return new Tensor(elementwise('reciprocal', x));
}

/** e to the power of each element. */
export function exp<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('exp', arguments, 1);
  return new Tensor(elementwise('exp', x));
}

/** 2 to the power of each element. */
export function exp2<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('exp2', arguments, 1);
  return new Tensor(elementwise('exp2', x));
}

/** `exp(x) - 1`, accurate near 0. */
export function expm1<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('expm1', arguments, 1);
  return new Tensor(elementwise('expm1', x));
}

/** The natural logarithm of each element. */
export function log<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('log', arguments, 1);
  return new Tensor(elementwise('log', x));
}

/** The base-2 logarithm of each element. */
export function log2<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('log2', arguments, 1);
  return new Tensor(elementwise('log2', x));
}

/** The base-10 logarithm of each element. */
export function log10<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('log10', arguments, 1);
  return new Tensor(elementwise('log10', x));
}

/** `log(1 + x)`, accurate near 0. */
export function log1p<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('log1p', arguments, 1);
  return new Tensor(elementwise('log1p', x));
}

/** The sine of each element, taken in radians. */
export function sin<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('sin', arguments, 1);
  return new Tensor(elementwise('sin', x));
}

/** The cosine of each element, taken in radians. */
export function cos<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('cos', arguments, 1);
  return new Tensor(elementwise('cos', x));
}

/** The tangent of each element, taken in radians. */
export function tan<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('tan', arguments, 1);
  return new Tensor(elementwise('tan', x));
}

/** The inverse sine of each element, in radians. */
export function asin<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('asin', arguments, 1);
  return new Tensor(elementwise('asin', x));
}

/** The inverse cosine of each element, in radians. */
export function acos<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('acos', arguments, 1);
  return new Tensor(elementwise('acos', x));
}

/** The inverse tangent of each element, in radians. */
export function atan<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('atan', arguments, 1);
  return new Tensor(elementwise('atan', x));
}

/** The hyperbolic sine of each element. */
export function sinh<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('sinh', arguments, 1);
  return new Tensor(elementwise('sinh', x));
}

/** The hyperbolic cosine of each element. */
export function cosh<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('cosh', arguments, 1);
  return new Tensor(elementwise('cosh', x));
}

/** The hyperbolic tangent of each element. */
export function tanh<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('tanh', arguments, 1);
  return new Tensor(elementwise('tanh', x));
}

/** The inverse hyperbolic sine of each element. */
export function asinh<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('asinh', arguments, 1);
  return new Tensor(elementwise('asinh', x));
}

/** The inverse hyperbolic cosine of each element. */
export function acosh<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('acosh', arguments, 1);
  return new Tensor(elementwise('acosh', x));
}

/** The inverse hyperbolic tangent of each element. */
export function atanh<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('atanh', arguments, 1);
  return new Tensor(elementwise('atanh', x));
}

/** The error function of each element. */
export function erf<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('erf', arguments, 1);
  return new Tensor(elementwise('erf', x));
}

/** `1 - erf(x)`, accurate for large x. */
export function erfc<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('erfc', arguments, 1);
  return new Tensor(elementwise('erfc', x));
}

/** Each element rounded down. */
export function floor<T extends TensorLike>(x: T): Tensor<Same<KindOf<T>>> {
  refuseSurplus('floor', arguments, 1);
  return new Tensor(elementwise('floor', x));
}

/** Each element rounded up. */
export function ceil<T extends TensorLike>(x: T): Tensor<Same<KindOf<T>>> {
  refuseSurplus('ceil', arguments, 1);
  return new Tensor(elementwise('ceil', x));
}

/** Each element rounded to the nearest whole number, and a half to the even one. */
export function round<T extends TensorLike>(x: T): Tensor<Same<KindOf<T>>> {
  refuseSurplus('round', arguments, 1);
  return new Tensor(elementwise('round', x));
}

/** Each element rounded towards 0. */
export function trunc<T extends TensorLike>(x: T): Tensor<Same<KindOf<T>>> {
  refuseSurplus('trunc', arguments, 1);
  return new Tensor(elementwise('trunc', x));
}

/** The logistic function, `1 / (1 + exp(-x))`. */
export function sigmoid<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('sigmoid', arguments, 1);
  return new Tensor(elementwise('sigmoid', x));
}

/** `maximum(x, 0)`. */
export function relu<T extends TensorLike>(x: T): Tensor<Numeric<KindOf<T>>> {
  refuseSurplus('relu', arguments, 1);
  return new Tensor(elementwise('relu', x));
}

/** `log(1 + exp(x))`, with no overflow. */
export function softplus<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('softplus', arguments, 1);
  return new Tensor(elementwise('softplus', x));
}

/** `x * sigmoid(x)`, also called swish. */
export function silu<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('silu', arguments, 1);
  return new Tensor(elementwise('silu', x));
}

/** x times the normal distribution function of x, in its exact form. */
export function gelu<T extends TensorLike>(x: T): Tensor<Inexact<KindOf<T>>> {
  refuseSurplus('gelu', arguments, 1);
  return new Tensor(elementwise('gelu', x));
}

/** Whether each element is NaN. */
export function isNaN(x: TensorLike): Tensor<'bool'> {
  refuseSurplus('isNaN', arguments, 1);
  return new Tensor(elementwise('isNaN', x));
}

/** Whether each element is neither infinite nor NaN. */
export function isFinite(x: TensorLike): Tensor<'bool'> {
  refuseSurplus('isFinite', arguments, 1);
  return new Tensor(elementwise('isFinite', x));
}

/** Whether each element is infinite. */
export function isInf(x: TensorLike): Tensor<'bool'> {
  refuseSurplus('isInf', arguments, 1);
  return new Tensor(elementwise('isInf', x));
}

/** Whether the sign bit of each element is set, as that of -0 is. */
export function signBit(x: TensorLike): Tensor<'bool'> {
  refuseSurplus('signBit', arguments, 1);
  return new Tensor(elementwise('signBit', x));
}

/** Bitwise not, of integers or booleans. */
export function bitwiseInvert<T extends Integral>(x: T): Tensor<Bits<KindOf<T>>> {
  refuseSurplus('bitwiseInvert', arguments, 1);
  return new Tensor(elementwise('bitwiseInvert', x));
}

/** Logical not: whether each element is 0 or false. */
export function not(x: TensorLike): Tensor<'bool'> {
  refuseSurplus('not', arguments, 1);
  return new Tensor(elementwise('not', x));
}

/**
 * The elements in another type. A float is cut towards 0 and saturates at the ends of an integer type, and NaN becomes
 * 0.
 */
export function astype<To extends DType>(x: TensorLike, dtype: To): Tensor<To> {
  refuseSurplus('astype', arguments, 2);
  return new Tensor(convertTo(x, dtype));
}

/** The same bits in another integer or float type of the same size: `bitcast(1, 'int64')` is 0x3ff0000000000000. */
export function bitcast<To extends DType>(x: TensorLike, dtype: To): Tensor<To> {
  refuseSurplus('bitcast', arguments, 2);
  return new Tensor(bitcastTo(x, dtype));
}
