// Products through a vendor's library, and the same ones without it.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { testDevices } from '../support/backends.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { withLibraries } from '../support/libraries.ts';
import { holds, sample } from './support.ts';

const [m, k, n] = [259, 261, 263];
function total(count: number, term: (j: number) => number): number {
  let sum = 0;
  for (let j = 0; j < count; j++) sum += term(j);
  return sum;
}
const [a, A] = sample(1, 2, m, k);
const [b, B] = sample(2, 2, k, n);
const at =
  (left: (row: number, j: number) => number, right: (j: number, column: number) => number, columns = n) =>
  (i: number): number =>
    total(k, (j) => left(Math.floor(i / columns), j) * right(j, i % columns));
const first = at(
  (row, j) => a[row * k + j],
  (j, column) => b[j * n + column],
);

/** An expression, its elements, and the launches that it takes with a library. */
const cases: Record<string, [() => lf.Tensor, (i: number) => number, number]> = {
  plain: [() => A.slice(0).matmul(B.slice(0)), first, 1],
  'a batch': [
    () => A.matmul(B),
    (i) => total(k, (j) => a[Math.floor(i / n) * k + j] * b[(Math.floor(i / (m * n)) * k + j) * n + (i % n)]),
    1,
  ],
  'one matrix for a whole batch': [() => A.matmul(B.slice(':1')), first, 1],
  'transposed operands': [
    () =>
      B.reshape([2 * k, n])
        .slice({ stop: k })
        .T.matmul(A.reshape([2 * m, k]).slice({ stop: m }).T),
    at(
      (row, j) => b[j * n + row],
      (j, column) => a[column * k + j],
      m,
    ),
    1,
  ],
  'sliced operands': [
    () => A.slice('0, 1:').matmul(B.slice('1, :, 2:')),
    at(
      (row, j) => a[(row + 1) * k + j],
      (j, column) => b[(k + j) * n + column + 2],
      n - 2,
    ),
    1,
  ],
  'work before and after': [
    () => A.slice(0).neg().matmul(B.slice(0)).add(1).relu(),
    (i) => Math.max(1 - first(i), 0),
    3,
  ],
  // The scope shows that nobody can read the product itself.
  'a transposed result': [
    () => lf.scope(() => A.slice(0).matmul(B.slice(0)).T),
    (i) => first((i % m) * n + Math.floor(i / m)),
    1,
  ],
  'an expression and its transpose': [
    () => A.slice(0).add(1).matmul(A.slice(0).add(1).T),
    at(
      (row, j) => a[row * k + j] + 1,
      (j, column) => a[column * k + j] + 1,
      m,
    ),
    2,
  ],
  float64: [() => A.slice(0).astype('float64').matmul(B.slice(0)), first, 3],
};

onEachBackend('vendor libraries', ({ test, backend }) => {
  const library = testDevices.find((open) => open.backend === backend)!.device.routine?.('gemm', 'float32')?.library;
  if (!library) return;
  const whenWorthwhile = async (work: () => unknown): Promise<void> => {
    const { parameters } = lf.database.lookup({ template: 'placement' });
    const forget = lf.database.add({ template: 'placement', parameters: { ...parameters, libraryWork: 2 ** 20 } });
    await Promise.resolve().then(work).finally(forget);
  };

  for (const [name, [expression, expected, launches]] of Object.entries(cases)) {
    for (const libraries of [true, false]) {
      test(`${name}, ${libraries ? `by ${library}` : 'generated'}`, () =>
        withLibraries(libraries, () =>
          whenWorthwhile(() => {
            const product = expression();
            const plan = lf.explain(product);
            assert.equal(
              plan.kernels.map((kernel) => kernel.library),
              [libraries ? library : undefined],
            );
            assert.is(String(plan).includes(library), libraries);
            if (libraries) assert.is(plan.kernels[0].launches, launches);
            return holds(product, expected);
          }),
        ));
    }
  }

  test('a small product, or one of integers, loads no library', () =>
    whenWorthwhile(() => {
      const products = [A.slice('0, :8').matmul(B.slice(0)), A.astype('int32').matmul(B.astype('int32'))];
      assert.equal(
        products.map((product) => lf.explain(product).kernels[0].library),
        [undefined, undefined],
      );
    }));
});
