// The everyday functions at sizes that take their kernels for long input, against plain JavaScript.
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { expect, expectAll, tabulate, tensorOf, vector } from '../support/expected.ts';

const scrambled = (length: number, modulus: number): number[] =>
  Array.from({ length }, (_, i) => ((i * i * 31 + i * 7) % modulus) - 500);

onEachBackend('long everyday functions', ({ test, slowest }) => {
  if (slowest) return;

  for (const dtype of ['float32', 'int32'] as const) {
    test(
      `isIn of ${dtype}`,
      async () => {
        const special = dtype === 'float32' ? [NaN, -0, Infinity] : [0];
        const elements = [...scrambled(6000, 4001), ...special];
        for (const values of [[...special, ...scrambled(900, 2003)], scrambled(40, 1009)]) {
          const set = new Set(values.filter((value) => !Number.isNaN(value)));
          const found = tensorOf(vector(dtype, elements)).isIn(tensorOf(vector(dtype, values)));
          await expect(
            found,
            vector(
              'bool',
              elements.map((value) => Number(set.has(value))),
            ),
          );
        }
      },
      'scatter',
    );
  }

  test(
    'uniqueAll',
    async () => {
      const elements = scrambled(9000, 2003);
      const distinct = [...new Set(elements)].sort((a, b) => a - b);
      const expected = {
        values: distinct,
        indices: distinct.map((value) => elements.indexOf(value)),
        inverseIndices: elements.map((value) => distinct.indexOf(value)),
        counts: distinct.map((value) => elements.filter((other) => other === value).length),
      };
      const parts = Object.entries(tensorOf(vector('int32', elements)).uniqueAll());
      await expectAll(parts.map(([name, actual]) => ({ name, actual, expected: vector('int32', expected[name]) })));
    },
    'serial',
  );

  test('repeat', async () => {
    const counts = scrambled(9000, 2003).map((value) => Math.abs(value) % 4);
    const repeated = lf.arange(9000, { dtype: 'int32' }).repeat(counts);
    await expect(
      repeated,
      vector(
        'int32',
        counts.flatMap((count, i) => new Array<number>(count).fill(i)),
      ),
    );
  });

  test('interp between knots that crowd at one end, coincide, or span the whole range', async () => {
    const cubes = Array.from({ length: 200 }, (_, i) => (i - (i % 50 === 1 ? 1 : 0)) ** 3);
    const places = [...scrambled(5000, 8000009), ...cubes];
    for (const knots of [cubes, [-3e38, -2e38, ...cubes, 2e38, 3e38].map(Math.fround), [0, 5, 10]]) {
      const heights = knots.map((_, i) => (i * i) % 7);
      const expected = tabulate('float32', [places.length], (i) => {
        const j = knots.findLastIndex((knot) => knot <= places[i]);
        if (j < 0 || j === knots.length - 1) return heights[Math.max(j, 0)];
        return heights[j] + ((heights[j + 1] - heights[j]) * (places[i] - knots[j])) / (knots[j + 1] - knots[j]);
      });
      await expect(tensorOf(vector('float32', places)).interp(knots, heights), expected, { ulps: 8, scale: 4 });
    }
  });
});
