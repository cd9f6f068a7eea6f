// The routines that iterate: symmetric eigenvalues and singular values.
import { epsilonOf } from '../../core/dtype.ts';
import { DeviceError } from '../../core/errors.ts';
import { singularVectorCounts } from '../native/lapack-layout.ts';
import type { Argument, Pointer } from '../native/library.ts';
import type { RoutineCalls, StridedMatrices } from '../routines.ts';
import { type Batch, type Toolkit, callGeneric, fillMode, workspaceBytes } from './batches.ts';
import type { Cusolver } from './cusolver.ts';
import { keptBytes } from './workspace.ts';

type Svd = RoutineCalls['gesvd'];

const largestBatch = 2 ** 13;
const largestBatchedSide = 512;
/** All that the batched Jacobi method takes. */
const largestJacobiSide = 32;
/** Below this, the many launches of the polar method cost more than QR iteration. */
const leastPolarSide = 128;

export function syevd(toolkit: Toolkit, solver: Cusolver, batch: Batch, call: RoutineCalls['syevd']): void {
  const { rows, lower, vectors } = call;
  const { type } = toolkit;
  const problem = (a: Pointer, values: Pointer): Argument[] => [
    Number(vectors),
    fillMode(lower),
    rows,
    type,
    a,
    rows,
    type,
    values,
  ];
  const bytesFor = (count: number): number =>
    workspaceBytes(toolkit, solver, 'XsyevBatched', problem(batch.parts[0], batch.parts[1]), count)[0];
  const batched = rows <= largestBatchedSide && solver.has('XsyevBatched');
  let most = batched ? Math.min(batch.count, largestBatch, Math.floor(keptBytes / 4 / batch.strides[0])) : 1;
  while (most > 1 && bytesFor(most) > keptBytes / 2) most = Math.ceil(most / 2);
  for (const some of batch.split(most)) {
    const [a, values, wanted, info] = some.parts;
    const copy = vectors ? toolkit.copy(wanted, a, some.bytes(0)) : toolkit.spareCopy(some);
    if (some.count > 1) callGeneric(toolkit, solver, 'XsyevBatched', problem(copy, values), info, some.count);
    else callGeneric(toolkit, solver, 'Xsyevd', problem(copy, values), info);
  }
}

/** cuSOLVER has no divide and conquer. Two faster methods are tried where they suit, and QR iteration is the resort. */
export function gesvd(toolkit: Toolkit, solver: Cusolver, batch: Batch, call: Svd): void {
  if (batch.count > 1 && call.rows <= largestJacobiSide) {
    for (const some of batch.split(largestBatch))
      for (const failed of byJacobi(toolkit, solver, some, call)) byQrIteration(toolkit, solver, failed, call);
    return;
  }
  for (const one of batch.split(1))
    if (call.columns < leastPolarSide || !byPolar(toolkit, solver, one, call))
      byQrIteration(toolkit, solver, one, call);
}

function svdProblem(toolkit: Toolkit, one: Batch, { rows, columns }: Svd, u: Pointer, right: Pointer): Argument[] {
  const { type } = toolkit;
  return [rows, columns, type, toolkit.spareCopy(one), rows, type, one.parts[1], type, u, rows, type, right, columns];
}

function byQrIteration(toolkit: Toolkit, solver: Cusolver, one: Batch, call: Svd): void {
  const [, , u, vt, info] = one.parts;
  const job = { none: 'N', thin: 'S', full: 'A' }[call.vectors].charCodeAt(0);
  callGeneric(toolkit, solver, 'Xgesvd', [job, job, ...svdProblem(toolkit, one, call, u, vt)], info);
}

/** Whether it reached LAPACK's accuracy. It shifts the values of a nearly singular matrix, so that is not accepted. */
function byPolar(toolkit: Toolkit, solver: Cusolver, one: Batch, call: Svd): boolean {
  const { rows, columns, vectors } = call;
  const { workspace, real } = toolkit;
  const [, s, wantedU, vt, info] = one.parts;
  const u = vectors === 'none' ? workspace.take('left', rows * columns * real) : wantedU;
  const v = workspace.take('right', columns * columns * real);
  const problem = [Number(vectors !== 'none'), Number(vectors !== 'full'), ...svdProblem(toolkit, one, call, u, v)];
  const perturbation = new Float64Array(1);
  try {
    callGeneric(toolkit, solver, 'Xgesvdp', problem, info, perturbation);
  } catch (thrown) {
    if (thrown instanceof DeviceError && !toolkit.context.lost) return false;
    throw thrown;
  }
  const values = toolkit.read(toolkit.reals(columns), s);
  const negligible = 16 * epsilonOf(toolkit.dtype);
  const accurate =
    values[columns - 1] > negligible * values[0] && perturbation[0] <= negligible * Math.min(1, values[0]);
  if (!accurate || toolkit.read(new Int32Array(1), info)[0] !== 0) return false;
  if (vectors === 'none') return true;
  const [unit, zero] = [toolkit.reals(1).fill(1), toolkit.reals(1)];
  toolkit.blas.call('geam', 1, 1, columns, columns, unit, v, columns, zero, v, columns, vt, columns);
  return true;
}

/** Gives the matrices on which it did not converge. */
function byJacobi(toolkit: Toolkit, solver: Cusolver, batch: Batch, call: Svd): Batch[] {
  const { rows, columns, vectors } = call;
  const { workspace, real } = toolkit;
  const { count } = batch;
  const [, s, wantedU, vt, info] = batch.parts;
  const u = workspace.take('left', count * rows * rows * real);
  const v = workspace.take('right', count * columns * columns * real);
  const problem = [Number(vectors !== 'none'), rows, columns, toolkit.spareCopy(batch), rows, s, u, rows, v, columns];
  const last = [solver.jacobiParameters, count];
  const work = toolkit.work((size) => solver.call('gesvdjBatched_bufferSize', ...problem, size, ...last));
  solver.call('gesvdjBatched', ...problem, ...work, info, ...last);
  if (vectors !== 'none') {
    // It gives all of u, and v for vt. A product with the identity is the one batched copy with strides that cuBLAS has.
    const side = largestJacobiSide;
    const identity = workspace.table(toolkit.reals(side * side).map((_, i) => Number(i % (side + 1) === 0)));
    const dense = (rowStride: number, batchStride: number): StridedMatrices => ({
      offset: 0,
      rowStride,
      columnStride: 1,
      batchStride,
    });
    const move = (target: Pointer, source: Pointer, a: StridedMatrices, lines: number, length: number): void => {
      const sizes = { batch: count, rows: lines, columns: length, depth: length };
      toolkit.blas.gemm.run([source, identity, target], {
        ...sizes,
        a,
        b: dense(side, 0),
        c: dense(length, lines * length),
      });
    };
    move(wantedU, u, dense(rows, rows * rows), singularVectorCounts(call)[0], rows);
    move(vt, v, { ...dense(1, columns * columns), columnStride: columns }, columns, columns);
  }
  return [...toolkit.read(new Int32Array(count), info)].flatMap((status, i) =>
    status === 0 ? [] : [batch.slice(i, 1)],
  );
}
