// Whole programs, written as a user of NumPy would write them.
import { input } from '../inputs.js';

const peers = ['numpy', 'torch'];
const float64 = { dtype: 'float64', runsOn: ({ backend }) => backend !== 'webgl' && backend !== 'webgpu' };

const features = 32;
const newtonSteps = 5;

/** Ridge logistic regression by Newton's method. The size is the number of samples. */
export const logistic = {
  ...float64,
  name: 'logistic',
  peers,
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
};

const neighbours = 10;

/** The mean distance from each of 500 queries to its nearest points. The size is the number of points. */
export const knn = {
  name: 'knn',
  peers,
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
};

const days = 252;

/** Bands of a year's prices, day by day, and the mean of the worst falls. The size is the number of paths. */
export const pricePaths = {
  ...float64,
  name: 'price-paths',
  peers,
  sizes: { gpu: 60_000, cpu: 10_000, tiny: 50 },
  inputs: (paths) => [[paths, days]],
  linfuse: () => (shocks) => {
    const prices = shocks.mul(0.02).add(0.0002).cumsum(1).exp().mul(100);
    return prices.quantile([0.05, 0.5, 0.95], 0).sub(prices.min(1).mean());
  },
  numpy: `
    def run(shocks):
        prices = 100 * xp.exp((0.02 * shocks + 0.0002).cumsum(1))
        return xp.quantile(prices, [0.05, 0.5, 0.95], 0) - prices.min(1).mean()`,
  torch: `
    def run(shocks):
        prices = 100 * xp.exp((0.02 * shocks + 0.0002).cumsum(1))
        return prices.quantile(prices.new_tensor([0.05, 0.5, 0.95]), 0) - prices.amin(1).mean()`,
};

/** The gradient of two convolutions with pooling between them, for the first one's filters. The size is the batch. */
export const convolutions = {
  name: 'conv-gradient',
  peers,
  sizes: { gpu: 1024, cpu: 32, tiny: 2 },
  inputs: (batch) => [[batch, 3, 32, 32], input([16, 3, 3, 3], -1 / 4, 1 / 2), input([32, 16, 3, 3], -1 / 8, 1 / 4)],
  linfuse: (lf) => (images, first, second) =>
    lf.grad((filters) => {
      const hidden = lf.avgPool2d(lf.conv2d(images, filters, { padding: 1 }).tanh(), 2);
      return lf.conv2d(hidden, second, { padding: 1 }).square().mean();
    })(first),
  numpy: `
    def windows(images):
        padded = xp.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])
        return xp.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))

    def convolve(images, filters):
        return xp.einsum("ncyxij,fcij->nfyx", windows(images), filters, optimize=True)

    def run(images, first, second):
        active = xp.tanh(convolve(images, first))
        output = convolve(active.reshape(-1, 16, 16, 2, 16, 2).mean((3, 5)), second)
        to_hidden = convolve(output * (2 / output.size), second.swapaxes(0, 1)[:, :, ::-1, ::-1])
        to_sums = (to_hidden / 4).repeat(2, 2).repeat(2, 3) * (1 - active**2)
        return xp.einsum("ncyxij,nfyx->fcij", windows(images), to_sums, optimize=True)`,
  torch: `
    def prepare(_task, images, first, second):
        layers = xp.nn.functional
        filters = first.clone().requires_grad_()

        def gradient(*_inputs):
            with xp.enable_grad():
                hidden = layers.avg_pool2d(layers.conv2d(images, filters, padding=1).tanh(), 2)
                return xp.autograd.grad(layers.conv2d(hidden, second, padding=1).square().mean(), filters)[0]

        return gradient`,
};
