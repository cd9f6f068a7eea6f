// The operators that derivatives are written with, in forms that neither overflow nor cancel.
import { type FloatType, greatestOf, leastNormalOf } from '../core/dtype.ts';
import type { Builder } from '../kernel/builder.ts';
import type { Value } from '../kernel/value.ts';
import { isFinite } from './arithmetic.ts';

/** a * b / c, but 0 wherever a is. It divides first where the product alone is out of range. */
export function chainOver(a: Value, b: Value, c: Value): Value {
  const product = a.mul(b);
  const fits = isFinite(product)
    .and(product.abs().ge(leastNormalOf(a.dtype as FloatType)))
    .or(b.eq(0));
  return a.eq(0).select(a, fits.select(product, a).div(c).mul(fits.select(1, b)));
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
