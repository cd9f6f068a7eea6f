// A function of square matrices as one node. Its checks and reshapes are then built once for a plan, and not at each call.
import type { Shape } from '../core/shape.ts';
import type { Node } from '../expr/node.ts';
import type { Composite } from '../tensor/primitive.ts';
import { Tensor } from '../tensor/tensor.ts';
import { type Batch, squareBatchOf, unbatched } from './arguments.ts';
import { type Caller, type CheckOptions, callChecked } from './failures.ts';

export interface SquareFunction {
  /** What tells it from the operation's other forms. */
  readonly variant: string;
  /** The advice for a matrix that is not square. */
  readonly instead?: string;
  /** Of each result for one matrix: 0 for a number, 1 for a vector and 2 for a matrix. */
  readonly ranks: readonly number[];
  /** Its operations, over the cube of the order. */
  readonly cost: number;
  /** The results, whose first axis counts the batch. */
  compute(batch: Batch, caller: Caller): Tensor[];
}

/** The results, with the leading axes of `matrices`, which are floats. They are computed now if they can raise. */
export function applySquare(
  operation: string,
  square: SquareFunction,
  matrices: Node,
  options: CheckOptions,
): Tensor[] {
  const define = (check: boolean): Composite => composite(operation, square, matrices, check);
  return callChecked(operation, square.variant, [matrices], options, define);
}

function composite(operation: string, square: SquareFunction, node: Node, check: boolean): Composite {
  const { leading, rows, dtype } = squareBatchOf(operation, new Tensor(node), square.instead);
  const caller = { operation, leading, check };
  const shapeOf = (rank: number): Shape => [...leading, ...new Array<number>(rank).fill(rows)];
  return {
    outputs: square.ranks.map((rank) => ({ shape: shapeOf(rank), dtype })),
    work: square.cost * node.size * rows,
    refusesEmulation: true,
    build: ([matrices]) =>
      square.compute(squareBatchOf(operation, matrices), caller).map((result) => unbatched(caller, result)),
  };
}
