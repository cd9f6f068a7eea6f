// Statistics and norms across the whole range of each float type, against closed forms.
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { expectAll } from '../support/expected.ts';
import { floatTypes, near, scaledRows, scalesOf, topExponent } from '../support/scales.ts';

const values = [3, -4, 12, 1, 15];
const normOf = (ord: number): number => values.reduce((sum, x) => sum + Math.abs(x) ** ord, 0) ** (1 / ord);
const [mean, variance] = [5.4, 49.84];

onEachBackend('the range of statistics', ({ test, backend, shader, lacks }) => {
  const tolerance = { ulps: backend === 'cpu' ? 4 : 16, flushes: shader };

  test('the norm of [3e19, 4e19] is 5e19 in float32', () =>
    expectAll([near('norm', lf.tensor([3e19, 4e19], { dtype: 'float32' }).norm(), [5e19], tolerance)]));

  for (const dtype of floatTypes.filter((type) => !lacks(type))) {
    const scales = scalesOf(dtype);
    const times = (factor: number): number[] => scales.map((scale) => scale * factor);
    const greatest = 2 ** (topExponent[dtype] - 1) * 1.5;

    test(`norms, means and spreads scale with their data in ${dtype}`, () => {
      const x = scaledRows(dtype, values);
      const squares = scales.map((scale) => variance * scale * scale);
      return expectAll([
        ...[2, 3, 40, -1, -2.5].map((ord) => near(`ord ${ord}`, x.norm(1, { ord }), times(normOf(ord)), tolerance)),
        near('mean', x.mean(1), times(mean), tolerance),
        near('std', x.std(1), times(Math.sqrt(variance)), tolerance),
        near('variance', x.variance(1), squares, tolerance),
      ]);
    });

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

  test('each is one kernel, with the work before it', () => {
    const x = scaledRows('float32', values).add(1);
    for (const result of [x.norm(), x.norm(1, { ord: 3 }), x.mean(0), x.std(1), x.logSumExp(1)])
      assert.is(lf.explain(result).kernels.length, 1);
  });
});
