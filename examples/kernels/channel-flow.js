// A force drives fluid along a channel, by the lattice-Boltzmann method (D2Q9, one relaxation time, bounce-back walls).
import * as lf from 'linfuse';

const directions = [-1, 0, 1].flatMap((y) => [-1, 0, 1].map((x) => ({ x, y, weight: 4 / 9 / 4 ** (x * x + y * y) })));
// At this relaxation time the walls lie exactly half a cell outside the first and the last row.
const tau = 0.5 + Math.sqrt(3) / 4;
export const viscosity = (tau - 0.5) / 3;

// Populations are held as differences from the fluid at rest, which keeps float32's digits for the flow.
const step = lf.defineKernel(
  {
    name: 'flow',
    inputs: { f: 'float32' },
    outputs: { next: 'float32', speed: 'float32' },
    scalars: { force: 'float32' },
  },
  (k, { f, next, speed, force }) => {
    const [row, column] = [k.globalId(0), k.globalId(1)];
    const arriving = directions.map(({ x, y }, q) => {
      const from = row.sub(y);
      const inside = from.ge(0).and(from.lt(f.dim(1)));
      return inside.where(f.get(q, from, column.sub(x).mod(f.dim(2))), f.get(8 - q, row, column));
    });
    const excess = arriving.reduce((a, b) => a.add(b));
    const momentum = directions.map(({ x, y }, q) => k.vector(x, y).mul(arriving[q])).reduce((a, b) => a.add(b));
    const u = momentum.div(excess.add(1));
    directions.forEach(({ x, y, weight }, q) => {
      const along = u.dot(k.vector(x, y));
      const moving = along.mul(3).add(along.square().mul(4.5)).sub(u.dot(u).mul(1.5));
      const equilibrium = moving.mul(excess.add(1)).add(excess).mul(weight);
      const relaxed = arriving[q].add(equilibrium.sub(arriving[q]).mul(1 / tau));
      next.set(q, row, column, relaxed.add(force.mul(3 * weight * x)));
    });
    speed.set(row, column, u.x.add(force.mul(0.5)));
  },
);

/** The speed along the channel in each cell, some steps after a start from rest. */
export function channelFlow(rows, columns, force, steps) {
  let state = { next: lf.zeros([9, rows, columns], { dtype: 'float32' }) };
  for (let i = 0; i < steps; i++) {
    state = step({ f: state.next, force }, { range: [rows, columns], shapes: { next: [9, rows, columns] } });
  }
  return state.speed;
}

if (process.argv[1] === import.meta.filename) {
  const [rows, force] = [20, 1e-4];
  const profile = await channelFlow(rows, 64, force, 3000).mean(1).toHost();
  for (const [row, speed] of profile.toArray().entries()) {
    const exact = (force / (2 * viscosity)) * (row + 0.5) * (rows - row - 0.5);
    console.log(`${speed.toFixed(5)} (exact ${exact.toFixed(5)}) ${'#'.repeat(Math.round(speed * 1200))}`);
  }
}
