// Fourier transforms. A complex array has its two parts along a last axis.
import { input } from '../inputs.js';
import { hasFloat64 } from '../peers.js';
import { target } from '../targets.js';

const side = (size) => Math.sqrt(size);
const common = {
  sizes: { gpu: 2 ** 24, cpu: 2 ** 20, tiny: 2 ** 12 },
  streams: true,
  peers: ['numpy', 'torch', 'cupy'],
};

/** Python for a view, with no copy. */
const asPairs = (complex) => `(z := ${complex})[..., None].view(z.real.dtype)`;

/** Each contestant is timed on its own layout, so the parts are taken apart once, before the clock starts. */
function complexTransform(name, transform, shapeOf, more) {
  return {
    ...common,
    name,
    numpy: `lambda pairs: ${asPairs(`xp.fft.${transform}(pairs.view(xp.result_type(pairs.dtype, xp.complex64))[..., 0])`)}`,
    torch: `lambda pairs: xp.view_as_real(xp.fft.${transform}(xp.view_as_complex(pairs)))`,
    inputs: (size) => [input([...shapeOf(size), 2])],
    linfuse(lf) {
      let z;
      return (pairs) => {
        if (!z) lf.evaluate((z = lf.complex(pairs.slice('..., 0'), pairs.slice('..., 1'))));
        return lf.fft[transform](z);
      };
    },
    ...more,
  };
}

export const fourier = [
  complexTransform('fft', 'fft', (size) => [size], { targets: target('cuda', 0.4, 'torch') }),
  complexTransform('fft-float64', 'fft', (size) => [size], {
    dtype: 'float64',
    runsOn: hasFloat64,
  }),
  complexTransform('fft-batched', 'fft', (size) => [size / 1024, 1024]),
  // 2^24 - 3, 2^20 - 3 and 2^12 - 3 are primes.
  complexTransform('fft-prime', 'fft', (size) => [size - 3]),
  complexTransform('fft2', 'fft2', (size) => [side(size), side(size)]),
  {
    ...common,
    name: 'rfft',
    numpy: `lambda x: ${asPairs('xp.fft.rfft(x)')}`,
    torch: 'lambda x: xp.view_as_real(xp.fft.rfft(x))',
    inputs: (size) => [input([size])],
    linfuse: (lf) => (x) => lf.fft.rfft(x),
  },
];
