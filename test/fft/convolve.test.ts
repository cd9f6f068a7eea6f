import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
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

  const keepsSmall = async (): Promise<void> => {
    const q = lf.arange(2000, { dtype: 'float32' }).mul(-0.05).exp();
    const sums = lf.convolve(q, q);
    assert.ok(isSpectral(sums));
    const { re } = await plainOf(sums);
    for (let i = 0; i < 1600; i++) assert.ok(Math.abs(re[i] / ((i + 1) * Math.exp(-0.05 * i)) - 1) < 5e-5, `at ${i}`);
    assert.is(re[3998], 0);
  };
  test('by default a small result beside large ones keeps its digits', keepsSmall, 'scatter');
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

/** Noise under an envelope that falls from a peak through many powers of ten, with a third of the first axis 0. */
function fading(shape: number[], seed: number, dtype: lf.FloatType): lf.Tensor {
  const envelope = lf.fromFunction(shape, (...places) =>
    places
      .map((place, axis) => place.astype('float64').div(shape[axis]).sub(0.2).abs())
      .reduce((a, b) => a.add(b))
      .mul(-35 / shape.length)
      .exp()
      .mul(places[0].lt((2 * shape[0]) / 3)),
  );
  return wide(shape, seed).mul(envelope).astype(dtype);
}

test('by default each result is as near as its own terms allow, in each mode and rank', async () => {
  const large: typeof cases = [
    [[9000], [1100], 'full'],
    [[2500], [2500], 'same'],
    [[120, 110], [45, 50], 'same'],
    [[40, 130], [90, 35], 'full'],
    [[3, 3000, 2], [1, 900, 1], 'valid'],
    [[22, 24, 26], [14, 15, 13], 'same'],
  ];
  for (const [i, [first, second, mode]] of large.entries()) {
    const [dtype, tolerance] = i % 2 === 0 ? (['float32', 5e-5] as const) : (['float64', 1e-10] as const);
    const operands = [fading(first, i, dtype), fading(second, i + 9, dtype)];
    const found = lf.convolve(operands[0], operands[1], { mode });
    assert.ok(isSpectral(found), `${first}`);
    const [a, b] = operands.map((operand) => operand.astype('float64'));
    const error = found.sub(a.convolve(b, { mode, method: 'direct' })).abs();
    const terms = a.abs().convolve(b.abs(), { mode, method: 'direct' });
    assert.is((await error.le(terms.mul(tolerance)).all().toHost()).item(), true, `${first}`);
  }
});

test('so are products with a Toeplitz matrix, whose columns may differ in scale, and gradients', async () => {
  const q = lf.arange(4000, { dtype: 'float64' }).mul(-0.05).exp();
  const lower = lf.linalg.toeplitz(q, lf.zeros([4000], { dtype: 'float64' }));
  const product = lower.matmul(q.outer([1e200, 1e-200]));
  const slopes = lf.grad((x: lf.Tensor) => x.convolve(q).slice(3999))(q);
  assert.ok(isSpectral(product) && isSpectral(slopes));
  await lf.toHost(product, slopes);
  const expected = 1001 * Math.exp(-50);
  const ratios = [
    product.get(1000, 0) / (1e200 * expected),
    product.get(1000, 1) / (1e-200 * expected),
    slopes.get(0) / Math.exp(-0.05 * 3999),
  ];
  for (const ratio of ratios) assert.ok(Math.abs(ratio - 1) < 1e-10, `${ratios}`);
});

test.run();
