// The two operands of a solve, brought to one batch.
import { ShapeError } from '../core/errors.ts';
import { type Shape, broadcastShapes, formatShape, sizeOf } from '../core/shape.ts';
import type { Node } from '../expr/node.ts';
import { type Composite, type TensorPrimitive, overEntries } from '../tensor/primitive.ts';
import { Tensor } from '../tensor/tensor.ts';
import { type Batch, batchOf, squareBatchOf, transposed, unbatched } from './arguments.ts';
import { type Caller, type CheckOptions, callChecked, inLanes } from './failures.ts';
import { after, finiteCheck } from './status.ts';

/** Takes matrices `[count, rows, rows]` and right sides `[count, sides, rows]`, and gives solutions of that shape. */
type Solver = (matrices: Tensor, sides: Tensor, caller: Caller) => Tensor;

/** As in NumPy, `b` is a vector only if it has one axis, and the leading axes of `a` and `b` broadcast. */
function batchesOf(operation: string, a: Tensor, b: Tensor): { own: Batch; right: Batch; leading: Shape } {
  const own = squareBatchOf(operation, a, 'use lstsq');
  checkRows(operation, a.shape, b.shape);
  const right = batchOf(operation, b.ndim === 1 ? b.expandDims(1) : b);
  return { own, right, leading: broadcastShapes(operation, own.leading, right.leading) };
}

/** A way to solve systems. */
export interface Method {
  /** What tells it from the operation's others. */
  readonly variant: string;
  /** The operations of its factorisation, over the cube of the order, and those for a right side, over the square. */
  readonly costs: readonly [factors: number, side: number];
  readonly solver: Solver;
}

/** The solutions for a matrix and a right side of one float type, as one node. They are computed now if they can raise. */
export function solveEach(operation: string, method: Method, operands: readonly Node[], options: CheckOptions): Tensor {
  const define = (check: boolean): Composite => composite(operation, method, operands, check);
  return callChecked(operation, method.variant, operands, options, define)[0];
}

function composite(operation: string, { costs, solver }: Method, operands: readonly Node[], check: boolean): Composite {
  const [a, b] = operands.map((node) => new Tensor(node));
  const { own, right, leading } = batchesOf(operation, a, b);
  const { rows, dtype } = own;
  const shape = b.ndim === 1 ? [...leading, rows] : [...leading, rows, right.columns];
  return {
    outputs: [{ shape, dtype }],
    work: (costs[0] * a.size + costs[1] * sizeOf(shape)) * rows,
    refusesEmulation: true,
    build: ([matrices, sides]) => [solveAsBatch(operation, matrices, sides, check, solver)],
  };
}

function solveAsBatch(operation: string, a: Tensor, b: Tensor, check: boolean, solver: Solver): Tensor {
  const { own, right, leading } = batchesOf(operation, a, b);
  const { rows } = own;
  const [count, { columns }] = [sizeOf(leading), right];

  // One matrix is factored once, with the right sides of the whole batch.
  const shared = own.count === 1;
  const caller = { operation, leading: shared ? own.leading : leading, check };
  const checked = check ? after(finiteCheck(operation, right, 'the right side'), right.matrices) : right.matrices;
  const sides = transposed(checked.reshape([...right.leading, rows, columns]))
    .broadcastTo([...leading, columns, rows])
    .reshape(shared ? [1, count * columns, rows] : [count, columns, rows]);
  const matrices = shared ? own.matrices : a.broadcastTo([...leading, rows, rows]).reshape([count, rows, rows]);
  const solutions = transposed(solver(matrices, sides, caller).reshape([count, columns, rows]));
  return unbatched({ leading }, b.ndim === 1 ? solutions.squeeze(2) : solutions);
}

/** The batch rule of a solver. Matrices that the lanes share are factored once, with the right sides of all. */
export function batchRuleOf(solver: Solver, caller: Caller): TensorPrimitive['batch'] {
  const apart = overEntries(([matrices, sides], count) => [solver(matrices, sides, inLanes(caller, count))]);
  return ([matrices, sides], lanes) => {
    if (lanes.mapped[0]) return apart([matrices, sides], lanes);
    const [count, entries, each, rows] = sides.shape;
    const joined = sides.transpose([1, 0, 2, 3]).reshape([entries, count * each, rows]);
    return [solver(matrices, joined, caller).reshape([entries, count, each, rows]).transpose([1, 0, 2, 3])];
  };
}

export function checkRows(operation: string, a: Shape, b: Shape): void {
  const [rows, given] = [a.at(-1), b.at(b.length === 1 ? 0 : -2)];
  if (given === rows) return;
  if (given === undefined) throw new ShapeError(`${operation}: the right side is a vector or a matrix, not a number`);
  const hint = a.length > 2 && b.at(-1) === rows ? ': for a stack of vectors, pass b.expandDims(-1)' : '';
  throw new ShapeError(
    `${operation}: ${formatShape(a)} and ${formatShape(b)} do not fit: ${rows} rows against ${given}${hint}`,
  );
}
