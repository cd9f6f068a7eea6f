// Conversion and promotion among the five types.
import * as assert from 'uvu/assert';
import { type DType, nativeTypes as dtypes } from '../../src/core/dtype.ts';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { expect, expectAll, tensorOf, vector } from '../support/expected.ts';

const [lowest, highest, highestUnsigned] = [-(2 ** 31), 2 ** 31 - 1, 2 ** 32 - 1];
const floats = [NaN, -Infinity, -3e9, -2.75, -0.5, -0, 0.1, 1.5, 2147483520, 2 ** 31, 4294967040, 2 ** 32, Infinity];

/** For each type, values, and what they become in the types that do not simply round them. Floats saturate. */
const conversions: Record<DType, { values: number[] } & Partial<Record<DType, number[]>>> = {
  float32: {
    values: floats,
    int32: [0, lowest, lowest, -2, 0, 0, 0, 1, 2147483520, highest, highest, highest, highest],
    uint32: [0, 0, 0, 0, 0, 0, 0, 1, 2147483520, 2 ** 31, 4294967040, highestUnsigned, highestUnsigned],
  },
  float64: {
    values: [NaN, -1e300, -2147483648.5, -2.75, 0, 1e-300, 0.1, 16777217, 2147483647.5, 4294967295.5, Infinity],
    int32: [0, lowest, lowest, -2, 0, 0, 0, 16777217, highest, highest, highest],
    uint32: [0, 0, 0, 0, 0, 0, 0, 16777217, highest, highestUnsigned, highestUnsigned],
  },
  int32: {
    values: [lowest, -16777216, -1, 0, 2, 16777217, highest],
    uint32: [2 ** 31, 2 ** 32 - 16777216, highestUnsigned, 0, 2, 16777217, highest],
  },
  uint32: { values: [0, 2, 16777217, 2 ** 31, highestUnsigned], int32: [0, 2, 16777217, lowest, -1] },
  bool: { values: [0, 1, 1] },
};

const promotions: [DType, DType, DType][] = [
  ['bool', 'int32', 'int32'],
  ['bool', 'uint32', 'uint32'],
  ['bool', 'float32', 'float32'],
  ['int32', 'float32', 'float32'],
  ['uint32', 'float32', 'float32'],
  ['bool', 'float64', 'float64'],
  ['int32', 'float64', 'float64'],
  ['uint32', 'float64', 'float64'],
  ['float32', 'float64', 'float64'],
];

onEachBackend('types', ({ test, backend }) => {
  const convertAll = (from: DType, targets: readonly DType[]): Promise<void> => {
    const source = vector(from, conversions[from].values);
    const x = tensorOf(source);
    const checks = targets.map((to) => {
      const values = Array.from(source.values, (value) => (to === 'bool' ? Number(value !== 0) : value));
      return { name: `${from} to ${to}`, actual: x.astype(to), expected: vector(to, conversions[from][to] ?? values) };
    });
    return expectAll(checks);
  };
  const narrow = dtypes.filter((dtype) => dtype !== 'float64');
  for (const from of dtypes) test(`astype from ${from}`, () => convertAll(from, narrow), from);
  test(
    'astype to float64',
    async () => {
      for (const from of narrow) await convertAll(from, ['float64']);
    },
    'float64',
  );

  for (const widest of ['float32', 'float64'] as const) {
    const check = (): Promise<void> => {
      const pairs = promotions.filter(([, , common]) => (common === 'float64') === (widest === 'float64'));
      const checks = pairs.flatMap(([left, right, common]) => {
        const [a, b] = [tensorOf(vector(left, [0, 1, 1])), tensorOf(vector(right, [5, 0, 7]))];
        const expected = vector(common, [5, 1, 8]);
        return [a.add(b), b.add(a)].map((actual) => ({ name: `${left} with ${right}`, actual, expected }));
      });
      return expectAll(checks);
    };
    test(`two types meet in the wider, up to ${widest}`, check, widest);
  }

  test(
    'a number takes the type beside it, unless it is a fraction beside integers',
    () => {
      const [signed, unsigned] = [tensorOf(vector('int32', [-3, 16777217])), tensorOf(vector('uint32', [0, 4]))];
      return expectAll([
        { name: 'int32 + 2', actual: signed.add(2), expected: vector('int32', [-1, 16777219]) },
        { name: 'uint32 - 1', actual: unsigned.sub(1), expected: vector('uint32', [highestUnsigned, 3]) },
        { name: 'uint32 * 0.5', actual: unsigned.mul(0.5), expected: vector('float64', [0, 2]) },
        { name: '1 - int32', actual: lf.sub(1, signed), expected: vector('int32', [4, -16777216]) },
      ]);
    },
    'float64',
  );

  test(
    'float64 keeps its digits, and stays on the device',
    async () => {
      const sum = tensorOf(vector('float64', [1, 2 ** 40])).add(0.1);
      assert.is(lf.explain(sum).kernels[0].backend, backend);
      await expect(sum, vector('float64', [1.1, 2 ** 40 + 0.1]));
    },
    'float64',
  );

  test('the pinned device runs even the smallest work', async () => {
    const before = lf.stats().launches;
    const sum = lf.tensor(Float32Array.of(1, 2)).add(3);
    assert.is(lf.explain(sum).kernels[0].backend, backend);
    await expect(sum, vector('float32', [4, 5]));
    assert.is(lf.stats().launches - before, 1);
  });
});
