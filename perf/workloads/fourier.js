// Fourier transforms. perf/python/fourier.py has the same. A complex array has its two parts along a last axis.
import { input, sizeOf } from '../inputs.js';

const side = (size) => Math.sqrt(size);
const common = { sizes: { gpu: 2 ** 24, cpu: 2 ** 20, tiny: 2 ** 12 }, streams: true, peers: ['numpy', 'torch'] };

/** Each contestant is timed on its own layout, so the parts are taken apart once, before the clock starts. */
function complexTransform(name, python, shapeOf, more) {
  return {
    ...common,
    name,
    python,
    inputs: (size) => [input([...shapeOf(size), 2])],
    resultSize: (size) => 2 * sizeOf(shapeOf(size)),
    linfuse(lf) {
      let z;
      return (pairs) => {
        if (!z) lf.evaluate((z = lf.complex(pairs.slice('..., 0'), pairs.slice('..., 1'))));
        return lf.fft[python](z);
      };
    },
    ...more,
  };
}

export const fourier = [
  complexTransform('fft', 'fft', (size) => [size]),
  complexTransform('fft-float64', 'fft', (size) => [size], {
    dtype: 'float64',
    runsOn: ({ backend }) => backend !== 'webgl' && backend !== 'webgpu',
  }),
  complexTransform('fft-batched', 'fft', (size) => [size / 1024, 1024]),
  // 2^24 - 3, 2^20 - 3 and 2^12 - 3 are primes.
  complexTransform('fft-prime', 'fft', (size) => [size - 3]),
  complexTransform('fft2', 'fft2', (size) => [side(size), side(size)]),
  {
    ...common,
    name: 'rfft',
    python: 'rfft',
    inputs: (size) => [input([size])],
    resultSize: (size) => size + 2,
    linfuse: (lf) => (x) => lf.fft.rfft(x),
  },
];
