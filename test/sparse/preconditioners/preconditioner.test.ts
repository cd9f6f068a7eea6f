import * as assert from 'uvu/assert';
import * as lf from '../../support/float32.ts';
import {
  type Matrix,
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
const { preconditioner } = sparse;
const dtype = 'float64';
const names = ['jacobi', 'rowScaling', 'ilu0', 'ilut', 'ichol', 'chowPatel', 'spai', 'amg'] as const;
const matrixOf = (rows: number[][]): Matrix => sparse.fromDense(rows, { dtype });
const dot = (a: ArrayLike<number>, b: Float32Array | Float64Array): number =>
  [...b].reduce((sum, value, i) => sum + value * a[i], 0);

/** The matrix that a preconditioner applies. */
function denseOf(built: lf.sparse.Preconditioner): lf.Tensor {
  const identity = lf.eye(built.shape[0], { dtype });
  return lf.stack(
    Array.from({ length: built.shape[0] }, (_, j) => built.apply(identity.row(j))),
    1,
  );
}

// Kershaw's matrix is positive definite, and the last pivot of its incomplete Cholesky factor is −5.
const kershaw = matrixOf([
  [3, -2, 0, 2],
  [-2, 3, -2, 0],
  [0, -2, 3, -2],
  [2, 0, -2, 3],
]);

onCpu('preconditioners', (test) => {
  for (const [file, method] of published
    ? ([
        ['spd/1138_bus', 'cg'],
        ['unsym/orsirr_1', 'bicgstab'],
      ] as const)
    : []) {
    test(`each more than halves the iterations of ${method} on ${file}`, async () => {
      const A = (published as (name: string) => Matrix)(file);
      const b = times(A, new Float64Array(A.shape[0]).fill(1));
      const { iterations } = await sparse[method](A, b);
      for (const name of names.filter((some) => method === 'cg' || some !== 'ichol')) {
        const result = await sparse[method](A, b, { preconditioner: name });
        await assertSolves(A, b, result, 1e-8);
        atMost(result.iterations, iterations / 2, `the count with ${name}`);
      }
    });
  }

  test("amg's count stays nearly flat from a 64² to a 512² grid", async () => {
    const counts: number[] = [];
    for (const side of [64, 512]) {
      const [A, b] = [poisson(side), randomVector(side * side)];
      const result = await sparse.cg(A, b, { preconditioner: 'amg' });
      await assertSolves(A, b, result, 1e-8);
      counts.push(result.iterations);
    }
    atMost(counts[0], 12);
    atMost(counts[1], counts[0] + 3);
  });

  test('amg takes anisotropy, a problem with no boundary, and a matrix with no connections', async () => {
    const line = sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [40, 40], dtype });
    const free = line.sub(sparse.fromTriplets([0, 39], [0, 39], [1, 1], { dtype }));
    const identity = sparse.eye(40, { dtype });
    const grid = (across: Matrix, down: Matrix): Matrix =>
      sparse.kron(across, identity).add(sparse.kron(identity, down));
    for (const A of [
      grid(line, line.mul(1e-3)),
      grid(free, free),
      grid(line, line).neg(),
      sparse.eye(1600, { dtype }),
    ]) {
      const b = times(A, randomVector(1600));
      const result = await sparse.cg(A, b, { preconditioner: 'amg' });
      await assertSolves(A, b, result, 1e-8);
      atMost(result.iterations, 16);
    }
  });

  test('each is symmetric and positive for a definite matrix, as cg needs', () => {
    const scales = randomVector(144).map((value) => 3 ** value);
    const A = poisson(12).mul(scales).T.mul(scales);
    const [u, v] = [randomVector(144, dtype, 2), randomVector(144, dtype, 3)];
    for (const name of names) {
      const built = preconditioner(A, name);
      atMost(
        Math.abs(dot(built.apply(u).data(), v) - dot(built.apply(v).data(), u)),
        1e-12,
        `the asymmetry of ${name}`,
      );
      assert.ok(dot(built.apply(u).data(), u) > 0);
    }
  });

  test('each is the inverse where it leaves nothing out', () => {
    const band = sparse.diags([-1, 3, -1], [-1, 0, 1], { shape: [9, 9], dtype });
    const skewed = sparse.diags([-2, 4, 1], [-1, 0, 1], { shape: [9, 9], dtype });
    const full = matrixOf([
      [4, 1, 2],
      [1, 5, 1],
      [2, 1, 6],
    ]);
    const exact: [Matrix, (typeof names)[number], lf.sparse.PreconditionerOptions?][] = [
      [skewed, 'ilu0'],
      [band, 'ichol'],
      [poisson(5, dtype, 2), 'ilut', { dropTolerance: 0 }],
      [poisson(5), 'ilut', { dropTolerance: 0 }],
      [skewed, 'chowPatel', { sweeps: 9, jacobiIterations: 9 }],
      [full, 'spai'],
      [full.mul([1, -2, 3]), 'spai'],
      [
        matrixOf([
          [0, 2, 0],
          [0, 0, 3],
          [4, 0, 0],
        ]),
        'spai',
      ],
      [poisson(5, dtype, 2), 'amg'],
    ];
    for (const [A, name, options] of exact) {
      const x = randomVector(A.shape[0]);
      atMost(distance(preconditioner(A, name, options).apply(times(A, x)).data(), x), 1e-13, `the error of ${name}`);
    }
  });

  test('the product of the factors with no fill equals the matrix on its pattern, also with a dense row', () => {
    const border = sparse.fromDense(lf.fromFunction([25, 25], (i, j) => i.mul(j).eq(0).where(0.1, 0)).astype(dtype));
    for (const [A, name] of [
      [poisson(5, dtype, 2).add(border), 'ilu0'],
      [poisson(5), 'ichol'],
    ] as const) {
      const product = lf.linalg.inv(denseOf(preconditioner(A, name))).toArray<number[][]>();
      const { rows, cols, values } = A.toTriplets();
      atMost(
        distance(
          values.map((_, at) => product[rows[at]][cols[at]]),
          values,
        ),
        1e-13,
      );
    }
  });

  test('the diagonal ones scale by the diagonal or by a norm', () => {
    const A = [
      [4, -3],
      [0, 2],
    ];
    const scaled = (name: 'jacobi' | 'rowScaling', options = {}): unknown =>
      preconditioner(A, name, options).apply([140, 2]).round().toArray();
    assert.equal(scaled('jacobi'), [35, 1]);
    assert.equal(
      [1, 2, Infinity].map((ord) => scaled('rowScaling', { ord })),
      [
        [20, 1],
        [28, 1],
        [35, 1],
      ],
    );
  });

  test('a negative pivot is shifted, or reported by its row', async () => {
    const shifted = preconditioner(kershaw, 'ichol');
    assert.ok(shifted.shift > 0 && shifted.shiftedRows.includes(3));
    const b = randomVector(4);
    await assertSolves(kershaw, b, await sparse.cg(kershaw, b, { preconditioner: shifted }), 1e-8);
    await assertRejects(
      () => preconditioner(kershaw, 'ichol', { shift: false }),
      lf.LinAlgError,
      /pivot of row 3 is -(5|4\.9)/,
    );
    const indefinite = matrixOf([
      [1, 2],
      [2, 1],
    ]);
    for (const name of ['ilut', 'chowPatel', 'spai'] as const) {
      assert.equal(preconditioner(indefinite, name).shiftedRows, [1]);
      await assertRejects(
        () => preconditioner(indefinite, name, { shift: false }),
        lf.LinAlgError,
        /pivot of row 1 is -3/,
      );
    }
  });

  test('a zero pivot is shifted, or reported by its row', async () => {
    const b = randomVector(3);
    const [missing, cancelled] = [
      matrixOf([
        [0, 1, 0],
        [2, 0, 1],
        [0, 1, 3],
      ]),
      matrixOf([
        [1, 1, 0],
        [2, 2, 1],
        [0, 1, 3],
      ]),
    ];
    for (const name of ['ilu0', 'ilut', 'chowPatel'] as const) {
      for (const [A, row] of [
        [missing, 0],
        [cancelled, 1],
      ] as const) {
        const built = preconditioner(A, name);
        assert.is(built.shiftedRows[0], row);
        await assertSolves(A, b, await sparse.gmres(A, b, { preconditioner: built }), 1e-8);
        await assertRejects(
          () => preconditioner(A, name, { shift: false }),
          lf.LinAlgError,
          new RegExp(`pivot of row ${row} is 0`),
        );
      }
    }
  });

  test('a matrix that does not fit is refused, with the row', async () => {
    const empty = matrixOf([
      [1, 1],
      [0, 0],
    ]);
    for (const name of names) {
      await assertRejects(() => preconditioner(empty, name), lf.LinAlgError, /row 1/);
      await assertRejects(
        () =>
          preconditioner(
            [
              [1, 0],
              [NaN, 1],
            ],
            name,
          ),
        lf.LinAlgError,
        /row 1 of the matrix holds NaN/,
      );
      assert.equal(preconditioner(sparse.eye(0), name).apply([]).shape, [0]);
      assert.equal(
        preconditioner([[4]], name)
          .apply([2])
          .toArray(),
        [0.5],
      );
    }
    await assertRejects(() => preconditioner(poisson(3, dtype, 1), 'ichol'), lf.LinAlgError, /symmetric.* at \[0, 1\]/);
    await assertRejects(
      () =>
        preconditioner(
          [
            [1, 1e9],
            [1e9, 1],
          ],
          'ichol',
        ),
      lf.LinAlgError,
      /not positive definite.*row 1/,
    );
    await assertRejects(() => preconditioner(lf.ones([2, 3]), 'ilu0'), lf.ShapeError, /must be square/);
    await assertRejects(() => preconditioner(kershaw, 'jacobi', { sweeps: 2 }), lf.LinfuseError, /no option "sweeps"/);
    await assertRejects(() => preconditioner(kershaw, 'ilut', { dropTolerance: 2 }), lf.LinfuseError, /from 0 to 1/);
    await assertRejects(() => preconditioner(((x: unknown) => x) as never, 'ilut'), lf.DTypeError, /needs the entries/);
    await assertRejects(() => preconditioner(kershaw, 'ilut').apply([1]), lf.ShapeError, /a vector of 4/);
  });

  test('one that is built in a scope, or in float32, serves many float64 solves', async () => {
    const A = poisson(12);
    for (const name of ['jacobi', 'ichol', 'amg'] as const) {
      const built = lf.scope(() => preconditioner(A, name, { dtype: 'float32' }));
      for (const b of [randomVector(144), randomVector(144, dtype, 2)]) {
        await assertSolves(A, b, await sparse.cg(A, b, { preconditioner: built, tolerance: 1e-12 }), 1e-12);
      }
    }
  });
});
