import * as assert from 'uvu/assert';
import * as lf from '../../support/float32.ts';
import { failureOf } from '../../support/convergence.ts';
import {
  assertRejects,
  assertSolves,
  atMost,
  distance,
  onCpu,
  poisson,
  published,
  randomVector,
  times,
} from '../systems.ts';

const { sparse } = lf;
const methods = ['cg', 'bicgstab', 'gmres'] as const;
const dtype = 'float64';
const A = poisson(12);
const b = randomVector(144);
const matrixOf = (rows: number[][]): lf.sparse.SparseMatrix => sparse.fromDense(rows, { dtype });

onCpu('sparse solvers', (test) => {
  // SciPy 1.17, with b = A @ ones and rtol 1e-8. The last number is how far rounding moves the count of such a matrix.
  const scipy = [
    ['spd/1138_bus', 'cg', 2173, 0.05],
    ['spd/LFAT5', 'cg', 20, 0.2],
    ['spd/ani4', 'cg', 340, 0.01],
    ['spd/bcsstk03', 'cg', 411, 0.1],
    ['spd/gr_30_30', 'cg', 41, 0],
    ['spd/gr_30_30', 'bicgstab', 29, 0.1],
    ['spd/gr_30_30', 'gmres', 60, 0],
    ['unsym/cage5', 'bicgstab', 13, 0.1],
    ['unsym/cage5', 'gmres', 19, 0],
    ['unsym/orsirr_1', 'bicgstab', 1469, 0.3],
  ] as const;
  for (const [name, method, count, spread] of published ? scipy : []) {
    test(`${method} takes as many iterations as SciPy's on ${name}`, async () => {
      const matrix = (published as (name: string) => typeof A)(name);
      const right = times(matrix, new Float64Array(matrix.shape[0]).fill(1));
      const result = await sparse[method](matrix, right);
      await assertSolves(matrix, right, result, 1e-8);
      atMost(Math.abs(result.iterations - count), spread * count, `the distance of ${result.iterations} from ${count}`);
    });
  }

  for (const method of methods) {
    const solver = sparse[method];

    test(`${method} counts the iteration that converged, though the host looks less often`, async () => {
      const looks: lf.sparse.Progress[] = [];
      const { iterations, residual } = await solver(A, b, { onProgress: (progress) => looks.push(progress) });
      assert.ok(looks.length > 2 && looks.length < iterations / 3);
      assert.ok(looks.every((look, i) => i === 0 || look.iterations > looks[i - 1].iterations));
      assert.is(looks.at(-1)?.iterations, iterations);
      atMost(Math.abs((looks.at(-1)?.residual as number) / residual - 1), 1e-4);
      assert.ok((await solver(A, b, { maxIterations: iterations })).converged);
      const short = await solver(A, b, { maxIterations: iterations - 1, check: false });
      assert.equal([short.converged, short.reason, short.iterations], [false, 'maxIterations', iterations - 1]);
      atMost(Math.abs(short.residual - distance(times(A, short.x.data()), b)), 1e-14);
    });

    test(`${method} needs no iteration for b = 0, an exact x0 or no rows`, async () => {
      const exact = Float64Array.from(b, (value) => Math.round(8 * value));
      const cases = [
        [await solver(A, new Float64Array(144), { x0: b }), new Float64Array(144)],
        [await solver(A, times(A, exact), { x0: exact }), exact],
        [await solver(sparse.eye(0, { dtype }), []), new Float64Array(0)],
      ] as const;
      for (const [{ x, ...rest }, expected] of cases) {
        assert.equal(rest, { converged: true, iterations: 0, residual: 0, reason: 'converged' });
        assert.equal(x.data(), expected);
      }
    });

    test(`${method} takes a very small or very large b`, async () => {
      const { iterations } = await solver(A, b);
      for (const scale of [1e-300, 1e300]) {
        const right = b.map((value) => value * scale);
        const result = await solver(A, right);
        await assertSolves(A, right, result, 1e-8);
        atMost(Math.abs(result.iterations - iterations), 1);
      }
      for (const scale of [1e-32, 1e32]) {
        const right = Float32Array.from(b, (value) => value * scale);
        await assertSolves(A, right, await solver(A.astype('float32'), right), 1e-5);
      }
    });

    test(`${method} solves in one step what one step solves`, async () => {
      const { x, iterations } = await solver(sparse.eye(5, { dtype }).mul(2), [2, 4, 6, 8, 10]);
      assert.is(iterations, 1);
      atMost(distance(x.data(), Float64Array.of(1, 2, 3, 4, 5)), 1e-15);
    });

    test(`${method} raises an error that says why it failed, and holds a finite x`, async () => {
      const diagonal = (...values: number[]): typeof A => sparse.diags(Float64Array.from(values));
      const failures = [
        [diagonal(0, 0), [1, 2], {}, 'breakdown', /singular/],
        [diagonal(1, 0), [0, 1], {}, 'breakdown', /singular/],
        [diagonal(1, NaN), [1, 2], {}, 'notFinite', /NaN/],
        [A, b.with(3, NaN), {}, 'notFinite', /NaN/],
        [A, b.with(3, Infinity), {}, 'notFinite', /NaN/],
        [A, b, { preconditioner: (r: lf.Tensor) => r.mul(NaN) }, 'notFinite', /NaN/],
        [A, b, { maxIterations: 3 }, 'maxIterations', /in 3 iterations.*raise maxIterations/],
        [A, b, { tolerance: 1e-30 }, 'stagnation', /residual is \d\.\de-1[567], and the tolerance 1.0e-30/],
      ] as const;
      for (const [matrix, right, options, reason, message] of failures) {
        const { x, ...facts } = await failureOf(() => solver(matrix, right, options), `sparse.${method}`, message);
        assert.equal([facts.converged, facts.reason], [false, reason]);
        assert.ok(x.data().every(Number.isFinite));
        const { x: returned, ...same } = await solver(matrix, right, { ...options, check: false });
        assert.equal([returned.data(), same], [x.data(), facts]);
      }
    });

    test(`${method} does not take the rounding of a float32 residual for convergence`, async () => {
      let solved = 0;
      for (let trial = 1; trial <= 30; trial++) {
        const [cosine, sine, weak] = [Math.cos(trial), Math.sin(trial), trial % 2 ? 1e-3 : 1e-4];
        const mixed = cosine * sine * (1 - weak);
        const rows = [
          [cosine ** 2 + weak * sine ** 2, mixed],
          [mixed, sine ** 2 + weak * cosine ** 2],
        ];
        const matrix = sparse.fromDense(rows, { dtype: 'float32' });
        const { x, converged } = await solver(matrix, Float32Array.of(1, 1), { check: false });
        assert.is(converged, distance(times(matrix, x.data()), Float64Array.of(1, 1)) <= 1e-5);
        solved += Number(converged);
      }
      assert.ok(solved > 0 && solved < 30);
    });

    test(`${method} takes dense matrices, functions and functions that read`, async () => {
      const { iterations } = await solver(A, b);
      const operators = [
        A.toDense(),
        (x: lf.Tensor) => A.matmul(x),
        (x: lf.Tensor) => times(A, x.data() as Float64Array),
        (x: lf.Tensor) => x.assign(A.matmul(x)),
      ];
      for (const operator of operators) {
        const result = await solver(operator, b);
        await assertSolves(A, b, result, 1e-8);
        atMost(Math.abs(result.iterations - iterations), 2);
      }
    });

    test(`${method} takes a function or a matrix as its preconditioner`, async () => {
      const scales = Float64Array.from(b, (value) => 100 ** value);
      const scaled = A.mul(scales).T.mul(scales);
      const reciprocals = scaled.diagonal().reciprocal();
      const { iterations } = await solver(scaled, b, { preconditioner: 'jacobi', tolerance: 1e-2 });
      for (const preconditioner of [(r: lf.Tensor) => r.mul(reciprocals), sparse.diags(reciprocals)]) {
        const result = await solver(scaled, b, { preconditioner, tolerance: 1e-2 });
        await assertSolves(scaled, b, result, 1e-2);
        atMost(Math.abs(result.iterations - iterations), iterations / 4);
      }
    });

    test(`${method} stops at a signal, from the start, from onProgress or from a timer`, async () => {
      const reason = new RangeError('enough');
      await assertRejects(() => solver(A, b, { signal: AbortSignal.abort(reason) }), RangeError, /enough/);
      const [early, timed] = [new AbortController(), new AbortController()];
      await assertRejects(
        () => solver(A, b, { signal: early.signal, onProgress: () => early.abort(reason) }),
        RangeError,
        /enough/,
      );
      const size = 20_000;
      const slow = sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [size, size], dtype });
      setTimeout(() => timed.abort(reason));
      await assertRejects(() => solver(slow, lf.ones([size]), { signal: timed.signal }), RangeError, /enough/);
      assert.ok((await solver(A, b)).converged);
    });
  }

  test('a zero denominator is a breakdown, and restarts that gain nothing are stagnation', async () => {
    assert.is(
      (
        await sparse.cg(
          matrixOf([
            [0, 1],
            [1, 0],
          ]),
          [1, 0],
          { check: false },
        )
      ).reason,
      'breakdown',
    );
    const rotation = matrixOf([
      [0, 1],
      [-1, 0],
    ]);
    assert.is((await sparse.bicgstab(rotation, [1, 0], { check: false })).reason, 'breakdown');
    const stuck = await sparse.gmres(rotation, [1, 0], { restart: 1, check: false });
    assert.equal([stuck.reason, stuck.residual], ['stagnation', 1]);
    assert.equal((await sparse.gmres(rotation, [1, 0])).x.abs().toArray(), [0, 1]);
  });

  test('cg raises on a float32 Laplacian that is beyond its type', async () => {
    const line = sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [3000, 3000], dtype: 'float32' });
    const right = randomVector(3000, 'float32').map(Math.abs);
    const { x, residual } = await failureOf(() => sparse.cg(line, right), 'sparse.cg', /tolerance 1.0e-5/);
    atMost(Math.abs(residual / distance(times(line, x.data()), right) - 1), 1e-5);
    assert.ok(residual > 1e-3);
  });

  test('a singular structured matrix does not pass for solved', async () => {
    const singular = [lf.linalg.circulant(Float64Array.of(1, -1, 0)), lf.linalg.vandermonde(Float64Array.of(2, 3, 3))];
    for (const matrix of singular)
      await failureOf(() => sparse.gmres(matrix, [1, 2, 4]), 'sparse.gmres', /residual is/);
  });

  test('cg takes a negative definite matrix, and a structured one', async () => {
    await assertSolves(A.neg(), b, await sparse.cg(A.neg(), b), 1e-8);
    const column = Float64Array.from(b, (_, i) => 0.5 ** i);
    const dense = sparse.fromDense(
      Array.from(b, (_, i) => Array.from(b, (__, j) => column[Math.abs(i - j)])),
      { dtype },
    );
    await assertSolves(dense, b, await sparse.cg(lf.linalg.toeplitz(column), b), 1e-8);
  });

  test('it works in the wider type, and keeps the shape of b', async () => {
    const [narrow, right] = [A.astype('float32'), Float32Array.from(b)];
    const results = [
      await sparse.cg(narrow, right),
      await sparse.cg(narrow, b),
      await sparse.cg(A, right),
      await sparse.cg((x) => A.matmul(x), right),
      await sparse.cg(A, lf.tensor(b).expandDims(1)),
      await sparse.cg(
        [
          [2, 0],
          [0, 4],
        ],
        Int32Array.of(2, 4),
      ),
    ];
    assert.equal(
      results.map(({ x, converged }) => `${converged} ${x.dtype} ${x.shape}`),
      ['float32 144', 'float64 144', 'float64 144', 'float64 144', 'float64 144,1', 'float64 2'].map(
        (text) => `true ${text}`,
      ),
    );
    await assertSolves(A, b, await sparse.cg(A, [...b]), 1e-8);
  });

  test('it keeps the values that its operands had at the call, and changes none', async () => {
    const [dense, right, x0] = [A.toDense(), lf.tensor(b), lf.ones([144], { dtype })];
    const solving = sparse.cg(dense, right, { x0 });
    dense.mulAssign(2);
    right.dispose();
    await assertSolves(A, b, await solving, 1e-8);
    assert.is(x0.sum().item(), 144);
  });

  test('a function is traced anew for each solve', async () => {
    let shift = 0;
    const shifted = (x: lf.Tensor): lf.Tensor => A.matmul(x).add(x.mul(shift));
    for (shift of [1, 5]) {
      await assertSolves(A.add(sparse.eye(144, { dtype }).mul(shift)), b, await sparse.cg(shifted, b), 1e-8);
    }
  });

  test('mixed precision iterates in float32, and goes on in float64 where that gains nothing', async () => {
    const types = new Set<string>();
    const preconditioner = (r: lf.Tensor): lf.Tensor => (types.add(r.dtype), r);
    await assertSolves(A, b, await sparse.cg(A, b, { mixedPrecision: true, tolerance: 1e-13, preconditioner }), 1e-13);
    assert.equal([...types], ['float32']);
    await assertSolves(A, b, await sparse.cg(A, b, { mixedPrecision: true, preconditioner: 'ichol' }), 1e-8);
    if (published) {
      const [stiff, ones] = [published('spd/bcsstk03'), new Float64Array(112).fill(1)];
      await assertSolves(stiff, ones, await sparse.cg(stiff, ones, { mixedPrecision: true }), 1e-8);
    }
    for (const scale of [1e-60, 1e60]) {
      const outOfRange = A.mul(scale);
      await assertSolves(outOfRange, b, await sparse.cg(outOfRange, b, { mixedPrecision: true }), 1e-8);
      const options = { mixedPrecision: true, preconditioner: 'jacobi' } as const;
      await assertSolves(outOfRange, b, await sparse.cg(outOfRange, b, options), 1e-8);
    }
  });

  test('a second solve plans and compiles nothing, gives the same bits, and holds few vectors', async () => {
    const [matrix, right] = [poisson(40), randomVector(1600)];
    for (const method of methods) {
      const first = await sparse[method](matrix, right, { maxIterations: 64, check: false });
      const before = lf.stats();
      let most = 0;
      const onProgress = (): number => (most = Math.max(most, lf.stats().liveBytes - before.liveBytes));
      const second = await sparse[method](matrix, right, { maxIterations: 64, onProgress, check: false });
      assert.equal([lf.stats().plans, lf.stats().compiles], [before.plans, before.compiles]);
      assert.equal(second.x.data(), first.x.data());
      atMost(most / right.byteLength, method === 'gmres' ? 48 : 16, `the vectors of ${method}`);
    }
  });

  test('a solve in float32 does not round the preconditioner of a later one in float64', async () => {
    const solutionAfter = async (earlier: readonly lf.Tensor[]): Promise<ArrayLike<number>> => {
      const matrix = poisson(12).astype('float32');
      const preconditioner = sparse.preconditioner(matrix, 'jacobi');
      for (const right of earlier) await sparse.bicgstab(matrix, right, { preconditioner });
      return (await sparse.bicgstab(matrix, b, { preconditioner })).x.data();
    };
    assert.equal(await solutionAfter([lf.tensor(b, { dtype: 'float32' })]), await solutionAfter([]));
  });

  test('bad arguments are refused by name', async () => {
    const { cg, gmres } = sparse;
    const refusals: [() => unknown, new (...args: never[]) => Error, RegExp][] = [
      [() => cg(A, [1, 2]), lf.ShapeError, /^sparse.cg: A has 144 rows, and the vectors have 2/],
      [() => cg(lf.ones([2, 3]), [1, 2]), lf.ShapeError, /square matrix, not of shape \[2, 3\]/],
      [() => cg(A, lf.ones([144, 2])), lf.ShapeError, /b must be a vector/],
      [() => cg(A, b, { x0: [1] }), lf.ShapeError, /x0 must be a vector of 144/],
      [() => cg('A' as never, b), lf.DTypeError, /A must be a sparse, dense or structured matrix or a function/],
      [() => cg(A, undefined as never), lf.DTypeError, /b must be a tensor or an array/],
      [() => cg((x) => x.slice(':2'), b), lf.ShapeError, /the result of A must be a vector of 144/],
      [() => cg((async (x: lf.Tensor) => x) as never, b), lf.LinfuseError, /must not be async/],
      [() => cg(A, b, { tol: 1 } as never), lf.LinfuseError, /no option "tol"/],
      [() => cg(A, b, { restart: 1 } as never), lf.LinfuseError, /no option "restart"/],
      [() => gmres(A, b, { restart: 0 }), lf.ShapeError, /restart is a whole number from 1 up/],
      [() => cg(A, b, { tolerance: -1 }), lf.LinfuseError, /tolerance is a number from 0 up/],
      [() => cg(A, b, { tolerance: NaN }), lf.DTypeError, /tolerance is a finite number/],
      [() => cg(A, b, { maxIterations: 1.5 }), lf.ShapeError, /maxIterations is a whole number/],
      [() => cg(A, b, { signal: 1 as never }), lf.LinfuseError, /signal is an AbortSignal/],
      [
        () => cg(A, b, { preconditioner: 'ssor' as never }),
        lf.LinfuseError,
        /no preconditioner "ssor": use one of jacobi/,
      ],
      [() => cg((x) => x, b, { preconditioner: 'jacobi' }), lf.DTypeError, /needs the entries/],
      [() => cg(A, b, { preconditioner: sparse.preconditioner(poisson(2), 'ilu0') }), lf.ShapeError, /has 4 rows/],
      [() => cg([[1]], lf.ones([1]), { mixedPrecision: true }), lf.DTypeError, /this system is float32/],
    ];
    for (const refusal of refusals) await assertRejects(...refusal);
  });
});
