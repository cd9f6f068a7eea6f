// The functions on tensors that formulas may call too.
export * from './making.ts';
export * from './unary.ts';
export * from './binary.ts';
export * from './ternary.ts';
export * from './complex.ts';
export * from './views.ts';
export * from './reductions.ts';
export * from './products.ts';
export * from './order.ts';
export * from './sets.ts';
export * from './statistics.ts';
export * from './calculus.ts';
export * from './closeness.ts';
