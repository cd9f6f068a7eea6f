import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';

const valuesOf = async (x: lf.Tensor) => (await x.toHost()).toArray();
const range = (length: number) => Array.from({ length }, (_, i) => i);
const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

const blockSums = lf.defineKernel(
  { inputs: { x: 'float32' }, outputs: { sums: 'float32' }, scalars: { n: 'int32' }, groupSize: [64] },
  (k, { x, sums, n }) => {
    const tile = k.local('float32', 64);
    const i = k.localId(0);
    k.if(k.globalId(0).lt(n), () => tile.set(i, x.get(k.globalId(0))));
    for (let half = 32; half >= 1; half /= 2) {
      k.barrier();
      k.if(i.lt(half), () => tile.set(i, tile.get(i).add(tile.get(i.add(half)))));
    }
    k.if(i.eq(0), () => sums.set(k.groupId(0), tile.get(0)));
  },
);

const scale = lf.defineKernel(
  {
    name: 'scale',
    inputs: { x: 'float32' },
    outputs: { y: 'float32' },
    scalars: { factor: 'float32' },
    backward: ({ y }, { x, factor }) => ({ x: y.mul(factor), factor: y.mul(x).sum() }),
  },
  (k, { x, y, factor }) => y.set(k.globalId(), x.get(k.globalId()).mul(factor)),
);

const move = lf.defineKernel(
  { name: 'move', inputs: { x: 'int32', from: 'int32', to: 'int32' }, outputs: { y: 'int32' } },
  (k, { x, from, to, y }) => y.set(to.get(k.globalId()), x.get(from.get(k.globalId()))),
);

onEachBackend('defineKernel', ({ test, backend, lacks, slowest }) => {
  test(
    'an argument converts to its declared type as in an assignment',
    async () => {
      const factor = lf.tensor(2, { dtype: 'float64' });
      for (const x of [lf.tensor([0.1, 3], { dtype: 'float64' }), Float64Array.of(0.1, 3)])
        assert.equal(await valuesOf(scale({ x, factor }, { range: 2 }).y), [Math.fround(0.2), 6]);
      const places = lf.arange(0, 2, 1, { dtype: 'int64' });
      const moved = (x: lf.Tensor | BigInt64Array) =>
        move({ x, from: places, to: Uint8Array.of(1, 0) }, { range: 2 }).y;
      assert.equal(await valuesOf(moved(places.sub(7))), [-6, -7]);
      assert.throws(() => moved(BigInt64Array.of(1n, 2n ** 31n)), /move: x: 2147483648 does not fit in int32/);
      const error = await valuesOf(moved(places.mul(2 ** 31))).catch((thrown: unknown) => thrown);
      assert.match(String(error), /DTypeError: move: x: a value does not fit in int32/);
    },
    'int64',
    'scatter',
  );

  test(
    'a group sums its block, lazily, and where there are no groups the CPU does and says so',
    async () => {
      const x = lf.tensor(range(130));
      const before = lf.stats();
      const { sums } = blockSums({ x, n: x.size }, { range: [x.size], shapes: { sums: [3] } });
      assert.is(lf.stats().launches, before.launches);
      const planned = lf.explain(sums).kernels.at(-1)!;
      assert.is(planned.backend, lacks('scatter') ? 'cpu' : backend);
      if (lacks('scatter')) assert.match(planned.reason!, 'has no groups');
      assert.equal(await valuesOf(sums), [sum(range(64)), sum(range(64)) + 64 * 64, 257]);
      assert.is(lf.stats().fallbacks > before.fallbacks, lacks('scatter'));
    },
    'scatter',
  );

  test('new scalars and ranges compile nothing, also under jit, and what is not written is zero', async () => {
    const x = lf.tensor([1, 2, 3, 4, 5]);
    const run = (factor: lf.TensorLike, items: number) =>
      scale({ x, factor: factor as number }, { range: items, shapes: { y: 5 } }).y;
    assert.equal(await valuesOf(run(2, 3)), [2, 4, 6, 0, 0]);
    const { compiles } = lf.stats();
    assert.equal(await valuesOf(run(-1, 1)), [-1, 0, 0, 0, 0]);
    assert.equal(await valuesOf(run(1, 900)), [1, 2, 3, 4, 5]);
    const jitted = lf.jit((factor: lf.Tensor) => run(factor, 4));
    for (const factor of [0.5, 3])
      assert.equal(
        await valuesOf(jitted(factor)),
        [1, 2, 3, 4, 0].map((v) => v * factor),
      );
    const { launches } = lf.stats();
    assert.equal(await valuesOf(run(0, 5)), [0, 0, 0, 0, 0]);
    assert.is(lf.stats().launches - launches, 1, 'an output that is wholly written is not cleared first');
    assert.is(lf.stats().compiles, compiles);
    assert.equal(await valuesOf(run(7, 0)), [0, 0, 0, 0, 0]);
  });

  test('three axes, several outputs, loops, functions, and private and constant arrays', async () => {
    const kernel = lf.defineKernel(
      { inputs: { x: 'int32' }, outputs: { turned: 'int32', facts: 'int32', odd: 'bool' }, scalars: { skip: 'bool' } },
      (k, { x, turned, facts, odd, skip }) => {
        const [a, b, c] = [k.globalId(0), k.globalId(1), k.globalId(2)];
        const value = x.get(a, b, c);
        const item = a.mul(k.globalSize(1)).add(b).mul(x.dim(2)).add(c);
        turned.set(c, b, a, value);
        const primes = k.constant('int32', [2, 3, 5, 7]);
        const leastFactor = k.function((n: lf.KernelValue<'int32'>) => {
          k.if(n.lt(2), () => k.return(-1));
          k.for(primes.size, (i) => k.if(n.mod(primes.get(i)).eq(0), () => k.return(primes.get(i))));
          return n;
        });
        const bits = k.private('int32', 5);
        k.for(0, 5, (i) => bits.set(i, value.shiftRight(i).bitAnd(1)));
        const highest = k.variable('int32', -1);
        k.for(4, -1, -1, (i) => k.if(bits.get(i).eq(1), () => (highest.set(i), k.break())));
        facts.set(item, k.vector(leastFactor(value), highest.get(), value.sub(9).floorDiv(4)));
        k.if(skip.and(value.gt(20)), () => k.return());
        k.if(value.mod(2).eq(1), () => odd.set(a, b, c, true)).else(() => odd.set(a, b, c, value.eq(0)));
      },
    );
    const x = lf.tensor(Int32Array.from(range(24)), { shape: [2, 3, 4] });
    const { turned, facts, odd } = kernel(
      { x, skip: true },
      { range: [2, 3, 4], shapes: { turned: [4, 3, 2], facts: [24, 3] } },
    );
    await lf.toHost(turned, facts, odd);
    assert.equal(
      turned.toArray(),
      range(4).map((c) => range(3).map((b) => [4 * b + c, 12 + 4 * b + c])),
    );
    const least = (n: number) => (n < 2 ? -1 : range(n + 1).find((d) => d > 1 && n % d === 0));
    assert.equal(
      facts.toArray(),
      range(24).map((n) => [least(n), 31 - Math.clz32(n), Math.floor((n - 9) / 4)]),
    );
    assert.equal(
      [...odd.data()],
      range(24).map((n) => Number(n === 0 || (n % 2 === 1 && n <= 20))),
    );
  });

  test(
    'out of range, a read is clamped and a write is dropped',
    async () => {
      const [least, most] = [-(2 ** 31), 2 ** 31 - 1];
      const args = { x: [10, 20, 30], from: [least, most, 1, 3, 0, 0, 0], to: [3, 2, 1, 0, -1, 5, most] };
      assert.equal(await valuesOf(move(args, { range: 7, shapes: { y: 5 } }).y), [30, 20, 30, 10, 0]);
      if (!slowest)
        assert.equal(await valuesOf(move({ ...args, x: [] }, { range: 2, shapes: { y: 4 } }).y), [0, 0, 0, 0]);
    },
    'scatter',
  );

  test(
    'groups of two axes count with atomics, and meet in a loop that memory ends',
    async () => {
      const kernel = lf.defineKernel(
        { outputs: { totals: 'int32', ids: 'int32' }, groupSize: [2, 4] },
        (k, { totals, ids }) => {
          const count = k.local('int32', 1);
          const grid = k.local('int32', [2, 4]);
          const [i, j] = [k.localId(0), k.localId(1)];
          const turns = k.variable('int32');
          k.while(
            () => count.get(0).lt(k.groupId(1).add(1).mul(16)),
            () => {
              k.barrier();
              count.atomicAdd(0, 1);
              grid.atomicAdd([i, j], k.globalId(0).mul(10).add(k.globalId(1)));
              turns.addAssign(1);
              k.barrier('both');
            },
          );
          ids.set(k.globalId(0), k.globalId(1), grid.get(i.neg().add(1), j));
          totals.atomicAdd(0, turns.get());
          totals.atomicSub(1, k.groupCount(1));
          totals.atomicMin(2, j.neg());
          totals.atomicMax(3, k.globalId(1));
          totals.atomicOr(4, j.mul(4));
          totals.atomicXor(5, k.globalId(0).eq(0).and(k.globalId(1).lt(3)).astype('int32'));
          k.if(totals.atomicCompareExchange(6, 0, 7).eq(0), () => {
            totals.atomicExchange(7, 13);
            totals.atomicAnd(7, totals.atomicAdd(99, 1).add(6));
          });
        },
      );
      const { totals, ids } = kernel({}, { range: [3, 6], shapes: { totals: 8 } });
      await lf.toHost(totals, ids);
      assert.equal(totals.toArray(), [16 * 2 + 16 * 4, -64, -3, 7, 12, 1, 7, 4]);
      assert.equal(
        ids.toArray(),
        range(3).map((i) => range(6).map((j) => (j < 4 ? 2 : 4) * (10 * (i ^ 1) + j))),
      );
    },
    'scatter',
  );

  test('vectors, matrices, complex numbers and quaternions', async () => {
    const kernel = lf.defineKernel({ inputs: { x: 'float32' }, outputs: { y: 'float32' } }, (k, { x, y }) => {
      const [u, v, m, big] = [x.vector(0, 3), x.vector(1, 3), x.matrix(0, 3), x.matrix(0, 4)];
      const [a, b, p, q] = [x.complex(0), x.complex(1), x.quaternion(0), x.quaternion(1)];
      const third = k.rotation(k.vector(1, 1, 1), (2 * Math.PI) / 3);
      const walker = k.variable(u);
      k.for(3, () => walker.addAssign(v));
      const results = [
        k.vector(u.dot(v), v.length(), m.determinant(), big.determinant(), m.trace(), a.abs(), k.complex(0, 2).angle()),
        ...[u.cross(v), v.normalize(), walker.get(), k.where(u.x.gt(v.x), u, v), m.matmul(u), m.T.row(0)],
        ...[
          big.inverse().matmul(big),
          k
            .matrix([
              [4, 7],
              [2, 6],
            ])
            .inverse(),
        ],
        ...[a.mul(b), a.mul(1e30).div(b.mul(1e30)), k.complex(0, Math.PI / 2).exp()],
        ...[p.mul(q), p.mul(q).div(q), third.rotate(u), third.toMatrix().matmul(u)],
      ].flatMap(({ components }) => components);
      results.forEach((value, place) => y.set(place, value));
    });
    // prettier-ignore
    const expected = [
      10, 5, -25, 9, 9, Math.sqrt(5), Math.PI / 2,
      -9, 12, -5, 0.8, 0.6, 0, 13, 11, 3, 4, 3, 0, 14, 10, 15, 1, 4, 0,
      ...range(16).map((i) => Number(i % 5 === 0)), 0.6, -0.7, -0.2, 0.4,
      -5, 10, 0.44, 0.08, 0, 1,
      3, 6, 9, 12, 1, 2, 3, 4, 3, 1, 2, 3, 1, 2,
    ];
    const x = [1, 2, 3, 4, 3, 0, 0, 0, 5, 1, 0, 2, 0, 0, 1, 1, ...range(128)];
    const found = (await valuesOf(kernel({ x }, { range: 1, shapes: { y: expected.length } }).y)) as number[];
    expected.forEach((value, i) => assert.ok(Math.abs(found[i] - value) < 1e-5, `${i}: ${found[i]}, not ${value}`));
  });

  if (slowest) return;

  test(
    'float64 inside a kernel is never narrowed',
    async () => {
      const kernel = lf.defineKernel({ outputs: { y: 'float32' } }, (k, { y }) =>
        y.set(
          k.globalId(),
          k
            .globalId()
            .astype('float64')
            .add(2 ** 40)
            .sub(2 ** 40)
            .astype('float32'),
        ),
      );
      assert.equal(await valuesOf(kernel({}, { range: 3 }).y), [0, 1, 2]);
    },
    'float64',
  );

  test("grad follows the author's derivative, a scalar may be computed, and without a derivative grad names the kernel", async () => {
    const loss = (x: lf.Tensor, factor: lf.Tensor) =>
      scale({ x, factor: factor.add(1) }, { range: 3 })
        .y.square()
        .sum();
    const [byX, byFactor] = lf.grad(loss, { argnums: [0, 1] })(lf.tensor([1, 2, 3]), lf.tensor([2]).sum());
    assert.equal([await valuesOf(byX), await valuesOf(byFactor)], [[18, 36, 54], 84]);
    const plain = lf.defineKernel(
      { name: 'copy', inputs: { x: 'float32' }, outputs: { y: 'float32' } },
      (_, { x, y }) => y.set(0, x.get(0)),
    );
    assert.throws(() => lf.grad((x: lf.Tensor) => plain({ x }, { range: 1 }).y.sum())(lf.tensor([1])), /copy/);
  });

  test(
    'items that write the elements of others are not taken for items that write their own',
    async () => {
      const kernel = lf.defineKernel(
        { outputs: { y: 'int32' }, scalars: { step: 'int32', start: 'int32' } },
        (k, { y, step, start }) => y.set(k.globalId().mul(step).add(start), k.globalId().add(1)),
      );
      for (const [step, start] of [
        [1, 0],
        [1, 1],
        [1, -1],
        [2, 1],
        [2, 3],
        [-1, 3],
        [1, 4],
        [3, -4],
      ]) {
        for (const size of [4, 9]) {
          const expected = range(size).map((e) => range(4).findIndex((i) => i * step + start === e) + 1);
          assert.equal(await valuesOf(kernel({ step, start }, { range: 4, shapes: { y: size } }).y), expected);
        }
      }
    },
    'scatter',
  );

  test(
    'a loop counts down for a negative step that only the device knows',
    async () => {
      const kernel = lf.defineKernel({ inputs: { bounds: 'int32' }, outputs: { y: 'int32' } }, (k, { bounds, y }) => {
        const { x: start, y: end, z: step } = bounds.vector(k.globalId(), 3);
        const digits = k.variable('int32', 0);
        k.for(start, end, step, (i) => digits.set(digits.get().mul(10).add(i)));
        y.set(k.globalId(), digits.get());
      });
      const bounds = [5, 0, -1, 9, 3, -3, 1, 6, 2, 1, 6, -1, 6, 1, 1, 1, 6, 0];
      assert.equal(await valuesOf(kernel({ bounds }, { range: 6 }).y), [54321, 96, 135, 0, 0, 0]);
    },
    'serial',
  );

  test(
    'the debug option names the array and the item, and the library goes on',
    async () => {
      const attempt = async (from: number[], to: number[]) =>
        valuesOf(move({ x: [10, 20, 30], from, to }, { range: 3, debug: true }).y);
      const failure = (from: number[], to: number[]) => attempt(from, to).catch(String);
      assert.is(
        await failure([0, 3, 2], [0, 1, 2]),
        'ShapeError: move: item [1] reads x at [3], outside its shape [3]',
      );
      assert.is(
        await failure([0, 1, 2], [0, 1, -1]),
        'ShapeError: move: item [2] writes y at [-1], outside its shape [3]',
      );
      assert.equal(await attempt([2, 1, 0], [0, 1, 2]), [30, 20, 10]);
    },
    'scatter',
  );
});
