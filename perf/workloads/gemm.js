// A square matrix product: in both float types, by the generated kernel and by the vendor's library.
import { input } from '../inputs.js';
import { hasFloat64, hasVendorLibraries } from '../peers.js';
import { aheadOnWebgpu, bestJsPeer, target } from '../targets.js';

const product = {
  sizes: { gpu: 4096, webgl: 2048, cpu: 1024, tiny: 64 },
  inputs: (side) => [input([side, side]), input([side, side])],
  flops: (side) => 2 * side ** 3,
  python: 'lambda a, b: a @ b',
  linfuse: () => (a, b) => a.matmul(b),
  tfjs: (tf) => (a, b) => tf.matMul(a, b),
  jax: ({ jit, numpy }) => jit((a, b) => numpy.matmul(a, b)),
  mlMatrix: (a, b) => a.mmul(b),
  mathjs: (math) => (a, b) => math.multiply(a, b),

  loop(result, a, b) {
    const side = Math.sqrt(a.length) | 0;
    const sums = new Float64Array(side);
    for (let row = 0; row < side; row++) {
      sums.fill(0);
      for (let k = 0; k < side; k++) {
        const factor = a[row * side + k];
        for (let column = 0, i = k * side; column < side; column++, i++) sums[column] += factor * b[i];
      }
      result.set(sums, row * side);
    }
  },

  gpujs: (kernel, [side]) =>
    kernel(
      function (a, b) {
        let sum = 0;
        for (let k = 0; k < this.constants.side; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
        return sum;
      },
      [side, side],
      { constants: { side }, loopMaxIterations: side },
    ),
};

const float64 = {
  dtype: 'float64',
  runsOn: hasFloat64,
  peers: ['loop', 'numpy', 'torch', 'cupy', 'jax-js', 'ml-matrix'],
};

const vendor = {
  libraries: true,
  // Smaller products stay with the generated kernel.
  sizes: { ...product.sizes, tiny: 256 },
  runsOn: hasVendorLibraries,
  peers: ['numpy', 'torch', 'cupy'],
  targets: [...target('cuda', 0.97, 'torch'), ...target('cpu', 0.9, 'numpy')],
};

const targets = [
  ...target('cuda opencl', 0.8, 'torch'),
  ...target('webgpu', 0.7, 'torch'),
  ...aheadOnWebgpu,
  ...target('webgl', 4, 'gpu.js'),
  ...target('cpu', 2.5, bestJsPeer),
];

export const gemms = [
  { ...product, name: 'gemm', libraries: false, targets },
  { ...product, name: 'gemm-float64', libraries: false, ...float64 },
  { ...product, name: 'gemm-library', ...vendor },
  { ...product, name: 'gemm-library-float64', ...float64, ...vendor },
];
