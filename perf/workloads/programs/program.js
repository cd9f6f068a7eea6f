// What the whole programs of this folder have in common. Each is written as a user of NumPy would write it: with no `jit`,
// no `evaluate` and nothing disposed. None changes its inputs.
import { hasFloat64 } from '../../peers.js';

export function program(workload) {
  const { dtype = 'float64' } = workload;
  return {
    program: true,
    groups: ['programs'],
    peers: ['numpy', 'torch', 'cupy', 'jax'],
    dtype,
    runsOn: dtype === 'float64' ? hasFloat64 : undefined,
    ...workload,
  };
}
