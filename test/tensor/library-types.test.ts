// The type that each library computes in and returns, for each type of operand.
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { holds, refuses, suiteOnCpu } from './on-cpu.ts';

const test = suiteOnCpu('types in the libraries');
const { linalg, sparse, geometry, fft, optimize } = lf;

const rows = [
  [4, 0],
  [0, 16],
];
const triangle = [
  [0, 0, 0],
  [4, 0, 0],
  [0, 4, 0],
];
const workingTypes: [lf.DType, lf.FloatType][] = [
  ['int8', 'float64'],
  ['uint16', 'float64'],
  ['int32', 'float64'],
  ['int64', 'float64'],
  ['uint64', 'float64'],
  ['float16', 'float32'],
  ['bfloat16', 'float32'],
  ['float32', 'float32'],
  ['float64', 'float64'],
];

/** `make` gives an operand its type. Every other operand is plain numbers. */
type Use = (make: (values: lf.TensorLike) => lf.TensorLike) => lf.Tensor | Promise<lf.Tensor>;

const uses: Record<string, [Use, number[]]> = {
  solve: [(make) => linalg.solve(make(rows), [2, 4]), [0.5, 0.25]],
  'solve, by the right side': [(make) => linalg.solve(rows, make([2, 4])), [0.5, 0.25]],
  inv: [(make) => linalg.inv(make(rows)).diagonal(), [0.25, 0.0625]],
  det: [(make) => linalg.det(make(rows)), [64]],
  cholesky: [(make) => linalg.cholesky(make(rows)).diagonal(), [2, 4]],
  lu: [(make) => linalg.lu(make(rows)).u.diagonal(), [4, 16]],
  qr: [(make) => linalg.qr(make(rows)).r.diagonal().abs(), [4, 16]],
  svdvals: [(make) => linalg.svdvals(make(rows)), [16, 4]],
  eigvalsh: [(make) => linalg.eigvalsh(make(rows)), [4, 16]],
  lstsq: [(make) => linalg.lstsq(make(rows), [2, 4]).x, [0.5, 0.25]],
  fromDense: [(make) => sparse.fromDense(make(rows)).matmul([1, 2]), [4, 32]],
  fromTriplets: [(make) => sparse.fromTriplets([0, 1], [1, 0], make([3, 5])).matmul([1, 2]), [6, 5]],
  diags: [(make) => sparse.diags([make([3, 5]), 1], [0, 1]).matmul([1, 2]), [5, 10]],
  kron: [(make) => sparse.kron([[2]], make(rows)).diagonal(), [8, 32]],
  cg: [async (make) => (await sparse.cg(make(rows), [4, 0])).x, [1, 0]],
  'cg of a function': [async (make) => (await sparse.cg((x) => x.mul(make([4, 2])), [4, 0])).x, [1, 0]],
  preconditioner: [(make) => sparse.preconditioner(make(rows), 'jacobi').apply([2, 4]), [0.5, 0.25]],
  nearest: [
    (make) => new geometry.Octree({ vertices: make(triangle), faces: [0, 1, 2] }).nearest([1, 1, 2]).distance,
    [2],
  ],
  quaternion: [(make) => geometry.quaternion.multiply(make([0, 2, 0, 0]), [0, 0, 1, 0]), [0, 0, 0, 2]],
  leastSquares: [
    async (make) => (await optimize.leastSquares((p: lf.Tensor) => p.sub(make([2, 4])), [2, 4])).x,
    [2, 4],
  ],
};

async function check(name: string, result: lf.Tensor | Promise<lf.Tensor>, dtype: lf.FloatType): Promise<void> {
  const found = (await result).flatten();
  assert.equal([found.dtype, found.toArray()], [dtype, uses[name][1]], name);
}

test('plain numbers alone compute in float64', async () => {
  for (const [name, [use]] of Object.entries(uses))
    await check(
      name,
      use((values) => values),
      'float64',
    );
  assert.equal([sparse.eye(2).dtype, fft.fftfreq(2).dtype, fft.rfft([1, 2]).re.dtype], Array(3).fill('float64'));
});

for (const [dtype, working] of workingTypes) {
  test(`${dtype} beside plain numbers computes in ${working}`, async () => {
    for (const [name, [use]] of Object.entries(uses))
      await check(
        name,
        use((values) => lf.tensor(values, { dtype })),
        working,
      );
  });
}

test('complex input is refused where it has no meaning', async () => {
  for (const [name, [use]] of Object.entries(uses)) {
    if (/^(solve|inv|leastSquares)/.test(name)) continue;
    const attempt = async (): Promise<lf.Tensor> => use((values) => lf.tensor(values, { dtype: 'complex64' }));
    const outcome = await attempt().then(() => 'no error', String);
    assert.match(outcome, /^DTypeError: .*takes real values, not complex/, `${name}: ${outcome}`);
  }
  const S = sparse.eye(2);
  refuses(() => S.mul(lf.ones([2], { dtype: 'complex128' })), lf.DTypeError, /^mul: it takes real values/);
  refuses(
    () => lf.maxPool2d(lf.ones([2, 2], { dtype: 'complex64' }), 2),
    lf.DTypeError,
    /^maxPool2d: it takes real values/,
  );
});

test('a float32 matrix stays so beside integers, halves and weak floats', async () => {
  const S = sparse.fromDense(rows, { dtype: 'float32' });
  const operands = [
    lf.where([true, false], 2, 4),
    ...(['int64', 'uint8', 'float16'] as const).map((dtype) => lf.tensor([2, 4], { dtype })),
  ];
  for (const x of operands) {
    holds(S.matmul(x), [8, 64], 'float32');
    holds(S.mul(x).diagonal(), [8, 64], 'float32');
    holds(sparse.solveTriangular(S, x), [0.5, 0.25], 'float32');
    holds(linalg.solve(S.toDense(), x), [0.5, 0.25], 'float32');
    holds((await sparse.cg(S, x, { preconditioner: 'jacobi' })).x, [0.5, 0.25], 'float32');
  }
});

test('every integer type serves for indices, faces and labels', () => {
  for (const dtype of ['int8', 'uint8', 'int16', 'uint32', 'int64', 'uint64'] as const) {
    const indices = (...values: number[]): lf.Tensor => lf.tensor(values, { dtype });
    const S = sparse.fromTriplets(indices(0, 1), indices(1, 0), [3, 5]);
    holds(S.take(indices(1)).toDense(), [[5, 0]]);
    holds(S.permute(indices(1, 0)).row(0), [0, 5]);
    holds(sparse.fromCsr(indices(0, 1), indices(1), [7]).row(0), [0, 7]);
    holds(new geometry.Octree({ vertices: triangle, faces: indices(0, 1, 2) }).nearest([1, 1, 2]).distance, 2);
    holds(lf.oneHot(indices(1), 2), [[0, 1]]);
    holds(lf.grad((x: lf.Tensor) => x.take(indices(1, 1)).sum())([1, 2]), [0, 2]);
  }
  refuses(() => sparse.eye(2).take(BigInt64Array.of(2n ** 32n)), lf.IndexError, /4294967296/);
});

test('a plain number that is differentiated by takes the float type beside it', () => {
  const x = lf.tensor(Float32Array.of(1, 2));
  const { w, b } = lf.grad((p: { w: lf.Tensor; b: lf.Tensor }) => p.w.mul(p.b).sum())({ w: x, b: 0.5 });
  holds(w, [0.5, 0.5], 'float32');
  holds(b, 3, 'float32');
  holds(lf.valueAndGrad((a: lf.Tensor) => x.mul(a).sum())(0.5)[0], 1.5, 'float32');
  holds(lf.grad((a: lf.Tensor) => a.square())(0.1), 0.2, 'float64');
});

test('a formula follows the rules of the functions that it calls', () => {
  const x = lf.tensor(Float32Array.of(1, 2));
  holds(lf.math`[0.1, 0.2] * 2`, [0.2, 0.4], 'float64');
  holds(lf.math`${x} * sum([1, 2]) / sqrt(4)`, [1.5, 3], 'float32');
  holds(lf.math`${x} + ones([2])`, [2, 3], 'float64');
  holds(lf.formula('sum(3 * x)').derivative('x')({ x }), 6, 'float32');
});

test("an optimiser's state has its parameters' type, and is float32 for half floats", () => {
  for (const [dtype, working] of workingTypes.filter(([given]) => given.includes('float'))) {
    const w = lf.ones([2], { dtype });
    const adam = optimize.adam(w);
    // The square of this slope is below the least float16. Adam's first step is the rate, whatever the slope.
    adam.step([2 ** -14, -(2 ** -14)], { rate: lf.tensor(0.25) });
    const state = adam.state();
    assert.equal([w.dtype, state['adam.mean'].dtype, state['adam.square'].dtype], [dtype, working, working]);
    assert.ok(w.sub([0.75, 1.25]).abs().max().item() < 1e-4, `${dtype}: ${w}`);
  }
});

test('pooling keeps a half float, whose mean it takes in float32, and makes float64 of integers', () => {
  holds(lf.avgPool2d(lf.full([2, 2], 60000, { dtype: 'float16' }), 2), [[60000]], 'float16');
  holds(lf.avgPool2d(lf.tensor([[1, 2]], { dtype: 'uint8' }), [1, 2]), [[1.5]], 'float64');
});

test.run();
