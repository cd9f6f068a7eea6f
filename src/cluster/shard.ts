// A sharded tensor as the operations see it, and how whole tensors meet it.
import { DTypeError, ShapeError } from '../core/errors.ts';
import { type Shape, formatShape } from '../core/shape.ts';
import { commonType, nodeIn, operandOf } from '../tensor/operands/operand.ts';
import type { Index } from '../tensor/operations/indexing.ts';
import { Tensor } from '../tensor/tensor.ts';
import { Partition, type RowRange } from './partition.ts';

export interface Shard {
  readonly local: Tensor;
  /** The axis that is cut. */
  readonly axis: number;
  readonly partition: Partition;
}

/** What an operation gives: a shard, or a tensor that is the same on every rank. */
export type Outcome = Shard | Tensor;

export function isShard(value: unknown): value is Shard {
  const { partition, local } = (value ?? {}) as Partial<Shard>;
  return partition instanceof Partition && local instanceof Tensor;
}

export const wholeShape = ({ local, axis, partition }: Shard): Shape => local.shape.with(axis, partition.size);

export function unsupported(operation: string, what: string = 'it'): DTypeError {
  return new DTypeError(
    `${operation}: ${what} is not supported on shards: work on this rank's part with local or mapLocal, or gather() the whole`,
  );
}

export function sliceAlong(x: Tensor, axis: number, range: RowRange): Tensor {
  return x.slice(...Array<Index>(axis).fill(':'), range);
}

/** An operand that every rank has whole. Plain numbers take their type from the operands beside them, shards or not. */
export function wholeOperand(operation: string, given: unknown, beside: readonly unknown[]): Tensor {
  if (given instanceof Tensor) return given;
  const operands = [given, ...beside].map((value) => operandOf(operation, isShard(value) ? value.local : value));
  return new Tensor(nodeIn(operation, operands[0], commonType(operands)));
}

/** This rank's part of a whole tensor, along an axis that meets the cut. */
export function ownPart(operation: string, whole: Tensor, axis: number, partition: Partition): Tensor {
  if (whole.shape[axis] === partition.size) return sliceAlong(whole, axis, partition.range);
  throw new ShapeError(
    `${operation}: ${formatShape(whole.shape)} does not fit a sharded axis of ${partition.size}: ` +
      'a tensor beside a sharded one stands for the whole, and world.shard joins the parts of the ranks',
  );
}

/** As `ownPart`, for an operand that broadcasts. `fromEnd` counts the cut axis from the last, which is 1. */
export function broadcastPart(operation: string, whole: Tensor, fromEnd: number, partition: Partition): Tensor {
  const axis = whole.ndim - fromEnd;
  return axis < 0 || whole.shape[axis] === 1 ? whole : ownPart(operation, whole, axis, partition);
}
