// Accelerations of all pairs of bodies, by a kernel of the user's that reads them in tiles of local memory.
import { input } from '../inputs.js';
import { nBodyByHand } from './n-body-by-hand.js';

const tileSize = 128;
const squaredSoftening = 0.01;

function tiledKernel(lf) {
  const definition = {
    name: 'pull',
    inputs: { bodies: 'float32' },
    outputs: { pulls: 'float32' },
    groupSize: [tileSize],
  };
  return lf.defineKernel(definition, (k, { bodies, pulls }) => {
    const count = bodies.dim(0);
    const tile = k.local('float32', [tileSize, 4]);
    const here = bodies.vector(k.globalId(), 4).slice(0, 3);
    const total = k.variable(k.vector(0, 0, 0));
    k.for(0, count, tileSize, (first) => {
      const source = first.add(k.localId());
      tile.set(k.localId(), k.where(source.lt(count), bodies.vector(source, 4), k.vector(0, 0, 0, 0)));
      k.barrier();
      k.for(tileSize, (j) => {
        const other = tile.vector(j, 4);
        const towards = other.slice(0, 3).sub(here);
        const { x, y, z } = towards;
        const inverse = x.mad(x, y.mad(y, z.mad(z, squaredSoftening))).rsqrt();
        total.set(towards.mad(other.w.mul(inverse).mul(inverse.square()), total.get()));
      });
      k.barrier();
    });
    pulls.set(k.globalId(), total.get());
  });
}

export const nBody = {
  name: 'n-body',
  sizes: { gpu: 2 ** 17, cpu: 2 ** 12, tiny: 2 ** 7 },
  inputs: (count) => [input([count, 4], 0, 1)],
  resultSize: (count) => 3 * count,
  // The customary count for one pair.
  flops: (count) => 20 * count ** 2,

  linfuse(lf) {
    const pull = tiledKernel(lf);
    return (bodies) => pull({ bodies }, { range: bodies.shape[0], shapes: { pulls: [bodies.shape[0], 3] } }).pulls;
  },

  handWritten: (lf, language) => nBodyByHand(lf, language, tileSize, squaredSoftening),

  loop(result, bodies) {
    for (let i = 0; 4 * i < bodies.length; i++) {
      const x = bodies[4 * i];
      const y = bodies[4 * i + 1];
      const z = bodies[4 * i + 2];
      let ax = 0;
      let ay = 0;
      let az = 0;
      for (let j = 0; j < bodies.length; j += 4) {
        const dx = bodies[j] - x;
        const dy = bodies[j + 1] - y;
        const dz = bodies[j + 2] - z;
        const squared = dx * dx + dy * dy + dz * dz + squaredSoftening;
        const strength = bodies[j + 3] / (squared * Math.sqrt(squared));
        ax += strength * dx;
        ay += strength * dy;
        az += strength * dz;
      }
      result[3 * i] = ax;
      result[3 * i + 1] = ay;
      result[3 * i + 2] = az;
    }
  },
};
