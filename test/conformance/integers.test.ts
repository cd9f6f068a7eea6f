// Integers of every size, against JavaScript's bigints.
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';

const types = ['int8', 'uint8', 'int16', 'uint16', 'int64', 'uint64'] as const;
const bitsOf = (dtype: string): number => Number(/\d+/.exec(dtype)![0]);
const wrap = (dtype: string, value: bigint): bigint =>
  dtype.startsWith('u') ? BigInt.asUintN(bitsOf(dtype), value) : BigInt.asIntN(bitsOf(dtype), value);

function edgesOf(dtype: string): bigint[] {
  const half = 2n ** BigInt(bitsOf(dtype) / 2);
  const top = 2n ** BigInt(bitsOf(dtype) - 1);
  const values = [0n, 1n, 2n, 3n, 7n, -1n, -5n, half - 1n, half, -half - 3n, top - 1n, top, 0x123456789abcdef1n];
  return values.map((value) => wrap(dtype, value));
}

const floorDiv = (a: bigint, b: bigint): bigint => (b === 0n ? 0n : a / b - BigInt(a % b !== 0n && a < 0n !== b < 0n));
const shifts = (count: bigint): bigint => (count < 0n || count > 64n ? 64n : count);
const binary: Record<string, (a: bigint, b: bigint) => bigint> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  floorDiv,
  mod: (a, b) => (b === 0n ? 0n : a - b * floorDiv(a, b)),
  minimum: (a, b) => (a < b ? a : b),
  bitXor: (a, b) => a ^ b,
  shiftLeft: (a, b) => a << shifts(b),
  shiftRight: (a, b) => a >> shifts(b),
};

const bigints = async (x: lf.Tensor): Promise<unknown> => (await x.toHost()).toArray({ bigint: true });

onEachBackend('integers', ({ test, software, slowest }) => {
  for (const dtype of slowest ? (['int8', 'uint64'] as const) : types) {
    const edges = edgesOf(dtype);
    const values = (): lf.Tensor => lf.tensor(edges, { dtype });

    test(
      `${dtype} arithmetic wraps`,
      async () => {
        const [a, b] = [values().expandDims(1), values()];
        const results = Object.keys(binary).map((name) => a[name as 'add'](b));
        assert.equal(
          await bigints(lf.stack(results.slice(0, 8))),
          Object.values(binary)
            .slice(0, 8)
            .map((of) => edges.map((x) => edges.map((y) => wrap(dtype, of(x, y))))),
        );
        assert.equal(
          await bigints(results[8]),
          edges.map((x) => edges.map((y) => binary.shiftRight(x, y))),
        );
        assert.equal(
          await bigints(b.add(1).lt(b).astype('int32')),
          edges.map((x) => BigInt(wrap(dtype, x + 1n) < x)),
        );
      },
      dtype,
    );

    test(
      `${dtype} is reduced in 64 bits`,
      async () => {
        const x = values().tile(70);
        const total = 70n * edges.reduce((a, b) => a + b);
        const greatest = edges.reduce((a, b) => (a > b ? a : b));
        assert.is(await bigints(x.sum()), wrap(dtype.replace(/\d+/, '64'), total));
        assert.is(await bigints(x.sum({ dtype })), wrap(dtype, total));
        assert.is(await bigints(x.max()), greatest);
        assert.is(await bigints(x.argmax()), BigInt(edges.indexOf(greatest)));
        assert.is(await bigints(x.dot(x)), wrap(dtype, 70n * edges.reduce((sum, value) => sum + value * value, 0n)));
      },
      dtype,
      'int64',
    );
  }

  for (const dtype of software ? (['int64'] as const) : types) {
    test(
      `${dtype} is sorted, scanned and scattered`,
      async () => {
        const edges = edgesOf(dtype);
        for (const length of software ? [300] : [13, 300, 20_000]) {
          const values = Array.from({ length }, (_, i) => wrap(dtype, edges[(i * 7) % 13] + BigInt((i * i) % 5)));
          const x = lf.tensor(values, { dtype });
          const order = [...values.keys()].sort((i, j) => Number(values[i] - values[j]));
          const sorted = order.map((i) => values[i]);
          assert.equal(await bigints(x.sort()), sorted);
          assert.equal(await bigints(x.argsort()), order.map(BigInt));
          assert.equal(await bigints(x.topK(3).values), sorted.slice(-3).reverse());
          assert.equal(
            await bigints(x.sort().searchSorted(x.slice(':9'))),
            values.slice(0, 9).map((value) => BigInt(sorted.indexOf(value))),
          );
          let total = 0n;
          assert.equal(
            await bigints(x.cumsum()),
            values.map((value) => wrap(dtype.replace(/\d+/, '64'), (total += value))),
          );
          const sums = lf.zeros([2], { dtype }).scatterAdd(lf.ones([length], { dtype: 'uint8' }), x);
          assert.equal(await bigints(sums), [0n, wrap(dtype, total)]);
        }
      },
      dtype,
      'int64',
      'scatter',
    );
  }

  test(
    'a power of a 64-bit integer wraps',
    async () => {
      const exponents = [0n, 1n, 39n, 40n, 64n, 2n ** 31n + 5n, 2n ** 40n + 1n];
      const power = (base: bigint, exponent: bigint): bigint =>
        exponent === 0n
          ? 1n
          : wrap('int64', power(wrap('int64', base * base), exponent / 2n) * (exponent % 2n ? base : 1n));
      const bases = [3n, -2n, -1n];
      assert.equal(
        await bigints(lf.tensor(bases).expandDims(1).pow(lf.tensor(exponents))),
        bases.map((base) => exponents.map((exponent) => power(base, exponent))),
      );
    },
    'int64',
  );

  test(
    'integers compare exactly, with fractions and across signs',
    async () => {
      const stamps = lf.tensor([1700000001, 1700000002], { dtype: 'int32' });
      const [signed, unsigned] = [lf.tensor([-1n, 2n ** 63n - 1n]), lf.tensor([2n ** 64n - 1n, 2n ** 63n])];
      const masks = [
        stamps.gt(1700000001.5),
        lf.ge(1700000001.5, stamps),
        stamps.eq(1700000001.25),
        signed.lt(unsigned),
      ];
      assert.equal((await lf.stack(masks).toHost()).toArray(), [
        [false, true],
        [true, false],
        [false, false],
        [true, true],
      ]);
    },
    'int64',
  );

  test(
    'any integer is an index, and a huge one is out of range',
    async () => {
      const x = lf.tensor([10, 20, 30], { dtype: 'int32' });
      const picked = types.map((dtype) => x.take(lf.tensor([2, 0], { dtype })));
      assert.equal(
        await bigints(lf.stack(picked)),
        types.map(() => [30n, 10n]),
      );
      const failure = await x
        .take(lf.tensor([2n ** 32n + 1n]))
        .toHost()
        .catch((error) => error);
      assert.match(String(failure), 'IndexError: take: index 2147483647 or beyond');
    },
    'int64',
  );

  test(
    'an assignment converts within a kind, and raises for an integer that does not fit',
    async () => {
      const bytes = lf.zeros([2], { dtype: 'uint8' });
      const counts = lf.tensor([100, 200], { dtype: 'int32' });
      assert.equal(await bigints(bytes.assign(counts.bitOr(1))), [101n, 201n]);
      for (const beyond of [counts.bitOr(256), counts.bitXor(-1)]) {
        assert.match(
          String(
            await bytes
              .assign(beyond)
              .toHost()
              .catch((error) => error),
          ),
          'DTypeError: assign: a value does not fit in uint8',
        );
      }
    },
    'uint8',
  );
});
