export { type GradOptions, grad, jvp, stopGradient, valueAndGrad, vjp } from './gradients.ts';
export { type JacobianOptions, hessian, jacobian } from './jacobians.ts';
export * as optimize from './optimize/index.ts';
