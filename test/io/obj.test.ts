import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { cornersOf, cross, dot, minus, range, tilt } from '../geometry/meshes.ts';
import { seeded } from '../support/seeded.ts';
import { sharedData } from '../support/shared-data.ts';
import { inTemporaryFolder, refuses } from './support.ts';

const test = suite('io: OBJ');
const plain = ({ vertices, faces }: lf.geometry.Mesh) => ({
  vertices: vertices.toArray<number[][]>(),
  faces: faces.toArray<number[][]>(),
});
const read = (content: string | Uint8Array, options?: lf.ObjOptions) => plain(lf.parseObj(content, options));
const points = 'v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n';
const square = {
  vertices: [
    [0, 0, 0],
    [1, 0, 0],
    [1, 1, 0],
    [0, 1, 0],
  ],
  faces: [
    [0, 1, 2],
    [0, 2, 3],
  ],
};

test('every way of writing a square gives the same mesh', () => {
  const text = `${points}f 1 2 3 4\n`;
  const spellings = [
    text,
    `${points}f -4 -3 -2 -1`,
    `f 1 2 3 4\n${points}`,
    `${points}vt 0 0\nvn 0 0 1\nf 1/1 2/1/1 3//1 4/-1/-1\n`,
    `# a square\nmtllib a b.mtl\no é\ng one two\n${points}usemtl x\ns off\nf 1 2 3 # first\ng\nl 1 2\np 1\nf 1 3 4#second`,
    'v 0 0 0\nv 1 0 0\nv 1 1 0\nf -3 -2 -1\nv 0 1 0\nf 1 -2 -1\n',
    `${points}g a \\\n b\nf 1 \\\r\n 2\\\n3 \\  \n4\n# a comment is not continued \\\n`,
    '\tv  0. -0e0 +0 1\n\n v 1.0 .0 0 0.5 0.5 0.5\nV 1E0 10e-1 0\nv\t0\t1\t0 \nF 1 2 3 4 ',
    text.replaceAll('\n', '\r\n'),
    text.replaceAll('\n', '\r'),
    Buffer.from(`\ufeff${text}`),
    Buffer.from(`\ufeff${text}`, 'utf16le'),
  ];
  for (const content of spellings)
    assert.is(JSON.stringify(read(content)), JSON.stringify(square), JSON.stringify(String(content)));
});

test('types and shapes hold with no faces and no vertices', () => {
  const [cloud, empty] = [lf.parseObj(points), lf.parseObj('# nothing\n', { dtype: 'float64' })];
  assert.equal([cloud.vertices.dtype, cloud.faces.dtype, cloud.faces.shape], ['float32', 'int32', [0, 3]]);
  assert.equal([empty.vertices.dtype, empty.vertices.shape], ['float64', [0, 3]]);
});

test('numbers are rounded once, to the type', () => {
  assert.equal(read('v 0.1 1e300 -inf', { dtype: 'float64' }).vertices, [[0.1, 1e300, -Infinity]]);
  // Just above the midpoint of 1 and the next float32, by less than a float64 can tell.
  assert.is(read('v 1.00000005960464477539062500000001 0 0').vertices[0][0], 1 + 2 ** -23);
});

test('a polygon with dents is covered exactly, from any first corner, either way round, in any plane', () => {
  const outlines: [number, number[][]][] = [
    [
      1,
      [
        [0, 0],
        [2, 1],
        [0, 2],
        [1, 1],
      ],
    ],
    [
      7,
      [
        [0, 0],
        [3, 0],
        [3, 3],
        [2, 3],
        [2, 1],
        [1, 1],
        [1, 3],
        [0, 3],
      ],
    ],
    [
      4,
      [
        [0, 0],
        [1, 0],
        [2, 0],
        [2, 2],
        [2, 2],
        [1, 2],
        [0, 2],
        [0, 1],
      ],
    ],
    // A hole, reached by a slit.
    [
      8,
      [
        [0, 0],
        [3, 0],
        [3, 3],
        [0, 3],
        [0, 0],
        [1, 1],
        [1, 2],
        [2, 2],
        [2, 1],
        [1, 1],
      ],
    ],
  ];
  const random = seeded(1);
  for (const count of [7, 30]) {
    const radii = range(count).map(() => 0.2 + random());
    const step = (2 * Math.PI) / count;
    const area = radii.reduce((sum, radius, i) => sum + (radius * radii[(i + 1) % count] * Math.sin(step)) / 2, 0);
    outlines.push([area, radii.map((radius, i) => [radius * Math.cos(i * step), radius * Math.sin(i * step)])]);
  }
  for (const [area, outline] of outlines) {
    for (const place of [(v: number[]) => v, ([x, y, z]: number[]) => [z, x, y], tilt]) {
      const text = outline.map(([x, y]) => `v ${place([x, y, 0]).join(' ')}\n`).join('');
      for (const start of range(2 * outline.length)) {
        const sign = start < outline.length ? 1 : -1;
        const order = outline.map((_, i) => ((start + sign * i) % outline.length) + 1);
        const mesh = read(`${text}f ${order.join(' ')}`, { dtype: 'float64' });
        const areas = mesh.faces.map((_, face) => {
          const [a, b, c] = cornersOf(mesh, face);
          return (sign * dot(cross(minus(b, a), minus(c, a)), place([0, 0, 1]))) / 2;
        });
        assert.is(areas.length, outline.length - 2);
        assert.ok(
          areas.every((each) => each > -1e-12) && Math.abs(areas.reduce((a, b) => a + b) - area) < 1e-12,
          `${text}f ${order}`,
        );
      }
    }
  }
});

test('a mistake is a ParseError with its line', () => {
  const cases = [
    ['f 1 2 5', 'line 5: there is no vertex 5: the file has 4'],
    ['f 1 2 5\nf 1 2 7\nf 1 2 9\nv 0 0 0', 'line 6: there is no vertex 7'],
    ['f 0 1 2', 'line 5: there is no vertex 0'],
    ['f 1 2 \\\r\n-5\nv 0 0 0', 'line 6: there is no vertex -5'],
    ['f 1 2 4294967297', 'there is no vertex 4294967297'],
    ['\n\nf 1 2', 'line 7: a face has at least 3 corners'],
    ...['3.5', 'x', '/3', '3/1/1/1', '3/x', '-', '3/-'].map((word) => [
      `f 1 2 ${word}`,
      `line 5: "${word}" is not a corner`,
    ]),
    ['v 1 2', 'line 5: a vertex has 3 coordinates'],
    ['v 1,5 2 3', 'the decimal mark must be a point'],
    ['v 1 2 3 v 4 5 6', '"v" is not a number'],
    ['v 1e39 0 0', "dtype: 'float64'"],
    ['v 1e999 0 0', 'too large for float64'],
    ['surf 0 1 0 1 1 2 3 4', 'free-form'],
    ['v1 2 3', 'line 5: "v1" is not a statement'],
    ['f,1,2,3', 'line 5: "f,1,2,3" is not a statement'],
    ['t crease\n1 2 3', 'line 6: "1" is not a statement'],
    ['call more.obj', 'no other file'],
  ];
  for (const [line, message] of cases) refuses(() => lf.parseObj(points + line), 'ParseError', 'parseObj', message);
  for (const blank of ['', ' \r\n']) refuses(() => lf.parseObj(blank), 'ParseError', 'the file is empty');
  refuses(() => lf.parseObj('models/cube.obj'), 'LinfuseError', 'use loadObj');
  refuses(() => lf.parseObj(points, { dtype: 'int32' as never }), 'DTypeError', 'parseObj');
  refuses(() => lf.parseObj(points, { scale: 2 } as never), 'LinfuseError', 'scale');
});

test('a saved mesh reads back exactly, and one that is not sound writes nothing', () => {
  inTemporaryFolder((folder) => {
    const path = join(folder, 'mesh.obj');
    refuses(
      () => lf.saveObj(path, { ...square, faces: [[0, 1, 4]] }),
      'IndexError',
      'saveObj: face 0 has the corner 4',
    );
    refuses(() => lf.saveObj(path, { ...square, vertices: [[0, 1]] }), 'ShapeError', 'vertices');
    assert.not(existsSync(path));
    refuses(() => lf.loadObj(path), 'FileError', 'loadObj');
    lf.saveObj(path, { vertices: lf.tensor([[0.1, -2, 1e-30]]), faces: [[0, 0, 0]] });
    assert.is(readFileSync(path, 'utf8'), '# vertices: 1, faces: 1\nv 0.1 -2 1e-30\nf 1 1 1\n');
    const random = seeded(2);
    const values = [NaN, -Infinity, -0, ...range(15_000).map(() => (random() - 0.5) * 10 ** (80 * random() - 42))];
    for (const dtype of ['float32', 'float64'] as const) {
      const vertices = lf.tensor(values, { dtype });
      lf.saveObj(path, { vertices, faces: square.faces });
      const [mesh, saved] = [lf.loadObj(path, { dtype }), vertices.data()];
      assert.ok(mesh.vertices.data().every((value, i) => Object.is(value, saved[i])));
      assert.equal([mesh.vertices.size, mesh.faces.toArray()], [values.length, square.faces]);
    }
  });
});

const folder = sharedData('mesh');
for (const name of folder ? ['spot.obj', 'suzanne.obj'] : []) {
  test(`${name} has the vertices and polygons of its text`, () => {
    const path = join(folder!, name);
    const lines = readFileSync(path, 'utf8')
      .split('\n')
      .map((line) => line.trim().split(/\s+/));
    const { vertices, faces } = plain(lf.loadObj(path));
    assert.equal(
      vertices,
      lines.filter(([word]) => word === 'v').map((words) => words.slice(1).map((word) => Math.fround(Number(word)))),
    );
    for (const [, ...corners] of lines.filter(([word]) => word === 'f')) {
      assert.equal(
        new Set(faces.splice(0, corners.length - 2).flat()),
        new Set(corners.map((corner) => parseInt(corner) - 1)),
      );
    }
    assert.is(faces.length, 0);
  });
}

test("a vendor's statements are passed over, but a file of nothing else is no mesh", () => {
  const mesh = lf.parseObj('zbrush_id 7\nv 0 0 0\nv 1 0 0\nv 0 1 0\nt crease 2/1/0 0 1 2.0\nvw 0 1 0.5\nf 1 2 3');
  assert.equal([mesh.vertices.shape, mesh.faces.toArray()], [[3, 3], [[0, 1, 2]]]);
  refuses(() => lf.parseObj('solid cube\nvertex 0 0 0\nendsolid'), 'ParseError', 'line 1: "solid" is not a statement');
  refuses(() => lf.parseObj('ply\nend_header\n0 0 0'), 'ParseError', 'line 1: "ply" is not a statement');
});

test.run();
