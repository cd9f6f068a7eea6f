// Activation functions in forms that neither overflow nor cancel.
import type { Builder } from '../kernel/builder.ts';
import type { Value } from '../kernel/value.ts';

export function sigmoid(k: Builder, x: Value): Value {
  const small = k.maths('exp', x.abs().neg());
  return x.ge(0).select(1, small).div(small.add(1));
}

export function softplus(k: Builder, x: Value): Value {
  return x.maximum(0).add(k.maths('log1p', k.maths('exp', x.abs().neg())));
}

/** Far below 0 the exponential comes in two halves, since it is subnormal before the result is. */
export function silu(k: Builder, x: Value): Value {
  const inTail = x.lt(-40);
  const small = k.maths('exp', x.abs().mul(inTail.select(k.literal(x.dtype, -0.5), -1)));
  const product = x.ge(0).select(x, x.maximum(-1e4).mul(small));
  return inTail.select(product.mul(small), product.div(small.add(1)));
}

/** Equal infinities have no difference to take. */
export function logAddExp(k: Builder, a: Value, b: Value): Value {
  const gap = a.eq(b).select(0, a.sub(b).abs());
  return a.maximum(b).add(k.maths('log1p', k.maths('exp', gap.neg())));
}
