// Conjugate gradients on the 5-point Poisson matrix of a square grid.
// A call is a whole solve of a fixed number of iterations, with its start and its true residual.
import { input } from '../inputs.js';
import { hasFloat64 } from '../peers.js';
import { target } from '../targets.js';

const common = {
  dtype: 'float64',
  inputs: (side) => [input([side * side])],
  // Too few to converge, so that every contestant makes them all.
  iterations: (side) => Math.min(2 * side, 300),
  runsOn: hasFloat64,

  scipy: `
    import inspect
    import scipy.sparse as sparse

    def prepare(task, _b):
        line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(task["size"],) * 2, dtype=task["dtype"])
        matrix = sparse.csr_matrix(sparse.kronsum(line, line))
        matrix.eliminate_zeros()
        matrix = scipy("sparse").csr_matrix(matrix)
        cg = scipy("sparse.linalg").cg
        # Both libraries have renamed the relative tolerance.
        relative = "rtol" if "rtol" in inspect.signature(cg).parameters else "tol"
        return lambda b: cg(matrix, b, maxiter=task["iterations"], atol=0.0, **{relative: 0.0})[0]`,

  linfuse({ sparse }, { size, dtype, iterations }) {
    const line = sparse.diags([-1, 2, -1], [-1, 0, 1], { shape: [size, size], dtype });
    const identity = sparse.eye(size, { dtype });
    const A = sparse.kron(line, identity).add(sparse.kron(identity, line));
    return async (b) => (await sparse.cg(A, b, { tolerance: 0, maxIterations: iterations, check: false })).x;
  },
};

export const cgs = [
  {
    ...common,
    name: 'cg',
    sizes: { gpu: 1024, cpu: 512, tiny: 32 },
    targets: [...target('cuda', 4, 'cupy'), ...target('cpu', 1.5, 'scipy')],
  },
  {
    ...common,
    name: 'cg-small',
    sizes: { gpu: 128, cpu: 128, tiny: 16 },
    targets: target('cuda', 10, 'cupy'),
    small: true,
  },
];
