// sqrt(sum((a - b)^2))
import { input } from '../inputs.js';
import { bestPeer, memoryBoundOnGpu, target } from '../targets.js';

/** tfjs and jax-js add one term after another in float32, which is 0.2% out at 2^22 terms. So they sum rows first. */
const rows = [-1, 1024];

export const distance = {
  name: 'distance',
  sizes: { gpu: 2 ** 26, cpu: 2 ** 22, tiny: 2 ** 12 },
  inputs: (size) => [input([size]), input([size])],
  resultSize: () => 1,
  streams: true,
  groups: ['fused'],
  targets: [...memoryBoundOnGpu, ...target('cpu', 1.3, bestPeer)],
  numpy: 'lambda a, b: xp.linalg.norm(a - b)',
  torch: 'lambda a, b: (a - b).square().sum().sqrt()',
  linfuse: () => (a, b) => a.sub(b).square().sum().sqrt(),
  tfjs: (tf) => (a, b) => tf.sqrt(tf.sum(tf.sum(tf.reshape(tf.squaredDifference(a, b), rows), 1))),
  jax: ({ jit, numpy }) => jit((a, b) => numpy.sqrt(numpy.square(a.sub(b)).reshape(rows).sum(1).sum())),
  mlMatrix: (a, b) => a.clone().sub(b).norm(),
  mathjs: (math) => (a, b) => {
    const difference = math.subtract(a, b);
    return Math.sqrt(math.dot(difference, difference));
  },
  loop(result, a, b) {
    let sum = 0;
    for (let i = 0; i < a.length; i++) sum += (a[i] - b[i]) * (a[i] - b[i]);
    result[0] = Math.sqrt(sum);
  },
};
