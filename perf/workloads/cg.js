// Conjugate gradients on the 5-point Poisson matrix of a square grid. perf/python/cg_peer.py has the same.
// A call is a whole solve of a fixed number of iterations, with its start and its true residual.
import { input } from '../inputs.js';

const common = {
  dtype: 'float64',
  inputs: (side) => [input([side * side])],
  // Too few to converge, so that every contestant makes them all.
  iterations: (side) => Math.min(2 * side, 300),
  solver: 'cg',

  linfuse({ sparse }, { size, dtype, iterations }) {
    const line = sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [size, size], dtype });
    const identity = sparse.eye(size, { dtype });
    const A = sparse.kron(line, identity).add(sparse.kron(identity, line));
    return async (b) => (await sparse.cg(A, b, { tolerance: 0, maxIterations: iterations })).x;
  },
};

const hasFloat64 = ({ backend }) => backend !== 'webgl' && backend !== 'webgpu';

export const cgs = [
  { ...common, name: 'cg', sizes: { gpu: 1024, cpu: 512, tiny: 32 }, runsOn: hasFloat64 },
  { ...common, name: 'cg-small', sizes: { gpu: 128, cpu: 128, tiny: 16 }, runsOn: hasFloat64, small: true },
];
