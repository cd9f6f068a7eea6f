// Incomplete factors, and the two ways to apply them.
import { nodeOf } from '../../tensor/operands/handle.ts';
import { Tensor } from '../../tensor/tensor.ts';
import type { Csr } from '../csr.ts';
import { mapEntries } from '../entrywise.ts';
import { Triangle } from '../triangular/triangle.ts';
import type { LinearMap, Setup } from './setup.ts';

/** A ≈ (I + lower)(D + upper), with the pivots on the diagonal of D, and two triangles that have no diagonal. */
export interface Factors {
  readonly lower: Csr;
  readonly pivots: Float64Array;
  readonly upper: Csr;
}

const wayOut = 'scale or reorder the matrix, or choose another preconditioner';

export function bySubstitution(setup: Setup, { lower, pivots, upper }: Factors): LinearMap {
  const reciprocals = setup.reciprocals(pivots, 'the pivot', wayOut);
  const forward = new Triangle(setup.narrowed(lower), reciprocals.slice().fill(1), true);
  const backward = new Triangle(setup.narrowed(upper), reciprocals, false);
  return (r) => new Tensor(backward.solve(forward.solve(nodeOf(setup.operation, r))));
}

/**
 * Jacobi's iteration in place of each substitution (Anzt, Chow and Dongarra, 2015), so that there are only products. Both
 * triangles take equally many steps, which keeps the preconditioner of a symmetric matrix symmetric.
 */
export function byJacobiIterations(setup: Setup, { lower, pivots, upper }: Factors, iterations: number): LinearMap {
  const reciprocals = setup.resident(setup.reciprocals(pivots, 'the pivot', wayOut));
  const unitUpper = mapEntries(setup.operation, upper, 'float64', (value, row) => value / pivots[row]);
  const [forward, backward] = [lower, unitUpper].map((triangle): LinearMap => {
    const strict = setup.matrix(triangle);
    return (b) => {
      let x = b;
      for (let step = 0; step < iterations; step++) x = b.sub(strict.matmul(x));
      return x;
    };
  });
  return (r) => backward(forward(r).mul(reciprocals()));
}
