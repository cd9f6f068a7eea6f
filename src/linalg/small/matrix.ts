// Small matrices as values of a kernel, for algorithms that are unrolled into registers.
import { countUpTo } from '../../core/counts.ts';
import type { DType } from '../../core/dtype.ts';
import type { Value } from '../../kernel/value.ts';
import { longestSmallAxis } from '../../scheduler/registers/limits.ts';
import { usesRegisters } from '../../scheduler/settings.ts';
import type { RegistersScope } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';

export type Vector = readonly Value[];
/** Its rows. */
export type Matrix = readonly Vector[];

/** Whether some batches, each `[count, rows, columns]`, are small enough for registers, and not empty. */
export function isSmallSystem(...batches: readonly Tensor[]): boolean {
  const isSmall = ({ size, shape }: Tensor): boolean => size > 0 && Math.max(...shape.slice(1)) <= longestSmallAxis;
  return usesRegisters() && batches.every(isSmall);
}

export function rowsOf(elements: Vector, columns: number): Value[][] {
  return countUpTo(elements.length / columns).map((row) => elements.slice(row * columns, (row + 1) * columns));
}

export function identityOf({ k, lanes }: RegistersScope, dtype: DType, n: number): Value[][] {
  return countUpTo(n).map((i) => countUpTo(n).map((j) => k.literal(dtype, Number(i === j), lanes)));
}

export function transposeOf(matrix: Matrix): Value[][] {
  return matrix[0].map((_, column) => matrix.map((row) => row[column]));
}

export function dot(a: Vector, b: Vector): Value {
  return a.slice(1).reduce((sum, value, i) => value.mad(b[i + 1], sum), a[0].mul(b[0]));
}

export const magnitudes = (vector: Vector): Value[] => vector.map((value) => value.abs());
export const sumOf = (vector: Vector): Value => vector.reduce((sum, value) => sum.add(value));
/** NaN if any is. */
export const largestOf = (vector: Vector): Value => vector.reduce((most, value) => most.maximum(value));
export const allOf = (flags: Vector): Value => flags.reduce((all, flag) => all.and(flag));
export const anyOf = (flags: Vector): Value => flags.reduce((some, flag) => some.or(flag));

/**
 * `usual`, or what `rare` gives if `condition` holds in any lane. That costs nothing while no lane needs it, and must give
 * the other lanes what `usual` does.
 */
export function rarely({ k, lanes }: RegistersScope, condition: Value, usual: Matrix, rare: () => Matrix): Value[][] {
  const variables = usual.map((row) => row.map((value) => k.variable(value.splat(lanes))));
  k.if(condition.any(), () => rare().forEach((row, i) => row.forEach((value, j) => variables[i][j].set(value))));
  return variables.map((row) => row.map((variable) => variable.get()));
}
