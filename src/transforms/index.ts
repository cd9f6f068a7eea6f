export { type ScanOptions, type WhileOptions, checkpoint, cond, scan, whileLoop } from './control/index.ts';
export { type GradOptions, grad, jvp, stopGradient, valueAndGrad, vjp } from './gradients.ts';
export { type JacobianOptions, hessian, jacobian } from './jacobians.ts';
/** Optimisers that follow gradients, and nonlinear least squares. */
export * as optimize from './optimize/index.ts';
