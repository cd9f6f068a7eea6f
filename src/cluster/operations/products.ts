// Products. A sum over the cut axis is a local product and one reduction; any other leaves the result sharded.
import { computeTypeOf, isBool, isHalf } from '../../core/dtype.ts';
import { ShapeError } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { commonType, operandOf } from '../../tensor/operands/operand.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { reduceTensor } from '../collectives.ts';
import { type Outcome, type Shard, isShard, ownPart, unsupported, wholeOperand, wholeShape } from '../shard.ts';
import { gatherShard } from './views.ts';

export function multiply(operation: string, left: Shard, given: unknown): Outcome {
  const { local, axis, partition } = left;
  const right = isShard(given) ? given : wholeOperand(operation, given, [left]);
  const [shape, other] = [wholeShape(left), isShard(right) ? wholeShape(right) : right.shape];
  if (other.length === 0) throw new ShapeError(`${operation}: a number has no axes: use mul`);
  if (other.length > 2) throw unsupported(operation, 'a batch of matrices on the right');
  if (shape.at(-1) !== other[0]) {
    throw new ShapeError(
      `${operation}: ${formatShape(shape)} and ${formatShape(other)} do not fit: ${shape.at(-1)} columns against ${other[0]} rows`,
    );
  }
  if (isShard(right) && right.axis !== 0) throw unsupported(operation, 'a right operand with sharded columns');

  if (axis < shape.length - 1) {
    // A vector is no larger than one row of the matrix, so any rank can hold it.
    if (isShard(right) && other.length > 1) throw unsupported(operation, 'a product of two matrices with sharded rows');
    return { ...left, local: local.matmul(isShard(right) ? (gatherShard(operation, right) as Tensor) : right) };
  }
  if (isShard(right)) partition.checkSame(operation, right.partition);
  const factors = [local, isShard(right) ? right.local : ownPart(operation, right, 0, partition)];
  const dtype = commonType(factors.map((factor) => operandOf(operation, factor)));
  // The ranks' products of half floats are added before they are rounded.
  const [a, b] = isHalf(dtype) ? factors.map((factor) => factor.astype(dtype).astype(computeTypeOf(dtype))) : factors;
  const product = a.matmul(b);
  const total = reduceTensor(partition.ranks, operation, () => product, isBool(dtype) ? 'max' : 'sum');
  return isHalf(dtype) ? total.astype(dtype) : total;
}
