import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { testDevices } from '../support/backends.ts';
import { outputOf } from '../support/programs.ts';

type Results = Record<'steps' | 'board' | 'speeds' | 'velocities', number[][]> &
  Record<'viscosity' | 'mapFallbacks' | 'fallbacks', number> & { counts: number[] };

const range = (length: number) => Array.from({ length }, (_, i) => i);

/** A glider that has moved so many cells down and to the right, on a torus of 6 by 7. */
function glider(moved: number): number[][] {
  const board = range(6).map(() => range(7).fill(0));
  for (const [row, column] of [
    [0, 1],
    [1, 2],
    [2, 0],
    [2, 1],
    [2, 2],
  ])
    board[(row + moved) % 6][(column + moved) % 7] = 1;
  return board;
}

// Equal bodies at rest on a circle of radius 2 around a heavy one: more than one tile, and not a whole number of them.
const [ring, radius, light, heavy] = [150, 2, 0.01, 3];
const spoke = (i: number) => [
  0.6 * Math.cos((2 * Math.PI * i) / ring),
  Math.sin((2 * Math.PI * i) / ring),
  0.8 * Math.cos((2 * Math.PI * i) / ring),
];
const given = {
  board: glider(0),
  positions: [...range(ring).map((i) => spoke(i).map((x) => radius * x)), [0, 0, 0]],
  velocities: range(ring + 1).map(() => [0, 0, 0]),
  masses: [...range(ring).fill(light), heavy],
  values: 20_000,
};

for (const { backend } of testDevices) {
  const test = suite(`kernel examples on ${backend}`);
  let results: Results;

  test.before(() => {
    results = JSON.parse(
      outputOf('test/examples/kernel-results.js', [JSON.stringify(given)], { LINFUSE_DEVICE: backend }),
    ) as Results;
  });

  test('only group kernels leave the device, and only where it has no groups', () => {
    assert.equal([results.mapFallbacks, results.fallbacks > 0], [0, backend === 'webgl']);
  });

  test('Mandelbrot: the cardioid and the disc never escape, and the first two steps are as the formula says', () => {
    let inside = 0;
    results.steps.forEach((row, i) =>
      row.forEach((steps, j) => {
        const [x, y] = [(j + 0.5) / 20 - 2, (i + 0.5) / 16 - 1.25];
        const q = (x - 0.25) ** 2 + y * y;
        if (q * (q + x - 0.25) < (y * y) / 4 || Math.hypot(x + 1, y) < 0.25) {
          inside++;
          assert.is(steps, 100);
        }
        assert.is(steps === 0, Math.hypot(x, y) > 2);
        assert.is(steps <= 1, Math.hypot(x, y) > 2 || Math.hypot(x * x - y * y + x, 2 * x * y + y) > 2);
      }),
    );
    // Their areas are 3π/8 and π/16, and there are 320 points to a unit of area.
    assert.ok(Math.abs(inside / 320 - (7 * Math.PI) / 16) < 0.05);
  });

  test('Life: a glider moves one cell in four generations, across the edge', () =>
    assert.equal(results.board, glider(4)));

  test('the channel flow reaches the parabola', () => {
    results.speeds.forEach((row, i) => {
      const exact = (1e-3 / (2 * results.viscosity)) * (i + 0.5) * (4.5 - i);
      for (const speed of row) assert.ok(Math.abs(speed / exact - 1) < 1e-4, `row ${i}: ${speed}, not ${exact}`);
    });
  });

  test('the histogram counts each value in its range once', () => {
    const binned = range(given.values).map((i) => (i % 7 ? Math.floor((i % 80) / 2 - 4) : -1));
    assert.equal(
      results.counts,
      range(32).map((bin) => binned.filter((each) => each === bin).length),
    );
  });

  test('n-body: a ring falls inwards as the sum over its chords says, and momentum stays 0', () => {
    const chords = range(ring).map((i) => 2 * radius * Math.sin((Math.PI * i) / ring));
    const fromRing = chords.reduce(
      (sum, chord) => sum + (light * chord ** 2) / (2 * radius) / (chord ** 2 + 0.25) ** 1.5,
      0,
    );
    const speed = 0.125 * (fromRing + (heavy * radius) / (radius ** 2 + 0.25) ** 1.5);
    const expected = [...range(ring).map((i) => spoke(i).map((x) => -speed * x)), [0, 0, 0]].flat();
    results.velocities.flat().forEach((found, i) => assert.ok(Math.abs(found - expected[i]) < 1e-6, `${i}: ${found}`));
  });

  test.run();
}
