// The operators that derivatives are written with, in forms that neither overflow nor cancel.
import { type FloatType, greatestOf, isComplex, leastNormalOf } from '../core/dtype.ts';
import type { Builder } from '../kernel/builder.ts';
import { oneNorm, split } from '../kernel/emulation/complex.ts';
import type { Value } from '../kernel/value.ts';
import { isFinite } from './arithmetic.ts';
import { isInf } from './float-bits.ts';

/** a * b / c, but 0 wherever a is. It divides first where the product alone is out of range. */
export function chainOver(a: Value, b: Value, c: Value): Value {
  const product = a.mul(b);
  const size = isComplex(a.dtype) ? oneNorm(split(product)) : product.abs();
  const fits = isFinite(product)
    .and(size.ge(leastNormalOf(size.dtype as FloatType)))
    .or(b.eq(0));
  return a.eq(0).select(a, fits.select(product, a).div(c).mul(fits.select(1, b)));
}

/** 1 / cosh. A complex quotient by two infinite parts would be NaN. */
export function sech(k: Builder, a: Value): Value {
  const cosh = k.maths('cosh', a);
  const quotient = k.instruction('div', 1, cosh);
  return isComplex(a.dtype) ? isInf(cosh).select(0, quotient) : quotient;
}

/** a / hypot(a, b), and 0 wherever a is. Huge sides are halved, since their hypotenuse may overflow. */
export function cosine(k: Builder, a: Value, b: Value): Value {
  const isHuge = a
    .abs()
    .add(b.abs())
    .gt(greatestOf(a.dtype as FloatType) / 2);
  const [x, y] = [a, b].map((side) => isHuge.select(side.mul(0.5), side));
  return a.eq(0).select(a, x.div(k.maths('hypot', x, y)));
}
