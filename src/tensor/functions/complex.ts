// Between complex tensors and their parts.
import { refuseSurplus } from '../../core/surplus.ts';
import type { KindOf, Real, Same, TensorLike } from '../operands/types.ts';
import { elementwise } from '../operations/elementwise.ts';
import { Tensor } from '../tensor.ts';

/** The real parts, as `x.re`. A real tensor is its own. */
export function re<T extends TensorLike>(x: T): Tensor<Real<Same<KindOf<T>>>> {
  refuseSurplus('re', arguments, 1);
  return new Tensor(elementwise('re', x), '.re');
}

/** The imaginary parts, as `x.im`. Those of a real tensor are 0. */
export function im<T extends TensorLike>(x: T): Tensor<Real<Same<KindOf<T>>>> {
  refuseSurplus('im', arguments, 1);
  return new Tensor(elementwise('im', x), '.im');
}
