import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { seeded } from '../support/seeded.ts';
import { sharedData } from '../support/shared-data.ts';
import {
  type PlainMesh,
  type Point,
  along,
  cornersOf,
  cube,
  joined,
  length,
  minus,
  moved,
  near,
  pointToTriangle,
  range,
  sheet,
  soup,
  sphere,
  tilt,
  times,
} from './meshes.ts';

const { poissonSample } = lf.geometry;

async function sample(
  mesh: lf.geometry.MeshLike,
  radius: number,
  seed?: number,
): Promise<{ points: Point[]; face: number[] }> {
  const samples = await poissonSample(mesh, radius, { seed });
  await lf.toHost(samples);
  return { points: samples.points.toArray(), face: samples.face.toArray() };
}

/** They lie on their faces, keep their distance, and leave no corner and no random point of a face uncovered. */
async function checkSamples(mesh: PlainMesh, radius: number): Promise<Point[]> {
  const { points, face } = await sample(mesh, radius, 7);
  const size = mesh.vertices.reduce((most, vertex) => Math.max(most, length(vertex)), 0);
  const gap = (point: Point, others: Point[]): number =>
    others.reduce((least, other) => Math.min(least, length(minus(point, other))), Infinity);
  points.forEach((point, i) => {
    near(pointToTriangle(point, cornersOf(mesh, face[i])), 0, 1e-6 * size, `sample ${i} from its face`);
    assert.ok(gap(point, points.slice(0, i)) >= radius, `sample ${i} is too near to another`);
  });
  const random = seeded(1);
  for (const probe of range(1000)) {
    const [a, b, c] = cornersOf(mesh, Math.floor(random() * mesh.faces.length));
    const onEdge = along(a, minus(b, a), random());
    for (const point of [along(onEdge, minus(c, onEdge), random() ** 2), [a, b, c][probe % 3]]) {
      assert.ok(gap(point, points) <= 1.5 * radius, `nothing covers ${point}`);
    }
  }
  return points;
}

const square = sheet(1, 1, (i, j) => [i, j, 0]);
const folder = sharedData('mesh');

onEachBackend('poissonSample', ({ test, software, slowest }) => {
  const check = (name: string, body: () => Promise<void>): void => test(name, body, 'scatter');

  check('a square is filled evenly, and a seed repeats', async () => {
    const radius = 0.05;
    const points = await checkSamples(square, radius);
    // Discs that are dropped at random until no more fit cover 54.7% of a plane.
    const covered = (points.length * Math.PI * radius ** 2) / 4 / (1 + radius) ** 2;
    assert.ok(covered > 0.45 && covered < 0.56, `${covered} is covered`);
    for (const axis of [0, 1])
      near(points.filter((point) => point[axis] < 0.5).length / points.length, 0.5, 0.04, 'one half');
    assert.equal((await sample(square, radius, 7)).points, points);
    assert.not.equal((await sample(square, radius, 8)).points, points);
  });

  if (slowest) return;
  check('slivers, specks, corners and sheets that nearly touch are covered', async () => {
    const slivers = soup(
      [
        [2, 0, 0],
        [9, 0, 0],
        [5, 1e-4, 0],
      ],
      [
        [2, 1, 0],
        [9, 1, 0],
        [9, 1, 1e-4],
      ],
      [
        [0, 4, 0],
        [1e-5, 4, 0],
        [0, 4, 1e-5],
      ],
    );
    const twin = moved(square, ([x, y]) => [x, y, 1.01]);
    await checkSamples(moved(joined(cube(1), slivers, twin), tilt), 0.25);
  });

  if (software) return;
  check('any scale will do, and a radius larger than the mesh gives one sample', async () => {
    for (const size of [1e-28, 1e30])
      await checkSamples(
        moved(sphere(8, 12), (v) => times(v, size)),
        0.3 * size,
      );
    await checkSamples(
      moved(cube(2), (v) => along([3000, -2000, 0], v, 1)),
      0.3,
    );
    for (const radius of [3, 1e300]) assert.is((await sample(sphere(40, 60), radius)).points.length, 1);
  });

  for (const name of folder ? ['spot.obj', 'suzanne.obj'] : []) {
    check(`${name} is covered`, async () => {
      const { vertices, faces } = lf.loadObj(join(folder!, name));
      await checkSamples({ vertices: vertices.toArray(), faces: faces.toArray() }, 0.12);
    });
  }
});

const test = suite('poissonSample');

test('what has no area, or is not finite, gets no samples', async () => {
  const lost = soup(
    [
      [0, 0, 5],
      [1, 1, 5],
      [2, 2, 5],
    ],
    [
      [0, 0, 5],
      [1, 0, 5],
      [0, NaN, 5],
    ],
  );
  for (const mesh of [lost, soup()]) assert.equal((await poissonSample(mesh, 0.1)).points.shape, [0, 3]);
  assert.ok((await sample(joined(lost, square), 0.3)).face.every((face) => face >= 2));
});

test('with no seed each call draws afresh', async () => {
  assert.not.equal(await sample(square, 0.3), await sample(square, 0.3));
});

test('float64 serves a mesh that is too far away for float32, and the mesh is left as it was', async () => {
  const vertices = lf.tensor(square.vertices, { dtype: 'float64' }).add(1e7);
  const { points } = await sample({ vertices, faces: square.faces }, 0.2, 1);
  assert.ok(
    points.length > 15 &&
      points.every((p, i) => p[2] === 1e7 && points.slice(0, i).every((q) => length(minus(p, q)) >= 0.2)),
  );
  assert.is(vertices.min().item(), 1e7);
});

test('mistakes are named', async () => {
  const cases: [Promise<unknown>, RegExp][] = [
    ...[0, -1, NaN, Infinity, '1'].map((radius): [Promise<unknown>, RegExp] => [
      poissonSample(square, radius as number),
      /the radius is/,
    ]),
    [poissonSample(square, 1e-6), /ShapeError.*candidates.*larger/],
    [poissonSample(square, 1e-60), /ShapeError.*candidates.*larger/],
    [
      poissonSample(
        moved(square, ([x, y]) => [x, y, 1e6]),
        0.1,
      ),
      /ShapeError.*too fine for float32/,
    ],
    [poissonSample(square, 1, { seed: 0.5 }), /poissonSample: seed/],
    [poissonSample(square, 1, { count: 5 } as never), /poissonSample.*count/],
  ];
  const outcomes = await Promise.all(cases.map(([promise]) => promise.then(() => 'no error', String)));
  outcomes.forEach((outcome, i) => assert.match(outcome, cases[i][1]));
});

test.run();
