// Iterations of several kinds: scalings, a growing basis, coupled fields and a table that is filled by rows.
import { input } from '../../inputs.js';
import { program } from './program.js';

/** Optimal transport between two clouds of points, by Sinkhorn's scaling. The size is the number of points. */
export const sinkhorn = program({
  name: 'sinkhorn',
  sizes: { gpu: 8000, cpu: 1000, tiny: 9 },
  steps: { gpu: 40, cpu: 100, tiny: 5 },
  inputs: (n) => [
    [n, 2],
    [n, 2],
  ],
  linfuse:
    (lf, { size, steps }) =>
    (sources, targets) => {
      const costs = sources.expandDims(1).sub(targets).square().sum(2);
      const kernel = costs.mul(-10).exp();
      let [u, v] = [lf.ones([size]), lf.ones([size])];
      for (let t = 0; t < steps; t++) {
        u = lf.div(1 / size, kernel.matmul(v));
        v = lf.div(1 / size, u.matmul(kernel));
      }
      return u.expandDims(1).mul(kernel).mul(v).mul(costs).sum(1);
    },
  python: `
    def run(sources, targets):
        costs = ((sources[:, None] - targets) ** 2).sum(2)
        kernel = xp.exp(costs * -10)

        def step(_, scales):
            u = (1 / size) / (kernel @ scales[1])
            return u, (1 / size) / (u @ kernel)

        u, v = fori_loop(0, steps, step, (zeros(size) + 1, zeros(size) + 1))
        return (u[:, None] * kernel * v * costs).sum(1)`,
});

/** Arnoldi's process for a drift on a ring, with a basis that grows. The size is the length of a vector. */
export const arnoldi = program({
  name: 'arnoldi',
  sizes: { gpu: 2 ** 19, cpu: 20_000, tiny: 30 },
  steps: { gpu: 80, cpu: 120, tiny: 5 },
  inputs: (n) => [[n], input([n], 0.5, 1)],
  linfuse:
    (lf, { size, steps }) =>
    (start, speeds) => {
      const [basis, hessenberg] = [lf.zeros([steps + 1, size]), lf.zeros([steps + 1, steps])];
      basis.at(0).assign(start.div(start.norm()));
      for (let k = 0; k < steps; k++) {
        const known = basis.slice(`:${k + 1}`);
        const image = basis.row(k).roll(1).mul(speeds);
        const overlaps = known.matmul(image);
        const rest = image.sub(overlaps.matmul(known));
        const length = rest.norm();
        hessenberg.at(`:${k + 1}`, k).assign(overlaps);
        hessenberg.at(k + 1, k).assign(length);
        basis.at(k + 1).assign(rest.div(length));
      }
      return [hessenberg, basis.row(steps)];
    },
  python: `
    def run(start, speeds):
        def step(k, state):
            basis, hessenberg = state
            rows = slice(None) if traced else slice(k + 1)
            image = xp.roll(basis[k], 1) * speeds
            overlaps = basis[rows] @ image
            rest = image - overlaps @ basis[rows]
            length = xp.linalg.norm(rest)
            hessenberg = at(at(hessenberg)[rows, k].set(overlaps))[k + 1, k].set(length)
            return at(basis)[k + 1].set(rest / length), hessenberg

        basis = at(zeros((steps + 1, size)))[0].set(start / xp.linalg.norm(start))
        basis, hessenberg = fori_loop(0, steps, step, (basis, zeros((steps + 1, steps))))
        return hessenberg, basis[steps]`,
});

/** The Gray-Scott reaction and diffusion of two species on a torus. The size is the side. */
export const grayScott = program({
  name: 'gray-scott',
  sizes: { gpu: 2048, cpu: 256, tiny: 9 },
  steps: { gpu: 60, cpu: 200, tiny: 4 },
  inputs: (n) => [input([n, n], 0.5, 0.5), input([n, n], 0, 0.25)],
  linfuse:
    (_, { steps }) =>
    (u, v) => {
      const spread = (x) => x.roll(1, 0).add(x.roll(-1, 0)).add(x.roll(1, 1)).add(x.roll(-1, 1)).sub(x.mul(4));
      for (let t = 0; t < steps; t++) {
        const reaction = u.mul(v).mul(v);
        u = u.add(spread(u).mul(0.16)).sub(reaction).add(u.neg().add(1).mul(0.035));
        v = v.add(spread(v).mul(0.08)).add(reaction).sub(v.mul(0.095));
      }
      return [u, v];
    },
  python: `
    def spread(x):
        return xp.roll(x, 1, 0) + xp.roll(x, -1, 0) + xp.roll(x, 1, 1) + xp.roll(x, -1, 1) - x * 4

    def step(_, state):
        u, v = state
        reaction = u * v * v
        return u + spread(u) * 0.16 - reaction + (1 - u) * 0.035, v + spread(v) * 0.08 + reaction - v * 0.095

    def run(u, v):
        return fori_loop(0, steps, step, (u, v))`,
});

/** Kuramoto's coupled oscillators, with their coherence after each step. The size is their number. */
export const kuramoto = program({
  name: 'kuramoto',
  sizes: { gpu: 2 ** 20, cpu: 4000, tiny: 12 },
  steps: { gpu: 200, cpu: 600, tiny: 5 },
  inputs: (n) => [input([n], 0, 6), [n]],
  linfuse:
    (lf, { steps }) =>
    (phases, frequencies) => {
      const coherences = [];
      for (let t = 0; t < steps; t++) {
        const [sines, cosines] = [phases.sin(), phases.cos()];
        const [y, x] = [sines.mean(), cosines.mean()];
        const pull = cosines.mul(y).sub(sines.mul(x));
        phases = phases.add(frequencies.add(pull.mul(2)).mul(0.01));
        coherences.push(lf.hypot(x, y));
      }
      return [phases, lf.stack(coherences)];
    },
  python: `
    def run(start, frequencies):
        def step(phases, _):
            sines, cosines = xp.sin(phases), xp.cos(phases)
            y, x = sines.mean(), cosines.mean()
            pull = cosines * y - sines * x
            return phases + (frequencies + pull * 2) * 0.01, xp.hypot(x, y)

        return scan(step, start, xp.arange(steps) if traced else range(steps))`,
});

const items = 300;

/** The best value of a knapsack of each capacity, by dynamic programming over the items. The size is the greatest capacity. */
export const knapsack = program({
  name: 'knapsack',
  sizes: { gpu: 2 ** 22, cpu: 200_000, tiny: 200 },
  steps: { gpu: items, cpu: items, tiny: 6 },
  inputs: () => [input([items], 1, 9)],
  linfuse:
    (lf, { size, steps }) =>
    (values) => {
      const best = lf.zeros([size]);
      for (let item = 0; item < steps; item++) {
        const weight = 1 + Math.floor((((item * 37) % 101) * size) / 4000);
        const taken = best.slice(`:-${weight}`).add(values.slice(item));
        best.at(`${weight}:`).assign(best.slice(`${weight}:`).maximum(taken));
      }
      return best;
    },
  python: `
    def run(values):
        def step(item, best):
            weight = 1 + item * 37 % 101 * size // 4000
            if traced:
                return xp.where(xp.arange(size) >= weight, xp.maximum(best, xp.roll(best, weight) + values[item]), best)
            return at(best)[weight:].set(xp.maximum(best[weight:], best[:-weight] + values[item]))

        return fori_loop(0, steps, step, zeros(size))`,
});
