import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { DTypeError, LinfuseError, ShapeError } from '../../src/index.ts';
import { counting, float64, holds, int32, refuses, suiteOnCpu, uint32, wrong } from './on-cpu.ts';

const test = suiteOnCpu('scans, sorting and counting');

test('bad arguments name the operation and what it got', () => {
  const x = counting(2, 3).astype('float32');
  refuses(() => x.cumsum(2), ShapeError, /^cumsum: axis 2 is out of range/);
  refuses(() => x.cumprod(0, wrong({ reverse: true })), LinfuseError, /^cumprod: there is no option "reverse"/);
  refuses(() => x.cumsum({ exclusive: wrong(1) }), LinfuseError, /^cumsum: exclusive is true or false/);
  refuses(() => x.sort(wrong((a: number, b: number) => a - b)), ShapeError, /^sort: an axis is a whole number/);
  refuses(() => lf.argsort(1), ShapeError, /^argsort: axis -1 is out of range for 0 axes/);
  refuses(() => x.topK(4), ShapeError, /^topK: k is 4, and axis 1 of \[2, 3\] has only 3/);
  refuses(() => x.topK(-1), ShapeError, /^topK: k is a whole number from 0 up/);
  refuses(() => x.searchSorted([1]), ShapeError, /^searchSorted: .*not \[2, 3\] for \[1\]/);
  refuses(() => lf.searchSorted([1], 1, { side: wrong('up') }), LinfuseError, /^searchSorted: side is/);
  refuses(() => x.quantile(50), LinfuseError, /^quantile: q is from 0 to 1, not 50/);
  refuses(() => x.quantile([0.5, NaN]), LinfuseError, /^quantile: q is from 0 to 1, not NaN/);
  refuses(() => x.quantile(new Float64Array([2])), LinfuseError, /^quantile: q is from 0 to 1, not 2/);
  refuses(() => x.quantile(0.5, { method: wrong('toString') }), LinfuseError, /^quantile: method is one of/);
  refuses(() => lf.quantile([], 0.5), ShapeError, /^quantile: \[0\] has no elements/);
  refuses(() => x.scatterAdd([2], 1), lf.IndexError, /^scatterAdd: index 2 is out of range/);
  refuses(() => x.scatterAdd(x, 1), DTypeError, /^scatterAdd: indices are integers/);
  refuses(() => x.scatterAdd([0], [1, 2]), ShapeError, /^scatterAdd: \[2\] does not broadcast to \[1, 3\]/);
  refuses(
    () => x.astype('int32').scatterAdd([0], float64(1)),
    DTypeError,
    /^scatterAdd: .* would be narrowed to int32/,
  );
  refuses(() => x.scatterAdd([0], 1, { alongAxis: true }), ShapeError, /^scatterAdd: with alongAxis/);
  refuses(() => x.bincount(), DTypeError, /^bincount: it counts whole numbers/);
  refuses(() => lf.bincount([0.5]), DTypeError, /^bincount: it counts whole numbers/);
  refuses(() => int32([1, -2]).bincount(), lf.IndexError, /^bincount: .* met -2/);
  refuses(() => lf.bincount([1, -2], { length: 3 }), lf.IndexError, /^bincount: index -2/);
  refuses(() => uint32([2 ** 32 - 1]).bincount(), ShapeError, /^bincount: .* past the limit/);
  refuses(() => lf.bincount([1, 2], { weights: [1, 2, 3] }), ShapeError, /^bincount: \[3\] does not broadcast/);
  refuses(() => x.histogram(0), ShapeError, /^histogram: bins is a whole number from 1 up/);
  refuses(() => x.histogram([1]), ShapeError, /^histogram: bins is a count or a vector/);
  refuses(() => x.histogram([1, 3, 2]), LinfuseError, /^histogram: edges must rise, and 2 follows 3/);
  refuses(() => x.histogram(lf.tensor([1, NaN])), LinfuseError, /^histogram: edges must rise/);
  refuses(() => x.histogram({ range: [1, 0] }), LinfuseError, /^histogram: range is \[low, high\]/);
  refuses(() => x.histogram([0, 1], { range: [0, 1] }), LinfuseError, /^histogram: edges set their own range/);
  refuses(() => lf.histogram([1, Infinity]), LinfuseError, /^histogram: .* not finite: give \{ range \}/);
  refuses(() => lf.tensor([2 ** 24, 2 ** 24 + 2]).histogram(), LinfuseError, /^histogram: float32 has too few values/);
  refuses(() => lf.nonzero(1), ShapeError, /^nonzero: a 0-d tensor/);
  refuses(() => x.compress([1, 1, 1], 0), ShapeError, /^compress: a mask of \[3\] does not fit \[2, 3\]/);
  holds(x.cumsum(), [0, 1, 3, 6, 10, 15]);
});

test('a value in a tensor that is out of range is dropped on request, and gives a quantile of NaN', () => {
  holds(int32([1, -1, 3, 1, 9]).bincount({ length: 3, mode: 'drop' }), [0, 2, 0]);
  holds(lf.zeros([2]).scatterAdd(uint32([2 ** 32 - 1, 1, 2]), 1, { mode: 'drop' }), [0, 1]);
  holds(lf.quantile([1, 2, 3], lf.tensor([-0.1, 0.5, 1.1, NaN])), [NaN, 2, NaN, NaN]);
});

test('results near the end of the range do not overflow on the way', () => {
  holds(lf.tensor([2 ** 127, 1.5 * 2 ** 127]).median(), 1.25 * 2 ** 127);
  holds(lf.tensor([-3e38, -1e38, 1e37, 3e38]).histogram(2).counts, [2, 2]);
  holds(lf.tensor([2 ** 100, 2 ** 100, 2 ** -100]).cumprod(), [2 ** 100, Infinity, 2 ** 100]);
});

test('lines of one element, and tensors of eight axes', () => {
  const column = counting(9, 1).astype('float32');
  holds(column.sort().cumsum(1).median(1), [0, 1, 2, 3, 4, 5, 6, 7, 8]);
  const deep = lf.tensor([3, 1, 2, 0], { shape: [1, 2, 1, 1, 1, 1, 2, 1] });
  holds(deep.sort(1).cumsum(6).flatten(), [2, 2, 3, 4]);
  holds(deep.topK(1, { axis: 1 }).values.flatten(), [3, 1]);
});

test('under jit, numbers and data may change from call to call', () => {
  const summary = lf.jit((x, q, weight) => [
    x.quantile(q),
    x.histogram(2).counts,
    x.astype('int32').bincount({ length: 3, weights: weight, mode: 'drop' }),
    x.sort().cumsum(),
  ]);
  const read = (results: lf.Tensor[]): unknown[] => results.map((result) => result.toArray());
  assert.equal(read(summary(lf.tensor([2, 0, 0]), 0.75, 0.5)), [1, [2, 1], [1, 0, 0.5], [0, 0, 2]]);
  const { compiles } = lf.stats();
  assert.equal(read(summary(lf.tensor([1, 9, 7]), 0.25, 1.5)), [4, [1, 2], [0, 1.5, 0], [1, 8, 17]]);
  assert.is(lf.stats().compiles, compiles);
  refuses(() => summary(lf.tensor([1, 9, 7]), 1.5, 1.5), LinfuseError, /^quantile: q is from 0 to 1/);
  refuses(() => read(summary(lf.tensor([1, NaN, 7]), 0.5, 1.5)), LinfuseError, /^histogram: .* not finite/);
});

test('under jit, no shape depends on a value', () => {
  const labels = int32([1, 0]);
  refuses(() => lf.jit((x) => x.bincount())(labels), LinfuseError, /^bincount: under jit .* give \{ length \}/);
  refuses(() => lf.jit((x) => x.nonzero())(labels), LinfuseError, /^nonzero: under jit a mask cannot be counted/);
  holds(lf.jit((x) => x.compress([false, true]))(labels), [0]);
});

test('a new length compiles nothing, and many rows take one launch', () => {
  const run = (length: number): void => {
    const x = lf.tensor(new Float32Array(length));
    lf.evaluate(x.cumsum(), x.sort(), x.argsort());
  };
  run(5000);
  const { compiles } = lf.stats();
  run(70_001);
  assert.is(lf.stats().compiles, compiles);
  const rows = lf.tensor(new Float32Array(50_000), { shape: [10_000, 5] });
  for (const result of [rows.cumsum(1), rows.sort(), rows.argsort()]) assert.is(lf.explain(result).kernels.length, 1);
});

type Scalar = (x: lf.Tensor) => lf.Tensor;

/** A number that depends on every element of a result, each in its own way. */
const weighed = (y: lf.Tensor): lf.Tensor => y.flatten().mul(lf.arange(y.size).astype('float64').cos()).sum();

function matchesDifferences(name: string, f: Scalar, x: lf.Tensor): void {
  const step = 1e-5;
  const nudged = (place: number, by: number): number => {
    const values = Float64Array.from(x.data(), (value, i) => (i === place ? value + by : value));
    return Number(f(lf.tensor(values, { shape: x.shape })).item());
  };
  const gradient = lf.grad(f)(x).data();
  gradient.forEach((actual, i) => {
    const expected = (nudged(i, step) - nudged(i, -step)) / (2 * step);
    assert.ok(Math.abs(actual - expected) < 1e-7, `${name}: element ${i} is ${actual} for ${expected}`);
  });
}

const differentiable: Record<string, Scalar> = {
  cumsum: (x) => x.cumsum(0),
  'exclusive cumsum': (x) => x.cumsum({ exclusive: true }),
  cumprod: (x) => x.cumprod(1),
  'exclusive cumprod': (x) => x.cumprod(0, { exclusive: true }),
  sort: (x) => x.sort(0, { descending: true }),
  topK: (x) => x.topK(2).values,
  median: (x) => x.median(1),
  quantile: (x) => x.quantile([0.3, 0.9], 0),
  'quantile by q': (x) => lf.quantile(float64([4, 1, 9, 2]), x.sigmoid()),
  scatterAdd: (x) => x.scatterAdd(int32([2, -1, 7, 0]), x.square(), { axis: 1, mode: 'drop' }),
  'scatterAdd along an axis': (x) =>
    x.scatterAdd(int32([[0, 2, 2, 5]]), x.sin().sum(0), { alongAxis: true, mode: 'drop' }),
  bincount: (x) => int32([1, 1, 0, 9]).bincount({ length: 2, weights: x.sum(0), mode: 'drop' }),
  histogram: (x) => x.histogram(3, { weights: x.exp(), range: [-2, 2] }).counts,
  'histogram of its own range': (x) => x.histogram(2, { weights: x.exp(), density: true }).counts,
  compress: (x) => x.compress(x.gt(0.1)),
};

test('first and second derivatives match central differences', () => {
  const x = float64([
    [0.3, -1.2, 0.8, 1.5],
    [-0.7, 0.4, 1.1, -0.2],
    [0.9, 1.3, -0.5, 0.6],
  ]);
  for (const [name, operation] of Object.entries(differentiable)) {
    const f: Scalar = (given) => weighed(operation(given).sin());
    matchesDifferences(name, f, x);
    matchesDifferences(`${name}, twice`, (given) => weighed(lf.grad(f)(given)), x);
  }
});

test('the derivatives of cumprod hold at zeros', () => {
  const f: Scalar = (x) => weighed(x.cumprod());
  const x = float64([2, 0, 1.5, 0, -1, 0]);
  matchesDifferences('cumprod', f, x);
  matchesDifferences('cumprod, twice', (given) => weighed(lf.grad(f)(given)), x);
  holds(lf.grad((y: lf.Tensor) => y.cumprod().sum())(lf.tensor([0, 0, 1e30, 1e30, 2])), [1, 0, 0, 0, 0]);
});

test.run();
