// The symmetric eigenproblem in registers, by Jacobi's cyclic method, whose sweeps need no index that depends on values.
import { countUpTo } from '../../core/counts.ts';
import { type FloatType, epsilonOf, leastNormalOf } from '../../core/dtype.ts';
import type { Value } from '../../kernel/value.ts';
import { carry } from '../../scheduler/templates/loops.ts';
import { type RegistersScope, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import type { Diagonalised } from '../orthogonal/diagonalise.ts';
import { type Matrix, allOf, identityOf, rowsOf } from './matrix.ts';

/** Convergence is quadratic, and takes about 6. */
const mostSweeps = 30;

/** A symmetric matrix as the rows of its lower triangle, and then the vectors as rows. */
type State = Value[][];

const pairsOf = (n: number): number[][] => countUpTo(n).flatMap((p) => countUpTo(n - 1 - p).map((i) => [p, p + 1 + i]));

/** The square of anything smaller underflows, and it is far below the rounding of a moderately scaled matrix. */
const tinyOf = ({ dtype }: Value): number => Math.sqrt(leastNormalOf(dtype as FloatType));

/** Makes element (q, p) 0. */
function rotate(a: State, vectors: State, p: number, q: number): void {
  const [off, half] = [a[q][p], a[q][q].sub(a[p][p]).mul(0.5)];
  const radius = half.mad(half, off.mul(off)).sqrt();
  const tangent = radius.gt(tinyOf(off)).select(off.div(half.add(half.lt(0).select(radius.neg(), radius))), 0);
  const secant = tangent.mad(tangent, 1).sqrt();
  // Rutishauser's form adds a correction to each element, which keeps the vectors orthogonal through many small rotations.
  const [sine, ratio] = [tangent.div(secant), tangent.div(secant.add(1))];
  const turned = (x: Value, y: Value): Value[] => [
    sine.neg().mad(ratio.mad(x, y), x),
    sine.mad(ratio.neg().mad(y, x), y),
  ];
  [a[p][p], a[q][q]] = [tangent.neg().mad(off, a[p][p]), tangent.mad(off, a[q][q])];
  a[q][p] = off.builder.literal(off.dtype, 0);
  for (const i of countUpTo(a.length).filter((other) => other !== p && other !== q)) {
    const [[r, c], [s, d]] = [p, q].map((j) => [Math.max(i, j), Math.min(i, j)]);
    [a[r][c], a[s][d]] = turned(a[r][c], a[s][d]);
  }
  for (const i of countUpTo(vectors.length)) [vectors[p][i], vectors[q][i]] = turned(vectors[p][i], vectors[q][i]);
}

function isDiagonal(a: Matrix, n: number): Value {
  const [[corner]] = a;
  const roots = countUpTo(n).map((i) => a[i][i].abs().sqrt());
  const bound = (p: number, q: number): Value =>
    roots[p].mul(roots[q]).mad(epsilonOf(corner.dtype as FloatType) / 4, tinyOf(corner));
  return allOf([corner.builder.literal('bool', 1), ...pairsOf(n).map(([p, q]) => a[q][p].abs().le(bound(p, q)))]);
}

/** Rows in the rising order of their first elements. */
function sorted(given: Matrix): Matrix {
  const rows = [...given];
  for (let end = rows.length - 1; end > 0; end--) {
    for (let i = 0; i < end; i++) {
      const [first, second, swaps] = [rows[i], rows[i + 1], rows[i + 1][0].lt(rows[i][0])];
      rows[i] = first.map((value, j) => swaps.select(second[j], value));
      rows[i + 1] = second.map((value, j) => swaps.select(first[j], value));
    }
  }
  return rows;
}

/** For finite, moderately scaled matrices. */
export function jacobiEigen(matrices: Tensor, wantsVectors: boolean): Diagonalised {
  const [{ dtype, shape }, [count, n]] = [matrices, matrices.shape];
  const compute = (scope: RegistersScope, [elements]: Matrix): Value[][] => {
    const { k, lanes } = scope;
    const triangle = rowsOf(elements, n).map((row, i) => row.slice(0, i + 1).map((value) => value.splat(lanes)));
    const identity = identityOf(scope, dtype, wantsVectors ? n : 0);
    const last = carry(k, [0, mostSweeps, 1], [...triangle, ...identity], (_, before) => {
      const isDone = isDiagonal(before, n);
      k.if(isDone.not().any().not(), () => k.break());
      const after = before.map((row) => [...row]);
      for (const [p, q] of pairsOf(n)) rotate(after.slice(0, n), after.slice(n), p, q);
      return lanes === 1 ? after : after.map((row, i) => row.map((value, j) => isDone.select(before[i][j], value)));
    });
    const pairs = sorted(countUpTo(n).map((i) => [last[i][i], ...(last[n + i] ?? [])]));
    const status = isDiagonal(last, n).select(k.literal('int32', 0), n);
    return [pairs.map(([value]) => value), [status], ...(wantsVectors ? [pairs.flatMap((pair) => pair.slice(1))] : [])];
  };
  const outputs = [
    { shape: [count, n], dtype },
    { shape: [count], dtype: 'int32' as const },
    ...(wantsVectors ? [{ shape, dtype }] : []),
  ];
  const instructions = n * n * (20 + n * (wantsVectors ? 5 : 2));
  const body = { kind: 'registers', instructions, iterations: mostSweeps, compute } as const;
  const [values, status, ...vectors] = call({ name: 'jacobi', outputs, work: 6 * count * instructions, body }, [
    matrices,
  ]);
  return { values, vectors, status };
}
