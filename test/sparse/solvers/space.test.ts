// The protocol for shared operands. One process stands in for two that hold equal halves of a block-diagonal system.
import * as assert from 'uvu/assert';
import * as lf from '../../support/float32.ts';
import {
  type Distributed,
  type SharedOperator,
  type SharedVector,
  type Space,
  sharedOperator,
  sharedVector,
} from '../../../src/sparse/solvers/space.ts';
import { assertRejects, atMost, distance, onCpu, poisson, randomVector } from '../systems.ts';

const { sparse } = lf;
const block = poisson(12);
const half = randomVector(144);
let exchanges = 0;

const space: Space = {
  size: 288,
  local: false,
  reduce(partials, reducer) {
    exchanges++;
    lf.evaluate(partials);
    return partials.map((part) => lf.tensor(part.data(), { shape: part.shape }).mul(reducer === 'sum' ? 2 : 1));
  },
};

class Half implements Distributed {
  readonly local: lf.Tensor;

  constructor(local: lf.Tensor) {
    this.local = local;
  }

  [sharedVector](): SharedVector<this> {
    return { space, local: this.local, wrap: (local) => new Half(local) as this };
  }
}

const matrix = {
  shape: [288, 288],
  matmul: (x: Half): Half => new Half(block.matmul(x.local)),
  [sharedOperator]: (): SharedOperator => ({
    shape: [288, 288],
    dtype: 'float64',
    apply: (local) => block.matmul(local).astype(local.dtype),
    preconditioner(name, dtype) {
      const built = sparse.preconditioner(block, name, { dtype });
      return (local) => built.apply(local);
    },
  }),
};

onCpu('solvers on shared operands', (test) => {
  const whole = sparse.kron(sparse.eye(2), block);
  const b = new Half(lf.tensor(half));

  for (const method of ['cg', 'bicgstab', 'gmres'] as const) {
    test(`${method} gives what it gives for the whole system`, async () => {
      for (const preconditioner of [undefined, 'ichol'] as const) {
        const expected = await sparse[method](whole, Float64Array.of(...half, ...half), { preconditioner });
        for (const A of preconditioner ? [matrix] : [matrix, matrix.matmul]) {
          const { x, iterations, converged } = await sparse[method](A, b, { preconditioner });
          assert.instance(x, Half);
          assert.ok(converged);
          atMost(Math.abs(iterations - expected.iterations), 1);
          atMost(distance(x.local.data() as Float64Array, expected.x.data().slice(0, 144)), 1e-7);
        }
      }
    });
  }

  test('an iteration of cg is one exchange', async () => {
    const exchangesFor = async (maxIterations: number): Promise<number> => {
      exchanges = 0;
      await sparse.cg(matrix, b, { maxIterations, tolerance: 0, check: false });
      return exchanges;
    };
    assert.is((await exchangesFor(30)) - (await exchangesFor(10)), 20);
  });

  test('a process may hold no rows, and stops when another aborts', async () => {
    const [empty, { signal }] = [lf.zeros([0], { dtype: 'float64' }), new AbortController()];
    const lonely = (others: number): Distributed => {
      const reduce: Space['reduce'] = (partials) => partials.map((part) => part.add(others));
      const vector = {
        [sharedVector]: () => ({ space: { size: 9, local: false, reduce }, local: empty, wrap: () => vector }),
      };
      return vector;
    };
    for (const method of ['cg', 'bicgstab', 'gmres'] as const) {
      assert.ok((await sparse[method]((x) => x, lonely(1), { maxIterations: 3, check: false })).iterations > 0);
      await assertRejects(() => sparse[method]((x) => x, lonely(1), { signal }), lf.LinfuseError, /another process/);
    }
  });

  test('shared and local operands do not mix', async () => {
    await assertRejects(() => sparse.cg(whole as never, b), lf.DTypeError, /both be shared out among processes/);
    await assertRejects(() => sparse.cg(matrix as never, lf.ones([288])), lf.DTypeError, /both be shared out/);
  });
});
