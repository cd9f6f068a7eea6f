// What a device can do at best: a plain copy, and the vendor's matrix product. Speeds are given as shares of these.
import { input } from './inputs.js';

const product = (dtype) => ({
  name: dtype,
  dtype,
  sizes: { gpu: 4096, cpu: 1024, tiny: 64 },
  inputs: (side) => [input([side, side]), input([side, side])],
  flops: (side) => 2 * side ** 3,
  python: 'lambda a, b: a @ b',
  peers: ['numpy', 'torch'],
});

export const ceilings = [
  {
    name: 'copy',
    dtype: 'float32',
    sizes: { gpu: 2 ** 26, cpu: 2 ** 22, tiny: 2 ** 12 },
    inputs: (size) => [input([size])],
    streams: true,
    torch: 'lambda x: x.clone()',
    loop: (result, x) => result.set(x),
  },
  product('float32'),
  product('float64'),
];

/** The name of the ceiling that bounds a workload, if it has one. */
export const ceilingOf = ({ streams, flops, dtype }) => (flops ? dtype : streams ? 'copy' : undefined);
