// How near a factored matrix is to a singular one, in a measure that no scaling of its rows or columns changes: the
// spectral radius of |A⁻¹| |A| (Bauer, 1963; Rump, 1999). It is estimated by power iteration, with the signs chosen as
// in Hager's estimator. One workgroup takes a matrix, and returns at once unless that is marked as suspect.
import { countUpTo } from '../../core/counts.ts';
import type { FloatType } from '../../core/dtype.ts';
import type { Value } from '../../kernel/value.ts';
import { type Launcher, type Target, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { type Phase, type Task, launchPhases, threadsPerTask } from '../orthogonal/phases.ts';
import { type Vector, rowOf } from '../orthogonal/vector.ts';
import { refusesLoops } from '../teams.ts';

interface Factored {
  /** The matrices and their LU factors, each `[count, columns, rows]`. */
  readonly columns: Tensor;
  readonly factors: Tensor;
  /** `[count, rows]`: the row of the matrix that each row of the factors stands for. */
  readonly order: Tensor;
  /** `[count, sides, rows]`, of which the last has a random right side. Only its signs are used, as it may have overflowed. */
  readonly solutions: Tensor;
  /** `[count]` */
  readonly suspect: Tensor;
}

/** Each of shape `[count]`, and 0 for a matrix that is not suspect. */
interface Estimates {
  readonly condition: Tensor;
  /** The relative error with which the factors give back the worst vector `v` from `A v`. It is about 1 if `A v = 0`. */
  readonly error: Tensor;
}

type ArrayName = keyof Factored | 'vectors' | 'estimates';
type Estimation = Task<ArrayName, 'n' | 'sides'>;
type EstimationPhase = Phase<ArrayName, 'n' | 'sides'>;

/** `v` and `u` tend to the right and left vectors that A shrinks most. `w` is |A| |v|, and `z` is |A|ᵀ |u|. */
type Vectors = Record<'v' | 'u' | 'w' | 'z' | 'spare' | 'results', Vector>;
type Part = (task: Estimation, vectors: Vectors) => void;

/** The first round only finds the scales of the rows and columns. */
export const rounds = 2;
const vectorsHeld = 5;
/** Beyond this order a few more launches do not show, and the phases compile in parallel, in a third of the time. */
const longestInOneKernel = 512;

export function estimateCondition({ columns, factors, order, solutions, suspect }: Factored): Estimates {
  const [count, n] = order.shape;
  const [dtype, sides] = [factors.dtype as FloatType, solutions.shape[1]];
  const emit = (launcher: Launcher): void => {
    const [a, lu, rows, solved, marks] = launcher.inputs;
    launchPhases(launcher, {
      dtype,
      count,
      elements: n * n,
      length: n,
      reads: { columns: a, factors: lu, order: rows, solutions: solved, suspect: marks },
      writes: { vectors: launcher.scratch(dtype, count * vectorsHeld * n), estimates: launcher.outputs[0] },
      sizes: { n, sides },
      ...(n > longestInOneKernel ? inPhases(n) : { steps: 0, first: ifSuspect(n, estimate, clearResults) }),
    });
  };
  const passes = 6 * rounds + 4;
  const refuses = (target: Target): string | undefined =>
    refusesLoops(passes * n * (2 + n / threadsPerTask(target.limits, n)))(target);
  const body = { kind: 'kernels', refuses, emit } as const;
  const primitive = { name: 'condition', outputs: [{ shape: [count, 2], dtype }], work: count * n, body };
  const [estimates] = call(primitive, [columns, factors, order, solutions, suspect]);
  return { condition: estimates.slice(':', 0), error: estimates.slice(':', 1) };
}

function vectorsOf({ vectors, estimates, matrix, n }: Estimation): Vectors {
  const [v, u, w, z, spare] = countUpTo(vectorsHeld).map((i) => rowOf(vectors, matrix.mad(vectorsHeld, i), n));
  return { v, u, w, z, spare, results: rowOf(estimates, matrix, 2) };
}

/** A phase that runs `always`, and then `part` for a matrix that is suspect. */
function ifSuspect(work: number, part: Part, always?: Part): EstimationPhase {
  const run = (task: Estimation): void => {
    const vectors = vectorsOf(task);
    always?.(task, vectors);
    task.k.if(task.suspect.get(task.matrix), () => part(task, vectors));
  };
  return { work, run };
}

const round: readonly Part[] = [weigh, (task, { spare, u }) => solveTransposed(task, spare, u), advance];

function inPhases(work: number): {
  steps: number;
  first: EstimationPhase;
  eachStep: EstimationPhase[];
  last: EstimationPhase;
} {
  const eachStep = round.map((part) => ifSuspect(work, part));
  return { steps: rounds, first: ifSuspect(work, start, clearResults), eachStep, last: ifSuspect(work, findError) };
}

function estimate(task: Estimation, vectors: Vectors): void {
  start(task, vectors);
  task.k.for(0, rounds, 1, () => round.forEach((part) => part(task, vectors)));
  findError(task, vectors);
}

function clearResults({ team }: Estimation, { results }: Vectors): void {
  team.once(() => [0, 1].forEach((i) => results.set(i, 0)));
}

function weighted({ team, n }: Estimation, a: Vector, b: Vector): Value {
  return team.sum(0, n, (i, lanes) => a.get(i, lanes).mul(b.get(i, lanes)).abs());
}

function start(task: Estimation, { v, u }: Vectors): void {
  const { k, team, matrix, n } = task;
  const probed = rowOf(task.solutions, matrix.add(1).mul(task.sides).sub(1), n);
  const one = k.literal(task.factors.dtype, 1);
  team.each(0, n, (i, lanes) => u.set(i, one.splat(lanes)));
  k.for(0, n, 1, (j) => {
    const size = weighted(task, columnOf(task, 'columns', j), u);
    team.once(() => v.set(j, one.div(size).copySign(probed.get(j))));
  });
  team.meet();
}

/** Leaves the right side of the transposed system in `spare`, and |u|ᵀ w in the place of the error. */
function weigh(task: Estimation, { v, u, w, z, spare, results }: Vectors): void {
  const { k, team, n } = task;
  multiply(task, v, w, (value) => value.abs());
  k.for(0, n, 1, (j) => {
    const size = weighted(task, columnOf(task, 'columns', j), u);
    team.once(() => (z.set(j, size), spare.set(j, size.copySign(v.get(j)))));
  });
  const before = weighted(task, u, w);
  team.once(() => results.set(1, before));
}

function advance(task: Estimation, { v, u, w, spare, results }: Vectors): void {
  const { team, n } = task;
  const growth = weighted(task, u, w).div(results.get(1));
  team.once(() => results.set(0, growth));
  team.each(0, n, (i, lanes) => {
    w.set(i, w.get(i, lanes).div(growth).copySign(u.get(i, lanes)));
    u.set(i, u.get(i, lanes).div(growth));
  });
  team.meet();
  solve(task, w, spare, v);
}

function findError(task: Estimation, { v, u, w, z, spare, results }: Vectors): void {
  const { team, n } = task;
  multiply(task, v, w, (value) => value);
  solve(task, w, spare, u);
  team.each(0, n, (i, lanes) => u.set(i, u.get(i, lanes).sub(v.get(i, lanes))));
  const error = weighted(task, z, u).div(weighted(task, z, v));
  team.once(() => results.set(1, error));
}

function columnOf(task: Estimation, array: 'columns' | 'factors', column: Value): Vector {
  return rowOf(task[array], task.matrix.mad(task.n, column), task.n);
}

/** `product = A x`, with `map` applied to each element of both factors. */
function multiply(task: Estimation, x: Vector, product: Vector, map: (value: Value) => Value): void {
  const { k, team, n } = task;
  team.each(0, n, (i, lanes) => product.set(i, k.literal(task.columns.dtype, 0, lanes)));
  k.for(0, n, 1, (j) => {
    const [column, weight] = [columnOf(task, 'columns', j), map(x.get(j))];
    team.each(0, n, (i, lanes) => product.set(i, map(column.get(i, lanes)).mad(weight, product.get(i, lanes))));
  });
  team.meet();
}

/** `x = A⁻¹ b`, by way of `rest`. */
function solve(task: Estimation, b: Vector, rest: Vector, x: Vector): void {
  const { k, team, matrix, n } = task;
  const order = rowOf(task.order, matrix, n);
  const eliminate = (j: Value, unknown: Value, from: Value | number, to: Value): void => {
    const column = columnOf(task, 'factors', j);
    team.each(from, to, (i, lanes) => rest.set(i, column.get(i, lanes).mad(unknown.neg(), rest.get(i, lanes))));
    team.meet();
  };
  team.each(0, n, (i, lanes) => rest.set(i, b.get(order.get(i, lanes), lanes)));
  team.meet();
  k.for(0, n, 1, (j) => eliminate(j, rest.get(j), j.add(1), n));
  k.for(0, n, 1, (turn) => {
    const j = n.sub(turn).sub(1);
    const unknown = rest.get(j).div(columnOf(task, 'factors', j).get(j));
    team.once(() => x.set(j, unknown));
    eliminate(j, unknown, 0, j);
  });
}

/** `x = A⁻ᵀ b`. It overwrites `b`. */
function solveTransposed(task: Estimation, b: Vector, x: Vector): void {
  const { k, team, matrix, n } = task;
  const order = rowOf(task.order, matrix, n);
  const remainder = (j: Value, from: Value | number, to: Value): Value => {
    const column = columnOf(task, 'factors', j);
    const known = team.sum(from, to, (i, lanes) => column.get(i, lanes).mul(b.get(i, lanes)));
    return b.get(j).sub(known);
  };
  k.for(0, n, 1, (j) => {
    const unknown = remainder(j, 0, j).div(columnOf(task, 'factors', j).get(j));
    team.once(() => b.set(j, unknown));
    team.meet();
  });
  k.for(0, n, 1, (turn) => {
    const j = n.sub(turn).sub(1);
    const unknown = remainder(j, j.add(1), n);
    team.once(() => (b.set(j, unknown), x.set(order.get(j), unknown)));
    team.meet();
  });
}
