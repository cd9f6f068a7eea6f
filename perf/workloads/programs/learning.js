// Fitting, search and clustering.
import { program } from './program.js';

const features = 32;
const newtonSteps = 5;

/** Ridge logistic regression by Newton's method. The size is the number of samples. */
export const logistic = program({
  name: 'logistic',
  sizes: { gpu: 2 ** 21, cpu: 50_000, tiny: 200 },
  inputs: (samples) => [[samples, features], [samples]],
  linfuse: (lf) => (x, noise) => {
    const labels = x.col(0).add(noise).gt(0).astype('float64');
    let weights = lf.zeros([features], { dtype: 'float64' });
    for (let step = 0; step < newtonSteps; step++) {
      const p = x.matmul(weights).sigmoid();
      const gradient = x.T.matmul(p.sub(labels)).add(weights);
      const curvature = p.mul(p.neg().add(1));
      const hessian = x.T.mul(curvature)
        .matmul(x)
        .add(lf.eye(features, { dtype: 'float64' }));
      weights = weights.sub(lf.linalg.solve(hessian, gradient));
    }
    return weights;
  },
  python: `
    def run(x, noise):
        labels = xp.where(x[:, 0] + noise > 0, xp.ones_like(noise), 0)
        weights = xp.zeros_like(x[0])
        for _ in range(${newtonSteps}):
            p = 1 / (1 + xp.exp(-(x @ weights)))
            gradient = x.T @ (p - labels) + weights
            hessian = (x.T * (p * (1 - p))) @ x + xp.diag(xp.ones_like(weights))
            weights = weights - xp.linalg.solve(hessian, gradient)
        return weights`,
});

const neighbours = 10;

/** The mean distance from each of 500 queries to its nearest points. The size is the number of points. */
export const knn = program({
  name: 'knn',
  dtype: 'float32',
  sizes: { gpu: 2 ** 18, cpu: 10_000, tiny: 100 },
  inputs: (points) => [
    [500, 50],
    [points, 50],
  ],
  linfuse: () => (queries, points) => {
    const lengths = queries.square().sum(1).expandDims(1).add(points.square().sum(1));
    const squares = lengths.sub(queries.matmul(points.T).mul(2));
    return squares.topK(neighbours, { largest: false }).values.sqrt().mean(1);
  },
  numpy: `
    def run(queries, points):
        squares = (queries**2).sum(1)[:, None] + (points**2).sum(1) - 2 * queries @ points.T
        return xp.sqrt(xp.partition(squares, ${neighbours})[:, :${neighbours}]).mean(1)`,
  torch: `
    def run(queries, points):
        squares = (queries**2).sum(1)[:, None] + (points**2).sum(1) - 2 * queries @ points.T
        return squares.topk(${neighbours}, largest=False).values.sqrt().mean(1)`,
  pythonJax: `
    def run(queries, points):
        squares = (queries**2).sum(1)[:, None] + (points**2).sum(1) - 2 * queries @ points.T
        return xp.sqrt(-jax.lax.top_k(-squares, ${neighbours})[0]).mean(1)`,
});

const clusters = 16;

/** Lloyd's algorithm in eight dimensions, from the first points as centres. The size is the number of points. */
export const kMeans = program({
  name: 'k-means',
  sizes: { gpu: 2 ** 21, cpu: 60_000, tiny: 60 },
  steps: { gpu: 10, cpu: 10, tiny: 3 },
  inputs: (points) => [[points, 8]],
  linfuse:
    (lf, { steps }) =>
    (points) => {
      let centres = points.slice(`:${clusters}`);
      for (let t = 0; t < steps; t++) {
        const nearest = centres.square().sum(1).sub(points.matmul(centres.T).mul(2)).argmin(1);
        const members = lf.oneHot(nearest, clusters);
        centres = members.T.matmul(points).div(members.sum(0).maximum(1).expandDims(1));
      }
      return centres;
    },
  python: `
    def run(points):
        def step(_, centres):
            nearest = ((centres**2).sum(1) - (points @ centres.T) * 2).argmin(1)
            members = cast(nearest[:, None] == arange(${clusters}), "float64")
            return (members.T @ points) / members.sum(0).clip(1, None)[:, None]

        return fori_loop(0, steps, step, points[:${clusters}])`,
});

const components = 6;

/** A mixture of Gaussians on a line, by expectation and maximisation. The size is the number of samples. */
export const mixture = program({
  name: 'mixture',
  sizes: { gpu: 2 ** 22, cpu: 100_000, tiny: 50 },
  steps: { gpu: 10, cpu: 15, tiny: 3 },
  inputs: (samples) => [[samples], [components, 1]],
  linfuse:
    (lf, { size, steps }) =>
    (x, means) => {
      let [variances, weights] = [lf.full([components, 1], 0.1), lf.full([components, 1], 1 / components)];
      const total = (terms) => terms.sum(1, { keepDims: true });
      for (let t = 0; t < steps; t++) {
        const shares = lf.math`log(${weights} / sqrt(${variances})) - (${x} - ${means})^2 / (2 * ${variances})`.softmax(
          0,
        );
        const counts = total(shares);
        means = total(shares.mul(x)).div(counts);
        variances = total(shares.mul(x.sub(means).square())).div(counts);
        weights = counts.div(size);
      }
      return [means, variances, weights];
    },
  python: `
    def total(terms):
        return terms.sum(1, keepdims=True)

    def run(x, start):
        def step(_, state):
            means, variances, weights = state
            shares = softmax(xp.log(weights / xp.sqrt(variances)) - (x - means) ** 2 / (2 * variances), 0)
            counts = total(shares)
            means = total(shares * x) / counts
            return means, total(shares * (x - means) ** 2) / counts, counts / size

        return fori_loop(0, steps, step, (start, xp.full_like(start, 0.1), xp.full_like(start, 1 / ${components})))`,
});
