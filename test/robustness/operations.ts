// A use of each library, on operands of any size, for the tests that repeat, interrupt or abandon work.
import * as lf from '../../src/index.ts';

const { linalg, fft, sparse, geometry } = lf;

export interface Operands {
  readonly n: number;
  /** Symmetric and positive definite, `[n, n]`. */
  readonly A: lf.Tensor;
  /** Its three middle diagonals. */
  readonly S: lf.sparse.SparseMatrix;
  readonly x: lf.Tensor;
  /** `n` of them, below `n`. */
  readonly indices: lf.Tensor;
}

/** `n` is at least 3. Each is made at first use, and belongs to no other call. */
export function operandsOf(n: number): Operands {
  const element = (i: number, j: number): number => (i === j ? 4 + i / n : 1 / (1 + (i - j) ** 2));
  const listed = (length: number, value: (i: number) => number): Float32Array =>
    new Float32Array(length).map((_, i) => value(i));
  let [A, S, x, indices]: [lf.Tensor?, lf.sparse.SparseMatrix?, lf.Tensor?, lf.Tensor?] = [];
  return {
    n,
    get A() {
      return (A ??= lf.tensor(
        listed(n * n, (at) => element(Math.floor(at / n), at % n)),
        { shape: [n, n] },
      ));
    },
    get S() {
      return (S ??= sparse.diags(
        [listed(n - 1, () => 0.5), listed(n, (i) => element(i, i)), listed(n - 1, () => 0.5)],
        [-1, 0, 1],
      ));
    },
    get x() {
      return (x ??= lf.tensor(listed(n, (i) => ((i * i + 3 * i) % 11) / 4 - 1.125)));
    },
    get indices() {
      return (indices ??= lf.tensor(Int32Array.from(listed(n, (i) => (i * i) % n))));
    },
  };
}

export type Operation = (operands: Operands) => lf.Tensor | Promise<lf.Tensor>;

const loss = (w: lf.Tensor, A: lf.Tensor): lf.Tensor => A.matmul(w).tanh().square().mean();
const descend = lf.jit((w: lf.Tensor, A: lf.Tensor) => w.sub(lf.grad(loss)(w, A).mul(0.1)));
const decay = lf.formula('a * exp(-b * t)');

/** Defined anew at each use, as a careless loop would. */
function mirrored(x: lf.Tensor, debug = false): lf.Tensor {
  const last = x.size - 1;
  const kernel = lf.defineKernel(
    { inputs: { from: 'float32' }, outputs: { to: 'float32' }, scalars: { n: 'int32' } },
    (k, { from, to, n }) => {
      const i = k.globalId(0);
      k.if(i.lt(n), () => to.set(i, from.get(i.neg().add(last))));
    },
  );
  return kernel({ from: x, n: x.size }, { range: [x.size], shapes: { to: [x.size] }, debug }).to;
}

function strip({ A, n }: Operands): lf.geometry.Mesh {
  const faces = lf.tensor(
    Array.from({ length: n - 2 }, (_, i) => [i, i + 1, i + 2]),
    { dtype: 'int32' },
  );
  return { vertices: A.slice(':, :3'), faces } as lf.geometry.Mesh;
}

/** Each takes a few launches. */
export const lightOperations: Record<string, Operation> = {
  elementwise: ({ x, n }) => x.mul(n).add(x).tanh(),
  softmax: ({ A }) => A.softmax(),
  matmul: ({ A }) => A.matmul(A.T).sum(0),
  update: ({ A, x }) => A.clone().at(1).addAssign(x).row(1),
  einsum: ({ A, x }) => lf.einsum('ij,j,i->i', A, x, x),
  cumsum: ({ x }) => x.cumsum(),
  sort: ({ x }) => x.sort(),
  argsort: ({ A }) => A.argsort(0),
  topK: ({ x }) => x.topK(2).values,
  quantile: ({ x }) => x.quantile([0.25, 0.5]),
  searchSorted: ({ x }) => x.sort().searchSorted(x),
  scatterAdd: ({ x, indices }) => x.scatterAdd(indices, x),
  bincount: ({ x, indices, n }) => indices.bincount({ length: n, weights: x }),
  histogram: ({ x }) => x.histogram({ bins: 4, weights: x }).counts,
  repeat: ({ x, n }) => x.repeat(Array.from({ length: n }, (_, i) => i % 3)),
  interp: ({ x }) => x.interp(x.sort(), x),
  cov: ({ A }) => A.cov(),
  fft: ({ x }) => fft.fft(x).abs(),
  'sparse product': ({ S, x }) => S.matmul(x).add(x),
  'sparse triangle': ({ S, x }) => sparse.solveTriangular(S, x, { lower: true }),
  grad: ({ x, A }) => lf.grad(loss)(x, A),
  jit: ({ x, A }) => descend(x, A),
  formula: ({ x, n }) => decay({ a: n, b: 0.5, t: x }),
  solve: ({ A, x }) => linalg.solve(A, x),
  cholesky: ({ A }) => linalg.cholesky(A),
};

export const heavyOperations: Record<string, Operation> = {
  compress: ({ x }) => x.compress(x.gt(0)),
  index: ({ A, x, indices }) => A.index(x.gt(0)).index(':', indices),
  nonzero: ({ x }) => x.gt(0).nonzero()[0],
  unique: ({ x }) => x.uniqueAll().inverseIndices,
  'repeat by a tensor': ({ x, indices }) => x.neg().repeat(indices.mod(3)),
  'gradient without NaN': ({ x }) => lf.grad((y: lf.Tensor) => y.sqrt().std({ skipNaN: true }))(x),
  permutation: ({ x, n }) => x.take(lf.random.permutation(n, { seed: 1 })),
  'gradient of scans': ({ x }) => lf.grad((y: lf.Tensor) => y.sort().cumprod().cumsum().sum())(x),
  'gradient of take': ({ x, indices }) => lf.grad((y: lf.Tensor) => y.take(indices).square().sum())(x),
  'gradient of a sparse solve': ({ S, x }) =>
    lf.grad((y: lf.Tensor) => sparse.solveTriangular(S, S.matmul(y), { lower: true }).square().sum())(x),
  hessian: ({ x, A }) => lf.hessian(loss)(x, A),
  'a new jit': ({ x, A }) => lf.jit((y: lf.Tensor) => A.matmul(y).cumsum())(x),
  'a new formula': ({ x, n }) => lf.formula(`x ^ 2 * ${n}`).derivative('x')({ x }),
  'a new operator': ({ x }) => lf.defineOperator('scaled', (t) => t.mul(x.size))(x),
  'a new kernel': ({ x }) => mirrored(x),
  'a new kernel with checks': ({ x }) => mirrored(x, true),
  'histogram with edges': ({ x }) => x.histogram(x.sort()).counts,
  'gradient of solve': ({ A, x }) =>
    lf.grad((M: lf.Tensor) => linalg.solve(M, x).sum().add(linalg.cholesky(M).sum()))(A),
  'gradient of spectra': ({ A }) => lf.grad((M: lf.Tensor) => linalg.svdvals(M).sum().add(linalg.eigvalsh(M).max()))(A),
  nmf: async ({ A }) => (await linalg.nmf(A, 2, { maxIterations: 3, seed: 1, check: false })).w,
  adam: ({ x }) => {
    const w = x.clone();
    lf.optimize.adam(w).step(x);
    return w;
  },
  irfft: ({ x, n }) => fft.irfft(fft.rfft(x), { n }),
  'complex solve': ({ A, x }) => linalg.solve(lf.complex(A, x), x).sin().cumsum().abs(),
  fft2: ({ A }) => fft.fft2(A).re,
  convolve: ({ A }) => lf.convolve(A.flatten(), A.flatten()),
  'gradient of convolve': ({ A, x }) => lf.grad((y: lf.Tensor) => lf.convolve(A.flatten(), y).square().sum())(x),
  toeplitz: ({ x }) => linalg.toeplitz(x).matmul(x),
  vandermonde: ({ x }) => linalg.vandermonde(x.div(2)).matmul(x),
  inv: ({ A }) => linalg.inv(A),
  det: ({ A }) => linalg.det(A.div(4)),
  lu: ({ A }) => linalg.lu(A).u,
  solveTriangular: ({ A, x }) => linalg.solveTriangular(A, x, { lower: true }),
  qr: ({ A }) => linalg.qr(A).q,
  svd: ({ A }) => linalg.svd(A).u,
  eigh: ({ A }) => linalg.eigh(A).vectors,
  eig: ({ A }) => linalg.eig(A).values.re,
  lstsq: ({ A, x }) => linalg.lstsq(A.slice(':, :2'), x).x,
  pinv: ({ A }) => linalg.pinv(A),
  cond: ({ A }) => linalg.cond(A),
  expm: ({ A }) => linalg.expm(A),
  matrixPower: ({ A }) => linalg.matrixPower(A, -2),
  cg: async ({ S, x }) => (await sparse.cg(S, x, { preconditioner: 'ichol' })).x,
  bicgstab: async ({ S, x }) => (await sparse.bicgstab(S, x, { preconditioner: 'amg' })).x,
  gmres: async ({ A, x }) => (await sparse.gmres((y: lf.Tensor) => A.matmul(y), x)).x,
  eigsh: async ({ S }) => (await sparse.eigsh(S, { k: 1 })).values,
  leastSquares: async ({ x }) => (await lf.optimize.leastSquares((w: lf.Tensor) => x.mul(w).sub(x.tanh()), [1])).x,
  octree: (operands) => new geometry.Octree(strip(operands)).nearest(operands.A.slice(':, -3:')).distance,
};

export const operations: Record<string, Operation> = { ...lightOperations, ...heavyOperations };
