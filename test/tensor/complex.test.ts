import { inspect } from 'node:util';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { assertClose, complexOf, numpy, refuses } from '../fft/support.ts';
import { onEachBackend } from '../support/each-backend.ts';

const { complex } = lf;

onEachBackend('complex tensors', ({ test, backend, slowest }) => {
  test('arithmetic gives what NumPy does', async () => {
    for (const dtype of backend === 'cpu' ? (['float32', 'float64'] as const) : (['float32'] as const)) {
      const [z, w] = [complexOf(numpy.z, dtype), complexOf(numpy.w, dtype)];
      for (const [name, expected] of Object.entries(numpy.arithmetic)) {
        if (slowest && name !== 'div') continue;
        const result = ['add', 'sub', 'mul', 'div', 'pow', 'dot'].includes(name)
          ? z[name as 'add'](w)
          : z[name as 'exp']();
        await assertClose(result, expected, name === 'pow' ? 16 : 3, name);
      }
      if (!slowest) await assertClose(z.reshape([2, 4]).matmul(w.reshape([4, 2])), numpy.product, 0);
    }
  });

  test('a matrix product is exact on whole numbers, as one complex product and as four real ones', async () => {
    const matrix = (rows: number, columns: number): lf.ComplexNumber[][] =>
      Array.from({ length: rows }, (_, i) =>
        Array.from({ length: columns }, (__, j) => ({ re: ((i * j) % 7) - 3, im: ((i + j * j) % 5) - 2 })),
      );
    for (const columns of slowest ? [33] : [1, 8, 17, 33]) {
      const [a, b] = [matrix(36, 40), matrix(40, columns)];
      const term = (z: lf.ComplexNumber, w: lf.ComplexNumber, sum: lf.ComplexNumber): lf.ComplexNumber => ({
        re: sum.re + z.re * w.re - z.im * w.im,
        im: sum.im + z.re * w.im + z.im * w.re,
      });
      const expected = a.map((row) =>
        b[0].map((_, j) => row.reduce((sum, z, k) => term(z, b[k][j], sum), { re: 0, im: 0 })),
      );
      const product = await lf.tensor(a).matmul(lf.tensor(b)).toHost();
      assert.equal([product.dtype, product.toArray()], ['complex64', expected]);
    }
  });

  test('division and abs do not overflow or vanish on the way', async () => {
    const sizes = [1e30, 1e-30, 6e37, 1, 1, 1, 1, 1];
    const scaled = (re: number, im: number) =>
      complex(
        sizes.map((x) => re * x),
        sizes.map((x) => im * x),
      );
    const all = (value: number) => sizes.map(() => value);
    await assertClose(scaled(5, 5).div(scaled(3, 4)), { shape: [8], re: all(1.4), im: all(-0.2) }, 3);
    if (!slowest) await assertClose(scaled(3, 4).abs().div(sizes), { shape: [8], re: all(5) }, 3);
  });
});

const test = suite('complex tensors');

test('a chain of complex operations is one kernel', () => {
  const z = complex([1, 2], [3, 4]);
  const result = z.mul(z.conj()).add(z).div(2);
  assert.is(lf.explain(result).kernels.length, 1);
  assert.equal(result.toArray(), [
    { re: 5.5, im: 1.5 },
    { re: 11, im: 2 },
  ]);
});

test('parts and real operands broadcast and promote', () => {
  const z = complex(Int32Array.of(1, 2), [[3], [4]]);
  assert.equal(
    [z.shape, z.dtype, z.size, z.ndim, z.im.toArray()],
    [
      [2, 2],
      'complex128',
      4,
      2,
      [
        [3, 3],
        [4, 4],
      ],
    ],
  );
  const wide: lf.Complex<'float64'> = complex(1, 2).add(Float64Array.of(0.1, 0.2));
  assert.equal([wide.dtype, wide.re.toArray(), wide.im.toArray()], ['complex128', [1.1, 1.2], [2, 2]]);
  assert.equal(wide.mul({ re: 0, im: 0.1 }).get(0), { re: -0.2, im: 1.1 * 0.1 });
  assert.equal(
    complex([[1, 2]], [[3, 4]])
      .matmul([1, 10])
      .item(),
    { re: 21, im: 43 },
  );
  assert.equal(z.sum().item(), { re: 6, im: 14 });
  assert.equal(z.T.slice(1).mean().item(), { re: 2, im: 3.5 });
  assert.equal(z.eq({ re: 1, im: 4 }).flatten().toArray(), [false, false, true, false]);
});

test('special values are those of NumPy', () => {
  assert.equal(complex(Infinity, 1).mul(2).item(), { re: Infinity, im: 2 });
  assert.equal(complex(1, -1).div(complex(0)).item(), { re: Infinity, im: -Infinity });
  assert.equal(complex(Infinity).exp().item(), { re: Infinity, im: 0 });
  assert.ok(Math.abs(complex(89, 0.8).exp().item().re / (Math.exp(89) * Math.cos(0.8)) - 1) < 1e-6);
  assert.equal(complex([-4, -4, 0], [0, -0, 0]).sqrt().im.toArray(), [2, -2, 0]);
  assert.equal(complex(0).pow([0, 2.5]).re.toArray(), [1, 0]);
  assert.equal(complex(1, 1).pow(-2).item(), { re: 0, im: -0.5 });
  assert.ok(Math.abs(complex(3e38, 3e38).log().item().re - Math.log(3e38 * Math.SQRT2)) < 1e-5);
});

test('it has the semantics of a value', () => {
  const re = lf.tensor([1]);
  const z = complex(re, 2);
  const before = z.clone();
  re.assign(7);
  z.assign(complex(z.im, z.re));
  assert.equal(
    [before.item(), z.item()],
    [
      { re: 1, im: 2 },
      { re: 2, im: 1 },
    ],
  );
  assert.throws(() => z.assign(complex([1, 2, 3])));
  assert.equal(z.item(), { re: 2, im: 1 });
});

test('it passes through jit, scope and grad', () => {
  let traces = 0;
  const step = lf.jit(({ z }: { z: lf.Complex }, c: lf.Complex) => (traces++, [z.square().add(c), c]));
  const c = complex(1, 0);
  const [next, same] = step({ z: complex(0, 1) }, c);
  assert.equal([next.item(), same.item()], [{ re: 0, im: 0 }, c.item()]);
  assert.equal([step({ z: complex(1, 1) }, c)[0].item(), traces], [{ re: 1, im: 2 }, 1]);

  const turn = lf.jit((z: lf.Complex) => void z.assign(z.mul({ re: 0, im: 1 })));
  turn(c);
  assert.equal(c.item(), { re: 0, im: 1 });

  let inner = c;
  const kept = lf.scope(() => (inner = complex(1, 2)).conj());
  assert.equal(kept.item(), { re: 1, im: -2 });
  assert.throws(() => inner.item(), /disposed/);

  assert.equal(
    lf
      .grad((z: lf.Complex) => z.mul(z.conj()).re)(complex(3, 4))
      .item(),
    { re: 6, im: 8 },
  );
});

test('it prints as complex numbers', () => {
  const z = complex(
    [
      [1, -2.5],
      [0, 10],
    ],
    [
      [0.25, -1],
      [3, NaN],
    ],
  );
  const text =
    'tensor([[ 1   + 0.25i, -2.5 - 1i   ],\n        [ 0   + 3i   , 10   +  NaNi]], shape=[2, 2], dtype=complex128)';
  assert.equal([String(z), inspect(z)], [text, text]);
  assert.match(String(complex(lf.arange(2000), 1)), /2 \+ 1i, \.\.\., 1997 \+ 1i/);
  assert.is(JSON.stringify(complex([1], 2)), '[{"re":1,"im":2}]');
  z.dispose();
  assert.is(inspect(z), 'tensor(<disposed>, shape=[2, 2], dtype=complex128)');
});

test('bad arguments name the operation', () => {
  refuses(() => complex([1, 2], [1, 2, 3]), lf.ShapeError, /^complex: \[2\] and \[3\]/);
  refuses(() => complex([1, 2]).div(complex([1, 2, 3])), lf.ShapeError, /^div: \[2\] and \[3\]/);
  refuses(() => complex(1).add('2' as never), lf.DTypeError, /^add: /);
  refuses(() => complex(1).astype('int32' as never), lf.DTypeError, /^astype: /);
  const list = [{ re: 1, im: 2 }];
  refuses(() => lf.jit((z: typeof list) => lf.sum(z))(list), lf.DTypeError, /^sum: under jit.*pass tensor\(array\)/);
  refuses(() => Number(complex(1)), lf.DTypeError, /not a number/);
  refuses(() => complex(1).astype('float64'), lf.DTypeError, /would drop the imaginary parts/);
  refuses(() => complex(1).re.assign(2), lf.LinfuseError, /\.re/);
  refuses(() => complex([1]).im.at(0).assign(2), lf.LinfuseError, /\.im/);
});

test.run();
