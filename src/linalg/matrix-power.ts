// Whole powers of a matrix.
import { refuseSurplus } from '../core/surplus.ts';
import { eye } from '../tensor/functions/making.ts';
import { wholeArgument } from '../tensor/operands/checks.ts';
import { nodeFrom } from '../tensor/operands/operand.ts';
import type { Field, KindOf, Same, TensorLike } from '../tensor/operands/types.ts';
import { Tensor } from '../tensor/tensor.ts';
import { squareBatchOf } from './arguments.ts';
import { inverse } from './solve.ts';

/**
 * A square matrix to a whole power, by repeated squaring. Integers stay integers, and wrap, unless the power is negative:
 * that is a power of the inverse, and raises a `LinAlgError` as `inv` does.
 */
export function matrixPower<A extends TensorLike>(a: A, power: number): Tensor<Same<KindOf<A>> | Field<KindOf<A>>>;
export function matrixPower(a: TensorLike, power: number): Tensor {
  refuseSurplus('matrixPower', arguments, 2);
  const operation = 'matrixPower';
  const given = new Tensor(nodeFrom(operation, a));
  const { rows } = squareBatchOf(operation, given.re);
  if (wholeArgument(operation, 'the power', power) === 0)
    return eye(rows, { dtype: given.dtype }).broadcastTo(given.shape).clone();
  let square = power > 0 ? given : inverse(operation, given, {});
  let product: Tensor | undefined;
  for (let rest = Math.abs(power); ; rest = Math.floor(rest / 2)) {
    if (rest % 2 === 1) product = product?.matmul(square) ?? square;
    if (rest === 1) return product as Tensor;
    square = square.matmul(square);
  }
}
