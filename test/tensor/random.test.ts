import * as assert from 'uvu/assert';
import { threefry } from '../../src/expr/threefry.ts';
import * as lf from '../support/float32.ts';
import { holds, refuses, suiteOnCpu, wrong } from './on-cpu.ts';

const test = suiteOnCpu('random numbers');
const { DTypeError, random } = lf;
const count = 20_000;

const valuesOf = (x: lf.Tensor): number[] => Array.from(x.data());
const meanOf = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;

/** Within five standard errors. */
function hasMean(values: number[], mean: number, variance: number): void {
  const error = Math.abs(meanOf(values) - mean) / Math.sqrt(variance / values.length);
  assert.ok(error < 5, `the mean is ${error} standard errors from ${mean}`);
}

function hasShare(values: number[], passes: (value: number) => boolean, share: number): void {
  hasMean(values.map(passes).map(Number), share, share * (1 - share));
}

test("Threefry gives the known answers of its authors' Random123", () => {
  const ones = 0xffffffff;
  assert.equal(threefry(0, 0, 0, 0), [0x6b200159, 0x99ba4efe]);
  assert.equal(threefry(ones, ones, ones, ones), [0x1cb996fc, 0xbb002be7]);
  assert.equal(threefry(0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344), [0xc4923a9c, 0x483df7a0]);
});

test('a seed and a stream fix a draw, in any shape', () => {
  const draw = (seed: number, stream?: number): number[] => valuesOf(random.uniform([6], { seed, stream }));
  assert.equal(valuesOf(random.uniform([2, 3], { seed: 1 })), draw(1, 0));
  const draws = [draw(1), draw(2), draw(1, 1), draw(2 ** 32 + 1), draw(1, 2 ** 32)];
  assert.is(new Set(draws.flat()).size, 30);
});

test('draws with no seed differ, stay what they are, and repeat after random.seed', () => {
  random.seed(7);
  const [first, second] = [random.normal([4]), random.normal([4])];
  assert.not.equal(valuesOf(first), valuesOf(second));
  holds(first.sub(first), [0, 0, 0, 0]);
  random.seed(7);
  random.uniform([4], { seed: 1 });
  assert.throws(() => random.uniform([-1]));
  assert.equal([random.normal([4]), random.normal([4])].map(valuesOf), [first, second].map(valuesOf));
});

for (const [dtype, bits] of [
  ['float32', 24],
  ['float64', 53],
] as const) {
  test(`uniform ${dtype} is even, uncorrelated, and has ${bits} bits`, () => {
    const values = valuesOf(random.uniform([count], { seed: 1, dtype }));
    for (const share of [0.01, 0.25, 0.5, 0.9]) hasShare(values, (value) => value < share, share);
    hasShare(values, (value) => (value * 2 ** bits) % 2 === 1, 0.5);
    hasMean(
      values.slice(1).map((value, i) => (value - 0.5) * (values[i] - 0.5)),
      0,
      1 / 144,
    );
    assert.ok(values.every((value) => value >= 0 && value < 1 && Number.isInteger(value * 2 ** bits)));
    hasMean(valuesOf(random.uniform([count], { seed: 2, dtype, low: -3, high: 9 })), 3, 12);
  });

  test(`uniform ${dtype} never reaches high`, () => {
    const ulp = 2 ** (1 - bits);
    const values = valuesOf(random.uniform([200], { seed: 3, dtype, low: 1, high: 1 + 2 * ulp }));
    assert.equal([...new Set(values)].toSorted(), [1, 1 + ulp]);
  });

  test(`normal ${dtype} has the normal distribution`, () => {
    const values = valuesOf(random.normal([count], { seed: 4, dtype, mean: 5, std: 2 })).map(
      (value) => (value - 5) / 2,
    );
    hasMean(values, 0, 1);
    hasMean(
      values.map((value) => value ** 2),
      1,
      2,
    );
    hasShare(values, (value) => value < 1, 0.841345);
    hasShare(values, (value) => value < -2.5, 0.00621);
  });
}

test('integers are even over small and huge ranges', () => {
  const dice = valuesOf(random.integers([count], { seed: 5, low: -2, high: 4 }));
  for (let face = -2; face < 4; face++) hasShare(dice, (value) => value === face, 1 / 6);
  assert.is(new Set(dice).size, 6);
  // One word modulo this span would favour its first third, and one word scaled to it the multiples of 3.
  const wide = valuesOf(random.integers([count], { seed: 6, high: 3 * 2 ** 30, dtype: 'uint32' }));
  hasShare(wide, (value) => value < 2 ** 30, 1 / 3);
  hasShare(wide, (value) => value % 3 === 0, 1 / 3);
  const all = valuesOf(random.integers([count], { seed: 7, low: -(2 ** 31), high: 2 ** 31 }));
  hasShare(all, (value) => value < 0, 0.5);
  hasShare(all, (value) => value % 2 === 0, 0.5);
});

test('every permutation is as likely', () => {
  const shuffled = valuesOf(random.permutation(100, { seed: 8 }));
  assert.equal(
    shuffled.toSorted((a, b) => a - b),
    [...Array(100).keys()],
  );
  const orders = Array.from({ length: 3000 }, (_, seed) => Number(valuesOf(random.permutation(3, { seed })).join('')));
  for (const order of [12, 21, 102, 120, 201, 210]) hasShare(orders, (value) => value === order, 1 / 6);
});

test('bad options are refused', () => {
  refuses(() => random.uniform([1], { low: 1, high: 1 }), DTypeError, /^random.uniform: from 1 up to 1/);
  refuses(() => random.uniform([1], { high: Infinity }), DTypeError, /finite/);
  refuses(() => random.uniform([1], wrong({ dtype: 'int32' })), DTypeError, /makes floats, not int32/);
  refuses(() => random.uniform([1], { seed: 0.5 }), DTypeError, /seed is a whole number/);
  refuses(() => random.normal([1], { std: -1 }), DTypeError, /^random.normal: std/);
  refuses(() => random.integers([1], wrong({})), DTypeError, /^random.integers: high is a number/);
  refuses(() => random.integers([1], { high: 2 ** 31 + 1 }), DTypeError, /within int32/);
  refuses(() => random.seed(wrong('a')), DTypeError, /^random.seed: /);
});

test.run();
