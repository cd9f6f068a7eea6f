// Comparing tensors, within a tolerance or as wholes.
import { refuseSurplus } from '../../core/surplus.ts';
import type { TensorLike } from '../operands/types.ts';
import * as closeness from '../operations/closeness.ts';
import type { CloseOptions, EqualOptions } from '../operations/closeness.ts';
import { Tensor } from '../tensor.ts';

export type { CloseOptions, EqualOptions };

/** Where `|a - b| <= atol + rtol * |b|`. An infinity is close only to itself. */
export function isClose(a: TensorLike, b: TensorLike, options?: CloseOptions): Tensor<'bool'> {
  refuseSurplus('isClose', arguments, 3);
  return new Tensor(closeness.isClose('isClose', a, b, options));
}

/** Whether `isClose` holds everywhere. The answer is a lazy tensor: for an `if`, read it with `item()`. */
export function allClose(a: TensorLike, b: TensorLike, options?: CloseOptions): Tensor<'bool'> {
  refuseSurplus('allClose', arguments, 3);
  return new Tensor(closeness.everywhere(closeness.isClose('allClose', a, b, options)));
}

/** Whether the shapes and all elements are equal. The answer is a lazy tensor: for an `if`, read it with `item()`. */
export function arrayEqual(a: TensorLike, b: TensorLike, options?: EqualOptions): Tensor<'bool'> {
  refuseSurplus('arrayEqual', arguments, 3);
  return new Tensor(closeness.arrayEqual(a, b, options));
}
