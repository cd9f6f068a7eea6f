// An infinity that has no weight in a result does not reach it.
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { expectAll } from '../support/expected.ts';
import { floatTypes, near, topExponent } from '../support/scales.ts';

onEachBackend('infinities with no weight', ({ test, lacks }) => {
  for (const dtype of floatTypes.filter((type) => !lacks(type))) {
    const huge = 1.5 * 2 ** (topExponent[dtype] - 1);
    const of = (values: lf.TensorLike): lf.Tensor => lf.tensor(values, { dtype });

    test(`lerp in ${dtype}`, () => {
      const rows = [
        [1, Infinity, 0, 1],
        [-Infinity, 2, 1, 2],
        [1, Infinity, 0.25, Infinity],
        [Infinity, 1, 0.25, Infinity],
        [1, Infinity, 1, Infinity],
        [Infinity, Infinity, 0.75, Infinity],
        [-Infinity, Infinity, 0, -Infinity],
        [-Infinity, Infinity, 0.5, NaN],
        [1, NaN, 0, NaN],
        [-huge, huge, 0.75, huge / 2],
        [-huge, huge, 0, -huge],
      ];
      const [a, b, t, expected] = [0, 1, 2, 3].map((column) => rows.map((row) => row[column]));
      return expectAll([near('lerp', lf.lerp(of(a), of(b), of(t)), expected)]);
    });

    const quantiles = (): Promise<void> => {
      const x = of([1, 2, 3, Infinity, Infinity]);
      const q = [0, 0.5, 0.625, 0.75, 1];
      const expected = [1, 3, Infinity, Infinity, Infinity];
      // Neither 0.07 * 100 nor its float32 neighbour is 7.
      const censored = of(Array.from({ length: 101 }, (_, i) => (i <= 7 ? i : Infinity)));
      return expectAll([
        near('the middle', x.quantile(0.5), [3]),
        near('numbers', x.quantile(q), expected),
        near('a tensor', x.quantile(of(q)), expected),
        near('midpoint', x.quantile(q, { method: 'midpoint' }), expected),
        near('a rounded place', censored.quantile(0.07), [7]),
        near('a rounded place in a tensor', censored.quantile(lf.tensor(0.07, { dtype: 'float32' })), [7]),
        near('median', of([-Infinity, 2, 4, Infinity]).median(), [3]),
        near('a span that overflows', of([-huge, huge]).quantile(0.75), [huge / 2]),
        near('the gradient', lf.grad((v: lf.Tensor) => v.quantile(0.5))(x), [0, 0, 1, 0, 0]),
      ]);
    };
    test(`quantile and median in ${dtype}`, quantiles, 'scatter');
  }
});
