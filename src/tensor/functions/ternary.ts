// Elementwise functions of three tensors, which broadcast.
import { refuseSurplus } from '../../core/surplus.ts';
import { type Overloading, overloaded } from '../operands/overloads.ts';
import type { Common, Inexact, Meet, Numeric, Same, TensorLike } from '../operands/types.ts';
import { clamped, elementwise } from '../operations/elementwise.ts';
import { Tensor } from '../tensor.ts';

/** `a` times `b`, plus `c`. A device may round once for both steps. */
export function mad<A extends TensorLike, B extends TensorLike, C extends TensorLike>(
  a: A,
  b: B,
  c: C,
): Tensor<Numeric<Meet<Common<A, B>, C>>> {
  refuseSurplus('mad', arguments, 3);
  return new Tensor(elementwise('mad', a, b, c));
}

/** `a` where `condition` is true, and `b` elsewhere. */
export function where<B extends TensorLike, C extends TensorLike>(
  condition: TensorLike,
  a: B,
  b: C,
): Tensor<Same<Common<B, C>>>;
/** As for tensors, with a sharded condition. */
export function where<S extends Overloading>(condition: S, a: S | TensorLike, b: S | TensorLike): S;
export function where(condition: unknown, a: unknown, b: unknown): unknown {
  refuseSurplus('where', arguments, 3);
  return overloaded('where', condition, a, b) ?? new Tensor(elementwise('where', condition, a, b));
}

/** Each element held between `low` and `high`. A bound that is left out or `null` does not apply. NaN stays NaN. */
export function clamp<A extends TensorLike, B extends TensorLike = A, C extends TensorLike = A>(
  x: A,
  low?: B | null,
  high?: C | null,
): Tensor<Numeric<Meet<Common<A, B>, C>>> {
  refuseSurplus('clamp', arguments, 3);
  return new Tensor(clamped(x, low ?? undefined, high ?? undefined));
}

/** The point a fraction `t` of the way from `a` to `b`, exact at both ends. */
export function lerp<A extends TensorLike, B extends TensorLike, C extends TensorLike>(
  a: A,
  b: B,
  t: C,
): Tensor<Inexact<Meet<Common<A, B>, C>>> {
  refuseSurplus('lerp', arguments, 3);
  return new Tensor(elementwise('lerp', a, b, t));
}
