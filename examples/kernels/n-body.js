// Gravity between all pairs. A group brings a tile of bodies into local memory, where all its items read them.
import * as lf from 'linfuse';

const tileSize = 128;

const pull = lf.defineKernel(
  {
    name: 'pull',
    inputs: { bodies: 'float32' },
    outputs: { accelerations: 'float32' },
    scalars: { softening: 'float32' },
    groupSize: [tileSize],
  },
  (k, { bodies, accelerations, softening }) => {
    const count = bodies.dim(0);
    const tile = k.local('float32', [tileSize, 4]);
    const here = bodies.vector(k.globalId(), 4).slice(0, 3);
    const total = k.variable(k.vector(0, 0, 0));
    k.for(0, count, tileSize, (first) => {
      // The last tile is filled up with bodies that have no mass.
      const source = first.add(k.localId());
      tile.set(k.localId(), k.where(source.lt(count), bodies.vector(source, 4), k.vector(0, 0, 0, 0)));
      k.barrier();
      k.for(tileSize, (j) => {
        const other = tile.vector(j, 4);
        const towards = other.slice(0, 3).sub(here);
        const inverse = towards.dot(towards).add(softening.square()).rsqrt();
        total.set(towards.mad(other.w.mul(inverse).mul(inverse.square()), total.get()));
      });
      k.barrier();
    });
    accelerations.set(k.globalId(), total.get());
  },
);

/** Leapfrog steps, with G = 1. Positions and velocities are [n, 3], and masses [n]. */
export function simulate({ positions, velocities, masses }, { steps, dt, softening }) {
  let [x, v] = [positions, velocities];
  for (let i = 0; i < steps; i++) {
    x = x.add(v.mul(dt / 2));
    const bodies = lf.concat([x, masses.expandDims(1)], 1);
    v = v.add(
      pull({ bodies, softening }, { range: masses.size, shapes: { accelerations: x.shape } }).accelerations.mul(dt),
    );
    x = x.add(v.mul(dt / 2));
  }
  return { positions: x, velocities: v, masses };
}

if (process.argv[1] === import.meta.filename) {
  const { random, zeros, full } = lf.withDType('float32');
  const n = 2000;
  let state = {
    positions: random.normal([n, 3], { seed: 1 }),
    velocities: zeros([n, 3]),
    masses: full([n], 1 / n),
  };
  for (let time = 1; time <= 5; time++) {
    state = simulate(state, { steps: 20, dt: 0.05, softening: 0.1 });
    const radius = await state.positions.norm(1).median().toHost();
    console.log(`time ${time}: half of the mass lies within ${radius.item().toFixed(2)}`);
  }
}
