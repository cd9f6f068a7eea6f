// The default types, float64 and int64, and the weak floats that keep a float32 program in float32.
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { expect, expectAll, scalar, vector } from '../support/expected.ts';
import { wideTypesIn } from '../support/kernel-types.ts';

const doubles = (...values: number[]): ReturnType<typeof vector> => vector('float64', values);

onEachBackend('default types', ({ test }) => {
  test(
    'plain numbers keep all their digits',
    async () => {
      for (const values of [
        [1700000000000, 1700000001000],
        [16777217, 1e39],
      ])
        await expect(lf.tensor(values).neg().neg(), doubles(...values));
    },
    'float64',
  );

  test(
    'a system that is singular in float32 is solved',
    () => {
      const x = lf.linalg.solve(
        [
          [1, 1],
          [1, 1.0000001],
        ],
        [2, 2.0000001],
      );
      // The condition number, 4e7, magnifies the rounding of the inputs.
      return expect(x, doubles(1, 1), { ulps: 4e7 });
    },
    'doubles',
    'scatter',
  );

  test(
    'what plain numbers alone give has 16 digits beside float64',
    () => {
      const ones = lf.tensor(Float64Array.of(1, 1));
      return expectAll([
        { name: 'sqrt', actual: ones.mul(lf.sqrt(2)), expected: doubles(Math.SQRT2, Math.SQRT2) },
        { name: 'eye', actual: ones.mul(lf.eye(2).mul(0.1)).flatten(), expected: doubles(0.1, 0, 0, 0.1) },
        { name: 'where', actual: ones.mul(lf.where([true, false], 0.1, 0.2)), expected: doubles(0.1, 0.2) },
        { name: 'fftfreq', actual: ones.mul(lf.fft.fftfreq(3).slice('1:')), expected: doubles(1 / 3, -1 / 3) },
      ]);
    },
    'float64',
  );

  test("the sum of a photograph's bytes does not wrap", () =>
    expect(lf.tensor(new Uint8Array(3840 * 2160 * 3).fill(200)).sum(), scalar('int64', 4976640000)));

  test(
    'sums of integer weights do not wrap',
    () => {
      const weights = Int32Array.of(2 ** 30, 2 ** 30, 2 ** 30);
      return expectAll([
        { name: 'bincount', actual: lf.bincount([0, 0, 0], { weights }), expected: vector('int64', [3 * 2 ** 30]) },
        {
          name: 'histogram',
          actual: lf.histogram(Float32Array.of(0, 1, 1), 1, { weights: lf.tensor([99, 99, 99], { dtype: 'uint8' }) })
            .counts,
          expected: vector('uint64', [297]),
        },
      ]);
    },
    'scatter',
    'waiting',
  );

  test(
    'a row of a lazy tensor that no memory holds is computed alone',
    async () => {
      const draws = (rows: number): lf.Tensor => lf.random.uniform([rows, 2000], { seed: 1 }).take([1]);
      assert.is(lf.explain(draws(2 ** 20)).kernels.length, 1);
      await expect(
        draws(2 ** 20)
          .eq(draws(2))
          .all(),
        scalar('bool', 1),
      );
    },
    'float64',
  );

  test(
    'the squares of a range do not wrap',
    () => expect(lf.arange(100000).square().mean(), scalar('float64', 3333283333.5)),
    'float64',
  );

  test(
    'large int32 values keep their digits in a statistic and beside a fraction',
    () => {
      const x = lf.tensor(Int32Array.of(1700000001, 1700000002, 1700000003));
      return expectAll([
        { name: 'std', actual: x.std(), expected: scalar('float64', Math.sqrt(2 / 3)), tolerance: { ulps: 1 } },
        { name: 'gt', actual: x.gt(1700000000.5), expected: vector('bool', [1, 1, 1]) },
      ]);
    },
    'float64',
  );
});

const singles = (...values: number[]): ReturnType<typeof vector> => vector('float32', values);
const x32 = (): lf.Tensor => lf.tensor(Float32Array.of(1, 2));
const mask = (): lf.Tensor => lf.tensor([false, true]);
const weak = (): lf.Tensor => lf.where(mask(), 0.1, 0.2);

onEachBackend('weak floats', ({ test }) => {
  /** The second element of each is 0.1. */
  const carriers: Record<string, () => lf.Tensor> = {
    where: weak,
    views: () => weak().expandDims(0).T.flip(1).flatten().clone(),
    take: () => weak().take([0, 1]),
    concat: () => lf.concat([weak().slice(':1'), [0.1]]),
    reduction: () => weak().broadcastTo([2, 2]).max(0).reshape([1, 2]).flatten(),
    evaluated: () => {
      const value = weak();
      lf.evaluate(value);
      return value;
    },
    'result of jit': () => lf.jit((flags: lf.Tensor) => lf.where(flags, 0.1, 0.2))(mask()),
    'argument of jit': () => lf.jit((value: lf.Tensor) => value.abs())(weak()),
    formula: () => lf.math`abs([0.2, 0.1])`,
  };

  test(
    'one is float64 alone, and float32 beside float32',
    () =>
      expectAll(
        Object.entries(carriers).flatMap(([name, make]) => [
          { name: `${name} alone`, actual: make(), expected: doubles(0.2, 0.1) },
          { name, actual: x32().mul(make()), expected: singles(0.2, 0.2) },
        ]),
      ),
    'float64',
  );

  test(
    'a maker, astype and an assignment give a type of its own',
    () => {
      const whole = lf.zeros([2]).assign(weak());
      const part = lf.zeros([2]);
      part.at(':').assign(weak());
      const fixed = {
        tensor: lf.tensor(weak()),
        astype: weak().astype('float64'),
        whole,
        part,
        added: weak().addAssign(0),
      };
      return expectAll(
        Object.entries(fixed).map(([name, value]) => ({ name, actual: x32().mul(value), expected: doubles(0.2, 0.2) })),
      );
    },
    'float64',
  );

  test(
    'under jit, a weak argument and a float64 one are traced apart',
    async () => {
      const scaled = lf.jit((x: lf.Tensor, factor: lf.Tensor) => x.mul(factor));
      await expect(scaled(x32(), weak()), singles(0.2, 0.2));
      await expect(scaled(x32(), lf.tensor([0.2, 0.1])), doubles(0.2, 0.2));
    },
    'float64',
  );

  test('arithmetic on a mask and numbers leaves no 64-bit type in a float32 kernel', async () => {
    const kept = 2 * Math.fround(1 / 0.9);
    const dropout = lf.jit((x: lf.Tensor, flags: lf.Tensor, share: lf.Tensor) => x.mul(flags.div(share)));
    const programs: Record<string, [() => lf.Tensor, number[]]> = {
      dropout: [() => x32().mul(mask().div(0.9)), [0, kept]],
      where: [() => x32().mul(weak()), [0.2, 0.2]],
      assignment: [() => x32().assign(weak()), [0.2, 0.1]],
      'assignment to a part': [() => x32().at(':').mulAssign(mask().div(0.9)), [0, kept]],
      'a whole number': [() => x32().add(mask().mul(2)), [1, 4]],
      'a count': [() => x32().mul(mask().sum()), [1, 2]],
      'a range': [() => x32().add(lf.arange(2)), [1, 3]],
      'a root': [() => x32().mul(lf.sqrt(2)), [Math.SQRT2, 2 * Math.SQRT2]],
      'a view': [() => x32().mul(mask().div(0.9).expandDims(0)).flatten(), [0, kept]],
      jit: [() => dropout(x32(), mask(), 0.9), [0, kept]],
      gradient: [() => lf.grad((x: lf.Tensor) => x.mul(mask().div(0.9)).sum())(x32()), [0, kept / 2]],
    };
    const found: string[] = [];
    for (const [name, [program, values]] of Object.entries(programs)) {
      const types = await wideTypesIn(() => expect(program(), singles(...values)));
      found.push(...types.map((dtype) => `${name}: ${dtype}`));
    }
    assert.equal(found, []);
  });
});
