// Particles, spins, waves and a fractal.
import { input } from '../../inputs.js';
import { program } from './program.js';

/** Softened gravity between all pairs, by the symplectic Euler method. The size is the number of bodies. */
export const gravity = program({
  name: 'gravity',
  sizes: { gpu: 4096, cpu: 600, tiny: 9 },
  steps: { gpu: 10, cpu: 10, tiny: 3 },
  inputs: (n) => [[n, 3], [n, 3], input([n], 0, 1)],
  linfuse:
    (_, { size, steps }) =>
    (positions, velocities, masses) => {
      for (let t = 0; t < steps; t++) {
        const offsets = positions.sub(positions.expandDims(1));
        const squares = offsets.square().sum(2).add(0.01);
        const pulls = masses.div(squares.mul(squares.sqrt()));
        velocities = velocities.add(
          offsets
            .mul(pulls.expandDims(2))
            .sum(1)
            .mul(0.01 / size),
        );
        positions = positions.add(velocities.mul(0.01));
      }
      return [positions, velocities];
    },
  python: `
    def run(positions, velocities, masses):
        def step(_, state):
            positions, velocities = state
            offsets = positions - positions[:, None]
            squares = (offsets**2).sum(2) + 0.01
            pulls = masses / (squares * xp.sqrt(squares))
            velocities = velocities + (offsets * pulls[:, :, None]).sum(1) * (0.01 / size)
            return positions + velocities * 0.01, velocities

        return fori_loop(0, steps, step, (positions, velocities))`,
});

const isingSweeps = 12;

/** Metropolis sweeps of the Ising model on a chessboard, with the magnetisation after each. The size is the side. */
export const ising = program({
  name: 'ising',
  sizes: { gpu: 2048, cpu: 512, tiny: 8 },
  inputs: (n) => [[n, n], input([isingSweeps, n, n], 0, 1)],
  setup:
    (lf, { size }) =>
    (noise, draws) => {
      const colours = lf.arange(size).add(lf.arange(size).expandDims(1)).mod(2);
      return [noise.gt(0).astype('float64').mul(2).sub(1), draws, colours];
    },
  linfuse: (lf) => (spins, draws, colours) => {
    const magnetisations = [];
    for (let t = 0; t < isingSweeps; t++) {
      for (const colour of [0, 1]) {
        const field = spins.roll(1, 0).add(spins.roll(-1, 0)).add(spins.roll(1, 1)).add(spins.roll(-1, 1));
        const flips = draws.slice(t).lt(spins.mul(field).mul(-0.8).exp()).and(colours.eq(colour));
        spins = lf.where(flips, spins.neg(), spins);
      }
      magnetisations.push(spins.mean());
    }
    return [spins.add(1), lf.stack(magnetisations)];
  },
  python: `
    def setup(noise, draws):
        return cast(noise > 0, "float64") * 2 - 1, draws, cast((arange(size) + arange(size)[:, None]) % 2, "int64")

    def run(start, draws, colours):
        def sweep(spins, draw):
            for colour in 0, 1:
                field = xp.roll(spins, 1, 0) + xp.roll(spins, -1, 0) + xp.roll(spins, 1, 1) + xp.roll(spins, -1, 1)
                flips = (draw < xp.exp(spins * field * -0.8)) & (colours == colour)
                spins = xp.where(flips, -spins, spins)
            return spins, spins.mean()

        spins, magnetisations = scan(sweep, start, draws)
        return spins + 1, magnetisations`,
});

/** A pulse in an optical fibre: the nonlinear Schrödinger equation by split steps. The size is the number of samples. */
export const splitStep = program({
  name: 'split-step',
  sizes: { gpu: 2 ** 22, cpu: 2 ** 14, tiny: 32 },
  steps: { gpu: 25, cpu: 150, tiny: 3 },
  inputs: (n) => [[n], [n]],
  setup:
    (lf, { size }) =>
    (re, im) => [lf.complex(re, im), lf.fft.fftfreq(size)],
  linfuse:
    (lf, { steps }) =>
    (field, frequencies) => {
      const power = (z) => z.re.square().add(z.im.square());
      const dispersion = lf.complex(0, frequencies.square().mul(-0.5)).exp();
      for (let t = 0; t < steps; t++) {
        const turned = field.mul(lf.complex(0, power(field).mul(0.01)).exp());
        field = lf.fft.ifft(lf.fft.fft(turned).mul(dispersion));
      }
      return power(field);
    },
  python: `
    import numpy

    def setup(re, im):
        return re + 1j * im, array(numpy.fft.fftfreq(size))

    def power(z):
        return z.real**2 + z.imag**2

    def run(start, frequencies):
        dispersion = xp.exp(frequencies**2 * -0.5j)

        def step(_, field):
            return xp.fft.ifft(xp.fft.fft(field * xp.exp(power(field) * 0.01j)) * dispersion)

        return power(fori_loop(0, steps, step, start))`,
});

/** How many steps each point stays near the origin. The size is the side of the picture. */
export const mandelbrot = program({
  name: 'mandelbrot',
  sizes: { gpu: 3000, cpu: 600, tiny: 12 },
  steps: { gpu: 50, cpu: 60, tiny: 8 },
  inputs: (n) => [input([n], -1.5, 2), input([n, 1], -1, 2)],
  linfuse:
    (lf, { steps }) =>
    (x, y) => {
      const c = lf.complex(x, y);
      let [z, counts] = [c, lf.zeros(c.shape, { dtype: 'int32' })];
      for (let t = 0; t < steps; t++) {
        const near = z.re.square().add(z.im.square()).lt(4);
        z = lf.where(near, z.mul(z).add(c), z);
        counts = counts.add(near);
      }
      return counts;
    },
  python: `
    def run(x, y):
        c = x + 1j * y

        def step(_, state):
            z, counts = state
            near = z.real**2 + z.imag**2 < 4
            return xp.where(near, z * z + c, z), counts + near

        return fori_loop(0, steps, step, (c, xp.zeros_like(c, dtype=xp.int32)))[1]`,
});
