// The symmetric eigenproblem and the SVD, by the generated kernels and by the vendor's library. Each result weighs the
// squares of the vectors by the values, so it depends on them all and on no sign. perf/python/spectral.py has the same.
import { input } from '../inputs.js';

const common = {
  sizes: { gpu: 1024, cpu: 512, tiny: 40 },
  inputs: (side) => [input([side, side])],
  resultSize: (side) => side,
  dtype: 'float64',
  runsOn: ({ backend }) => backend !== 'webgl' && backend !== 'webgpu',
  libraries: false,
  peers: ['numpy', 'torch', 'ml-matrix'],
};

const squares = (matrix) => matrix.clone().mul(matrix);

/** Only the lower triangle is read. */
const eigh = {
  ...common,
  python: 'eigh',
  linfuse: (lf) => (a) => {
    const { values, vectors } = lf.linalg.eigh(a);
    return vectors.square().matmul(values.abs());
  },
  mlMatrix(a, { EigenvalueDecomposition, Matrix }) {
    for (let i = 0; i < a.rows; i++) for (let j = 0; j < i; j++) a.set(j, i, a.get(i, j));
    const { realEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(a, { assumeSymmetric: true });
    return squares(eigenvectorMatrix).mmul(Matrix.columnVector(realEigenvalues).abs());
  },
};

const svd = {
  ...common,
  python: 'svd',
  linfuse: (lf) => (a) => {
    const { u, s, vt } = lf.linalg.svd(a);
    return u.square().matmul(s).add(s.matmul(vt.square()));
  },
  mlMatrix(a, { SingularValueDecomposition, Matrix }) {
    const { leftSingularVectors, diagonal, rightSingularVectors } = new SingularValueDecomposition(a);
    return squares(leftSingularVectors).add(squares(rightSingularVectors)).mmul(Matrix.columnVector(diagonal));
  },
};

const vendor = {
  libraries: true,
  runsOn: ({ backend }) => backend === 'cuda' || backend === 'cpu',
  peers: ['numpy', 'torch'],
};

export const spectral = [
  { ...eigh, name: 'eigh' },
  { ...eigh, name: 'eigh-library', ...vendor },
  { ...svd, name: 'svd' },
  { ...svd, name: 'svd-library', ...vendor },
];
