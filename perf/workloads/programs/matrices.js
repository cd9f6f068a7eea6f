// Products with vectors, and many small systems.
import { input } from '../../inputs.js';
import { program } from './program.js';

/** The largest singular vector, by the power method on AᵀA. The size is the number of columns. */
export const atax = program({
  name: 'atax',
  sizes: { gpu: 8000, cpu: 1800, tiny: 9 },
  steps: { gpu: 20, cpu: 25, tiny: 4 },
  inputs: (n) => [[n + (n >> 2), n], [n]],
  linfuse:
    (_, { steps }) =>
    (a, x) => {
      for (let t = 0; t < steps; t++) {
        const y = a.T.matmul(a.matmul(x));
        x = y.div(y.norm());
      }
      return x;
    },
  python: `
    def run(a, start):
        def step(_, x):
            y = (a @ x) @ a
            return y / xp.linalg.norm(y)

        return fori_loop(0, steps, step, start)`,
});

/** An update of rank two, and then a product with each side of the result. The size is the side. */
export const gemver = program({
  name: 'gemver',
  sizes: { gpu: 12_000, cpu: 3000, tiny: 11 },
  inputs: (n) => [[n, n], [4, n], [n]],
  linfuse: (lf) => (a, vectors, x) => {
    const updated = a.add(lf.outer(vectors.row(0), vectors.row(1))).add(lf.outer(vectors.row(2), vectors.row(3)));
    const y = x.matmul(updated).mul(0.7).add(x);
    return [y, updated.matmul(y).mul(1.3)];
  },
  python: `
    def run(a, vectors, x):
        updated = a + xp.outer(vectors[0], vectors[1]) + xp.outer(vectors[2], vectors[3])
        y = (x @ updated) * 0.7 + x
        return y, (updated @ y) * 1.3`,
});

/** Conjugate gradients written out, on a dense kernel matrix with a ridge. The size is the number of points. */
export const kernelRidge = program({
  name: 'kernel-ridge',
  sizes: { gpu: 10_000, cpu: 1800, tiny: 30 },
  steps: { gpu: 20, cpu: 20, tiny: 4 },
  inputs: (n) => [[n, 4], [n]],
  linfuse:
    (lf, { size, steps }) =>
    (points, values) => {
      const halves = points.square().sum(1).mul(0.5);
      const kernel = points.matmul(points.T).sub(halves).sub(halves.expandDims(1)).mul(8).exp();
      let [x, residual, direction, squared] = [lf.zerosLike(values), values, values, values.dot(values)];
      for (let t = 0; t < steps; t++) {
        const image = kernel.matmul(direction).add(direction.mul(size / 500));
        const length = squared.div(direction.dot(image));
        x = x.add(direction.mul(length));
        residual = residual.sub(image.mul(length));
        const next = residual.dot(residual);
        direction = residual.add(direction.mul(next.div(squared)));
        squared = next;
      }
      return x;
    },
  python: `
    def run(points, values):
        halves = (points**2).sum(1) * 0.5
        kernel = xp.exp((points @ points.T - halves - halves[:, None]) * 8)

        def step(_, state):
            x, residual, direction, squared = state
            image = kernel @ direction + direction * (size / 500)
            length = squared / (direction @ image)
            residual = residual - image * length
            following = residual @ residual
            return x + direction * length, residual, residual + direction * (following / squared), following

        return fori_loop(0, steps, step, (xp.zeros_like(values), values, values, values @ values))[0]`,
});

/** Least-squares fits of three and of six parameters, each by its normal equations. The size is the number of fits. */
export const batchedSolve = program({
  name: 'batched-solve',
  sizes: { gpu: 2 ** 19, cpu: 100_000, tiny: 10 },
  inputs: (count) =>
    [3, 6].flatMap((n) => [
      [count, n, n],
      [count, n, 1],
    ]),
  setup: (lf) => (a, b, c, d) => {
    const normal = (x) => x.swapAxes(1, 2).matmul(x).add(lf.eye(x.shape[1]));
    return [normal(a), b, normal(c), d];
  },
  linfuse: (lf) => (a, b, c, d) => [lf.linalg.solve(a, b), lf.linalg.solve(c, d)],
  python: `
    def setup(a, b, c, d):
        normal = lambda x: x.swapaxes(1, 2) @ x + eye(x.shape[1])
        return normal(a), b, normal(c), d

    def run(a, b, c, d):
        first = xp.linalg.solve(a, b)
        if traced:
            # Two batched solves that XLA runs side by side can deadlock its pool of threads.
            c = xp.where(xp.isnan(first[0, 0, 0]), xp.nan, c)
        return first, xp.linalg.solve(c, d)`,
});

/** The neo-Hookean stress of each element of a solid, from its 3 by 3 deformation. The size is the number of elements. */
export const stress = program({
  name: 'stress',
  sizes: { gpu: 2 ** 19, cpu: 100_000, tiny: 10 },
  inputs: (count) => [input([count, 3, 3], -1 / 8, 1 / 4)],
  linfuse: (lf) => (gradients) => {
    const f = gradients.add(lf.eye(3));
    const dilation = lf.linalg.det(f).log().reshape([-1, 1, 1]);
    const piola = f.add(lf.linalg.inv(f).swapAxes(1, 2).mul(dilation.mul(1.5).sub(1)));
    return piola.matmul(f.swapAxes(1, 2));
  },
  python: `
    def run(gradients):
        f = gradients + eye(3)
        dilation = xp.log(xp.linalg.det(f)).reshape(-1, 1, 1)
        piola = f + xp.linalg.inv(f).swapaxes(1, 2) * (dilation * 1.5 - 1)
        return piola @ f.swapaxes(1, 2)`,
});
