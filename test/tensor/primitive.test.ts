import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { writeKernel } from '../../src/kernel/named.ts';
import { call, evaluateNow, peek, verified } from '../../src/tensor/primitive.ts';
import { onEachBackend } from '../support/each-backend.ts';

const valuesOf = async (x: lf.Tensor) => (await x.toHost()).toArray();

/** The reversed vector, and the vector times a number. */
function reversedAndScaled(x: lf.Tensor, factor: number) {
  const { shape, dtype, size } = x;
  const emit = (launcher) => {
    const groupSize = Math.min(launcher.limits.maxGroupSize, 32);
    const signature = { reads: { x: dtype }, writes: { reversed: dtype, scaled: dtype }, groupSize };
    const kernel = writeKernel({ ...signature, scalars: { n: 'int32', factor: dtype } }, (k, a) => {
      const i = k.id('global');
      k.if(i.lt(a.n), () => {
        a.reversed.set(a.n.sub(i).sub(1), a.x.get(i));
        a.scaled.set(i, a.x.get(i).mul(a.factor));
      });
    });
    const [reversed, scaled] = launcher.outputs;
    const args = { x: launcher.inputs[0], reversed, scaled, n: size, factor: launcher.numbers[0] };
    launcher.launch(kernel, args, { groups: Math.ceil(size / groupSize), work: size });
  };
  const outputs = [
    { shape, dtype },
    { shape, dtype },
  ];
  return call({ name: 'pair', outputs, work: size, body: { kind: 'kernels', numbers: 1, emit } }, [
    x,
    lf.full([], factor),
  ]);
}

/** Each element is the sum of those up to it. */
function runningSum(x: lf.Tensor) {
  const element = ({ k, index: [i], inputs: [values] }) => {
    const sum = k.variable(k.literal(x.dtype, 0));
    k.for(0, i.add(1), 1, (j) => sum.set(sum.get().add(values.get(j))));
    return sum.get();
  };
  const outputs = [{ shape: x.shape, dtype: x.dtype }];
  return call({ name: 'running', outputs, work: x.size ** 2, body: { kind: 'element', iterations: x.size, element } }, [
    x,
  ])[0];
}

function composite(x: lf.Tensor, expand: (x: lf.Tensor) => lf.Tensor, variant: string) {
  const body = { kind: 'tensors', expand: ([input]) => [expand(input)] } as const;
  return call({ name: 'composite', variant, outputs: [{ shape: x.shape, dtype: x.dtype }], work: 1, body }, [x])[0];
}

function positive(x: lf.Tensor) {
  const raise = ([count]) => {
    if (count > 0) throw new lf.LinAlgError(`${count} are not positive`);
  };
  const result = lf.where(verified('positive', x.le(0).sum(), raise), x, NaN);
  evaluateNow('positive', [result]);
  return result;
}

onEachBackend('primitives', ({ test, backend }) => {
  test(
    'one launch gives all results, and a new number compiles nothing',
    async () => {
      const x = lf.tensor([1, 2, 3]);
      assert.equal(await valuesOf(reversedAndScaled(x, 5)[1]), [5, 10, 15]);
      const before = lf.stats();
      const [reversed, scaled] = reversedAndScaled(x, 2);
      assert.equal(
        [await valuesOf(reversed), await valuesOf(scaled)],
        [
          [3, 2, 1],
          [2, 4, 6],
        ],
      );
      assert.equal([lf.stats().launches - before.launches, lf.stats().compiles - before.compiles], [1, 0]);
    },
    'scatter',
  );

  test('an element body fuses with a reduction after it', async () => {
    const x = lf.tensor([1, 2, 3, 4, 5]);
    const total = runningSum(x).sub(x).square().sum();
    assert.is(lf.explain(total).kernels.length, 1);
    assert.is(await valuesOf(total), 1 + 9 + 36 + 100);
    assert.equal(await valuesOf(runningSum(x.mul(2)).pad([[1, 1]])), [0, 2, 6, 12, 20, 30, 0]);
  });

  test('a body of tensors is expanded once for a plan, and fuses on both sides', async () => {
    let expansions = 0;
    const inner = (x) => composite(x, (y) => (expansions++, y.mul(3).add(lf.arange(2))), `inner ${backend}`);
    const build = (x) => lf.scope(() => composite(x.add(1), (y) => inner(y).sub(4), `outer ${backend}`).neg());
    assert.is(lf.explain(build(lf.tensor([1, 2]))).kernels.length, 1);
    assert.equal(await valuesOf(build(lf.tensor([1, 2]))), [-2, -6]);
    assert.equal(await valuesOf(build(lf.tensor([3, 4]))), [-8, -12]);
    assert.is(expansions, 1);
  });

  test('a check raises at once, or from toHost, also under jit, and the library goes on', async () => {
    for (const check of [positive, lf.jit(positive)]) {
      let late: lf.Tensor | undefined;
      const error = await (async () => (late = check(lf.tensor([1, -2, 0]))).toHost())().catch((thrown) => thrown);
      assert.instance(error, lf.LinAlgError);
      assert.is(error.message, '2 are not positive');
      assert.is(late !== undefined, backend === 'webgpu');
      assert.equal(await valuesOf(check(lf.tensor([1, 2, 3]))), [1, 2, 3]);
    }
  });

  test(
    'a value that decides a shape is had with no waiting',
    () => {
      assert.equal([...peek('count', lf.tensor([1, 0, 2]).gt(0).sum())], [2]);
    },
    'waiting',
  );
});
