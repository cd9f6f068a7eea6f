// A seed gives the same draws on every back end: those of the reference interpreter's own Threefry.
import { test as hostTest } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { assertNone, differences, expect } from '../support/expected.ts';
import { randomBits } from '../support/reference-integers.ts';
import { interpret } from '../support/reference.ts';

const shape = [7, 143];

/** Draws whose every step is exact, and so whose bits the interpreter gives. */
const exactDraws = {
  'uniform float32': () => lf.random.uniform(shape, { seed: 42 }),
  'uniform float64': () => lf.random.uniform(shape, { seed: 2 ** 40 + 1, stream: 3, dtype: 'float64' }),
  'integers int32': () => lf.random.integers(shape, { seed: 42, low: -5, high: 1000 }),
  'integers uint32': () => lf.random.integers(shape, { seed: 42, high: 2 ** 32, dtype: 'uint32' }),
  'a strided view': () => lf.random.uniform(shape, { seed: 42 }).T.slice('::-3'),
  'a permutation': () => lf.arange(1001, { dtype: 'int32' }).take(lf.random.permutation(1001, { seed: 42 })),
};

onEachBackend('random numbers', ({ test, backend }) => {
  for (const [name, draw] of Object.entries(exactDraws)) {
    const { dtype } = draw();
    const check = (): Promise<void> => {
      const x = draw();
      return expect(x, { dtype, shape: x.shape, values: interpret(x.node).map(({ value }) => value) });
    };
    test(`${name} has the reference's bits`, check, dtype);
  }

  test('uniform between inexact bounds has the bits that the CPU gives', async () => {
    const draw = (): lf.Tensor => lf.random.uniform(shape, { seed: 7, low: -0.3, high: 1.7 });
    await lf.useDevice('cpu');
    const values = draw().data();
    await lf.useDevice(backend);
    await expect(draw(), { dtype: 'float32', shape, values });
  });

  for (const dtype of ['float32', 'float64'] as const) {
    const check = async (): Promise<void> => {
      const x = lf.random.normal(shape, { seed: 42, mean: 1, std: 2, dtype });
      const expected = interpret(x.node);
      const values = (await x.toHost()).data();
      const stray = expected.findIndex(
        ({ value, error }, i) => !(Math.abs(values[i] - value) <= error && error < 0.01),
      );
      assert.is(stray, -1, `${values[stray]} for ${JSON.stringify(expected[stray])}`);
    };
    test(`normal ${dtype} is the reference's, to rounding`, check, dtype);
  }

  test('with no seed each call draws afresh, inside jit too, and random.seed repeats the sequence', async () => {
    const drawInside = lf.jit(() => lf.random.uniform(shape));
    const sequence = async (): Promise<ArrayLike<number>[]> => {
      lf.random.seed(5);
      const draws = [lf.random.uniform(shape), lf.random.uniform(shape), drawInside(), drawInside()];
      for (const draw of draws) await draw.toHost();
      return draws.map((draw) => draw.data());
    };
    const [first, second] = [await sequence(), await sequence()];
    assert.is(new Set(first.map((values) => values[0])).size, 4);
    assertNone(first.flatMap((values, i) => differences('float32', second[i], values)));
  });
});

hostTest("the reference's Threefry gives the known answer that Random123 publishes for zeros", () => {
  assert.is(randomBits(0, 0, 0), 0x6b200159);
});

hostTest.run();
