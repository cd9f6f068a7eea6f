// One expression at ever new sizes: it keeps its plans, and their padding reaches no result.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { atMost, costOf, holds, range, sample, total } from './support.ts';

/** The first eight get plans of their own. The others share three, with 32, 48 and 64 elements along the axis. */
const lengths = [...range(8).map((i) => 9 + i), 17, 23, 32, 33, 47, 64];

/** An expression of a length, and its element at a flat position. */
type Case = (n: number) => [lf.Tensor, (i: number) => number];

const [table, Table] = sample(1, 70, 70);
const cell = (i: number, j: number): number => table[70 * i + j];
const least = (values: number[]): number => Math.min(...values);

const cases: Record<string, Case> = {
  'a product over the axis': (n) => [
    Table.slice(`:5, -${n}:`).matmul(Table.slice(`:${n}, :3`)),
    (i) => total(n, (k) => cell(Math.floor(i / 3), 70 - n + k) * cell(k, i % 3)),
  ],
  'new arrays, with the axis inside': (n) => {
    const [x, X] = sample(n, 3, n, 2);
    return [
      X.mul(2).sub(X.sum(1, { keepDims: true })),
      (i) => 2 * x[i] - total(n, (k) => x[i - (i % (2 * n)) + 2 * k + (i % 2)]),
    ];
  },
  'the place of an extreme': (n) => {
    const [x, X] = sample(n, n);
    return [X.abs().add(1).argmin(), () => x.map(Math.abs).indexOf(least(x.map(Math.abs)))];
  },
  'a result with the axis last': (n) => {
    const [x, X] = sample(n, n);
    return [
      lf.outer(X.slice(':5'), X.flip()).add(lf.arange(n)),
      (i) => x[Math.floor(i / n)] * x[n - 1 - (i % n)] + (i % n),
    ];
  },
  'a join along the axis': (n) => {
    const [[x, X], [y, Y]] = [sample(n, n, 2), sample(1, 1, 2)];
    return [lf.concat([X, Y, X.neg()]).add(1), (i) => [...x, ...y, ...x.map((value) => -value)][i] + 1];
  },
  'a reshape across the axis': (n) => [
    Table.slice(`:3, :${n}`).neg().reshape([n, 3]).T.reshape([-1]),
    (i) => -cell(Math.floor((3 * (i % n) + Math.floor(i / n)) / n), (3 * (i % n) + Math.floor(i / n)) % n),
  ],
  'an assignment': (n) => {
    const x = Table.clone()
      .at(`-${n}:, 3:${3 + n}`)
      .addAssign(1);
    const isInside = (row: number, column: number): boolean => row >= 70 - n && column >= 3 && column < 3 + n;
    return [x, (i) => table[i] + Number(isInside(Math.floor(i / 70), i % 70))];
  },
  'a test of all, beside infinities that lie past the end': (n) => {
    const x = lf.tensor(Float32Array.from(range(70), (i) => (i < n ? 1 : Infinity))).slice(`:${n}`);
    return [x.lt(2).all().astype('float32').add(x.dot(x)), () => 1 + n];
  },
};

onEachBackend('varying sizes', ({ test, backend, software }) => {
  // It pads nothing, and the sizes that it met would keep plans of their own on the other back ends too.
  if (backend === 'webgl') return;

  for (const [name, expression] of Object.entries(cases).slice(0, software ? 2 : undefined)) {
    test(name, async () => {
      for (const n of lengths) await holds(...expression(n));
      const cost = await costOf(async () => {
        for (const n of [23, 47].flatMap((known) => [known - 1, known - 2])) await holds(...expression(n));
      });
      atMost(cost.plans, 0, 'plans for new lengths');
    });
  }

  if (software) return;

  test('a sum that was computed with padding keeps its bits', async () => {
    const values = lf.arange(6000, { dtype: 'float32' }).sin().mul(1e3).reshape([2, 3000]);
    lf.evaluate(values);
    const sums = [(part: lf.Tensor) => part.sum(), (part: lf.Tensor) => part.matmul(part.row(0))];
    for (const sumOf of sums) {
      for (let n = 2000; n < 2016; n++) {
        const sum = sumOf(values.slice(`:, :${n}`).abs().sqrt());
        const twice = (await sum.mul(2).toHost()).data();
        await holds(sum, (i) => twice[i] / 2);
      }
    }
  });

  test('sums down many long columns stop at the true row, and keep their bits', async () => {
    const [rows, columns] = [330, 1024];
    const [[x, X], [w, W]] = [sample(2, rows, columns), sample(3, rows)];
    for (const n of [...range(8).map((i) => 130 + i), 141, 142, 143, 144, 157, 290, 291, 318]) {
      const beforeNaNs = lf.concat([X.slice(`:${n}`), lf.full([rows - n, columns], NaN)]);
      lf.evaluate(beforeNaNs);
      const known = beforeNaNs.slice(`:${n}`);
      await holds(W.slice(`:${n}`).matmul(known), (j) => total(n, (k) => w[k] * x[k * columns + j]));
      const sums = known.div(3).sum(0);
      const twice = (await sums.mul(2).toHost()).data();
      await holds(sums.slice(5), () => twice[5] / 2);
      await holds(sums, (j) => twice[j] / 2);
    }
  });

  test('an index is checked against the true length', async () => {
    const [x, X] = sample(1, 40);
    const picksOf = (n: number, last: number): lf.Tensor =>
      lf.tensor(Int32Array.from(range(n), (i) => (i < n - 1 ? i - 20 : last))).add(1);
    for (const n of range(12).map((i) => 9 + i))
      await holds(X.take(picksOf(n, 38)), (i) => x.at(i < n - 1 ? i - 19 : 39)!);
    const error = await X.take(picksOf(22, 39))
      .toHost()
      .catch((thrown: unknown) => thrown);
    assert.instance(error, lf.IndexError);
  });

  test('a triangle of 400 turns takes a plan for every eight or more', async () => {
    let row = lf.ones([400], { dtype: 'int32' }).mul(lf.arange(400, { dtype: 'int32' }).square());
    const heads: lf.Tensor[] = [];
    const cost = await costOf(() => {
      while (row.size > 1) heads.push((row = row.slice('1:').sub(row.slice(':-1'))).slice(0));
      return holds(lf.stack(heads), (i) => [1, 2][i] ?? 0);
    });
    atMost(cost.plans, 50, 'plans');
  });

  test('a size gives the same bits each time, also after many others', async () => {
    const values = lf.arange(3000, { dtype: 'float32' }).cos();
    lf.evaluate(values);
    const sumOf = async (n: number): Promise<number> => (await values.slice(`:${n}`).cbrt().sum().toHost()).item();
    const first: number[] = [];
    for (let n = 2000; n < 2012; n++) first.push(await sumOf(n));
    for (const i of [11, 11, 11, 11, 11, 0, 8]) assert.is(await sumOf(2000 + i), first[i]);
  });
});
