// One 5-point step of the heat equation, which gives the interior of the grid.
import { input } from '../inputs.js';
import { bestPeer, memoryBoundOnGpu, target } from '../targets.js';

export const stencil = {
  name: 'stencil',
  sizes: { gpu: 8192, cpu: 2048, tiny: 64 },
  inputs: (side) => [input([side, side])],
  resultSize: (side) => (side - 2) ** 2,
  streams: true,
  groups: ['fused'],
  targets: [...memoryBoundOnGpu, ...target('cpu', 2, bestPeer)],

  linfuse: () => (u) => {
    const centre = u.slice('1:-1, 1:-1');
    const neighbours = u.slice(':-2, 1:-1').add(u.slice('2:, 1:-1')).add(u.slice('1:-1, :-2')).add(u.slice('1:-1, 2:'));
    return centre.add(neighbours.sub(centre.mul(4)).mul(0.1));
  },

  tfjs: (tf) => (u) => {
    const part = (y, x) => tf.slice(u, [y, x], [u.shape[0] - 2, u.shape[1] - 2]);
    const neighbours = tf.addN([part(0, 1), part(2, 1), part(1, 0), part(1, 2)]);
    return tf.add(tf.mul(part(1, 1), 0.6), tf.mul(neighbours, 0.1));
  },

  jax: ({ jit }, { size }) =>
    jit((u) => {
      const part = (y, x) => u.ref.slice([y, y + size - 2], [x, x + size - 2]);
      const neighbours = part(0, 1).add(part(2, 1)).add(part(1, 0)).add(part(1, 2));
      const next = part(1, 1).mul(0.6).add(neighbours.mul(0.1));
      u.dispose();
      return next;
    }),

  mathjs:
    (math, { size }) =>
    (u) => {
      const part = (y, x) => math.subset(u, math.index(math.range(y, y + size - 2), math.range(x, x + size - 2)));
      const neighbours = math.add(part(0, 1), part(2, 1), part(1, 0), part(1, 2));
      return math.add(math.multiply(part(1, 1), 0.6), math.multiply(neighbours, 0.1));
    },

  torch: `
    def run(u):
        centre = u[1:-1, 1:-1]
        return centre + (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - centre * 4) * 0.1`,

  numpy: `
    def run(u):
        result = u[:-2, 1:-1] + u[2:, 1:-1]
        result += u[1:-1, :-2]
        result += u[1:-1, 2:]
        result *= 0.1
        result += 0.6 * u[1:-1, 1:-1]
        return result`,

  loop(result, u) {
    const side = Math.sqrt(u.length) | 0;
    let next = 0;
    for (let y = 1; y < side - 1; y++) {
      for (let i = y * side + 1, end = i + side - 2; i < end; i++) {
        result[next++] = u[i] + 0.1 * (u[i - side] + u[i + side] + u[i - 1] + u[i + 1] - 4 * u[i]);
      }
    }
  },

  gpujs: (kernel, [side]) =>
    kernel(
      function (u) {
        const y = this.thread.y + 1;
        const x = this.thread.x + 1;
        return 0.6 * u[y][x] + 0.1 * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1]);
      },
      [side - 2, side - 2],
    ),
};
