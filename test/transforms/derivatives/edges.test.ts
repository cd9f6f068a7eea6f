// Derivatives at singular, badly scaled and repeated input, in both modes and to the second order, against closed forms.
import { onEachBackend } from '../../support/each-backend.ts';
import { type Check, expectAll } from '../../support/expected.ts';
import * as lf from '../../support/float32.ts';
import { floatTypes, near, scaledRows, scalesOf } from '../../support/scales.ts';

type Fn = (x: lf.Tensor) => lf.Tensor;

/** The derivative of an elementwise function, by each mode. */
const modes: Record<string, (f: Fn) => Fn> = {
  reverse: (f) => lf.grad((x: lf.Tensor) => f(x).sum()),
  forward: (f) => (x) => lf.jvp(f, [x], [lf.ones(x.shape, { dtype: x.dtype })])[1],
};

const { exp, sqrt, SQRT1_2 } = Math;

// prettier-ignore
const elementwise: [f: Fn, x: number, first: number, second?: number][] = [
  [(x) => x.tanh(), 20, 4 * exp(-40), -8 * exp(-40)],
  [(x) => x.tanh(), 200, 0, 0],
  [(x) => x.sigmoid(), 1e-20, 0.25, -1.25e-21],
  [(x) => x.sigmoid(), 60, exp(-60), -exp(-60)],
  [(x) => x.atan(), 1e12, 1e-24, -2e-36],
  [(x) => x.asin(), 1e-20, 1, 1e-20],
  [(x) => x.atanh(), 1e-20, 1, 2e-20],
  [(x) => x.hypot(1e-6), 1, 1 - 5e-13, 1e-12 - 1.5e-24],
  [(x) => x.hypot(3e38), 3e38, SQRT1_2],
  [(x) => x.atan2(1e30), 1e30, 5e-31],
  [(x) => x.abs().square(), 0, 0, 2],
  [(x) => x.sqrt().pow(2), 0, 1, 0],
  [(x) => lf.complex(x, 0).abs().square(), 0, 0, 2],
  [(x) => lf.complex(x, 2).sqrt().re, 0, 0.25],
  [(x) => lf.complex(-4, x).sqrt().re, 0, 0.25],
  [(x) => lf.complex(x, 0).pow({ re: 1, im: 0 }).re, 0, 1],
];

/** A partial derivative is out of range here, and its product with the cotangent is not. */
// prettier-ignore
const reverseOnly: [f: Fn, x: number, slope: number][] = [
  [(x) => x.reciprocal().log(), 1e25, -1e-25],
  [(x) => lf.div(3, x).log(), 1e-25, -1e25],
  [(x) => x.rsqrt().log(), 1e30, -5e-31],
  [(x) => x.atan().mul(1e30), 1e30, 1e-30],
];

onEachBackend('derivatives at the edges', ({ test, backend, shader, software, lacks }) => {
  const tolerance = { ulps: 32, flushes: shader };
  const float32 = (values: lf.TensorLike): lf.Tensor => lf.tensor(values, { dtype: 'float32' });

  test('elementwise functions', () => {
    const checks = elementwise.flatMap(([f, at, first, second]): Check[] => {
      const x = float32([at]);
      // Where compiling is slow, one order of the modes stands for the four.
      const pairs = Object.entries(modes).slice(0, software ? 1 : 2);
      return pairs.flatMap(([name, inner]) => [
        near(`${f} at ${at}, ${name}`, inner(f)(x), [first], tolerance),
        ...(second === undefined ? [] : pairs).map(([outerName, outer]) =>
          near(`${f} at ${at}, ${outerName} over ${name}`, outer(inner(f))(x), [second as number], tolerance),
        ),
      ]);
    });
    const scaled = reverseOnly.map(([f, at, slope]) =>
      near(`${f}`, modes.reverse(f)(float32([at])), [slope], tolerance),
    );
    return expectAll([...checks, ...scaled]);
  });

  for (const dtype of floatTypes.filter((type) => !lacks(type) && (type === 'float32' || !software))) {
    test(`the slopes of norms and spreads do not depend on the scale in ${dtype}`, () => {
      const x = scaledRows(dtype, [12, -9, 15]);
      const each = (row: number[]): number[] => scalesOf(dtype).flatMap(() => row);
      const cubic = Math.cbrt(12 ** 3 + 9 ** 3 + 15 ** 3) ** 2;
      const slopesOf = (f: Fn): lf.Tensor => modes.reverse(f)(x);
      return expectAll([
        near(
          'norm',
          slopesOf((v) => v.norm(1)),
          each([12, -9, 15].map((v) => v / sqrt(450))),
          tolerance,
        ),
        near(
          'ord 3',
          slopesOf((v) => v.norm(1, { ord: 3 })),
          each([144, -81, 225].map((v) => v / cubic)),
          tolerance,
        ),
        near(
          'std',
          slopesOf((v) => v.std(1)),
          each([6, -15, 9].map((v) => v / (3 * sqrt(114)))),
          tolerance,
        ),
        near(
          'mean',
          slopesOf((v) => v.mean(1)),
          each([1 / 3, 1 / 3, 1 / 3]),
          tolerance,
        ),
        near('forward', modes.forward((v) => v.norm(1))(x), each([18 / sqrt(450)]), tolerance),
      ]);
    });
  }

  if (backend !== 'cpu') return;

  test('second derivatives of a norm, far from 1 and at 0', () =>
    expectAll([
      ...[1e-30, 1e30].map((scale) => {
        const hessian = [16, -12, -12, 9].map((value) => value / 125 / scale);
        return near(
          `${scale}`,
          lf.hessian((v: lf.Tensor) => v.norm())(float32([3 * scale, 4 * scale])),
          hessian,
          tolerance,
        );
      }),
      // At equal elements x, the norm of order -1/2 is x / 4.
      near(
        'ord -0.5',
        lf.hessian((v: lf.Tensor) => v.norm({ ord: -0.5 }))(float32([1e-30, 1e-30])),
        [-1, 1, 1, -1].map((sign) => (sign * 3e30) / 32),
        tolerance,
      ),
      near('norm squared', lf.hessian((v: lf.Tensor) => v.norm().square())(float32([0, 0])), [2, 0, 0, 2]),
      near('std squared', lf.hessian((v: lf.Tensor) => v.std().pow(2))(float32([7, 7])), [0.5, -0.5, -0.5, 0.5]),
    ]));

  test('products at zeros, and where a running product leaves the range', () => {
    const product: Fn = (v) => v.prod();
    const running: Fn = (v) => v.cumprod().sum();
    const [tiny, huge] = [2 ** -100, 2 ** 100];
    return expectAll([
      near('one zero', lf.grad(product)(float32([2, 0, 3])), [0, 6, 0]),
      near('two zeros', lf.hessian(product)(float32([0, 0, 3])), [0, 3, 0, 3, 0, 0, 0, 0, 0]),
      near('cumprod', lf.hessian(running)(float32([0, 0, 3])), [0, 4, 0, 4, 0, 0, 0, 0, 0]),
      near('underflow', lf.grad(product)(float32([tiny, tiny, 5, huge])), [5, 5, tiny, 0]),
      near('cumprod back in range', lf.grad(running)(float32([tiny, tiny, 5, huge])), [6, 5, tiny, 0]),
      near('overflow', lf.grad(product)(float32([huge, huge, 0, tiny])), [0, 0, huge, 0]),
      near('an infinity', lf.grad(product)(float32([Infinity, 2, -3])), [-6, -Infinity, Infinity]),
    ]);
  });

  test('a softmax that is saturated, tied or masked', () => {
    const p = exp(-30);
    const cases: [f: Fn, x: number[], jacobian: number[]][] = [
      [(v) => v.softmax(), [0, -30], [p, -p, -p, p]],
      [(v) => v.logSoftmax(), [0, -30], [p, -p, -1, 1]],
      [lf.grad((v: lf.Tensor) => v.logSumExp()), [0, -30], [p, -p, -p, p]],
      [lf.grad((v: lf.Tensor) => v.logSoftmax().slice(0)), [0, -30], [-p, p, p, -p]],
      [(v) => v.softmax(), [5, 5], [0.25, -0.25, -0.25, 0.25]],
      [(v) => v.logSoftmax(), [5, 5], [0.5, -0.5, -0.5, 0.5]],
      [(v) => v.softmax(), [0, -Infinity], [0, 0, 0, 0]],
    ];
    const unused: Fn = (v) => lf.where([true, false], v.softmax().col(0).add(v.logSoftmax().col(0)), 0);
    return expectAll([
      ...cases.flatMap(([f, x, jacobian]) =>
        (['reverse', 'forward'] as const).map((mode) =>
          near(`${f} at ${x}, ${mode}`, lf.jacobian(f, { mode })(float32(x)), jacobian, tolerance),
        ),
      ),
      near(
        'a row that is not used',
        modes.reverse(unused)(
          float32([
            [1, 1],
            [-Infinity, -Infinity],
          ]),
        ),
        [0.75, -0.75, 0, 0],
      ),
    ]);
  });
});
