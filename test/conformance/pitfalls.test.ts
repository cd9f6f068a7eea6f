// Inputs on which other array libraries have gone wrong.
import * as assert from 'uvu/assert';
import { inNode } from '../../src/core/platform.ts';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { type Expected, expect, expectAll, scalar, tabulate, tensorOf, vector } from '../support/expected.ts';

const floats = (...values: number[]): Expected => vector('float32', values);
const matrix = (rows: number[][]): Expected => ({ ...floats(...rows.flat()), shape: [rows.length, rows[0].length] });

onEachBackend('pitfalls', ({ test, shader, backend }) => {
  const division = { ulps: shader ? 3 : 0 };

  test('pow of a negative base', () =>
    expect(lf.tensor([-1.5, -2, -4]).pow([1, 3, 1.5]), floats(-1.5, -8, NaN), { ulps: 1 }));

  test('tanh does not overflow inside', () => expect(lf.tensor([-1000, 89, 1000]).tanh(), floats(-1, 1, 1)));

  test('no compiler optimises NaN away', () => {
    const x = lf.tensor([1, NaN, Infinity]);
    return expectAll([
      { name: 'isNaN', actual: x.isNaN(), expected: vector('bool', [0, 1, 0]) },
      { name: 'x != x', actual: x.ne(x), expected: vector('bool', [0, 1, 0]) },
      { name: 'x * 0', actual: x.mul(0), expected: floats(0, NaN, NaN) },
      { name: 'x - x', actual: x.sub(x), expected: floats(0, NaN, NaN) },
      { name: 'x / x', actual: x.div(x), expected: floats(1, NaN, NaN) },
      { name: 'not x < 2', actual: x.lt(2).not(), expected: vector('bool', [0, 1, 1]) },
    ]);
  });

  for (const dtype of ['float32', 'float64'] as const) {
    const check = (): Promise<void> => {
      const x = tensorOf(vector(dtype, [-Infinity, -1000, 89, 1000, Infinity]));
      return expectAll([
        { name: 'tanh', actual: x.tanh(), expected: vector(dtype, [-1, -1, 1, 1, 1]) },
        { name: 'erf', actual: x.erf(), expected: vector(dtype, [-1, -1, 1, 1, 1]) },
        { name: 'erfc', actual: x.erfc(), expected: vector(dtype, [2, 2, 0, 0, 0]) },
        { name: 'sigmoid', actual: x.sigmoid(), expected: vector(dtype, [0, 0, 1, 1, 1]) },
      ]);
    };
    test(`functions that level off reach their limits exactly in ${dtype}`, check, dtype);
  }

  test('division of whole numbers', () =>
    expect(lf.tensor([-1045000, -1]).div([-2042500, -2]), floats(1045000 / 2042500, 0.5), division));

  test('mod is exact', () => expect(lf.tensor([91, 6]).mod([7, 6]), floats(0, 0)));

  test('integers are not held in floats', () =>
    expect(lf.tensor(Int32Array.of(821892087, 16777217)).mul(2), vector('int32', [1643784174, 33554434])));

  test('huge, negative and infinite numbers reach the kernel', () => {
    const x = lf.tensor([2, -0.5]);
    return expectAll([
      { name: '* 1e30', actual: x.mul(1e30), expected: floats(2e30, -5e29) },
      { name: '- -0.95', actual: x.sub(-0.95), expected: floats(2 + Math.fround(0.95), Math.fround(0.95) - 0.5) },
      { name: '+ Infinity', actual: x.add(Infinity), expected: floats(Infinity, Infinity) },
    ]);
  });

  test('the sum of a range is right to a rounding', async () => {
    await expect(lf.arange(10000).sum(), scalar('int64', 49995000));
    await expect(lf.arange(10000).astype('float32').sum(), scalar('float32', 49995000), { ulps: 1 });
  });

  test('a mean down 2e7 rows does not stall at 2^24', () => expect(lf.ones([2e7, 2]).mean(0), floats(1, 1), division));

  test('NaN wins a maximum and a minimum', () => {
    const x = lf.tensor([1, NaN, 3]);
    return expectAll([
      { name: 'max', actual: x.max(), expected: scalar('float32', NaN) },
      { name: 'min', actual: x.min(), expected: scalar('float32', NaN) },
      { name: 'argmax', actual: x.argmax(), expected: scalar('int32', 1) },
      { name: 'argmin', actual: x.argmin(), expected: scalar('int32', 1) },
    ]);
  });

  test('argmax loses no tail and no tie between groups', async () => {
    await expect(tensorOf(tabulate('float32', [88], (i) => -Math.abs(i - 44))).argmax(), scalar('int32', 44));
    await expect(tensorOf(tabulate('float32', [88], (i) => i)).argmax(), scalar('int32', 87));
    await expect(tensorOf(tabulate('float32', [88], () => 5)).argmax(), scalar('int32', 0));
    await expect(tensorOf(tabulate('float32', [88], () => -Infinity)).argmax(), scalar('int32', 0));
  });

  test('empty arrays', async () => {
    await expect(lf.zeros([0, 3]).sum(0), floats(0, 0, 0));
    await expect(lf.concat([lf.tensor([1, 2]), lf.zeros([0]), lf.tensor([3])]), floats(1, 2, 3));
    assert.throws(
      () => lf.zeros([0]).max(),
      (error: Error) => error instanceof lf.ShapeError,
    );
  });

  test('a side longer than a texture', async () => {
    await expect(lf.ones([71194, 32]).sum(), scalar('float32', 2278208));
    await expect(tensorOf(tabulate('float32', [71194, 32], () => 1)).sum(), scalar('float32', 2278208));
  });

  test('one operand twice, transposed', () => {
    const X = tensorOf({ ...floats(1, 2, 3, 4, 5, 6), shape: [3, 2] });
    return expect(X.T.matmul(X), { ...floats(35, 44, 44, 56), shape: [2, 2] });
  });

  test('the right side of an assignment is computed first', async () => {
    // prettier-ignore
    const [rows, squared, symmetric] = [[[1, 2], [3, 4]], [[7, 10], [15, 22]], [[2, 5], [5, 8]]];
    const [A, x, S] = [lf.tensor(rows), lf.tensor([1, 1]), lf.tensor(rows)];
    x.assign(A.matmul(x));
    A.assign(A.matmul(A));
    S.addAssign(S.T);
    await expect(A, matrix(squared));
    await expect(x, floats(3, 7));
    await expect(S, matrix(symmetric));
  });

  test('a large array and its snapshot can be read together, before or after a small update has run', async () => {
    const before = tabulate('float32', [4, 4100], (i) => i);
    const after = tabulate('float32', before.shape, (i) => (i < 4100 ? -1 : i));
    for (const updateFirst of [false, true]) {
      const x = tensorOf(before);
      lf.evaluate(x);
      const snapshot = x.clone();
      x.at(0).assign(-1);
      if (updateFirst) lf.evaluate(x);
      await expectAll([
        { name: 'the snapshot', actual: snapshot, expected: before },
        { name: 'the array', actual: x, expected: after },
      ]);
    }
  });

  test('the plan cache sees which operands are the same', async () => {
    const [d, e] = [lf.tensor([8]), lf.tensor([5])];
    await expect(d.mul(e).sub(e), floats(35));
    await expect(d.mul(e).sub(d), floats(32));
    await expect(d.mul(d).sub(d), floats(56));
  });

  test('a chain of 100,000 steps overflows no stack and compiles a handful of kernels', async () => {
    const before = lf.stats().compiles;
    let x = lf.tensor([0, 1, 3]);
    for (let step = 0; step < 100_000; step++) x = x.mul(0.999).add(0.001);
    // A step moves x by a thousandth of its distance from 1, so it stops where that is less than its two roundings.
    await expect(x, floats(1, 1, 1), { ulps: 1200 });
    assert.ok(lf.stats().compiles - before <= 5, `${lf.stats().compiles - before} compiles`);
  });

  test('no compiler loses the negation of an integer inside a minimum or a maximum', () => {
    const data = [20, 17, 7, 30, 6, 18, 19, 5, 32, 8, 16, 21, 3, 34, 10];
    const x = lf.tensor(data, { dtype: 'int32', shape: [3, 5] });
    const [a, b, c] = [0, 1, 2].map((row) => x.row(row));
    const ints = (...values: number[]): Expected => vector('int32', values);
    return expectAll([
      { name: 'max of rows', actual: x.abs().add(1).neg().max(1), expected: ints(-7, -6, -4) },
      { name: 'min of rows', actual: x.neg().min(1), expected: ints(-30, -32, -34) },
      { name: 'maximum', actual: a.neg().maximum(b.neg()).maximum(c.neg()), expected: ints(-16, -17, -3, -30, -6) },
      { name: 'minimum', actual: a.minimum(b.neg()).minimum(c.neg().abs()), expected: ints(-18, -19, -5, -32, -8) },
      { name: 'clamp', actual: a.neg().clamp(b.neg(), c.neg()), expected: ints(-18, -21, -5, -34, -10) },
    ]);
  });

  // In a page, webgpu can neither collect garbage nor spill inside a loop that never yields.
  if (backend === 'webgpu' && !inNode) return;
  test('memory stays flat through 10,000 evaluations with nothing disposed', async () => {
    const length = 2 ** 15;
    const start = lf.stats().liveBytes;
    let peak = 0;
    let x = tensorOf(tabulate('float32', [length], (i) => i));
    for (let step = 0; step < 10_000; step++) {
      x = x.add(1);
      lf.evaluate(x);
      peak = Math.max(peak, lf.stats().liveBytes - start);
    }
    await expect(
      x,
      tabulate('float32', [length], (i) => i + 10_000),
    );
    // Garbage may wait for a sweep, but a leak would hold all 10,000 buffers.
    assert.ok(peak < 5000 * 4 * length, `a peak of ${peak} bytes`);
  });
});
