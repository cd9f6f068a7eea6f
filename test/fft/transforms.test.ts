import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { type Plain, assertClose, complexOf, epsilon, noise, numpy, plainOf, refuses } from './support.ts';

const { fft, ifft, rfft, irfft, fftfreq, rfftfreq, fftshift, ifftshift } = lf.fft;
const dtypes = ['float32', 'float64'] as const;

/** One element of the transform along the middle of three axes, from the definition, in a compensated sum. */
function definition({ shape: [, length, inner], re, im = [] }: Plain, position: number): number[] {
  const frequency = Math.floor(position / inner) % length;
  const sums = [0, 0];
  const lost = [0, 0];
  for (let j = 0; j < length; j++) {
    const turn = (j * frequency) % length;
    const angle = (-2 * Math.PI * (2 * turn > length ? turn - length : turn)) / length;
    const at = position + (j - frequency) * inner;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    for (let part = 0; part < 2; part++) {
      const term = (part === 0 ? re[at] * cos - im[at] * sin : re[at] * sin + im[at] * cos) - lost[part];
      const sum = sums[part] + term;
      lost[part] = sum - sums[part] - term;
      sums[part] = sum;
    }
  }
  return sums;
}

/** Some elements against the definition, and all of them through Parseval's identity. */
async function checkLength(shape: number[], dtype: lf.FloatType, units: number): Promise<void> {
  const size = shape[0] * shape[1] * shape[2];
  const input = { shape, re: noise(size, size), im: noise(size, size + 1) };
  const { re, im = [] } = await plainOf(fft(complexOf(input, dtype), { axis: 1 }));
  const count = Math.min(size, Math.max(8, Math.floor(2 ** 16 / shape[1])));
  const positions = Array.from({ length: count }, (_, i) => size - 1 - (count === size ? i : (i * 7919) % size));
  const squares = positions.map((at) => {
    const [x, y] = definition(input, at);
    return (re[at] - x) ** 2 + (im[at] - y) ** 2;
  });
  const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);
  const energy = (...parts: (readonly number[])[]): number => total(parts.map((part) => total(part.map((x) => x * x))));
  const expected = shape[1] * energy(input.re, input.im);
  const error = Math.sqrt(total(squares) / count / (expected / size)) / epsilon[dtype];
  assert.ok(error <= units, `${dtype} [${shape}]: an error of ${error} epsilon`);
  assert.ok(Math.abs(energy(re, im) / expected - 1) < 1e-5, `${dtype} [${shape}]: the energy differs`);
}

onEachBackend('fft', ({ test, backend, slowest, software, slowDoubles }) => {
  const types = dtypes.filter((dtype) => dtype === 'float32' || !slowest);

  test('a length that is no power of two', async () => {
    const half = Math.sqrt(3) / 2;
    await assertClose(fft([1, 2, 3]), { shape: [3], re: [6, -1.5, -1.5], im: [0, half, -half] }, 1);
  });

  for (const dtype of types) {
    test(`every radix, layout and count of passes is accurate in ${dtype}, and compiles nothing new`, async () => {
      // A processor has kernels of its own for rows that fill its vectors.
      for (const length of [2, 32]) await checkLength([1, length, 1], dtype, 2);
      const { compiles } = lf.stats();
      const lengths = [3, 4, 5, 6, 7, 8, 9, 16, 35, 49, 64, 120, 512, 1000, 2187, 4096, 4116, 8192];
      // Emulation has no fused multiply-add, and a texel's sum by Horner's rule rounds at every step.
      const units = backend === 'webgl' && dtype === 'float64' ? 4 : 3;
      for (const length of lengths) await checkLength([1, length, 1], dtype, units);
      for (const shape of [
        [37, 60, 1],
        [3, 7, 5],
        [2, 48, 19],
        [5, 1050, 3],
        [1, 16, 300],
        [300, 2, 2],
      ])
        await checkLength(shape, dtype, 3);
      if (!software) for (const length of [44100, 2 ** 19 + 2 ** 18]) await checkLength([1, length, 1], dtype, 4);
      assert.is(lf.stats().compiles, compiles);
    });

    test(`lengths with large prime factors are accurate in ${dtype}`, async () => {
      await checkLength([3, 1009, 2], dtype, 5);
      // Past 46341, the square of an index leaves 32 bits.
      if (!slowest && !(slowDoubles && dtype === 'float64'))
        for (const length of software ? [70001] : [11, 26, 97, 100003]) await checkLength([1, length, 1], dtype, 6);
    });
  }

  test('each function and option gives what NumPy does', async () => {
    const cases = numpy.transforms.filter(({ name }) => !slowest || name === 'fft2' || name === 'rfft2');
    for (const dtype of backend === 'cpu' ? dtypes : types.slice(0, 1)) {
      const z = complexOf(numpy.values, dtype);
      for (const { name, options, result } of cases) {
        const transform = lf.fft[name as 'fft'];
        await assertClose(transform(name[0] === 'r' ? z.re : z, options), result, 3, name + JSON.stringify(options));
      }
    }
  });

  test('values near the ends of the range neither overflow nor vanish', async () => {
    for (const size of [1e30, 1e-30]) {
      const input = { shape: [60], re: noise(60, 1).map((x) => x * size), im: noise(60, 2).map((x) => x * size) };
      await assertClose(ifft(fft(complexOf(input, 'float32'))), input, 4);
    }
  });

  test('NaN stays in its own line of a batch', async () => {
    const { re } = await plainOf(
      fft([
        [1, NaN, 0, 0],
        [1, 1, 1, 1],
      ]),
    );
    assert.ok(Number.isNaN(re[0]));
    assert.equal(re.slice(4), [4, 0, 0, 0]);
  });
});

const test = suite('fft');

test('types follow the input, and one element or an empty batch is no trouble', () => {
  const wide: lf.Complex<'float64'> = fft(Float64Array.of(1, 2));
  const narrow: lf.Tensor<'float32'> = irfft(rfft(Float32Array.of(1, 2)), { n: 2 });
  assert.equal([wide.dtype, narrow.dtype, narrow.toArray()], ['complex128', 'float32', [1, 2]]);
  assert.is(rfft(Int32Array.of(1, 2)).re.dtype, 'float64');
  assert.equal(fft([5]).toArray(), [{ re: 5, im: 0 }]);
  assert.equal(rfft(lf.zeros([0, 8])).shape, [0, 5]);
  assert.equal(fft([], { n: 2 }).re.toArray(), [0, 0]);
  assert.equal(ifft([0, 4, 0, 0]).im.toArray(), [0, 1, 0, -1]);
  assert.equal(irfft([4, 0, 4], { n: 4 }).toArray(), [2, 0, 2, 0]);
});

test('rfft of rows, at half their length, is the start of fft', async () => {
  for (const dtype of dtypes) {
    for (const length of [32, 36, 64, 72, 120, 1000, 1176, 2 ** 16]) {
      const input = { shape: [2, length, 1], re: noise(2 * length, length), im: Array<number>(2 * length).fill(0) };
      const { shape, re, im = [] } = await plainOf(rfft(complexOf(input, dtype).re.squeeze(2)));
      assert.equal(shape, [2, length / 2 + 1]);
      assert.equal([im[0], im[length / 2]], [0, 0]);
      for (let frequency = length / 2; frequency >= 0; frequency -= length < 200 ? 1 : Math.ceil(length / 37)) {
        const [x, y] = definition(input, length + frequency);
        const error = Math.hypot(re[shape[1] + frequency] - x, im[shape[1] + frequency] - y);
        assert.ok(error < 8 * Math.sqrt(length) * epsilon[dtype], `${dtype} ${length}: ${error} at ${frequency}`);
      }
    }
  }
});

test('a transform takes a few launches, and runs under jit', async () => {
  const spectrum = lf.jit((x: lf.Tensor) => rfft(x));
  for (const level of [1, 2]) assert.equal(spectrum(lf.full([4], level)).re.toArray(), [4 * level, 0, 0]);
  const z = complexOf({ shape: [2 ** 14], re: noise(2 ** 14, 1), im: noise(2 ** 14, 2) }, 'float32');
  const { launches } = lf.stats();
  await fft(z).toHost();
  assert.ok(lf.stats().launches - launches <= 4);
});

test('a scope frees what transforms have used', () => {
  const { liveBytes } = lf.stats();
  lf.scope(() => {
    const spectrum = rfft(lf.tensor(noise(1009, 1)));
    lf.evaluate(spectrum);
    lf.evaluate(irfft(spectrum, { n: 1009 }), ifft(spectrum), spectrum.div(spectrum));
  });
  assert.ok(lf.stats().liveBytes <= liveBytes);
});

test('gradients are the transposes of the transforms', () => {
  const x = lf.tensor(noise(66, 3), { shape: [6, 11], dtype: 'float64' });
  const direction = lf.tensor(noise(66, 4), { shape: [6, 11], dtype: 'float64' });
  const maps: ((x: lf.Tensor) => lf.Tensor)[] = [
    (x) => fft(x).im,
    (x) => ifft(lf.complex(x, x.mul(2)), { axis: 0, n: 8 }).re,
    (x) => rfft(x, { axis: 0, norm: 'ortho' }).im,
    (x) => lf.fft.irfft2(lf.complex(x.flip(), x), { s: [6, 10] }),
  ];
  for (const map of maps) {
    const weights = lf.tensor(noise(map(x).size, 5), { shape: map(x).shape, dtype: 'float64' });
    const gradient = lf.grad((at: lf.Tensor) => map(at).mul(weights).sum())(x);
    // For a linear map, the derivative along a direction is the map of that direction.
    assert.ok(Math.abs(gradient.mul(direction).sum().item() - map(direction).mul(weights).sum().item()) < 1e-12);
  }
});

test('frequencies and shifts are those of NumPy', () => {
  assert.equal(fftfreq(4).toArray(), [0, 0.25, -0.5, -0.25]);
  assert.equal(fftfreq(5, { d: 0.1, dtype: 'float64' }).toArray(), [0, 2, 4, -4, -2]);
  assert.equal(rfftfreq(8, 0.5).toArray(), [0, 0.25, 0.5, 0.75, 1]);
  assert.equal(rfftfreq(1).toArray(), [0]);
  assert.equal(fftshift([0, 1, 2, -2, -1]).toArray(), [-2, -1, 0, 1, 2]);
  assert.equal(ifftshift([-2, -1, 0, 1, 2]).toArray(), [0, 1, 2, -2, -1]);
  const z = lf.complex(0, lf.arange(6).reshape([2, 3]));
  assert.equal(fftshift(z).im.flatten().toArray(), [5, 3, 4, 2, 0, 1]);
  assert.equal(fftshift(z, 1).im.flatten().toArray(), [2, 0, 1, 5, 3, 4]);
});

test('bad arguments name the function and the way out', () => {
  refuses(() => fft(1), lf.ShapeError, /^fft: it needs an axis/);
  refuses(() => fft([]), lf.ShapeError, /^fft: axis 0 of \[0\] is empty/);
  refuses(() => fft([1], { n: 0 }), lf.ShapeError, /^fft: n is a whole number from 1 up/);
  refuses(() => fft([1], { axis: 1 }), lf.ShapeError, /^fft: axis 1 is out of range/);
  refuses(() => ifft([1], { norm: 'none' as never }), lf.LinfuseError, /^ifft: norm is one of/);
  refuses(() => fft([1], { length: 2 } as never), lf.LinfuseError, /no option "length"/);
  refuses(() => fft('1' as never), lf.DTypeError, /^fft: it takes a tensor/);
  refuses(() => rfft(lf.complex([1]) as never), lf.DTypeError, /^rfft: it takes real values.*use fft/);
  refuses(() => irfft([1]), lf.ShapeError, /^irfft: axis 0 of \[1\] has too few frequencies/);
  refuses(() => lf.fft.fft2([1, 2]), lf.ShapeError, /^fft2: it needs 2 axes/);
  refuses(() => lf.fft.fftn([[1]], { s: [2], axes: [0, 1] }), lf.ShapeError, /one length for each/);
  refuses(() => fft(lf.zeros([2 ** 29 + 11])), lf.ShapeError, /limited to 2\^29/);
  refuses(() => fftfreq(0), lf.ShapeError, /^fftfreq: the length/);
  refuses(() => rfftfreq(4, 0), lf.LinfuseError, /^rfftfreq: d/);
});

test.run();
