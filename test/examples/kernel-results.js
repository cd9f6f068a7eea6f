// Prints what the kernel examples compute on the device that LINFUSE_DEVICE names.
import * as lf from 'linfuse';
import { channelFlow, viscosity } from '../../examples/kernels/channel-flow.js';
import { histogram } from '../../examples/kernels/histogram.js';
import { life } from '../../examples/kernels/life.js';
import { mandelbrot } from '../../examples/kernels/mandelbrot.js';
import { simulate } from '../../examples/kernels/n-body.js';

await lf.useDevice(process.env.LINFUSE_DEVICE);
const { board, positions, velocities, masses, values } = JSON.parse(process.argv[2]);
const read = async (x) => (await x.toHost()).toArray();
const results = {
  viscosity,
  steps: await read(mandelbrot(40, 50, 100)),
  board: await read(life(lf.tensor(board, { dtype: 'int32' }), 16)),
  speeds: await read(channelFlow(5, 3, 1e-3, 250)),
  mapFallbacks: lf.stats().fallbacks,
  counts: await read(
    histogram(lf.tensor(Float32Array.from({ length: values }, (_, i) => (i % 7 ? (i % 80) / 2 - 4 : NaN))), 0, 32),
  ),
};
const start = { positions: lf.tensor(positions), velocities: lf.tensor(velocities), masses: lf.tensor(masses) };
const end = simulate(start, { steps: 1, dt: 0.125, softening: 0.5 });
console.log(JSON.stringify({ ...results, velocities: await read(end.velocities), fallbacks: lf.stats().fallbacks }));
