// The nearest of 64 centres to each point of 32 features, written by broadcasting.
import { input } from '../inputs.js';
import { bestPeer, fusedOnGpu, target } from '../targets.js';

const count = 64;
const features = 32;

export const nearest = {
  name: 'nearest',
  sizes: { gpu: 2 ** 20, cpu: 2 ** 16, tiny: 2 ** 8 },
  inputs: (points) => [input([points, features]), input([count, features])],
  resultSize: (points) => points,
  flops: (points) => 3 * points * count * features,
  groups: ['fused'],
  targets: [...fusedOnGpu, ...target('cpu', 2, bestPeer)],
  linfuse: () => (points, centres) => points.expandDims(1).sub(centres).square().sum(2).argmin(1),
  tfjs: (tf) => (points, centres) => tf.argMin(tf.sum(tf.squaredDifference(tf.expandDims(points, 1), centres), 2), 1),
  jax: ({ jit, numpy }) =>
    jit((points, centres) => numpy.argmin(numpy.square(numpy.expandDims(points, 1).sub(centres)).sum(2), 1)),
  torch: 'lambda points, centres: (points[:, None] - centres).square().sum(2).argmin(1)',
  cupy: 'lambda points, centres: xp.square(points[:, None] - centres).sum(2).argmin(1)',
  numpy: `
    def run(points, centres):
        difference = points[:, None] - centres
        return xp.einsum("pcf,pcf->pc", difference, difference).argmin(1)`,

  loop(result, points, centres) {
    for (let point = 0; point < result.length; point++) {
      let least = Infinity;
      for (let centre = 0; centre < count; centre++) {
        let sum = 0;
        for (let i = 0; i < features; i++) {
          const difference = points[point * features + i] - centres[centre * features + i];
          sum += difference * difference;
        }
        if (sum < least) {
          least = sum;
          result[point] = centre;
        }
      }
    }
  },
};
