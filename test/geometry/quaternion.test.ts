import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { refuses } from '../io/support.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { along, cross, dot, length, near, range, scattered, times } from './meshes.ts';

const { boundingBox, quaternion } = lf.geometry;

async function close(found: lf.Tensor, expected: unknown[], tolerance = 2e-6): Promise<void> {
  const [values, wanted] = [(await found.toHost()).data(), expected.flat(3) as number[]];
  assert.is(values.length, wanted.length);
  wanted.forEach((value, i) => near(values[i], value, tolerance, `element ${i}`));
}

// Half turns about each axis, and next to none, besides turns at random.
const axes = [[1, 0, 0], [0, 2, 0], [0, 0, 3], [1, 1, 0], ...scattered(1, 16, 2)];
const angles = [3.14, 3.14, 3.14, 1e-4, ...range(16).map((i) => 0.1 + 0.19 * i)];
const units = axes.map((axis) => times(axis, 1 / length(axis)));
const turnsBy = (share: number): number[][] =>
  units.map((axis, i) => [Math.cos((share * angles[i]) / 2), ...times(axis, Math.sin((share * angles[i]) / 2))]);
const turns = turnsBy(1);
const points = scattered(2, 20, 1);

/** Rodrigues' formula. */
function turned(point: number[], i: number): number[] {
  const [axis, angle] = [units[i], angles[i]];
  return along(
    along(times(point, Math.cos(angle)), cross(axis, point), Math.sin(angle)),
    axis,
    dot(axis, point) * (1 - Math.cos(angle)),
  );
}

onEachBackend('quaternions and boxes', ({ test, slowest }) => {
  test('a turn about an axis moves points as Rodrigues says', async () => {
    await close(quaternion.rotate(quaternion.fromAxisAngle(axes, angles), points), points.map(turned));
  });

  if (slowest) return;
  test('a matrix holds the turned axes, and gives its quaternion back', async () => {
    const matrices = turns.map((_, i) =>
      range(3).map((row) =>
        range(3).map(
          (column) =>
            turned(
              range(3).map((j) => Number(j === column)),
              i,
            )[row],
        ),
      ),
    );
    await close(quaternion.toMatrix(turns), matrices);
    await close(quaternion.fromMatrix(matrices), turns);
  });

  test('the box of points', async () => {
    const { min, max } = boundingBox([[[1, -2, 3]], [[-4, 5, 3]]]);
    await close(
      lf.stack([min, max]),
      [
        [-4, -2, 3],
        [1, 5, 3],
      ],
      0,
    );
  });
});

const test = suite('quaternions and boxes');

test("the product follows Hamilton's table, and broadcasts", async () => {
  const [one, i, j, k] = lf.eye(4).toArray<number[][]>();
  const not = (q: number[]): number[] => q.map((x) => -x);
  const table = [
    [one, i, j, k],
    [i, not(one), k, not(j)],
    [j, not(k), not(one), i],
    [k, j, not(i), not(one)],
  ];
  await close(quaternion.multiply(lf.eye(4).expandDims(1), lf.eye(4)), table, 0);
});

test('conjugate, inverse, normalize and rotate hold at any length', async () => {
  await close(quaternion.conjugate([1, 2, 3, 4]), [1, -2, -3, -4], 0);
  for (const size of [1e-30, 1, 1e30]) {
    const q = [1, 2, -2, 4].map((x) => x * size);
    await close(quaternion.inverse(q).mul(size * 25), [1, -2, 2, -4]);
    await close(quaternion.normalize(q), [0.2, 0.4, -0.4, 0.8]);
    await close(
      quaternion.rotate(
        [size, 0, 0, size],
        [
          [1, 0, 0],
          [0, 1, 5],
        ],
      ),
      [
        [0, 1, 0],
        [-1, 0, 5],
      ],
    );
  }
  for (const q of [quaternion.normalize([0, 0, 0, 0]), quaternion.inverse([0, 0, 0, 0])])
    assert.ok(q.isNaN().all().item());
});

test('axis and angle come back from either sign, and no turn needs no axis', async () => {
  for (const sign of [1, -1]) {
    const { axis, angle } = quaternion.toAxisAngle(lf.mul(turns, sign));
    await close(axis, units);
    await close(
      angle.div(angles),
      angles.map(() => 1),
    );
  }
  const { axis, angle } = quaternion.toAxisAngle([1, 0, 0, 0]);
  assert.equal([axis.toArray(), angle.item()], [[1, 0, 0], 0]);
  assert.equal(quaternion.fromAxisAngle([0, 0, 0], 0).toArray(), [1, 0, 0, 0]);
  assert.equal(quaternion.fromAxisAngle(axes, 1).shape, [20, 4]);
});

test('slerp goes the shorter way at constant speed', async () => {
  for (const sign of [1, -1])
    await close(quaternion.slerp([1, 0, 0, 0], lf.mul(turns, sign), [[0], [0.3], [1]]), [0, 0.3, 1].map(turnsBy));
  await close(quaternion.slerp(turns, turns, 0.4), turns);
});

test('float64 is kept, plain numbers join it unrounded, and there are gradients', async () => {
  const q = quaternion.fromAxisAngle(lf.tensor(axes, { dtype: 'float64' }), angles);
  await close(quaternion.rotate(q, points), points.map(turned), 1e-14);
  const height = (angle: lf.Tensor): lf.Tensor =>
    quaternion.rotate(quaternion.fromAxisAngle([0, 0, 1], angle), [2, 0, 0]).slice(1);
  for (const angle of [0, 0.7]) await close(lf.grad(height)(lf.tensor(angle)), [2 * Math.cos(angle)]);
});

test('a box is of a mesh too, in any dimension, and a NaN wins', () => {
  assert.equal(boundingBox({ vertices: [0, 1, 2, 5, 4, 3], faces: [] }).max.toArray(), [5, 4, 3]);
  assert.equal(
    boundingBox([
      [1, NaN],
      [0, 2],
    ])
      .min.toArray<number[]>()
      .map(String),
    ['0', 'NaN'],
  );
});

test('mistakes are named', () => {
  refuses(() => boundingBox(lf.zeros([0, 3])), 'ShapeError', 'boundingBox', '[0, 3]');
  refuses(() => quaternion.rotate([1, 0, 0], [1, 0, 0]), 'ShapeError', 'quaternion.rotate: q', '[..., 4]');
  refuses(() => quaternion.fromMatrix(lf.eye(4)), 'ShapeError', '[..., 3, 3]', '[4, 4]');
});

test.run();
