// `index` against NumPy's brackets, on tensors that count from 0.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { decode, expectAll, readFixture } from '../support/expected.ts';

const cases = readFixture<{ cases: string[] }>('index.json').cases.map((line) => {
  const [shape, code, answer] = line.split(' | ');
  const entries = (): lf.Index[] => new Function('lf', `return [${code}];`)(lf);
  return { name: `${shape} at ${code}`, shape: JSON.parse(shape) as number[], entries, expected: decode(answer) };
});

function counting(shape: number[]): lf.Tensor {
  const length = shape.reduce((a, b) => a * b);
  return lf.tensor(
    Int32Array.from({ length }, (_, i) => i),
    { shape },
  );
}

onEachBackend('index', ({ test, backend, slowest }) => {
  const stride = backend === 'cpu' ? 1 : slowest ? 60 : 20;
  const check = (withMasks: boolean): Promise<void> => {
    const chosen = cases.filter(({ name }, i) => i % stride === 0 && /true|false|bool/.test(name) === withMasks);
    return expectAll(
      chosen.map(({ name, shape, entries, expected }) => ({
        name,
        actual: counting(shape).index(...entries()),
        expected,
      })),
    );
  };

  test("it reads what NumPy's brackets read with slices and indices", () => check(false));
  // On webgpu the CPU counts a mask.
  test('and with masks', () => check(true), ...(backend === 'webgpu' ? (['serial'] as const) : []));

  if (backend !== 'cpu') return;

  // Each value that NumPy read is its own position, so the answer says where a write and a gradient must go.
  test('`at` writes the same elements, and the gradient adds up in them', () => {
    for (const { name, shape, entries, expected } of cases.filter((_, i) => i % 3 === 0)) {
      const x = counting(shape);
      const weights = lf.tensor(
        Array.from(expected.values, (_, i) => i + 1),
        { shape: expected.shape },
      );
      const [sums, marked] = [new Float32Array(x.size), x.data()];
      Array.from(expected.values).forEach((position, i) => {
        sums[position] += i + 1;
        marked[position] = -1;
      });
      const gradient = lf.grad((y: lf.Tensor) =>
        lf
          .index(y, ...entries())
          .mul(weights)
          .sum(),
      )(x.astype('float32'));
      assert.equal(gradient.data(), sums, name);
      assert.equal(
        x
          .at(...entries())
          .assign(-1)
          .data(),
        marked,
        name,
      );
    }
  });
});
