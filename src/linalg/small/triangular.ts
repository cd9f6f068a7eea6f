// Cholesky's factorisation and triangular systems, in registers.
import { countUpTo } from '../../core/counts.ts';
import type { Value } from '../../kernel/value.ts';
import { type RegistersScope, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import type { Triangle } from '../elimination/substitution.ts';
import { type Matrix, type Vector, rowsOf, transposeOf } from './matrix.ts';

/** The `x` with `a @ x = b`, from one triangle of `a`. */
export function substituted(a: Matrix, b: Vector, { lower, unit }: Triangle): Value[] {
  const order = lower ? countUpTo(b.length) : countUpTo(b.length).reverse();
  const x = [...b];
  order.forEach((row, done) => {
    const rest = order.slice(0, done).reduce((sum, column) => a[row][column].neg().mad(x[column], sum), b[row]);
    x[row] = unit ? rest : rest.div(a[row][row]);
  });
  return x;
}

/** Solves with matrices `[count, rows, rows]`. The right sides and the solutions are `[count, sides, rows]`. */
export function smallSubstitution(matrices: Tensor, sides: Tensor, triangle: Triangle): Tensor {
  const [{ shape, dtype, size }, [, given, n]] = [sides, sides.shape];
  const compute = (_: RegistersScope, [a, b]: Matrix): Value[][] => [
    rowsOf(b, n).flatMap((side) => substituted(rowsOf(a, n), side, triangle)),
  ];
  const body = { kind: 'registers', instructions: ((given + 1) * n * n) / 2, iterations: 0, compute } as const;
  const primitive = {
    name: 'substitution',
    variant: JSON.stringify(triangle),
    outputs: [{ shape, dtype }],
    work: size * n,
    body,
  };
  return call(primitive, [matrices, sides])[0];
}

/** The factors' columns, `[count, columns, rows]`, with the input's elements above the diagonal. */
export function smallCholesky(matrices: Tensor): Tensor {
  const [{ shape, dtype, size }, [, n]] = [matrices, matrices.shape];
  const compute = (_: RegistersScope, [elements]: Matrix): Value[][] => {
    const a = rowsOf(elements, n);
    // Columns are divided by their roots only when they are done, so a pivot that should be 0 is not spoilt by a root.
    for (let j = 0; j < n; j++) {
      for (let row = j + 1; row < n; row++) {
        const factor = a[row][j].div(a[j][j]).neg();
        for (let column = j + 1; column <= row; column++) a[row][column] = factor.mad(a[column][j], a[row][column]);
      }
      a[j][j] = a[j][j].sqrt();
      for (let row = j + 1; row < n; row++) a[row][j] = a[row][j].div(a[j][j]);
    }
    return [transposeOf(a).flat()];
  };
  const body = { kind: 'registers', instructions: n ** 3 / 6 + 2 * n * n, iterations: 0, compute } as const;
  return call({ name: 'cholesky factor', outputs: [{ shape, dtype }], work: (size * n) / 3, body }, [matrices])[0];
}
