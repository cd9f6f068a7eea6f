// What becomes of a matrix that an elimination cannot take: an error, or on request NaN.
import type { Shape } from '../core/shape.ts';
import { arange } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { flagArgument } from '../tensor/operands/checks.ts';
import { evaluateNow } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { unbatched } from './arguments.ts';
import { after, notFiniteMessage, statusCheck } from './status.ts';

/** The options of a function that can fail on the values of its input. */
export interface CheckOptions {
  /** With `false` the result stays lazy, and is NaN for each matrix that would have raised an error. */
  check?: boolean;
}

/** Whose failure it is. Without `check` it gives NaN. */
export interface Caller {
  readonly operation: string;
  readonly leading: Shape;
  readonly check: boolean;
}

/** A derivative raises nothing of its own. */
export const derivative: Caller = { operation: 'derivative', leading: [], check: false };

export function callerOf(operation: string, leading: Shape, { check = true }: CheckOptions): Caller {
  return { operation, leading, check: flagArgument(operation, 'check', check) };
}

const pivotMessages = {
  singular: (name: string, pivot: number) =>
    `${name} is singular: pivot ${pivot} is 0; lstsq and pinv take such matrices`,
  triangle: (name: string, pivot: number) => `${name} is singular: pivot ${pivot}, on its diagonal, is 0`,
  indefinite: (name: string, pivot: number) =>
    `${name} is not positive definite: pivot ${pivot} is not positive; add to its diagonal, or use lu or eigh`,
};

interface Failures {
  /** Of shape `[count]`. */
  readonly nonFinite: Tensor<'bool'>;
  /** Of shape `[count, pivots]`, and what it means if one is true. */
  readonly pivots?: readonly [Tensor<'bool'>, keyof typeof pivotMessages];
}

/** Makes results, whose first axis counts the batch, fail with their matrices. */
export function guarded(caller: Caller, { nonFinite, pivots }: Failures, results: readonly Tensor[]): Tensor[] {
  const status = where(nonFinite, -1, pivots ? firstOf(pivots[0]) : nonFinite.astype('int32'));
  if (!caller.check) {
    return results.map((result) =>
      where(status.eq(0).reshape(result.shape.map((length, axis) => (axis > 0 ? 1 : length))), result, NaN),
    );
  }
  const kind = pivots?.[1];
  const describe = (code: number, name: (what: string) => string): string =>
    kind && code > 0 ? pivotMessages[kind](name('the matrix'), code - 1) : notFiniteMessage(name('the matrix'));
  const check = statusCheck(caller.operation, caller, status, describe, kind);
  return results.map((result) => after(check, result));
}

/** The place of each row's first `true`, counted from 1, or 0. */
function firstOf(flags: Tensor<'bool'>): Tensor {
  const past = flags.shape[1] + 1;
  return where(flags, arange(1, past), past).min(1).mod(past);
}

/** Results with the user's leading axes. They are computed now if they can raise. */
export function delivered(caller: Caller, results: readonly Tensor[]): Tensor[] {
  const shaped = results.map((result) => unbatched(caller, result));
  if (caller.check) evaluateNow(caller.operation, shaped);
  return shaped;
}
