// The `optimize` namespace.
export { type LeastSquaresOptions, type LeastSquaresResult, leastSquares } from './least-squares.ts';
export type { Optimizer, OptimizerOptions, StepOptions } from './optimizer.ts';
export * from './rules.ts';
