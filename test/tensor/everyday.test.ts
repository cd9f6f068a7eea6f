// The everyday functions beyond NumPy's values (test/conformance/everyday.test.ts): fusion, range, derivatives, types, errors.
import * as assert from 'uvu/assert';
import { dtypes, isComplex } from '../../src/core/dtype.ts';
import * as lf from '../../src/index.ts';
import { checkDerivatives, drawn } from '../transforms/derivatives/differences.ts';
import { float64, holds, int32, refuses, suiteOnCpu, wrong } from './on-cpu.ts';

const test = suiteOnCpu('everyday functions');
const { DTypeError, IndexError, LinfuseError, ShapeError } = lf;
const float32 = (data: lf.TensorLike): lf.Tensor => lf.tensor(data, { dtype: 'float32' });
const skipNaN = { skipNaN: true };

function near(actual: lf.Tensor, expected: readonly number[]): void {
  const values = Array.from(actual.data());
  assert.is(values.length, expected.length);
  const close = values.every((value, i) => Math.abs(value - expected[i]) <= 1e-6 * Math.abs(expected[i]));
  assert.ok(close, `${values} for ${expected}`);
}

test('they fuse with the work around them', () => {
  const [x, v] = [drawn([64, 48], 1), drawn([48], 2)];
  lf.evaluate(x, v);
  const single: Record<string, () => lf.Tensors> = {
    meshgrid: () => lf.hypot(...lf.meshgrid(v, v)),
    views: () => x.exp().swapAxes(0, 1).moveAxis(0, 1).mT.split(2)[1].unstack()[3].sum(),
    repeat: () => x.exp().repeat(3, 1).sum(1),
    stacks: () => lf.vstack([lf.hstack([x, x.neg()]), lf.hstack([v, v])]).abs(),
    nested: () => lf.tensor([[v.sin(), v.cos()]]).mul(2),
    diff: () => x.diff(2, { prepend: 0 }).abs().max(1),
    gradient: () => x.gradient(0.1, { axis: 1 }).square(),
    trapezoid: () => x.square().trapezoid(v).sqrt(),
    vecdot: () => x.exp().vecdot(v).log(),
    allClose: () => x.exp().allClose(x.add(1)),
    isIn: () => x.round().isIn([0, 1]).countNonzero(1),
    unravelIndex: () => lf.add(...(x.argmax(1).unravelIndex([6, 8]) as [lf.Tensor, lf.Tensor])),
    'mean without NaN': () => x.sqrt().mean(1, skipNaN),
    'std without NaN': () => x.sqrt().std(1, skipNaN),
    'argmax without NaN': () => x.sqrt().argmax(1, skipNaN),
    average: () => x.average(1, { weights: x.abs() }),
  };
  const counts = Object.entries(single).map(([name, build]) => [name, lf.explain(build()).kernels.length] as const);
  assert.equal(
    counts.filter(([, count]) => count !== 1),
    [],
  );
});

test('only a shape that depends on values runs anything at the call', () => {
  const x = drawn([5000], 1);
  lf.evaluate(x);
  const before = lf.stats().launches;
  void [x.cov(x), x.isIn(x), x.repeat(new Int32Array(5000).fill(2)), x.median(skipNaN), lf.triuIndices(100)];
  assert.is(lf.stats().launches, before);
});

test('nothing overflows or underflows on the way to a result that fits', () => {
  const huge = 3e38;
  near(float32([huge, huge, NaN]).mean(skipNaN), [huge]);
  near(float32([huge, -huge, NaN]).std(skipNaN), [huge]);
  near(float32([3e-30, NaN, -3e-30]).std(skipNaN), [3e-30]);
  near(float32([huge, NaN, huge]).median(skipNaN), [huge]);
  near(float32([huge, huge / 2]).average({ weights: [huge, huge] }), [0.75 * huge]);
  near(float32([1e-30, 3e-30]).average({ weights: [1e-30, 1e-30] }), [2e-30]);
  near(float32([-huge, 0, huge]).gradient(4, { axis: 0 }), [huge / 4, huge / 4, huge / 4]);
  near(float32([-huge, huge]).gradient(float32([-huge, huge]), { axis: 0 }), [1, 1]);
  near(float32([huge, huge]).trapezoid({ dx: 0.5 }), [huge / 2]);
  near(float32([0.25, 0.25]).trapezoid(float32([-huge, huge])), [huge / 2]);
  near(float32([huge / 2]).interp([-huge, huge], [-huge, huge]), [huge / 2]);
  near(float32([1e19, -1e19]).tile(50).cov({ ddof: 0 }), [1e38]);
  near(
    float32([1e30, -1e30])
      .cov(float32([1e-30, -1e-30]))
      .slice(0, 1),
    [2],
  );
  near(float32([1e30, 2e30, 4e30]).corrcoef(float32([-1e-30, -2e-30, -4e-30])), [1, -1, -1, 1]);
  near(float32([1e30, -1000]).logAddExp(float32([1e30, -1000])), [1e30, Math.LN2 - 1000]);
});

test('coordinates keep their digits beside values of fewer', () => {
  const [times, values] = [[1700000000000, 1700000001000, 1700000003000], float32([0, 1, 5])];
  const stamps = lf.tensor(times, { dtype: 'int64' });
  for (const x of [times, stamps]) {
    holds(values.trapezoid(x), 6500, 'float32');
    near(values.gradient(x, { axis: 0 }), [1e-3, 4e-3 / 3, 2e-3]);
    holds(lf.interp(1700000002000, x, values), 3, 'float32');
  }
});

test('a position among no values is -1, and a NaN never ties with an infinity', () => {
  const x = float32([
    [NaN, NaN],
    [NaN, Infinity],
    [NaN, -Infinity],
  ]);
  holds(x.argmin(1, skipNaN), [-1, 1, 1]);
  holds(x.argmax(1, skipNaN), [-1, 1, 1]);
  holds(x.any(1, skipNaN), [false, true, true]);
});

test('they have derivatives', () => {
  const [x, y, v, w] = [drawn([3, 5], 1), drawn([3, 5], 2), drawn([5], 3), drawn([5], 4, 0.5, 2)];
  const holed = (a: lf.Tensor): lf.Tensor => lf.where(lf.eye(3, { columns: 5, dtype: 'bool' }), NaN, a);
  const cases: Record<string, [(...args: lf.Tensor[]) => lf.Tensor, ...lf.Tensor[]]> = {
    repeat: [(a) => a.repeat([2, 0, 1], 0).repeat(2, 1).sin(), x],
    nested: [
      (a, b) =>
        lf.tensor([
          [a.row(0), b],
          [b.sin(), [1, 2, 3, 4, 5]],
        ]),
      x,
      v,
    ],
    tensordot: [(a, b) => a.tensordot(b, [0, 0]).vecdot(b.row(0)), x, y],
    unique: [(a) => lf.concat([a.unique(), a.uniqueAll().values]).sin(), x],
    diff: [(a, b) => a.diff(2, { axis: 0, append: b }).sin(), x, y],
    gradient: [(a, b) => a.gradient(b.cumsum(), { axis: 1, edgeOrder: 2 }), x, w],
    trapezoid: [(a, b) => a.trapezoid(b), x, v],
    interp: [(a, b, c) => a.mul(4).add(4).interp(b.cumsum(), c), x, w, v],
    average: [(a, b) => a.average(1, { weights: b }), x, w],
    cov: [(a, b) => a.cov({ aWeights: b }), x, w],
    corrcoef: [(a) => a.corrcoef(), x],
    quantile: [(a) => holed(a).quantile([0.3, 0.9], 1, skipNaN), x],
  };
  for (const name of ['sum', 'prod', 'max', 'mean', 'variance', 'std', 'median'] as const) {
    cases[name] = [(a) => holed(a)[name](1, skipNaN), x];
  }
  for (const [name, [fn, ...args]] of Object.entries(cases)) checkDerivatives(name, fn, args);
  const slopes = lf.grad((a: lf.Tensor) => a.std(1, skipNaN).sum(skipNaN))(
    float64([
      [1, NaN, 3],
      [NaN, NaN, NaN],
    ]),
  );
  near(slopes, [-0.5, 0, 0.5, 0, 0, 0]);
});

test('they keep every real type, and round a half float once', () => {
  for (const dtype of dtypes.filter((type) => type !== 'bool' && !isComplex(type))) {
    const x = lf.tensor([3, 1, 3, 7, 1, 3], { dtype });
    const { values, counts, inverseIndices } = x.uniqueAll();
    holds(values, [1, 3, 7], dtype);
    holds(counts, [2, 3, 1], 'int32');
    holds(values.take(inverseIndices), x.toArray());
    holds(x.tile(4).isIn(x.slice('2:4').tile(9)).slice(':6'), [true, false, true, true, false, true]);
    holds(x.sort().diff(), [0, 2, 0, 0, 4], dtype);
    holds(x.vecdot(x), 78, dtype);
    holds(values.repeat(counts), [1, 1, 3, 3, 3, 7], dtype);
    const float = x.sqrt().dtype;
    holds(x.trapezoid(), 15, float);
    holds(x.cov({ ddof: 0 }), 4, float);
    holds(x.average({ weights: x.eq(3) }), 3, float);
    holds(x.median(skipNaN), 3, float);
    holds(x.interp([0, 8], [0, 2]), [0.75, 0.25, 0.75, 1.75, 0.25, 0.75], float);
  }
  holds(lf.full([4096], 100, { dtype: 'float16' }).average({ weights: lf.ones([4096], { dtype: 'float16' }) }), 100);
  holds(lf.tensor([1, 2], { dtype: 'float16' }).average({ weights: float32([2, 1]) }), Math.fround(4 / 3), 'float32');
  const long = lf.tensor([2n ** 64n - 1n, 2n ** 62n + 1n, 2n ** 62n]);
  holds(long.isIn(lf.tensor([-1n, 2n ** 62n])), [false, false, true]);
  holds(lf.tensor([2n ** 62n + 1n, 2n ** 62n]).isIn([2n ** 62n + 1n]), [true, false]);
});

test('arange takes bigints, and keeps all their digits', () => {
  const listed = (x: lf.Tensor): bigint[] => Array.from(x.data() as unknown as BigInt64Array);
  assert.equal(
    listed(lf.arange(2n ** 62n + 1n, 2n ** 62n + 6n, 2)),
    [1n, 3n, 5n].map((i) => 2n ** 62n + i),
  );
  assert.equal(listed(lf.arange(2n ** 64n - 1n, 0, -(2n ** 63n), { dtype: 'uint64' })), [
    2n ** 64n - 1n,
    2n ** 63n - 1n,
  ]);
  holds(lf.arange(3n, { dtype: 'int8' }), [0, 1, 2], 'int8');
  holds(lf.arange(1n, 2n, 0.5), [1, 1.5]);
  holds(lf.arange(1n, 0n), []);
  refuses(() => lf.arange(2n ** 63n - 1n, 2n ** 63n + 1n), DTypeError, /9223372036854775808 does not fit in int64/);
});

test('the offset of a diagonal may be a bigint', () => {
  const square = lf.ones([2, 2]);
  holds(lf.eye(1, { columns: 2, offset: 1n }), [[0, 1]]);
  holds(lf.eye(2, { offset: 2n ** 70n + 1n }).any(), false);
  holds(square.triu(-(2n ** 70n)).all(), true);
  holds(square.trace(-1n), 1);
  holds(square.diagonal(2n ** 70n), []);
});

test('a NaN keeps its sign, also alone, and only copySign passes it on', () => {
  const [negative] = new Float64Array(BigUint64Array.of(0xfff8n << 48n).buffer);
  for (const dtype of ['float32', 'float64'] as const) {
    for (const shape of [[], [1]]) {
      const [plus, minus] = [NaN, negative].map((value) => lf.tensor(shape.length ? [value] : value, { dtype }));
      const signs = [plus, minus, plus.neg(), minus.neg(), minus.abs()].map((x) => x.signBit().item());
      assert.equal(signs, [false, true, true, false, false], `${dtype} [${shape}]`);
      assert.is(lf.copySign(2, minus).item(), -2);
      assert.ok(Object.is(lf.complex(-Infinity, minus).exp().im.item(), 0));
    }
  }
});

test('linspace takes complex ends', () => {
  const line = lf.linspace(1, { re: 3, im: -1 }, 3, { dtype: 'complex64' });
  holds(
    line,
    [
      { re: 1, im: 0 },
      { re: 2, im: -0.5 },
      { re: 3, im: -1 },
    ],
    'complex64',
  );
});

test('rank and pinv take a cutoff for each matrix', () => {
  const batch = lf.diag(float64([4, 0.5])).broadcastTo([2, 2, 2]);
  const rcond = float64([0.1, 0.2]);
  holds(lf.linalg.rank(batch, { rcond }), [2, 1]);
  holds(lf.linalg.pinv(batch, { rcond }).diagonal(0, 1, 2), [
    [0.25, 2],
    [0.25, 0],
  ]);
  const slopes = lf.grad((a: lf.Tensor) => lf.linalg.pinv(a, { rcond }).trace(0, 1, 2).sum())(batch);
  near(slopes.diagonal(0, 1, 2), [-1 / 16, -4, -1 / 16, 0]);
});

test('nextAfter steps through every half float', () => {
  for (const [dtype, infinity] of [
    ['float16', 0x7c00],
    ['bfloat16', 0x7f80],
  ] as const) {
    const bits = lf.arange(infinity + 1, { dtype: 'uint16' });
    for (const [sign, far] of [
      [0, Infinity],
      [0x8000, -Infinity],
    ]) {
      const [inner, outer] = [bits.slice(':-1').add(sign), bits.slice('1:').add(sign)];
      holds(inner.bitcast(dtype).nextAfter(far).bitcast('uint16').arrayEqual(outer), true);
      holds(outer.bitcast(dtype).nextAfter(-far).bitcast('uint16').arrayEqual(inner), true);
    }
    holds(lf.tensor([1, NaN, 2], { dtype }).nextAfter([1, 1, NaN]), [1, NaN, NaN], dtype);
  }
});

test('types describe themselves', () => {
  assert.equal(lf.finfo('complex128'), {
    dtype: 'float64',
    bits: 64,
    eps: Number.EPSILON,
    max: Number.MAX_VALUE,
    min: -Number.MAX_VALUE,
    smallestNormal: 2.2250738585072014e-308,
  });
  assert.is(lf.finfo(lf.zeros([1], { dtype: 'float16' })).max, 65504);
  assert.equal(lf.iinfo('int8'), { dtype: 'int8', bits: 8, min: -128, max: 127 });
  assert.equal(lf.iinfo('int64'), { dtype: 'int64', bits: 64, min: -(2n ** 63n), max: 2n ** 63n - 1n });
  assert.is(lf.iinfo('uint64').max, 18446744073709551615n);
  const safe = (from: lf.DType): string => dtypes.filter((to) => lf.canCast(from, to)).join(' ');
  assert.is(safe('uint8'), dtypes.filter((to) => to !== 'bool' && to !== 'int8').join(' '));
  assert.is(safe('int16'), 'int16 int32 int64 float32 float64 complex64 complex128');
  assert.is(safe('uint64'), 'uint64 float64 complex128');
  assert.is(safe('float16'), 'float16 float32 float64 complex64 complex128');
  assert.is(safe('float64'), 'float64 complex128');
  assert.is(lf.resultType('int8', lf.zeros([], { dtype: 'uint8' }), 1000), 'int16');
  assert.is(lf.resultType('float64', 'complex64'), 'complex128');
  assert.is(lf.resultType(0.5, 'float16', true), 'float16');
  assert.equal(
    dtypes.filter((dtype) => lf.isDType(dtype, ['bool', 'complex floating', 'unsigned integer'])),
    ['bool', 'uint8', 'uint16', 'uint32', 'uint64', 'complex64', 'complex128'],
  );
  assert.equal(lf.broadcastShapes([5, 1], 3, [2, 1, 1]), [2, 5, 3]);
  assert.equal(lf.empty([2, 0]).shape, [2, 0]);
  holds(lf.emptyLike(int32([1, 2])).assign(3), [3, 3], 'int32');
});

test('formulas call them', () => {
  const x = float64([1, 4, NaN, 9]);
  holds(lf.math`sum(diff(${x}), skipNaN = true) + trapezoid(repeat(2, 3), dx = 0.5)`, 5);
  refuses(() => lf.formula('sum(x, skipNaN = true)').derivative('x'), LinfuseError, /use grad/);
  holds(lf.formula('vecdot(x, repeat(x, 1))').derivative('x')({ x: float64([1, 2]) }), 6);
  holds(lf.math`[[min(${x}, skipNaN = true), 0]]`, [[1, 0]]);
  assert.is(
    String(
      lf
        .formula('logAddExp(x, 0)')
        .derivative('x')({ x: float64(0) })
        .item(),
    ),
    '0.5',
  );
});

test('bad arguments are refused, with the cause', () => {
  const [v, m] = [
    float32([1, 2, 3]),
    float32([
      [1, 2, 3],
      [4, 5, 6],
    ]),
  ];
  const cyclic: unknown[] = [v];
  cyclic.push(cyclic);
  refuses(() => lf.tensor([v, [1, 2]]), ShapeError, /ragged: the part at \[1\] has shape \[2\]/);
  refuses(() => lf.tensor(wrong(cyclic)), ShapeError, /past the limit of 8/);
  refuses(() => m.moveAxis([0, 1], 0), ShapeError, /do not pair/);
  refuses(() => v.mT, ShapeError, /two axes or more/);
  refuses(() => m.mT.assign(0), LinfuseError, /view made by \.mT/);
  refuses(() => v.split(2), ShapeError, /does not make 2 equal parts/);
  refuses(() => v.repeat([1, -1, 2]), ShapeError, /from 0 up, not -1/);
  refuses(() => v.repeat(int32([1, -1, 2])), ShapeError, /from 0 up, not -1/);
  refuses(() => v.repeat(int32([2 ** 31 - 1, 2 ** 31 - 1, 4])), ShapeError, /past the limit/);
  refuses(() => v.repeat(v), DTypeError, /counts are integers/);
  refuses(() => v.repeat([1, 2]), ShapeError, /a vector of 3/);
  refuses(() => lf.jit((n: lf.Tensor) => v.repeat(n))(2), LinfuseError, /static/);
  refuses(() => lf.jit((x: lf.Tensor) => x.unique())(v), LinfuseError, /^unique: under jit/);
  refuses(() => m.tensordot(m, 1), ShapeError, /do not fit/);
  refuses(() => m.vecdot([1]), ShapeError, /vectors of 3 against 1/);
  refuses(() => v.diff(1, wrong({ n: 2 })), LinfuseError, /no option "n"/);
  refuses(() => m.gradient({ edgeOrder: 2 }), ShapeError, /needs 3 elements/);
  refuses(() => m.gradient(v), ShapeError, /a spacing for each of 2 axes/);
  refuses(() => v.trapezoid(0.1), ShapeError, /pass \{ dx \}/);
  refuses(() => v.interp(v, [1, 2]), ShapeError, /vectors of one length/);
  refuses(() => m.average({ weights: v }), ShapeError, /name their axes/);
  refuses(() => m.cov([1, 2]), ShapeError, /3 observations do not pair with 2/);
  refuses(() => v.isClose(v, { rtol: -1 }), LinfuseError, /from 0 up/);
  refuses(() => v.sum({ skipNaN: wrong(1) }), LinfuseError, /true or false/);
  refuses(() => lf.unravelIndex(6, [2, 3]), IndexError, /out of range for 6 elements/);
  refuses(() => lf.unravelIndex(int32([1, 6]).add(0), [2, 3])[0].data(), IndexError, /out of range/);
  refuses(() => lf.finfo(wrong('int8')), DTypeError, /use iinfo/);
  refuses(() => lf.isDType('int8', wrong('integer')), DTypeError, /integral/);
});

test.run();
