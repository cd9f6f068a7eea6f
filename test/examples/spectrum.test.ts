import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { outputOf } from '../support/programs.ts';

const test = suite('spectrum example');

test('it finds the two tones, and only noise beside them', () => {
  const stdout = outputOf('examples/spectrum.js', [], { LINFUSE_DEVICE: 'auto' });
  const peaks = [...stdout.matchAll(/([\d.]+) Hz +([\d.]+)/g)].map(([, hertz, amplitude]) => [
    Number(hertz),
    Number(amplitude),
  ]);
  assert.equal([peaks.length, peaks[0][0], peaks[1][0]], [4, 50, 120]);
  // The noise in one frequency has a deviation of 0.5 · √(2 / 2000), or 0.016, in each part.
  for (const [i, expected] of [1, 0.5, 0, 0].entries()) assert.ok(Math.abs(peaks[i][1] - expected) < 0.08, stdout);
});

test.run();
