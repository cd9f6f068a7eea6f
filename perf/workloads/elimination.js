// Solves and Cholesky factors, by the generated kernels and by the vendor's library. perf/python/elimination.py has the same.
import { input } from '../inputs.js';

/** Random matrices that are well conditioned, so that results agree, and whose pivots lie off the diagonal. */
const general = (side) => ({
  ...input([side, side]),
  ridge: { start: side - 1, stop: side * side - 1, step: side - 1, height: 2 * Math.sqrt(side) },
});

/** Only its lower triangle is read. */
const definite = (side) => ({
  ...input([side, side]),
  ridge: { start: 0, stop: side * side, step: side + 1, height: side },
});

const common = {
  sizes: { gpu: 4096, cpu: 512, tiny: 160 },
  dtype: 'float64',
  runsOn: ({ backend }) => backend !== 'webgl' && backend !== 'webgpu',
  libraries: false,
  peers: ['numpy', 'torch', 'ml-matrix'],
};

const solve = {
  ...common,
  inputs: (side) => [general(side), input([side, 1])],
  resultSize: (side) => side,
  flops: (side) => (2 / 3) * side ** 3,
  python: 'solve',
  linfuse: (lf) => (a, b) => lf.linalg.solve(a, b),
  mlMatrix: (a, b, { solve: solveIn }) => solveIn(a, b),
};

const cholesky = {
  ...common,
  inputs: (side) => [definite(side)],
  flops: (side) => side ** 3 / 3,
  python: 'cholesky',
  linfuse: (lf) => (a) => lf.linalg.cholesky(a),
};

const vendor = {
  libraries: true,
  runsOn: ({ backend }) => backend === 'cuda' || backend === 'cpu',
  peers: ['numpy', 'torch'],
};

export const eliminations = [
  { ...solve, name: 'solve' },
  { ...solve, name: 'solve-library', ...vendor },
  { ...cholesky, name: 'cholesky' },
  { ...cholesky, name: 'cholesky-library', ...vendor },
];
