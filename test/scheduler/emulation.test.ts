// How work in an emulated type is cut, and when it leaves the device.
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { expect, tabulate, vector } from '../support/expected.ts';
import { range } from './support.ts';

const placesOf = (x: lf.Tensor): string[] => lf.explain(x).kernels.map(({ backend }) => backend);

onEachBackend('emulated float64', ({ test, backend, lacks }) => {
  if (!lacks('doubles')) return;

  test('a long chain of functions is cut into kernels that stay on the device', () => {
    const chain = range(24).reduce((x) => x.sin().tanh(), lf.tensor([1, 2]));
    const places = placesOf(chain);
    assert.ok(places.length >= 8 && places.every((place) => place === backend), String(places));
  });

  // Each sum is a loop of its own, and llvmpipe's compile time doubles with each loop in a row unless they are nested.
  test('thirty sums with other work between them compile as one kernel', async () => {
    const start = [0.1, -7, 2 ** -1070, 1e300, 29.3, -0, 3, 4];
    const folded = range(30).reduce((x) => x.sub(0.3).abs(), lf.tensor(start));
    assert.equal(placesOf(folded), [backend]);
    const expected = start.map((first) => range(30).reduce((x) => Math.abs(x - 0.3), first));
    await expect(folded, vector('float64', expected));
  });

  test('a long sum of a function takes every term, though its loops multiply', () => {
    const exponents = lf.tensor(Float64Array.from({ length: 8 * 6000 }, (_, i) => i % 4));
    const sums = exponents.reshape([8, 6000]).exp2().sum(1);
    return expect(
      sums,
      tabulate('float64', [8], () => 1500 * 15),
    );
  });

  test(
    'a kernel that would take too long to compile, and a factorisation, run on the CPU and say why',
    async () => {
      const z = lf.complex(lf.tensor([0, 2]), lf.tensor([1, 0]));
      const [power] = lf.explain(z.pow(z.add(1))).kernels.slice(-1);
      assert.equal([power.backend, /^emulated type: .* too long to compile/.test(power.reason!)], ['cpu', true]);
      const x = lf.linalg.solve(lf.diag(lf.tensor([2, 4])), [1, 1], { check: false });
      assert.match(String(lf.explain(x)), /emulated type: solve in float64 is faster on the CPU/);
      await expect(x, vector('float64', [0.5, 0.25]));
    },
    'doubles',
  );

  test('a tensor that the host has can be read as another type, with no second wait', async () => {
    const total = lf.arange(5).mul(3).sum();
    await total.toHost();
    assert.equal(total.data({ dtype: 'float64' }), Float64Array.of(30));
    assert.equal(total.data({ dtype: 'uint8' }), Uint8Array.of(30));
  });
});
