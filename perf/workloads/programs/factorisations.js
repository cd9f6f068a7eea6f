// Textbook algorithms whose slices grow or shrink at each turn. A traced loop has fixed shapes, so JAX masks instead.
// The size is the number of turns.
import { program } from './program.js';

/** QR of a tall matrix by modified Gram-Schmidt. */
export const gramSchmidt = program({
  name: 'gram-schmidt',
  sizes: { gpu: 384, cpu: 200, tiny: 6 },
  inputs: (n) => [[Math.max(4 * n, Math.round(n ** 2 / 16)), n]],
  linfuse:
    (lf, { size }) =>
    (a) => {
      const [q, r] = [a.clone(), lf.zeros([size, size])];
      for (let j = 0; j < size; j++) {
        const later = `${j + 1}:`;
        r.at(j, j).assign(q.col(j).norm());
        q.at(':', j).divAssign(r.slice(j, j));
        r.at(j, later).assign(q.col(j).matmul(q.slice(':', later)));
        q.at(':', later).subAssign(lf.outer(q.col(j), r.slice(j, later)));
      }
      return [q, r];
    },
  python: `
    def sliced(j, state):
        q, r = state
        r[j, j] = xp.linalg.norm(q[:, j])
        q[:, j] /= r[j, j]
        if j + 1 < size:
            r[j, j + 1 :] = q[:, j] @ q[:, j + 1 :]
            q[:, j + 1 :] -= xp.outer(q[:, j], r[j, j + 1 :])
        return q, r

    def masked(j, state):
        q, r = state
        length = xp.linalg.norm(q[:, j])
        column = q[:, j] / length
        row = xp.where(xp.arange(size) > j, column @ q, 0)
        return at(q - xp.outer(column, row))[:, j].set(column), at(r)[j].set(at(row)[j].set(length))

    def run(a):
        return fori_loop(0, size, masked if traced else sliced, (copy(a), zeros((size, size))))`,
});

/** Gaussian elimination with no pivoting, by updates of rank one. */
export const luByLoop = program({
  name: 'lu-loop',
  sizes: { gpu: 1024, cpu: 500, tiny: 7 },
  inputs: (n) => [[n, n]],
  setup:
    (lf, { size }) =>
    (a) => [a.add(lf.eye(size).mul(size))],
  linfuse:
    (lf, { size }) =>
    (matrix) => {
      const a = matrix.clone();
      for (let k = 0; k < size - 1; k++) {
        const rest = `${k + 1}:`;
        a.at(rest, k).divAssign(a.slice(k, k));
        a.at(rest, rest).subAssign(lf.outer(a.slice(rest, k), a.slice(k, rest)));
      }
      return [a.tril(-1), a.triu()];
    },
  python: `
    def setup(a):
        return [a + eye(size) * size]

    def sliced(k, a):
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= xp.outer(a[k + 1 :, k], a[k, k + 1 :])
        return a

    def masked(k, a):
        rest = xp.arange(size) > k
        column = xp.where(rest, a[:, k] / a[k, k], a[:, k])
        return at(a - xp.outer(xp.where(rest, column, 0), xp.where(rest, a[k], 0)))[:, k].set(column)

    def run(matrix):
        a = fori_loop(0, size - 1, masked if traced else sliced, copy(matrix))
        return xp.tril(a, -1), xp.triu(a)`,
});

/** Cholesky's factor, a column at a time, each from a product with the columns before it. */
export const choleskyByLoop = program({
  name: 'cholesky-loop',
  sizes: { gpu: 1024, cpu: 1100, tiny: 7 },
  inputs: (n) => [[n, n]],
  setup:
    (lf, { size }) =>
    (a) => [a.add(a.T).add(lf.eye(size).mul(2 * size))],
  linfuse:
    (lf, { size }) =>
    (a) => {
      const l = lf.zerosLike(a);
      l.at(':', 0).assign(a.col(0).div(a.slice(0, 0).sqrt()));
      for (let j = 1; j < size; j++) {
        const [done, rest] = [`:${j}`, `${j}:`];
        const column = a.slice(rest, j).sub(l.slice(rest, done).matmul(l.slice(j, done)));
        l.at(rest, j).assign(column.div(column.slice(0).sqrt()));
      }
      return l;
    },
  python: `
    def setup(a):
        return [a + a.T + eye(size) * (2 * size)]

    def run(a):
        def sliced(j, l):
            column = a[j:, j] - l[j:, :j] @ l[j, :j]
            return at(l)[j:, j].set(column / xp.sqrt(column[0]))

        def masked(j, l):
            column = a[:, j] - l @ l[j]
            return at(l)[:, j].set(xp.where(xp.arange(size) >= j, column / xp.sqrt(column[j]), 0))

        first = at(xp.zeros_like(a))[:, 0].set(a[:, 0] / xp.sqrt(a[0, 0]))
        return fori_loop(1, size, masked if traced else sliced, first)`,
});

/** The Yule-Walker equations by Durbin's recursion. */
export const durbin = program({
  name: 'durbin',
  sizes: { gpu: 500, cpu: 4000, tiny: 8 },
  inputs: (n) => [[n]],
  // The correlations fall fast enough to make the matrix diagonally dominant.
  setup:
    (lf, { size }) =>
    (noise) => [noise.div(lf.arange(size).add(3).square())],
  linfuse:
    (lf, { size }) =>
    (r) => {
      const y = lf.zerosLike(r);
      let [reflection, error] = [r.slice(0).neg(), 1];
      y.at(0).assign(reflection);
      for (let k = 1; k < size; k++) {
        const known = `:${k}`;
        const reversed = y.slice(known).flip();
        error = lf.sub(1, reflection.square()).mul(error);
        reflection = r.slice(k).add(r.slice(known).matmul(reversed)).neg().div(error);
        y.at(known).addAssign(reversed.mul(reflection));
        y.at(k).assign(reflection);
      }
      return y;
    },
  python: `
    def setup(noise):
        return [noise / (arange(size) + 3) ** 2]

    def sliced(r):
        y = xp.zeros_like(r)
        reflection, error = -r[0], 1
        y[0] = reflection
        for k in range(1, size):
            backwards = y[:k].flip(0) if xp.__name__ == "torch" else y[:k][::-1]
            error = (1 - reflection**2) * error
            reflection = -(r[k] + r[:k] @ backwards) / error
            y[:k] += backwards * reflection
            y[k] = reflection
        return y

    def padded(r):
        def step(k, state):
            y, backwards, error = state
            reflection = -(r[k] + r @ backwards) / error
            shifted = xp.concatenate([reflection[None], (backwards + y * reflection)[:-1]])
            return at(y + backwards * reflection)[k].set(reflection), shifted, (1 - reflection**2) * error

        return fori_loop(0, size, step, (xp.zeros_like(r), xp.zeros_like(r), 1.0))[0]

    run = padded if traced else sliced`,
});
