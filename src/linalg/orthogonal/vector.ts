// Vectors inside a kernel's arrays, and what the reductions do with them.
import { type FloatType, leastNormalOf } from '../../core/dtype.ts';
import type { KernelArray } from '../../kernel/named.ts';
import type { Operand, Value } from '../../kernel/value.ts';
import type { VectorTeam } from './vector-team.ts';

export interface Vector {
  get(index: Operand, lanes?: number): Value;
  set(index: Operand, value: Operand): void;
}

/** One of the rows of `length` that fill an array. */
export function rowOf(array: KernelArray, row: Value, length: Operand): Vector {
  const start = row.mul(length);
  return {
    get: (index, lanes) => array.get(start.add(index), lanes),
    set: (index, value) => array.set(start.add(index), value),
  };
}

export function copy(team: VectorTeam, source: Vector, target: Vector, length: Value): void {
  team.each(0, length, (i, lanes) => target.set(i, source.get(i, lanes)));
}

/**
 * Writes the `v` of the reflector `I - tau v vᵀ` that takes `x`, from `start` on, to `beta` times a unit vector. It is 0
 * before `start` and 1 there. Signs are LAPACK's: where there is nothing to annihilate, `tau` is 0.
 */
export function makeReflector(
  team: VectorTeam,
  x: Vector,
  v: Vector,
  start: Value,
  length: Value,
): { tau: Value; beta: Value } {
  const k = start.builder;
  const rest = start.add(1);
  const alpha = start.lt(length).select(x.get(start.minimum(length.sub(1))), 0);
  const [zero, one] = [0, 1].map((value) => k.literal(alpha.dtype, value));
  const largest = team.maximum(rest, length, (i, lanes) => x.get(i, lanes).abs());
  const needless = largest.lt(4 * leastNormalOf(alpha.dtype as FloatType));
  // In units of the largest entry, no square that matters underflows.
  const unit = needless.select(one, largest.maximum(alpha.abs()));
  const inverse = one.div(unit);
  const squares = team.sum(rest, length, (i, lanes) => {
    const entry = x.get(i, lanes).mul(inverse);
    return entry.mul(entry);
  });
  const head = needless.select(one, alpha.mul(inverse));
  const image = head.mad(head, squares).sqrt().copySign(head).neg();
  const factor = needless.select(zero, one.div(head.sub(image)));
  team.each(0, start.minimum(length), (i, lanes) => v.set(i, zero.splat(lanes)));
  team.each(rest, length, (i, lanes) => v.set(i, x.get(i, lanes).mul(inverse).mul(factor)));
  team.once(() => k.if(start.lt(length), () => v.set(start, 1)));
  return { tau: needless.select(zero, image.sub(head).div(image)), beta: needless.select(alpha, image.mul(unit)) };
}

/** Multiplies `x` by `I - tau v vᵀ`, where `v` is 0 before `start`. */
export function reflect(team: VectorTeam, x: Vector, v: Vector, tau: Value, start: Operand, length: Value): void {
  const product = team.sum(start, length, (i, lanes) => x.get(i, lanes).mul(v.get(i, lanes)));
  const weight = product.mul(tau).neg();
  team.each(start, length, (i, lanes) => x.set(i, v.get(i, lanes).mad(weight, x.get(i, lanes))));
}
