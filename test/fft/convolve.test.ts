import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { assertClose, noise, plainOf, refuses } from './support.ts';

function full(x: readonly number[], kernel: readonly number[]): number[] {
  const sums = Array<number>(x.length + kernel.length - 1).fill(0);
  for (let i = 0; i < x.length; i++) for (let j = 0; j < kernel.length; j++) sums[i + j] += x[i] * kernel[j];
  return sums;
}

const isSpectral = (result: lf.Tensor): boolean =>
  lf.explain(result).kernels.some(({ template }) => template === 'fft');
const wide = (shape: number[], seed: number): lf.Tensor =>
  lf.tensor(
    noise(
      shape.reduce((a, b) => a * b),
      seed,
    ),
    { shape, dtype: 'float64' },
  );
const cases: [number[], number[], lf.ConvolveOptions['mode']][] = [
  [[40], [13], 'full'],
  [[5], [12], 'valid'],
  [[9, 4], [3, 11], 'same'],
  [[7, 10], [1, 4], 'valid'],
  [[3, 4, 5], [2, 3, 2], 'same'],
  [[6, 1], [1, 3], 'full'],
];

onEachBackend('convolve by spectra', ({ test, slowest }) => {
  // Its kernels are a dozen, and those of the transform run there in the tests of `fft`.
  if (slowest) return;
  const [x, kernel] = [noise(700, 1), noise(150, 2)];

  test('it gives the sums, also where a spectrum would overflow', async () => {
    for (const [a, b] of [
      [1, 1],
      [3e37, 1e-30],
      [1e-30, 1e20],
    ]) {
      const [first, second] = [x.map((value) => value * a), kernel.map((value) => value * b)];
      await assertClose(lf.convolve(first, second, { method: 'fft' }), { shape: [849], re: full(first, second) }, 6);
    }
  });

  test('what is not finite reaches only the sums that hold it', async () => {
    const spoilt = x.with(3, NaN).with(300, Infinity).with(400, -Infinity);
    for (const [first, second] of [
      [spoilt, kernel.with(9, 0)],
      [x.with(20, 0), kernel.with(140, Infinity)],
    ]) {
      const { re } = await plainOf(lf.convolve(first, second, { method: 'fft' }));
      const wrong = full(first, second).findIndex((sum, i) => !(Object.is(sum, re[i]) || Math.abs(sum - re[i]) < 1e-4));
      assert.is(wrong, -1);
    }
  });
});

const test = suite('convolve by spectra');

test('long kernels of floats take it, and short ones and integers do not', () => {
  const signal = lf.ones([20000]);
  assert.ok(isSpectral(signal.convolve(lf.ones([2000]))));
  assert.not.ok(isSpectral(signal.convolve(lf.ones([16]))));
  assert.not.ok(isSpectral(signal.convolve(lf.ones([2000]), { method: 'direct' })));
  const counts = lf.full([3000], 1001, { dtype: 'int32' });
  assert.is(counts.convolve(counts).get(2999), (3000 * 1001 * 1001) | 0);
  refuses(() => counts.convolve(counts, { method: 'fft' }), lf.DTypeError, /would round int32/);
  refuses(() => signal.convolve([1], { method: 'fast' as never }), lf.LinfuseError, /method is one of/);
});

test('it agrees with the direct sum in each mode and rank, gradients and NaN included', async () => {
  for (const [i, [first, second, mode]] of cases.entries()) {
    const [x, kernel] = [wide(first, i), wide(second, i + 9)];
    const results = (method: 'fft' | 'direct'): lf.Tensor[] => {
      const loss = (pair: lf.Tensor[]): lf.Tensor => pair[0].convolve(pair[1], { mode, method }).square().sum();
      return [x.convolve(kernel, { mode, method }), ...lf.grad(loss)([x, kernel])];
    };
    const expected = results('direct');
    for (const [j, found] of results('fft').entries())
      await assertClose(found, await plainOf(expected[j]), 64, `${first} ${mode} ${j}`);
    const spoilt = x.flatten().clone();
    spoilt.at(4).assign(NaN);
    const [spectral, direct] = (['fft', 'direct'] as const).map((method) =>
      spoilt.reshape(first).convolve(kernel, { mode, method }).isNaN().toArray(),
    );
    assert.equal(spectral, direct);
  }
});

test.run();
