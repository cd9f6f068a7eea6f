// Programs that no tuning has looked at. Whoever tunes for one moves it to another file, and writes a new one here.
import { input } from '../../inputs.js';
import { program } from './program.js';

/** Lee and Seung's multiplicative updates, for a nonnegative factorisation of rank 16. The size is the number of columns. */
export const topics = program({
  name: 'topics',
  sizes: { gpu: 4096, cpu: 500, tiny: 7 },
  steps: { gpu: 20, cpu: 30, tiny: 3 },
  inputs: (n) => [input([2 * n, n], 0, 1), input([2 * n, 16], 0.1, 1), input([16, n], 0.1, 1)],
  linfuse:
    (_, { steps }) =>
    (counts, w, h) => {
      for (let t = 0; t < steps; t++) {
        h = h.mul(w.T.matmul(counts)).div(w.T.matmul(w).matmul(h).add(1e-9));
        w = w.mul(counts.matmul(h.T)).div(w.matmul(h.matmul(h.T)).add(1e-9));
      }
      return [w, h, counts.sub(w.matmul(h)).square().mean()];
    },
  python: `
    def run(counts, w, h):
        def step(_, factors):
            w, h = factors
            h = h * (w.T @ counts) / (w.T @ w @ h + 1e-9)
            return w * (counts @ h.T) / (w @ (h @ h.T) + 1e-9), h

        w, h = fori_loop(0, steps, step, (w, h))
        return w, h, ((counts - w @ h) ** 2).mean()`,
});

/** The shallow water equations on a torus, by the Lax-Friedrichs scheme. The size is the side. */
export const shallowWater = program({
  name: 'shallow-water',
  sizes: { gpu: 2048, cpu: 300, tiny: 8 },
  steps: { gpu: 20, cpu: 30, tiny: 3 },
  inputs: (n) => [input([n, n], 1, 0.1), input([n, n], 0, 0.01), input([n, n], 0, 0.01)],
  linfuse:
    (_, { steps }) =>
    (depth, east, north) => {
      const advanced = (q, f, g) => {
        const mean = q.roll(1, 0).add(q.roll(-1, 0)).add(q.roll(1, 1)).add(q.roll(-1, 1)).mul(0.25);
        return mean.sub(f.roll(-1, 1).sub(f.roll(1, 1)).add(g.roll(-1, 0)).sub(g.roll(1, 0)).mul(0.05));
      };
      for (let t = 0; t < steps; t++) {
        const [u, v, pressure] = [east.div(depth), north.div(depth), depth.square().mul(4.9)];
        [depth, east, north] = [
          advanced(depth, east, north),
          advanced(east, east.mul(u).add(pressure), east.mul(v)),
          advanced(north, north.mul(u), north.mul(v).add(pressure)),
        ];
      }
      return [depth, east, north];
    },
  python: `
    def advanced(q, f, g):
        mean = (xp.roll(q, 1, 0) + xp.roll(q, -1, 0) + xp.roll(q, 1, 1) + xp.roll(q, -1, 1)) * 0.25
        return mean - (xp.roll(f, -1, 1) - xp.roll(f, 1, 1) + xp.roll(g, -1, 0) - xp.roll(g, 1, 0)) * 0.05

    def step(_, fields):
        depth, east, north = fields
        u, v, pressure = east / depth, north / depth, depth**2 * 4.9
        return (
            advanced(depth, east, north),
            advanced(east, east * u + pressure, east * v),
            advanced(north, north * u, north * v + pressure),
        )

    def run(depth, east, north):
        return fori_loop(0, steps, step, (depth, east, north))`,
});

/** The lasso by accelerated soft thresholding (FISTA). The size is the number of features. */
export const lasso = program({
  name: 'lasso',
  sizes: { gpu: 16_384, cpu: 2000, tiny: 12 },
  steps: { gpu: 40, cpu: 100, tiny: 4 },
  inputs: (n) => [input([n / 4, n], -0.5, 1), input([n / 4], -1, 2)],
  linfuse:
    (lf, { size, steps }) =>
    (design, observed) => {
      const rate = 4 / size;
      let [x, ahead] = [lf.zeros([size]), lf.zeros([size])];
      for (let t = 0; t < steps; t++) {
        const moved = ahead.sub(design.T.matmul(design.matmul(ahead).sub(observed)).mul(rate));
        const next = moved.sign().mul(
          moved
            .abs()
            .sub(0.1 * rate)
            .maximum(0),
        );
        [x, ahead] = [next, next.add(next.sub(x).mul(t / (t + 3)))];
      }
      return x;
    },
  python: `
    def run(design, observed):
        rate = 4 / size

        def step(t, state):
            x, ahead = state
            moved = ahead - design.T @ (design @ ahead - observed) * rate
            following = xp.sign(moved) * xp.clip(xp.abs(moved) - 0.1 * rate, 0, None)
            return following, following + (following - x) * (t / (t + 3))

        return fori_loop(0, steps, step, (zeros(size), zeros(size)))[0]`,
});

/** A household's savings under five levels of income, by value iteration. The size is the number of levels of wealth. */
export const savings = program({
  name: 'savings',
  sizes: { gpu: 3000, cpu: 300, tiny: 9 },
  steps: { gpu: 40, cpu: 60, tiny: 4 },
  inputs: () => [input([5], 0.5, 1), input([5, 5], 0.1, 1)],
  linfuse:
    (lf, { size, steps }) =>
    (incomes, odds) => {
      const wealth = lf.arange(size).mul(10 / size);
      const chances = odds.div(odds.sum(1, { keepDims: true }));
      const spent = incomes.reshape([5, 1, 1]).add(wealth.expandDims(1).mul(1.03)).sub(wealth);
      const utility = lf.where(spent.gt(0), spent.maximum(1e-9).log(), -1e9);
      let value = lf.zeros([5, size]);
      for (let t = 0; t < steps; t++) value = utility.add(chances.matmul(value).mul(0.95).expandDims(1)).max(2);
      return value;
    },
  python: `
    def run(incomes, odds):
        wealth = arange(size) * (10 / size)
        chances = odds / odds.sum(1)[:, None]
        spent = incomes[:, None, None] + wealth[:, None] * 1.03 - wealth
        utility = xp.where(spent > 0, xp.log(xp.clip(spent, 1e-9, None)), -1e9)

        def step(_, value):
            return xp.amax(utility + (chances @ value * 0.95)[:, None], 2)

        return fori_loop(0, steps, step, zeros((5, size)))`,
});

/** Standardised log energies in 40 bands, of frames of 512 samples that overlap by half. The size is the number of frames. */
export const spectrogram = program({
  name: 'spectrogram',
  sizes: { gpu: 2 ** 17, cpu: 8000, tiny: 5 },
  inputs: (frames) => [input([frames + 1, 256], -1, 2), input([257, 40], 0, 1)],
  linfuse: (lf) => (halves, bands) => {
    const window = lf
      .arange(512)
      .mul(Math.PI / 512)
      .sin()
      .square();
    const frames = lf.concat([halves.slice(':-1'), halves.slice('1:')], 1);
    const spectrum = lf.fft.rfft(frames.sub(frames.mean(1, { keepDims: true })).mul(window));
    const energies = spectrum.abs().square().matmul(bands).add(1e-6).log();
    const centred = energies.sub(energies.mean(0));
    return centred.div(centred.square().mean(0).sqrt());
  },
  python: `
    def run(halves, bands):
        window = xp.sin(arange(512) * ${Math.PI / 512}) ** 2
        frames = xp.concatenate([halves[:-1], halves[1:]], 1)
        spectrum = xp.fft.rfft((frames - frames.mean(1)[:, None]) * window)
        energies = xp.log(xp.abs(spectrum) ** 2 @ bands + 1e-6)
        centred = energies - energies.mean(0)
        return centred / xp.sqrt((centred**2).mean(0))`,
});
