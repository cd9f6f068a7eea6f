// Statistics and norms across the whole range of each float type, against closed forms.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { expectAll } from '../support/expected.ts';
import { floatTypes, near, scaledRows, scalesOf, topExponent } from '../support/scales.ts';

const values = [3, -4, 12, 1, 15];
const normOf = (ord: number): number => values.reduce((sum, x) => sum + Math.abs(x) ** ord, 0) ** (1 / ord);
const [mean, variance] = [5.4, 49.84];

onEachBackend('the range of statistics', ({ test, backend, shader, slowDoubles }) => {
  const tolerance = { ulps: backend === 'cpu' ? 4 : 16, flushes: shader };

  test('the norm of [3e19, 4e19] is 5e19 in float32', () =>
    expectAll([near('norm', lf.tensor([3e19, 4e19], { dtype: 'float32' }).norm(), [5e19], tolerance)]));

  for (const dtype of floatTypes) {
    const isSlow = slowDoubles && dtype === 'float64';
    const scales = scalesOf(dtype);
    const times = (factor: number): number[] => scales.map((scale) => scale * factor);
    const greatest = 2 ** (topExponent[dtype] - 1) * 1.5;

    test(`norms, means and spreads scale with their data in ${dtype}`, () => {
      const x = scaledRows(dtype, values);
      const squares = scales.map((scale) => variance * scale * scale);
      return expectAll([
        ...(isSlow ? [2] : [2, 3, 40, -1, -2.5]).map((ord) =>
          near(`ord ${ord}`, x.norm(1, { ord }), times(normOf(ord)), tolerance),
        ),
        near('mean', x.mean(1), times(mean), tolerance),
        near('std', x.std(1), times(Math.sqrt(variance)), tolerance),
        near('variance', x.variance(1), squares, tolerance),
      ]);
    });

    if (isSlow) continue;

    test(`zeros, infinities and the ends of the range in ${dtype}`, () => {
      const rows = [
        [0, 0, 0],
        [1, Infinity, 0],
        [Infinity, NaN, 1],
        [greatest, -greatest, -greatest],
        [greatest, 1 / 2 ** 100, 1],
      ];
      const x = lf.tensor(rows, { dtype });
      return expectAll([
        near('norm', x.norm(1), [0, Infinity, NaN, Infinity, greatest], tolerance),
        near('ord 3', x.norm(1, { ord: 3 }), [0, Infinity, NaN, Infinity, greatest], tolerance),
        near('ord -2', x.norm(1, { ord: -2 }), [0, 0, NaN, greatest / Math.sqrt(3), 1 / 2 ** 100], tolerance),
        near('mean', x.mean(1), [0, Infinity, NaN, -greatest / 3, greatest / 3], tolerance),
        near('std', x.std(1), [0, NaN, NaN, (greatest / 3) * Math.sqrt(8), (greatest / 3) * Math.SQRT2], tolerance),
      ]);
    });

    test(`a product is right whatever its partial products are in ${dtype}`, () => {
      const huge = 2 ** (topExponent[dtype] - 8);
      const rows = [
        [huge, huge, 3, 1 / huge, 1 / huge, -5],
        [1 / huge, 1 / huge, 1 / huge, huge, huge, 7],
        [huge, huge, huge, 0, 1, 1],
        [1 / huge, 1 / huge, 1 / huge, Infinity, 1, -1],
        [huge, huge, 1, 1, 1, 1],
        [0, Infinity, 1, 1, 1, 1],
      ];
      const x = lf.tensor(rows, { dtype });
      const products = [-15, 7 / huge, 0, -Infinity, Infinity, NaN];
      // Each lane of a vector would meet only the twos, or only the halves.
      const long = lf.tensor([...Array.from({ length: 5000 }, (_, i) => (i % 2 ? 2 : 0.5)), 3], { dtype });
      return expectAll([
        near('prod', x.prod(1), products),
        near('cumprod', x.cumprod(1).col(-1), products),
        near('a long one', long.prod(), [3]),
      ]);
    });

    test(`linspace and arange span the whole range of ${dtype}`, () => {
      const tiny = 2 ** (6 - topExponent[dtype]);
      const steps = [-1, -0.5, 0, 0.5, 1].map((share) => share * greatest);
      return expectAll([
        near('linspace', lf.linspace(-greatest, greatest, 5, { dtype }), steps),
        near('two ends', lf.linspace(-greatest, greatest, 2, { dtype }), [-greatest, greatest]),
        near('arange', lf.arange(-greatest, greatest, greatest / 2, { dtype }), steps.slice(0, -1)),
        near('a subnormal step', lf.linspace(0, tiny, 3e6 + 1, { dtype }).slice(1.5e6), [tiny / 2], { ulps: 1 }),
        near('one element', lf.arange(0, tiny, greatest, { dtype }), [0]),
      ]);
    });

    test(`logSumExp and logSoftmax keep what the small terms add in ${dtype}`, () => {
      const x = lf.tensor([0, -50, -50], { dtype });
      const small = 2 * Math.exp(-50);
      return expectAll([
        near('logSumExp', x.logSumExp(), [small], tolerance),
        near('logSoftmax', x.logSoftmax(), [-small, -50, -50], tolerance),
      ]);
    });
  }

  test('long sums of huge and tiny terms stay in range', () => {
    const x = lf.tensor([2 ** -100, 2 ** 60, 2 ** 119], { dtype: 'float32' });
    const columns = x.broadcastTo([2 ** 16, 3]);
    return expectAll([
      near('norm', columns.norm(0), [2 ** -92, 2 ** 68, 2 ** 127], tolerance),
      near('mean', columns.mean(0), [2 ** -100, 2 ** 60, 2 ** 119], tolerance),
      near('avgPool2d', lf.avgPool2d(lf.full([2, 2], 3e38, { dtype: 'float32' }), 2), [3e38], tolerance),
    ]);
  });

  if (backend !== 'cpu') return;

  test('subnormal elements have a norm', () => {
    const x = lf.tensor([3 * Number.MIN_VALUE, 4 * Number.MIN_VALUE], { dtype: 'float64' });
    assert.is(x.norm().item(), 5 * Number.MIN_VALUE);
    assert.is(
      lf
        .tensor([3 * 2 ** -149, 4 * 2 ** -149], { dtype: 'float32' })
        .norm()
        .item(),
      5 * 2 ** -149,
    );
  });

  test('long products over several axes, down columns, and of a huge broadcast', () => {
    const x = lf.fromFunction([300, 3, 140], (i, j, k) =>
      i.add(k).mod(2).eq(0).where(j.add(1).mul(8).exp2(), j.add(1).mul(-8).exp2()),
    );
    assert.equal(x.astype('float32').prod([0, 2]).toArray(), [1, 1, 1]);
    assert.is(x.astype('float32').prod(0).eq(1).all().item(), true);
    assert.is(
      lf
        .full([2 ** 24 + 2 ** 20], 1e-38, { dtype: 'float32' })
        .prod()
        .item(),
      0,
    );
    const wide = lf.arange(2 ** 16, { dtype: 'float32' });
    assert.is(wide.expandDims(1).sub(wide).sign().add(2).prod(1).get(2), 18);
  });

  test('a density is taken over narrow bins', () => {
    const { counts } = lf.full([1000], 0, { dtype: 'float32' }).histogram(1, { range: [0, 2 ** -124], density: true });
    assert.equal(counts.toArray(), [2 ** 124]);
  });

  test('each is one kernel, with the work before it', () => {
    const x = scaledRows('float32', values).add(1);
    for (const result of [x.norm(), x.norm(1, { ord: 3 }), x.mean(0), x.std(1), x.logSumExp(1), x.prod(1)])
      assert.is(lf.explain(result).kernels.length, 1);
  });
});
