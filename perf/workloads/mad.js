// a * b + c
import { input } from '../inputs.js';
import { aCopy, bestPeer, memoryBoundOnGpu, target } from '../targets.js';

const expression = {
  inputs: (size) => [input([size]), input([size]), input([size])],
  linfuse: () => (a, b, c) => a.mul(b).add(c),
  tfjs: (tf) => (a, b, c) => tf.add(tf.mul(a, b), c),
  jax: ({ jit }) => jit((a, b, c) => a.mul(b).add(c)),
  mlMatrix: (a, b, c) => a.clone().mul(b).add(c),
  mathjs: (math) => (a, b, c) => math.add(math.dotMultiply(a, b), c),
  torch: 'lambda a, b, c: a * b + c',
  numpy: `
    def run(a, b, c):
        result = a * b
        result += c
        return result`,
  loop(result, a, b, c) {
    for (let i = 0; i < result.length; i++) result[i] = a[i] * b[i] + c[i];
  },
};

export const mad = {
  ...expression,
  name: 'mad',
  sizes: { gpu: 2 ** 26, cpu: 2 ** 22, tiny: 2 ** 12 },
  streams: true,
  groups: ['fused'],
  targets: [...memoryBoundOnGpu, ...target('cpu', 1.3, bestPeer), ...target('webgl', 2, 'gpu.js')],
  gpujs: (kernel, output) =>
    kernel(function (a, b, c) {
      return a[this.thread.y][this.thread.x] * b[this.thread.y][this.thread.x] + c[this.thread.y][this.thread.x];
    }, output),
};

/** Shaders have no `float64` of their own. */
export const emulated = {
  name: 'mad-float64',
  dtype: 'float64',
  inputs: expression.inputs,
  linfuse: expression.linfuse,
  torch: expression.torch,
  loop: expression.loop,
  sizes: mad.sizes,
  streams: true,
  runsOn: ({ backend }) => backend === 'webgpu' || backend === 'webgl',
  targets: target('webgpu', 0.25, aCopy),
};

/** Builds, runs and reads. */
export const roundTrip = {
  ...expression,
  name: 'round-trip',
  sizes: { gpu: 16, cpu: 16, tiny: 16 },
  small: true,
  reads: true,
  targets: target('cpu', 1, 'tfjs-cpu'),
};
