import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { outputOf } from '../support/programs.ts';
import { sharedData } from '../support/shared-data.ts';

const run = (name, ...args) => outputOf(`examples/${name}`, args, { LINFUSE_DEVICE: 'cpu' });
const scoreOf = (...args) => Number(/right on ([\d.]+)%/.exec(run('train.js', ...args))?.[1]);

test('the network tells penguins apart', () => assert.ok(scoreOf() >= 95));

test('the network reads 95% of digits that it never saw', () => {
  const path = sharedData('csv/digits.csv');
  if (path) assert.ok(scoreOf(path) >= 95);
});

test('a formula given as text gets its parameters back', () => {
  for (const [args, wanted] of [
    [[], [2.5, 1.3, 0.5]],
    [
      ['v * t / (k + t)', 'v=3', 'k=0.7'],
      [3, 0.7],
    ],
  ]) {
    const output = run('fit.js', ...args);
    const found = [...output.matchAll(/= ([\d.]+)/g)].map(([, value]) => Number(value));
    assert.ok(output.startsWith('converged') && wanted.every((value, i) => Math.abs(found[i] - value) < 0.03), output);
  }
});

test.run();
