// The routines that do not iterate. A batched function gives each matrix few threads, so it is for many small ones.
import { integerBytes, mostSeparateSides } from '../native/lapack-layout.ts';
import type { RoutineCalls } from '../routines.ts';
import { type Batch, type Toolkit, callGeneric, fillMode } from './batches.ts';
import type { Cusolver } from './cusolver.ts';

/** Within the limit of a grid's second and third dimensions, along which some batched functions lay the batch. */
const largestBatch = 2 ** 15;
const largestBatchedSide = 512;

function worthBatching({ count }: Batch, side: number): boolean {
  return side <= largestBatchedSide && count >= Math.max(2, side / 16);
}

export function getrf(
  toolkit: Toolkit,
  solver: Cusolver,
  batch: Batch,
  { rows, columns }: RoutineCalls['getrf'],
): void {
  toolkit.copy(batch.parts[1], batch.parts[0], batch.bytes(0));
  if (rows === columns && worthBatching(batch, rows)) {
    for (const some of batch.split(largestBatch)) {
      const [, , pivots, info] = some.parts;
      toolkit.blas.call('getrfBatched', rows, ...toolkit.addresses(some, 1), rows, pivots, info, some.count);
    }
    return;
  }
  const [work] = toolkit.work((size) => solver.call('getrf_bufferSize', rows, columns, batch.parts[1], rows, size));
  for (const { parts } of batch.split(1)) solver.call('getrf', rows, columns, parts[1], rows, work, parts[2], parts[3]);
}

export function potrf(toolkit: Toolkit, solver: Cusolver, batch: Batch, { rows, lower }: RoutineCalls['potrf']): void {
  toolkit.copy(batch.parts[1], batch.parts[0], batch.bytes(0));
  const batched = worthBatching(batch, rows);
  for (const some of batch.split(batched ? largestBatch : 1)) {
    const [, factor, info] = some.parts;
    if (batched)
      solver.call('potrfBatched', fillMode(lower), rows, ...toolkit.addresses(some, 1), rows, info, some.count);
    else callGeneric(toolkit, solver, 'Xpotrf', [fillMode(lower), rows, toolkit.type, factor, rows], info);
  }
}

export function trsm(toolkit: Toolkit, batch: Batch, call: RoutineCalls['trsm']): void {
  const { rows, columns, left, lower, transposed, unit } = call;
  const { blas } = toolkit;
  const [order, sides] = left ? [rows, columns] : [columns, rows];
  const problem = [
    left ? 0 : 1,
    fillMode(lower),
    Number(transposed),
    Number(unit),
    rows,
    columns,
    toolkit.reals(1).fill(1),
  ];
  toolkit.copy(batch.parts[2], batch.parts[1], batch.bytes(1));
  const batched = worthBatching(batch, order) && sides <= largestBatch;
  for (const some of batch.split(batched ? largestBatch : 1)) {
    const [a, x] = batched ? toolkit.addresses(some, 0, 2) : [some.parts[0], some.parts[2]];
    if (batched) blas.call('trsmBatched', ...problem, a, order, x, rows, some.count);
    else if (sides > (left ? mostSeparateSides : 1)) blas.call('trsm', ...problem, a, order, x, rows);
    else {
      // As a row, x a = b is aᵀ xᵀ = bᵀ.
      const triangle = [fillMode(lower), Number(transposed === left), Number(unit), order, a, order];
      for (let side = 0; side < sides; side++)
        blas.call('trsv', ...triangle, x + BigInt(side * order * toolkit.real), 1);
    }
  }
}

export function geqrf(
  toolkit: Toolkit,
  solver: Cusolver,
  batch: Batch,
  { rows, columns }: RoutineCalls['geqrf'],
): void {
  toolkit.copy(batch.parts[1], batch.parts[0], batch.bytes(0));
  if (worthBatching(batch, 2 * Math.max(rows, columns))) {
    for (const some of batch.split(largestBatch)) {
      const [factors, tau] = toolkit.addresses(some, 1, 2);
      // This `info` is on the host, and tells only of a wrong argument, as the status does.
      toolkit.blas.call('geqrfBatched', rows, columns, factors, rows, tau, new Int32Array(1), some.count);
    }
    return;
  }
  const work = toolkit.work((size) => solver.call('geqrf_bufferSize', rows, columns, batch.parts[1], rows, size));
  const info = toolkit.workspace.take('info', integerBytes);
  for (const { parts } of batch.split(1)) solver.call('geqrf', rows, columns, parts[1], rows, parts[2], ...work, info);
}

export function orgqr(toolkit: Toolkit, solver: Cusolver, batch: Batch, call: RoutineCalls['orgqr']): void {
  const { rows, columns } = call;
  // Later reflectors leave the first columns alone.
  const used = Math.min(call.reflectors, columns);
  const [, tau, q] = batch.parts;
  const work = toolkit.work((size) => solver.call('orgqr_bufferSize', rows, columns, used, q, rows, tau, size));
  const info = toolkit.workspace.take('info', integerBytes);
  // Nothing promises that what the other columns held is ignored, and it may be NaN.
  if (used < columns) toolkit.fillIntegers(q, 0, batch.bytes(2) / integerBytes);
  for (const { parts } of batch.split(1)) {
    toolkit.copy(parts[2], parts[0], rows * used * toolkit.real);
    solver.call('orgqr', rows, columns, used, parts[2], rows, parts[1], ...work, info);
  }
}
