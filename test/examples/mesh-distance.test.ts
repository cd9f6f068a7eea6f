import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { near, sheet } from '../geometry/meshes.ts';
import { inTemporaryFolder } from '../io/support.ts';
import { testDevices } from '../support/backends.ts';
import { runScript } from '../support/programs.ts';

const test = suite('example: the distance between two meshes');
const run = (device: string, ...paths: string[]) =>
  runScript('examples/mesh-distance.js', paths, { LINFUSE_DEVICE: device });

function check({ status, stdout, stderr }: ReturnType<typeof run>, expected: number[], tolerance: number): void {
  assert.is(status, 0, stderr);
  const figures = stdout.match(/\d[\d.e+-]*/g)!.map(Number);
  assert.is(figures.length, expected.length);
  expected.forEach((value, i) => near(figures[i], value, tolerance, stdout));
}

// A software GPU spends its time compiling the kernels that the tests of geometry have run there.
for (const { backend } of testDevices.filter(
  ({ backend, device }) => backend === 'cpu' || !device.description.software,
)) {
  test(`two spheres on ${backend}`, () => {
    // The mean distance of a sphere's surface from a point d off its centre is r + d² / 3r.
    const [r, R, d] = [1, 1.5, 0.25];
    const [inner, outer] = [r, R].map((radius) => radius + d ** 2 / (3 * radius));
    check(run(backend), [R - r - d, R - inner, R - r + d, R - r - d, outer - r, R - r + d, R - r + d], 3e-3);
  });
}

test('two squares at a right angle, from files', () => {
  inTemporaryFolder((folder) => {
    const [floor, wall, cloud] = ['floor.obj', 'wall.obj', 'cloud.obj'].map((name) => join(folder, name));
    lf.saveObj(
      floor,
      sheet(1, 1, (i, j) => [i, j, 0]),
    );
    lf.saveObj(
      wall,
      sheet(1, 1, (i, j) => [0, i, 2 * j]),
    );
    check(run('cpu', floor, wall), [0, 0.5, 1, 0, 1, 2, 2], 0.01);
    lf.saveObj(cloud, { vertices: [[0, 0, 0]], faces: [] });
    const { status, stderr } = run('cpu', floor, cloud);
    assert.equal([status, stderr], [1, `${cloud} has no faces\n`]);
  });
});

test.run();
