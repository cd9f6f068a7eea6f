// The `sparse` namespace.
export { SparseMatrix } from './matrix.ts';
export {
  type MatrixOptions,
  type ShapedMatrixOptions,
  diags,
  eye,
  fromCsr,
  fromDense,
  fromTriplets,
  kron,
} from './making.ts';
export type { SparseFormat } from './product/format.ts';
export { type SolveTriangularOptions, solveTriangular } from './triangular/solve-triangular.ts';
export type { PreconditionerName, PreconditionerOptions } from './preconditioners/options.ts';
export { type Preconditioner, preconditioner } from './preconditioners/preconditioner.ts';
export type { IterationOptions, Progress } from './solvers/monitor.ts';
export type { MatrixLike, Operator } from './solvers/operands.ts';
export type { StopReason } from './solvers/refine.ts';
export { type GmresOptions, type SolveOptions, type SolveResult, bicgstab, cg, gmres } from './solvers/solve.ts';
export { type EigshOptions, type EigshResult, eigsh } from './solvers/eigen/eigsh.ts';
export { type PowerResult, powerIteration } from './solvers/eigen/power.ts';
export type { EigenOptions } from './solvers/eigen/problem.ts';
export { reorder } from './reorder.ts';
