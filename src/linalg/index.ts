// The `linalg` namespace.
export { cholesky } from './cholesky.ts';
export { type SignedLogarithm, det, slogdet } from './determinant.ts';
export type { CheckOptions } from './failures.ts';
export { type Lu, lu } from './lu.ts';
export { inv, solve } from './solve.ts';
export { type TriangularOptions, solveTriangular } from './triangular.ts';
export { type Nmf, type NmfOptions, nmf } from './nmf.ts';
export { expm, matrixPower } from './powers.ts';
