// The symmetric eigenproblem and the SVD, by the generated kernels and by the vendor's library. Each result weighs the
// squares of the vectors by the values, so it depends on them all and on no sign.
import { input } from '../inputs.js';
import { hasFloat64, hasVendorLibraries } from '../peers.js';
import { target } from '../targets.js';

const common = {
  sizes: { gpu: 1024, cpu: 512, tiny: 40 },
  inputs: (side) => [input([side, side])],
  dtype: 'float64',
  runsOn: hasFloat64,
  libraries: false,
  peers: ['numpy', 'torch', 'cupy', 'ml-matrix'],
  targets: target('cpu', 10, 'ml-matrix'),
};

const squares = (matrix) => matrix.clone().mul(matrix);

/** Only the lower triangle is read. */
const eigh = {
  ...common,
  python: `
    def run(a):
        values, vectors = xp.linalg.eigh(a)
        return (vectors * vectors) @ abs(values)`,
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
  python: `
    def run(a):
        u, s, vt = xp.linalg.svd(a, full_matrices=False)
        return (u * u) @ s + s @ (vt * vt)`,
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
  runsOn: hasVendorLibraries,
  peers: ['numpy', 'torch', 'cupy'],
  targets: [...target('cuda', 0.9, 'torch'), ...target('cpu', 0.8, 'numpy')],
};

export const spectral = [
  { ...eigh, name: 'eigh' },
  { ...eigh, name: 'eigh-library', ...vendor },
  { ...svd, name: 'svd' },
  { ...svd, name: 'svd-library', ...vendor },
];
