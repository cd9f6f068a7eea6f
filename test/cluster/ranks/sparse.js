import assert from 'node:assert/strict';
import { join } from 'node:path';
import * as lf from 'linfuse';
import { assertRefuses, assertSame, check, data, trafficOf, unevenMatrix, unevenly, world } from './support.js';

const { sparse } = lf;
const dtype = 'float64';
const side = 12;
const line = sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [side, side], dtype });
const grid = sparse.kron(line, sparse.eye(side)).add(sparse.kron(sparse.eye(side), line));
const drift = grid.add(sparse.diags([0.5], [1], { shape: grid.shape, dtype }));
const ramp = (length) => lf.tensor(Float64Array.from({ length }, (_, i) => Math.cos(i)));

await check('sparse products', () => {
  const wide = drift.take(lf.arange(100));
  const A = unevenMatrix(drift);
  assert.deepEqual([A.shape, A.nnz, A.dtype], [drift.shape, drift.nnz, dtype]);
  assertSame(world.gather(A.local.toDense()), drift.toDense());
  assertSame(A.diagonal(), drift.diagonal());
  for (const x of [ramp(144), ramp(288).reshape([144, 2])]) {
    assertSame(A.matmul(unevenly(x)), drift.matmul(x), 1e-14);
    assertSame(A.matmul(x), drift.matmul(x), 1e-14);
  }
  const even = world.shard(ramp(144).slice(world.range(144)));
  assertSame(unevenMatrix(wide).matmul(even), wide.matmul(ramp(144)), 1e-14);
  assertRefuses(() => A.matmul(ramp(5)), lf.ShapeError, /144 rows/);
  assertRefuses(() => A.T, lf.DTypeError, /not supported on a sharded sparse matrix/);
  assertRefuses(() => (A[0] = 5), lf.DTypeError, /brackets do not index a sharded matrix/);
});

await check('an iteration of cg sends one line of the grid to each neighbour, and makes one reduction', async () => {
  const { start, stop } = world.range(144);
  const A = world.shard(grid.take(lf.arange(start, stop)));
  const b = world.shard(ramp(144).slice({ start, stop }));
  const sentFor = (maxIterations) => trafficOf(() => sparse.cg(A, b, { maxIterations, tolerance: 0, check: false }));
  const [few, more] = [await sentFor(5), await sentFor(45)];
  const neighbours = Number(world.rank > 0) + Number(world.rank < world.size - 1);
  assert.deepEqual(
    ['messages', 'messageBytes', 'collectives', 'collectiveBytes'].map((name) => (more[name] - few[name]) / 40),
    [neighbours, neighbours * side * 8, ...(world.size > 1 ? [1, 40] : [0, 0])],
  );
});

const real = (name, otherwise) => (data === 'none' ? otherwise : lf.loadMatrixMarket(join(data, 'mtx', name)));

await check('the solvers agree with one process', async () => {
  const [definite, general] = [real('spd/gr_30_30.mtx', grid), real('unsym/cage5.mtx', drift)];
  for (const [method, whole, names] of [
    ['cg', definite, [undefined, 'jacobi', 'ichol']],
    ['bicgstab', general, ['jacobi', 'ilu0']],
    ['gmres', general, ['jacobi', 'ilu0']],
  ]) {
    const answer = ramp(whole.shape[0]);
    const right = whole.matmul(answer);
    const [A, b] = [unevenMatrix(whole), unevenly(right)];
    for (const preconditioner of names) {
      const options = { preconditioner, tolerance: 1e-11 };
      const { x, converged, iterations } = await sparse[method](A, b, options);
      assert.ok(converged, `${method} ${preconditioner}`);
      assertSame(x, answer, 1e-8, `${method} ${preconditioner}`);
      if (preconditioner !== 'jacobi') continue;
      const expected = await sparse[method](whole, right, options);
      assert.ok(Math.abs(iterations - expected.iterations) <= 1, `${method}: ${iterations}, ${expected.iterations}`);
    }
  }
});

await check('a solver takes dense rows, a function and a built preconditioner', async () => {
  const [A, b] = [unevenMatrix(grid), unevenly(grid.matmul(ramp(144)))];
  const preconditioner = sparse.preconditioner(A, 'jacobi');
  for (const operator of [unevenly(grid.toDense()), (x) => A.matmul(x)]) {
    assertSame((await sparse.cg(operator, b, { preconditioner, tolerance: 1e-11 })).x, ramp(144), 1e-8);
  }
});

await check('every rank raises if a solver does not converge', async () => {
  const [A, b] = [unevenMatrix(grid), unevenly(grid.matmul(ramp(144)))];
  if (world.size > 1) {
    const tolerance = world.rank === 0 ? 1e-2 : 1e-9;
    await assert.rejects(sparse.cg(A, b, { tolerance }), /rank 0 called .*0\.01.*rank 1 .*1e-9/);
  }
  await assert.rejects(sparse.cg(A, b, { maxIterations: 2 }), (error) => {
    assert.ok(error instanceof lf.ConvergenceError);
    assert.deepEqual([error.result.x.shape, error.result.reason], [[144], 'maxIterations']);
    return true;
  });
  const narrow = [unevenMatrix(grid.astype('float32')), unevenly(grid.matmul(ramp(144)).astype('float32'))];
  assert.equal((await sparse.cg(...narrow)).x.dtype, 'float32');
  await assert.rejects(sparse.cg(...narrow, { tolerance: 1e-12 }), lf.ConvergenceError);
});

await check('a rank may only send, or only receive', async () => {
  const upper = grid.triu();
  const { x } = await sparse.bicgstab(unevenMatrix(upper), unevenly(upper.matmul(ramp(144))), { tolerance: 1e-11 });
  assertSame(x, ramp(144), 1e-9);
});

await check('a solver fails on every rank alike', async () => {
  const holed = sparse.diags([[1, 1, 1, 1, 1, 0]], [0], { dtype });
  const b = unevenly(ramp(6));
  await assert.rejects(sparse.cg(unevenMatrix(holed), b, { preconditioner: 'jacobi' }), lf.LinAlgError);
  await assert.rejects(sparse.cg(unevenMatrix(holed), ramp(6)), /both be shared out/);
  if (world.size === 1) return;
  await assert.rejects(sparse.cg(unevenMatrix(holed), world.shard(ramp(6).slice(world.range(6)))), /cut differently/);
});
