import * as assert from 'uvu/assert';
import type { FloatType } from '../../../src/core/dtype.ts';
import * as lf from '../../support/float32.ts';
import { findLevels } from '../../../src/sparse/triangular/levels.ts';
import { onEachBackend } from '../../support/each-backend.ts';
import { seeded } from '../../support/seeded.ts';
import {
  type Matrix,
  assertRejects,
  atMost,
  distance,
  onCpu,
  poisson,
  randomVector,
  times,
  valuesOf,
} from '../systems.ts';

const { sparse } = lf;
const { solveTriangular } = sparse;

/** Each row depends on up to three of the level before, so the levels have these widths. */
function layered(widths: readonly number[], dtype: FloatType): Matrix {
  const next = seeded(4);
  const [rows, cols, values]: number[][] = [[], [], []];
  const add = (row: number, column: number, value: number): unknown => [
    rows.push(row),
    cols.push(column),
    values.push(value),
  ];
  let start = 0;
  widths.forEach((width, level) => {
    for (let row = start; row < start + width; row++) {
      add(row, row, 2 + next());
      for (let k = 0; level > 0 && k < 3; k++)
        add(row, start - 1 - Math.floor(next() * widths[level - 1]), next() / 2 + 0.1);
    }
    start += width;
  });
  return sparse.fromTriplets(rows, cols, values, { dtype });
}

const widths = [3, 700, 1, 2500, 1100, 300, 1000, 2, 2];

onEachBackend('sparse triangular solves', ({ test, shader }) => {
  const dtype = shader ? 'float32' : 'float64';
  const tolerance = shader ? 1e-5 : 1e-13;

  const solves = async (): Promise<void> => {
    const wide = layered(widths, dtype);
    const chain = sparse.diags([-1, 2], [-1, 0], { shape: [400, 400], dtype });
    for (const A of [wide, wide.T, chain, chain.T, sparse.eye(5, { dtype })]) {
      const [size] = A.shape;
      const b = randomVector(size, dtype);
      atMost(distance(times(A, await valuesOf(solveTriangular(A, b))), b), tolerance);
      const B = randomVector(3 * size, dtype);
      const X = await valuesOf(solveTriangular(A, lf.tensor(B, { shape: [size, 3] })));
      for (const column of [0, 1, 2]) {
        const [x, right] = [X, B].map((values) => Float64Array.from(values).filter((_, at) => at % 3 === column));
        atMost(distance(times(A, x), right), tolerance);
      }
    }
  };
  test('wide and narrow levels, both triangles, one right side and several', solves, 'scatter');
});

onCpu('sparse triangular solves', (test) => {
  test('a wide level is a launch, and narrow ones share one', () => {
    const { stretches, starts } = findLevels(layered(widths, 'float64').tril(-1).csr, true);
    assert.equal(
      widths,
      widths.map((_, level) => starts[level + 1] - starts[level]),
    );
    assert.equal(
      stretches.map(({ firstLevel, endLevel }) => `${firstLevel}-${endLevel}`),
      ['0-3', '3-4', '4-5', '5-9'],
    );
  });

  test('the options choose a triangle and a diagonal', () => {
    const A = sparse.fromDense([
      [2, 4],
      [6, 8],
    ]);
    assert.equal(solveTriangular(A, [2, 14], { lower: true }).toArray(), [1, 1]);
    assert.equal(solveTriangular(A, [6, 8], { lower: false }).toArray(), [1, 1]);
    assert.equal(solveTriangular(A, [1, 7], { lower: true, unitDiagonal: true }).toArray(), [1, 1]);
    assert.is(solveTriangular(A, Float64Array.of(1, 7), { lower: true }).dtype, 'float64');
    assert.equal(solveTriangular(A, lf.zeros([2, 0]), { lower: true }).shape, [2, 0]);
  });

  test('it is lazy, runs under jit, and has a gradient', () => {
    const L = poisson(3).tril();
    const b = randomVector(9);
    const before = lf.stats().launches;
    const x = solveTriangular(L, b);
    assert.is(lf.stats().launches, before);
    assert.equal(
      lf
        .jit((right: lf.Tensor) => solveTriangular(L, right))(b)
        .data(),
      x.data(),
    );
    const gradient = lf.grad((right: lf.Tensor) => solveTriangular(L, right).dot(b))(lf.tensor(b));
    atMost(distance(times(L.T, gradient.data() as Float64Array), b), 1e-14);
  });

  test('it refuses what it cannot solve', async () => {
    await assertRejects(() => solveTriangular(poisson(2), [1, 2, 3, 4]), lf.LinAlgError, /both sides/);
    await assertRejects(
      () =>
        solveTriangular(
          sparse.fromDense([
            [1, 0],
            [1, 0],
          ]),
          [1, 2],
        ),
      lf.LinAlgError,
      /0 in row 1/,
    );
    for (const extreme of [1e-40, 3e38]) {
      const diagonal = sparse.diags(Float32Array.of(1, extreme));
      await assertRejects(
        () => solveTriangular(diagonal, [1, extreme]),
        lf.LinAlgError,
        /row 1, and float32 cannot hold/,
      );
    }
    await assertRejects(() => solveTriangular(sparse.eye(2), [1]), lf.ShapeError, /of 2 rows/);
    await assertRejects(() => solveTriangular(sparse.fromDense([[1, 2]]), [1]), lf.ShapeError, /square/);
    await assertRejects(() => solveTriangular(lf.eye(2) as never, [1, 2]), lf.DTypeError, /linalg.solveTriangular/);
  });
});
