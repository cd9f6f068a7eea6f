import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { refuses } from '../io/support.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { sharedData } from '../support/shared-data.ts';
import {
  type PlainMesh,
  type Point,
  along,
  checkNearest,
  checkRays,
  cornersOf,
  cube,
  joined,
  length,
  minus,
  moved,
  narrow,
  near,
  range,
  read,
  scattered,
  sheet,
  soup,
  sphere,
  tilt,
  times,
} from './meshes.ts';

const { Octree } = lf.geometry;
const axes = range(6).map((i) => range(3).map((axis) => (axis === i % 3 ? 1 : 0) * (i < 3 ? 1 : -1)));
const unitTriangle = [
  [0, 0, 0],
  [1, 0, 0],
  [0, 1, 0],
];
const down = [0, 0, -1];

/** Rays from inside and outside, a third of them along an axis, and points near and far. Errors go with `size`. */
function scene(name: string, mesh: PlainMesh, size: number, centre: Point = [0, 0, 0], count = 90) {
  const origins = [...scattered(1, count / 2, 0.3 * size, centre), ...scattered(2, count / 2, 1.5 * size, centre)];
  const targets = scattered(3, count, 0.5 * size, centre);
  const directions = origins.map((origin, i) => (i % 3 ? narrow(minus(targets[i], origin)) : axes[(i / 3) % 6]));
  const points = [...origins.slice(count / 3), ...mesh.vertices.slice(0, 5), ...scattered(4, 5, 4 * size, centre)];
  return { name, mesh, origins, directions, points, tolerance: 4e-6 * size + 2e-7 * length(centre) };
}

const ball = moved(sphere(12, 20), tilt);
const corners = scattered(5, 900, 1);
const specks = scattered(6, 900, 0.15);
const needles = sheet(1, 2000, (i, j) =>
  tilt([2 * i - 1, 0.5 * Math.cos((Math.PI * j) / 1000), 0.5 * Math.sin((Math.PI * j) / 1000)]),
);
const scenes = [
  scene('a sphere', ball, 1),
  scene(
    'loose triangles',
    soup(...range(300).map((i) => range(3).map((j) => along(corners[i], specks[3 * i + j], 1)))),
    1,
  ),
  scene('large triangles that cross', soup(...range(40).map((i) => corners.slice(3 * i, 3 * i + 3))), 1),
  scene(
    'a flat sheet',
    sheet(9, 7, (i, j) => [i / 4.5 - 1, 0, j / 3.5 - 1]),
    1,
  ),
  scene('a tube of needles', needles, 1, [0, 0, 0], 30),
  scene('one triangle', soup(unitTriangle), 1),
  scene(
    'a huge sphere',
    moved(ball, (v) => times(v, 1e35)),
    1e35,
  ),
  scene(
    'a tiny sphere',
    moved(ball, (v) => times(v, 1e-28)),
    1e-28,
  ),
  scene(
    'a sphere far from the origin',
    moved(ball, (v) => along([1e5, -3e4, 7e4], v, 1)),
    1,
    [1e5, -3e4, 7e4],
  ),
  scene(
    'a sphere beside a remote triangle',
    joined(
      ball,
      soup([
        [1e30, 0, 1e30],
        [0, 1e30, 1e30],
        [1e30, 1e30, 2e30],
      ]),
    ),
    1,
  ),
  scene(
    'triangles at every scale',
    soup(...range(60).map((i) => unitTriangle.map((v) => times(along([1, 1, 1], v, 0.5), 2 ** -i)))),
    1,
  ),
];
const folder = sharedData('mesh');
for (const name of folder ? ['spot.obj', 'suzanne.obj'] : []) {
  const { vertices, faces } = lf.loadObj(join(folder!, name));
  const mesh = { vertices: vertices.toArray<Point[]>(), faces: faces.toArray<number[][]>() };
  const centre = mesh.vertices.reduce((sum, vertex) => along(sum, vertex, 1 / mesh.vertices.length), [0, 0, 0]);
  scenes.push(scene(name, mesh, 1.2, centre, 60));
}

onEachBackend('octree', ({ test, software }) => {
  // Sorting compiles other kernels for other lengths, so on a software GPU lost faces fill every mesh up to one length.
  const build = ({ vertices, faces }: PlainMesh): lf.geometry.Octree => {
    const filling = range(software ? 6000 - faces.length : 0).map(() => [-1, -1, -1]);
    return new Octree({ vertices, faces: lf.tensor([...faces, ...filling].flat(), { dtype: 'int32' }), mode: 'drop' });
  };
  const check = (name: string, body: () => Promise<void>): void => test(name, body, 'scatter');

  for (const { name, mesh, origins, directions, points, tolerance } of scenes) {
    check(`${name} agrees with brute force`, async () => {
      const tree = build(mesh);
      checkRays(mesh, origins, directions, await read(tree.raycast(origins, directions)), tolerance);
      checkNearest(mesh, points, await read(tree.nearest(points)), tolerance);
    });
  }

  check('no ray leaks through an edge or a vertex of a closed mesh', async () => {
    for (const mesh of [ball, cube(4), moved(cube(3), tilt), moved(sphere(3, 200), (v) => times(tilt(v), 1e-20))]) {
      const tree = build(mesh);
      const size = length(mesh.vertices[0]);
      const targets = mesh.faces.flatMap((_, face) => {
        if (software && face % 7 > 0) return [];
        const [a, b, c] = cornersOf(mesh, face);
        return [a, along(a, minus(b, a), 0.5), along(b, minus(c, b), 0.37), along(c, minus(a, c), 1e-6)];
      });
      const centre = times([0.1, -0.2, 0.05], size);
      // From two points inside, and from near and far on the other side of each target.
      for (const start of [() => [0, 0, 0], () => centre, (v: Point) => times(v, 3), (v: Point) => times(v, 1e4)]) {
        const origins = targets.map((target) => narrow(start(target)));
        const directions = targets.map((target, i) => minus(target, origins[i]));
        const { distance } = await read(tree.raycast(origins, directions));
        directions.forEach((way, i) => near(distance[i], length(way), 4e-6 * length(way), `ray ${i}`));
      }
    }
  });

  check('rays along the lines of a grid hit it, on its rim too, and the first face wins a tie', async () => {
    const mesh = cube(4);
    const places = range(11).flatMap((i) => range(11).map((j) => [(i - 5) / 4, (j - 5) / 4]));
    const origins = axes.flatMap((axis) =>
      places.map((place) => place.toSpliced(axis.findIndex(Boolean), 0, -3 * axis.find(Boolean)!)),
    );
    const directions = axes.flatMap((axis) => places.map(() => axis));
    const found = await read(build(mesh).raycast(origins, directions));
    assert.equal(
      found.distance,
      axes.flatMap(() => places.map((place) => (place.every((x) => Math.abs(x) <= 1) ? 2 : Infinity))),
    );
    checkRays(mesh, origins, directions, found, 1e-6);
    const square = build(
      soup(unitTriangle, [
        [1, 0, 0],
        [0, 1, 0],
        [1, 1, 0],
      ]),
    );
    assert.equal(
      (
        await read(
          square.raycast(
            [
              [0.5, 0.5, 1],
              [1, 0, 1],
              [1, 1, 1],
            ],
            down,
          ),
        )
      ).face,
      [0, 0, 1],
    );
  });

  check('a triangle with no area stops no ray, and is a segment or a point to be near to', async () => {
    const [a, b] = [
      [0, 0, 1],
      [1, 1, 1],
    ];
    const floor = [
      [-9, -9, 0],
      [9, -9, 0],
      [0, 9, 0],
    ];
    const tree = build(
      soup(
        [a, a, a],
        [a, b, [0.25, 0.25, 1]],
        [a, b, b],
        [
          [5, 5, 5],
          [5, 5, 5],
          [5, 5, 5],
        ],
        floor,
      ),
    );
    const rays = await read(
      tree.raycast(
        [
          [0, 0, 2],
          [0.5, 0.5, 2],
          [0.2, 0.9, 2],
        ],
        [down, down, [0.3, -0.4, -1]],
      ),
    );
    assert.equal(rays.face, [4, 4, 4]);
    const { distance, face } = await read(
      tree.nearest([
        [0.5, 0.5, 3],
        [5, 5, 7],
        [-3, 0, 5],
      ]),
    );
    [2, 2, 5].forEach((expected, i) => near(distance[i], expected, 1e-6, `point ${i}`));
    assert.equal(face, [1, 3, 0]);
  });

  check('a ray in the plane of a flat mesh misses it, and one that starts on it hits at 0', async () => {
    const tree = build(soup(unitTriangle));
    const { distance } = await read(
      tree.raycast(
        [
          [-1, 0.2, 0],
          [-1, -1, 0],
          [0.2, 0.2, 0],
          [0.2, 0.2, -1],
        ],
        [[1, 0, 0], [1, 1, 0], down, down],
      ),
    );
    assert.equal(distance, [Infinity, Infinity, 0, Infinity]);
  });

  check('thousands of coincident triangles give the first', async () => {
    const turned = range(3).map((i) => range(3).map((j) => (i + j) % 3));
    for (const faces of [range(5000).map(() => [0, 1, 2]), range(1500).map((i) => turned[i % 3])]) {
      const tree = build({ vertices: unitTriangle, faces });
      const points = [
        [0.25, 0.25, 2],
        [2, 0, 0],
      ];
      assert.equal((await read(tree.raycast(points, down))).face, [0, -1]);
      const { distance, face } = await read(tree.nearest(points));
      assert.equal(face, [0, 0]);
      [2, 1].forEach((expected, i) => near(distance[i], expected, 1e-6, `point ${i}`));
    }
  });

  check('a spike to a remote vertex takes only its own rays and points', async () => {
    const tree = build(
      soup(
        [
          [0, 0, 0],
          [0, 1, 0],
          [1e30, 0, 0],
        ],
        unitTriangle.map(([x, y]) => [9 * x, 9 * y - 4, -1]),
      ),
    );
    const points = [
      [1, 0.5, 1],
      [1, 3, 1],
      [1, -2, -0.75],
    ];
    for (const [hits, expected] of [
      [tree.raycast(points, down), [1, 2, 0.25]],
      [tree.nearest(points), [1, 2, 0.25]],
    ] as const) {
      const { distance, face } = await read(hits);
      assert.equal(face, [0, 1, 1]);
      expected.forEach((each, i) => near(distance[i], each, 1e-6, `query ${i}`));
    }
  });

  check('faces that are not finite are left out, and such queries give NaN', async () => {
    const above = (x: number): Point[] => [
      [0, 0, 1],
      [1, 0, 1],
      [0, x, 1],
    ];
    const mesh = soup(above(NaN), above(Infinity), unitTriangle);
    const tree = build({ ...mesh, faces: [...mesh.faces, [0, 1, 9]] });
    const start = [0.25, 0.25, 2];
    const points = [start, [NaN, 0, 0], [0, -Infinity, 0]];
    const rays = await read(
      tree.raycast([...points, start, start, start], [down, down, down, [0, NaN, -1], [0, 0, -Infinity], [0, 0, 0]]),
    );
    assert.equal(rays.distance.map(String), ['2', 'NaN', 'NaN', 'NaN', 'NaN', 'Infinity']);
    assert.equal(rays.face, [2, -1, -1, -1, -1, -1]);
    const { distance, face, point } = await read(tree.nearest(points));
    near(distance[0], 2, 1e-6, 'the finite point');
    assert.equal([face, [distance[1], distance[2], ...point[1]].every(Number.isNaN)], [[2, -1, -1], true]);
  });

  check('an empty mesh is missed, and no queries give no answers', async () => {
    const tree = build({ vertices: [], faces: [] });
    const points = [
      [0, 0, 0],
      [1, 2, 3],
    ];
    for (const hits of [tree.raycast(points, down), tree.nearest(points)]) {
      const { distance, face } = await read(hits);
      assert.equal(
        [distance, face],
        [
          [Infinity, Infinity],
          [-1, -1],
        ],
      );
    }
    assert.equal(await read(tree.raycast(lf.zeros([0, 3]), down)), { distance: [], face: [], point: [] });
    assert.equal(await read(tree.nearest(lf.zeros([0, 3]))), { distance: [], face: [], point: [] });
  });

  check('distances are bounded, and do not depend on the length of a direction', async () => {
    const tree = build(cube(1));
    const directions = [1e-30, 0.5, 1e30].map((size) => times(down, size));
    for (const [options, expected] of [
      [{}, 2],
      [{ minDistance: 2.5 }, 4],
      [{ maxDistance: 2.001 }, 2],
      [{ maxDistance: 1.9 }, Infinity],
    ] as const) {
      const { distance } = await read(
        tree.raycast(
          directions.map(() => [0.3, 0.1, 3]),
          directions,
          options,
        ),
      );
      for (const found of distance) near(found, expected, 1e-6, JSON.stringify(options));
    }
    assert.equal(
      (
        await read(
          tree.nearest(
            [
              [0, 0, 1.5],
              [0, 0, 3],
            ],
            { maxDistance: 1 },
          ),
        )
      ).face.map((face) => face >= 0),
      [true, false],
    );
  });

  check('a second build gives the same bits', async () => {
    const { mesh, origins, directions } = scenes[1];
    const run = async (tree: lf.geometry.Octree): Promise<string> =>
      JSON.stringify([await read(tree.raycast(origins, directions)), await read(tree.nearest(origins))]);
    assert.is(await run(build(mesh)), await run(build(mesh)));
  });

  if (software) return;
  test(
    'float64 meshes and queries are worked in float64',
    async () => {
      const { mesh, origins, directions, points } = scenes[0];
      const wide = (rows: Point[]): lf.Tensor => lf.tensor(rows, { dtype: 'float64' });
      const tree = new Octree({ ...mesh, vertices: wide(mesh.vertices) });
      checkRays(mesh, origins, directions, await read(tree.raycast(origins, directions)), 1e-14);
      checkNearest(mesh, points, await read(tree.nearest(points)), 1e-14);
      checkNearest(mesh, points, await read(build(mesh).nearest(wide(points))), 1e-14);
      for (const size of [1e-290, 1e300]) {
        const scaled = new Octree({ ...mesh, vertices: wide(mesh.vertices).mul(size) });
        const [rays, feet] = [
          scaled.raycast(wide(origins).mul(size), directions),
          scaled.nearest(wide(points).mul(size)),
        ].map(
          ({ distance, face, point }) =>
            ({ distance: distance.div(size), face, point: point.div(size) }) as lf.geometry.Hits,
        );
        checkRays(mesh, origins, directions, await read(rays), 1e-14);
        checkNearest(mesh, points, await read(feet), 1e-14);
      }
    },
    'float64',
  );
});

const test = suite('octree');

test('queries broadcast, and keep their leading axes', () => {
  const tree = new Octree(cube(1));
  const origins = [[[0, 0, 0]], [[0.5, 0, 0]]];
  const { distance, point } = tree.raycast(origins, axes.slice(0, 4));
  assert.equal(
    [distance.toArray(), point.shape],
    [
      [
        [1, 1, 1, 1],
        [0.5, 1, 1, 1.5],
      ],
      [2, 4, 3],
    ],
  );
  assert.equal(tree.nearest(origins).distance.toArray(), [[1], [0.5]]);
  assert.equal([tree.raycast([0, 0, 5], down).distance.item(), tree.nearest([0, 0, 5]).face.shape], [4, []]);
});

test('a mesh may be flat typed arrays, and a later change to it does not reach the tree', () => {
  const vertices = lf.tensor(Float32Array.from(unitTriangle.flat()));
  const tree = new Octree({ vertices, faces: Uint16Array.of(0, 1, 2) });
  vertices.addAssign(7);
  assert.is(tree.raycast([0.1, 0.1, 3], down).distance.item(), 3);
});

test('it is built and searched under jit, and survives a scope that returns it', () => {
  const { vertices, faces } = cube(1);
  const depth = lf.jit(
    (size: lf.Tensor) => new Octree({ vertices: size.mul(vertices), faces }).nearest([0, 0, 0]).distance,
  );
  assert.equal(
    [2, 3].map((size) => depth(lf.tensor(size)).item()),
    [2, 3],
  );
  const cast = lf.jit(
    (tree: lf.geometry.Octree, maxDistance: lf.Tensor) => tree.raycast([0, 0, 5], down, { maxDistance }).distance,
  );
  const tree = lf.scope(() => new Octree({ vertices, faces }));
  assert.equal(
    [9, 3].map((most) => cast(tree, lf.tensor(most)).item()),
    [4, Infinity],
  );
  const { distance } = tree.nearest([0, 0, 5]);
  tree.dispose();
  assert.is(distance.item(), 4);
});

test('mistakes are named', () => {
  const mesh = soup(unitTriangle);
  const tree = new Octree(mesh);
  refuses(() => new Octree(undefined as never), 'LinfuseError', 'Octree: a mesh is { vertices, faces }');
  refuses(
    () =>
      new Octree({
        ...mesh,
        vertices: [
          [0, 0],
          [1, 0],
          [0, 1],
        ],
      }),
    'ShapeError',
    'vertices',
    '[3, 2]',
  );
  refuses(() => new Octree({ ...mesh, faces: [[0, 1, 2, 0]] }), 'ShapeError', 'faces', '[1, 4]');
  refuses(() => new Octree({ ...mesh, faces: [[1, 2, 3]] }), 'IndexError', 'face 0 has the corner 3', 'counted from 0');
  refuses(() => new Octree({ ...mesh, faces: lf.tensor([[0, 1, 2]]) }), 'DTypeError', "astype('int32')");
  refuses(() => tree.raycast([0, 0], down), 'ShapeError', 'raycast: origins', '[2]');
  refuses(() => tree.raycast(lf.zeros([2, 3]), lf.ones([4, 3])), 'ShapeError', 'raycast', '[2, 3] and [4, 3]');
  refuses(() => tree.raycast(down, down, { minDistance: -1 }), 'LinfuseError', 'minDistance', '-1');
  refuses(() => tree.nearest(down, { maxDistance: NaN }), 'LinfuseError', 'maxDistance', 'NaN');
  refuses(() => tree.nearest(down, { far: 1 } as never), 'LinfuseError', 'nearest', 'far');
});

test.run();
