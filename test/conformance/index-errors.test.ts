// An index that is out of range raises, wherever it is held, unless a mode says otherwise.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { atMost, costOf, failureOf, range } from '../scheduler/support.ts';
import { onEachBackend } from '../support/each-backend.ts';

const floats = (data: lf.Nested<number>): lf.Tensor => lf.tensor(data, { dtype: 'float32' });
const read = async (x: lf.Tensor): Promise<unknown> => (await x.toHost()).toArray();
const matrix = (): lf.Tensor =>
  floats([
    [1, 2],
    [3, 4],
    [5, 6],
  ]);

/** Indices that only the device knows. */
const computed = (data: lf.Nested<number>): lf.Tensor => floats(data).astype('int32');

async function raises(result: () => lf.Tensor, message: RegExp): Promise<void> {
  const x = result();
  for (let attempt = 0; attempt < 2; attempt++) {
    const error = await failureOf(() => read(x));
    assert.instance(error, lf.IndexError);
    assert.match(error.message, message);
  }
}

type Use = (indices: lf.TensorLike, options?: lf.IndexOptions) => lf.Tensor;

/** Each use with indices of which one is out of range, that index, and what `clip` and `drop` give. */
const uses: Record<string, [Use, lf.Nested<number>, number, unknown, unknown]> = {
  take: [(i, options) => floats([10, 20, 30]).take(i, options), [-1, 3, 0], 3, [30, 30, 10], [30, 0, 10]],
  takeAlongAxis: [(i, options) => matrix().takeAlongAxis(i, 0, options), [[-4, 1]], -4, [[1, 4]], [[0, 4]]],
  row: [(i, options) => matrix().row(i as lf.Tensor, options), 7, 7, [5, 6], [0, 0]],
  col: [(i, options) => lf.col(matrix(), i as lf.Tensor, options), -3, -3, [1, 3, 5], [0, 0, 0]],
  dynamicSlice: [
    (i, options) => lf.arange(10).dynamicSlice(i as lf.Tensor, 4, options),
    8,
    8,
    [6, 7, 8, 9],
    [8, 9, 0, 0],
  ],
  oneHot: [
    (i, options) => lf.oneHot(i, 3, options),
    [3, 0],
    3,
    [
      [0, 0, 1],
      [1, 0, 0],
    ],
    [
      [0, 0, 0],
      [1, 0, 0],
    ],
  ],
  bincount: [(i, options) => lf.bincount(i, { length: 3, ...options }), [1, -1, 1], -1, [1, 2, 0], [0, 2, 0]],
  scatterAdd: [(i, options) => floats([0, 0]).scatterAdd(i, [1, 2], options), [0, 2], 2, [1, 2], [1, 0]],
  index: [(i, options) => matrix().index([0, 1], i, ...(options ? [options] : [])), [1, 2], 2, [2, 4], [2, 0]],
  at: [
    (i, options) =>
      floats([1, 2, 3])
        .at(i, ...(options ? [options] : []))
        .addAssign(10),
    [0, 5],
    5,
    [11, 2, 13],
    [11, 2, 3],
  ],
};

onEachBackend('indices out of range', ({ test, backend }) => {
  for (const [name, [use, indices, stray, clipped, dropped]] of Object.entries(uses)) {
    test(
      name,
      async () => {
        const message = new RegExp(`^${name}: index ${stray} is out of range for `);
        await raises(() => use(computed(indices)), message);
        await raises(() => use(lf.tensor(indices, { dtype: 'int32' })), message);
        await raises(() => lf.jit((i) => use(i))(computed(indices)), message);
        assert.throws(
          () => use(indices),
          (error: Error) => error instanceof lf.IndexError && message.test(error.message),
        );
        for (const given of [computed(indices), indices]) {
          assert.equal(await read(use(given, { mode: 'clip' })), clipped);
          assert.equal(await read(use(given, { mode: 'drop' })), dropped);
        }
      },
      'scatter',
    );
  }

  test('generated, constant and unsigned indices', async () => {
    await raises(() => floats([10, 20, 30]).take(lf.arange(5)), /index 4 is out of range for axis 0 of \[3\]/);
    await raises(
      () =>
        lf
          .ones([3])
          .take(lf.full([], 3, { dtype: 'int32' }))
          .add(1),
      /index 3 /,
    );
    await raises(() => floats([1, 2]).take(computed([-1]).astype('uint32')), /index 4294967295 /);
    assert.throws(
      () => lf.arange(10).dynamicSlice(8, 4),
      (error: Error) => error instanceof lf.IndexError,
    );
    assert.throws(() => floats([1]).take([0], { mode: 'wrap' as 'clip' }), /mode is one of raise, clip, drop/);
  });

  test(
    'a number that jit takes raises at the call, and changes nothing',
    async () => {
      const x = matrix();
      const row = lf.jit((m, i) => m.row(i));
      const set = lf.jit((m, i) => void m.at(i).assign(0));
      assert.equal(await read(row(x, -1)), [5, 6]);
      set(x, 0);
      for (const call of [row, set])
        assert.throws(
          () => call(x, 7),
          (error: Error) => error instanceof lf.IndexError && /index 7 .* \[3, 2\]/.test(error.message),
        );
      assert.equal(await read(x), [
        [0, 0],
        [3, 4],
        [5, 6],
      ]);
    },
    'scatter',
  );

  test(
    'fusion does not decide whether a program raises',
    async () => {
      const taken = (): lf.Tensor => floats([10, 20, 30]).take(computed([0, 9]));
      await raises(() => taken().slice(0), /index 9 /);
      await raises(() => lf.where([true, false], taken(), 0), /index 9 /);
      await raises(() => lf.grad((x: lf.Tensor) => x.take(computed([0, 9])).sum())(floats([1, 2])), /index 9 /);
      const stored = taken();
      lf.evaluate(stored);
      await raises(
        () =>
          lf
            .jit((x) => x.mul(2))(stored)
            .sum(),
        /index 9 /,
      );
    },
    'scatter',
  );

  test('what does not depend on the index can be read', async () => {
    const [good, bad] = lf.jit((x, i) => [x.neg(), x.take(i)])(floats([1, 2]), computed([2]));
    const [kept, spoilt] = lf.jit((a, b) => [a.neg(), b.neg()])(good, bad);
    await raises(() => spoilt, /index 2 /);
    assert.equal(await read(kept), [1, 2]);
    assert.equal(await read(bad.clone().assign(5)), [5]);
  });

  test('a long loop waits for nothing, holds few checks, and still raises', async () => {
    const table = floats([1, 2, 3]);
    const add = (sum: lf.Tensor, at: lf.Tensor): lf.Tensor => sum.add(table.take(at.astype('int32')));
    for (const step of [add, lf.jit(add)]) {
      for (const wrong of [-1, 20]) {
        let sum = floats(0);
        const cost = await costOf(() => {
          for (const i of range(120)) lf.evaluate((sum = step(sum, floats(i === wrong ? 11 : i % 3))));
        });
        assert.is(cost.bytesDownloaded, 0);
        atMost(sum.node.checks?.length ?? 0, 32, 'checks');
        if (wrong < 0) assert.is(await read(sum), 240);
        else await raises(() => sum, /^take: index 11 is out of range for axis 0 of \[3\]/);
      }
    }
  });

  test('indices that are known to fit take no kernel of their own', () => {
    const x = matrix();
    const known = [
      lf.tensor([2, -3], { dtype: 'int32' }),
      x.T.argmax(1),
      lf.arange(9).mod(3),
      computed([7]).clamp(0, 2),
    ];
    for (const indices of known) assert.is(lf.explain(x.take(indices).add(1).sum()).kernels.length, 1);
  });

  if (backend !== 'cpu') return;

  test("a mesh's faces", async () => {
    const mesh = { vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0], faces: computed([0, 1, 2, 0, 1, 3]) };
    const nearest = (options?: lf.IndexOptions): lf.Tensor =>
      new lf.geometry.Octree({ ...mesh, ...options }).nearest([[0, 0, 2]]).distance;
    assert.match((await failureOf(() => read(nearest()))).message, /^Octree: index 3 is out of range for 3 vertices/);
    assert.equal(await read(nearest({ mode: 'drop' })), [2]);
  });
});
