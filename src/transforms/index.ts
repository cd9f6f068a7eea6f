export type { MappedAxes } from './batching/axes.ts';
export { type VmapOptions, vmap } from './batching/vmap.ts';
export { checkpoint } from './control/checkpoint.ts';
export { cond } from './control/cond.ts';
export { type ScanOptions, scan } from './control/scan.ts';
export { type WhileOptions, whileLoop } from './control/while-loop.ts';
export { type GradOptions, type WithAux, grad, jvp, stopGradient, valueAndGrad, vjp } from './derivatives/gradients.ts';
export { type JacobianOptions, hessian, jacobian } from './derivatives/jacobians.ts';
