// Softmax over rows of 4096.
import { input } from '../inputs.js';
import { bestPeer, memoryBoundOnGpu, target } from '../targets.js';

const columns = 4096;

export const softmax = {
  name: 'softmax',
  sizes: { gpu: 2 ** 26, cpu: 2 ** 22, tiny: 2 ** 14 },
  inputs: (size) => [input([size / columns, columns], -4, 8)],
  streams: true,
  groups: ['fused'],
  targets: [...memoryBoundOnGpu, ...target('cpu', 2, bestPeer)],
  linfuse: () => (x) => x.softmax(),
  tfjs: (tf) => (x) => tf.softmax(x),
  jax: ({ jit, nn }) => jit((x) => nn.softmax(x)),
  mathjs: (math) => (x) =>
    x.valueOf().map((row) => {
      const largest = math.max(row);
      const powers = row.map((value) => Math.exp(value - largest));
      return math.multiply(powers, 1 / math.sum(powers));
    }),
  torch: 'lambda x: x.softmax(1)',
  numpy: `
    def run(x):
        result = x - x.max(1, keepdims=True)
        xp.exp(result, out=result)
        result /= result.sum(1, keepdims=True)
        return result`,

  loop(result, x) {
    for (let start = 0; start < x.length; start += columns) {
      const end = start + columns;
      let largest = -Infinity;
      for (let i = start; i < end; i++) if (x[i] > largest) largest = x[i];
      let sum = 0;
      for (let i = start; i < end; i++) sum += result[i] = Math.exp(x[i] - largest);
      const scale = 1 / sum;
      for (let i = start; i < end; i++) result[i] *= scale;
    }
  },

  gpujs(kernel, output) {
    const logSumExp = kernel(
      function (x) {
        let largest = x[this.thread.x][0];
        for (let i = 1; i < this.constants.columns; i++) largest = Math.max(largest, x[this.thread.x][i]);
        let sum = 0;
        for (let i = 0; i < this.constants.columns; i++) sum += Math.exp(x[this.thread.x][i] - largest);
        return largest + Math.log(sum);
      },
      [output[1]],
      { constants: { columns }, loopMaxIterations: columns },
    );
    const normalise = kernel(function (x, shifts) {
      return Math.exp(x[this.thread.y][this.thread.x] - shifts[this.thread.y]);
    }, output);
    return (x) => normalise(x, logSumExp(x));
  },
};
