// Half floats: the patterns of IEEE 754's binary16 and of the top of a float32, and where work on them rounds.
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';

/** Each value, the pattern that it rounds to, and that pattern's value. */
// prettier-ignore
const roundings = {
  float16: [
    [1, 0x3c00, 1], [-0, 0x8000, -0], [0.1, 0x2e66, 0.0999755859375], [2049, 0x6800, 2048], [2051, 0x6802, 2052],
    [65519, 0x7bff, 65504], [65520, 0x7c00, Infinity], [-Infinity, 0xfc00, -Infinity], [2 ** -24, 1, 2 ** -24],
    [2 ** -25, 0, 0], [3 * 2 ** -25, 2, 2 ** -23], [1 + 2 ** -11 + 2 ** -40, 0x3c01, 1 + 2 ** -10],
  ],
  bfloat16: [
    [1, 0x3f80, 1], [-0, 0x8000, -0], [0.1, 0x3dcd, 0.10009765625], [257, 0x4380, 256], [259, 0x4382, 260],
    [3.39e38, 0x7f7f, 255 * 2 ** 120], [3.4e38, 0x7f80, Infinity], [1 + 2 ** -8 + 2 ** -40, 0x3f81, 1 + 2 ** -7],
  ],
} as const;

async function assertSame(x: lf.Tensor, expected: readonly number[]): Promise<void> {
  const text = (values: Iterable<number>): string[] => Array.from(values, (value) => `${value} ${1 / value < 0}`);
  assert.equal(text((await x.toHost()).data()), text(expected));
}

onEachBackend('half floats', ({ test }) => {
  for (const dtype of ['float16', 'bfloat16'] as const) {
    const [given, patterns, values] = [0, 1, 2].map((i) => roundings[dtype].map((row) => row[i] as number));

    test(
      `${dtype} rounds once, on the host and on the device`,
      async () => {
        for (const x of [lf.tensor(given, { dtype }), lf.tensor(given, { dtype: 'float64' }).astype(dtype)]) {
          await assertSame(x.bitcast('uint16'), patterns);
          await assertSame(x, values);
        }
        await assertSame(lf.tensor(patterns, { dtype: 'uint16' }).bitcast(dtype), values);
      },
      dtype,
      'float64',
    );

    test(
      `${dtype} rounds after each operator, and once after a sum or a product`,
      async () => {
        const big = dtype === 'float16' ? 2048 : 256;
        await assertSame(lf.tensor([big, 1], { dtype }).add(1).add(1), [big, 3]);
        const ones = lf.tensor(new Float32Array(8192).fill(1), { dtype });
        const square = ones.reshape([2, 4096]).matmul(ones.reshape([4096, 2]));
        const results = [
          ones.sum(),
          ones.dot(ones),
          square.max(),
          ones.mul(256).mean(),
          ones.mul(256).std(),
          ones.softmax().max(),
        ];
        assert.ok(results.every((result) => result.dtype === dtype));
        await assertSame(lf.stack(results), [8192, 8192, 4096, 256, 0, 2 ** -13]);
      },
      dtype,
    );

    test(
      `an integer beside ${dtype} keeps its value until the result is rounded`,
      async () => {
        const [x, count] = [lf.tensor([1024, 2048], { dtype }), lf.tensor(Int32Array.of(2 ** 17, 2 ** 17))];
        const small = x.div(2 ** 15);
        const results = [x.div(count), x.clone().divAssign(count), small.mul(count), small.convolve(count.slice(':1'))];
        const products = [small.dot(count), small.matmul(count)];
        assert.ok([...results, ...products].every((result) => result.dtype === dtype));
        const expected = [2 ** -7, 2 ** -6, 2 ** -7, 2 ** -6, 4096, 8192, 4096, 8192, 12288, 12288];
        await assertSame(lf.concat([...results, lf.stack(products)]), expected);
        const above = lf.tensor(Int32Array.of(2049));
        await assertSame(lf.concat([x.lt(above), x.isIn(above), x.searchSorted(above)]), [1, 1, 0, 0, 2]);
      },
      dtype,
    );

    test(
      `${dtype} has gradients and draws`,
      async () => {
        const slopes = lf.grad((x: lf.Tensor) => x.square().mean())(lf.tensor([1, 2, 3, -4], { dtype }));
        assert.is(slopes.dtype, dtype);
        await assertSame(slopes, [0.5, 1, 1.5, -2]);
        const draws = (await lf.random.uniform([20_000], { seed: 1, dtype }).toHost()).data();
        assert.is(Math.max(...draws), 1 - 2 ** (dtype === 'float16' ? -11 : -8));
      },
      dtype,
    );
  }
});
