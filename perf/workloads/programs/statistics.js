// Summaries of tables and images.
import { input } from '../../inputs.js';
import { program } from './program.js';

/** The covariances and correlations of 300 columns. The size is the number of rows. */
export const covariance = program({
  name: 'covariance',
  sizes: { gpu: 400_000, cpu: 20_000, tiny: 14 },
  inputs: (rows) => [input([rows, Math.min(rows >> 1, 300)], 2, 4)],
  linfuse:
    (lf, { size }) =>
    (table) => {
      const centred = table.sub(table.mean(0));
      const covariances = centred.T.matmul(centred).div(size - 1);
      const deviations = covariances.diagonal().sqrt();
      return [covariances, covariances.div(lf.outer(deviations, deviations))];
    },
  python: `
    def run(table):
        centred = table - table.mean(0)
        covariances = centred.T @ centred / (size - 1)
        deviations = xp.sqrt(covariances.diagonal())
        return covariances, covariances / xp.outer(deviations, deviations)`,
});

/** The mean of an image in rings a few pixels wide, and again without each ring's outliers. The size is the side. */
export const radialProfile = program({
  name: 'radial-profile',
  sizes: { gpu: 6000, cpu: 2000, tiny: 24 },
  inputs: (n) => [input([n, n], 0, 64)],
  linfuse:
    (lf, { size }) =>
    (image) => {
      const length = Math.ceil(size / 4) + 1;
      const [x, y] = [lf.arange(size).sub(size / Math.E), lf.arange(size).sub(size / Math.SQRT2)];
      const rings = x.square().add(y.square().expandDims(1)).sqrt().mul(0.25).astype('int64').flatten();
      const sums = (weights) => rings.bincount({ length, weights });
      const pixels = image.flatten();
      const means = sums(pixels).div(sums().maximum(1));
      const kept = pixels.sub(means.take(rings)).abs().lt(24).astype('float64');
      return [means, sums(pixels.mul(kept)).div(sums(kept).maximum(1))];
    },
  python: `
    import math

    def run(image):
        x, y = arange(size) - size / math.e, arange(size) - size / math.sqrt(2)
        rings = cast(xp.sqrt(x**2 + y[:, None] ** 2) * 0.25, "int64").reshape(-1)
        sums = lambda weights=None: bincount(rings, math.ceil(size / 4) + 1, weights)
        pixels = image.reshape(-1)
        means = sums(pixels) / sums().clip(1, None)
        kept = cast(abs(pixels - means[rings]) < 24, "float64")
        return means, sums(pixels * kept) / sums(kept).clip(1, None)`,
});

/** The slope of a regression in each of 200 bootstrap samples. The size is the number of observations. */
export const bootstrap = program({
  name: 'bootstrap',
  sizes: { gpu: 200_000, cpu: 20_000, tiny: 15 },
  inputs: (n) => [[n], [n], input([200, n], 0, 1)],
  setup:
    (_, { size }) =>
    (x, noise, draws) => [x, x.mul(2).add(noise), draws.mul(size).astype('int64')],
  linfuse: () => (x, y, picks) => {
    const centred = (sample) => sample.sub(sample.mean(1, { keepDims: true }));
    const [dx, dy] = [centred(x.index(picks)), centred(y.index(picks))];
    return dx.mul(dy).sum(1).div(dx.square().sum(1));
  },
  python: `
    def setup(x, noise, draws):
        return x, x * 2 + noise, cast(draws * size, "int64")

    def centred(sample):
        return sample - sample.mean(1, keepdims=True)

    def run(x, y, picks):
        dx, dy = centred(x[picks]), centred(y[picks])
        return (dx * dy).sum(1) / (dx**2).sum(1)`,
});
