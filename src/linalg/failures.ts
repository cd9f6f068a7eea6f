// What becomes of a matrix that a function or its derivative cannot take: an error, or on request NaN.
import type { Shape } from '../core/shape.ts';
import type { Node } from '../expr/node.ts';
import { arange, ones } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { flagArgument } from '../tensor/operands/checks.ts';
import { type Composite, callComposite, evaluateNow } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { unbatched } from './arguments.ts';
import type { Reliability } from './elimination/singularity.ts';
import { after, notFiniteMessage, statusCheck } from './status.ts';

/** The options of a function that can fail on the values of its input. */
export interface CheckOptions {
  /**
   * With `false` the result stays lazy, and is NaN for each matrix that would have raised an error. Nothing then tests
   * whether a matrix is singular to working precision.
   */
  check?: boolean;
}

/** Whose failure it is. Without `check` it gives NaN. */
export interface Caller {
  readonly operation: string;
  readonly leading: Shape;
  readonly check: boolean;
}

/** For a derivative that cannot fail where the function did not. */
export const derivative: Caller = { operation: 'derivative', leading: [], check: false };

/** For a derivative that can fail where the function did not. */
export function derivativeOf(caller: Caller): Caller {
  return { ...caller, operation: `the derivative of ${caller.operation}` };
}

/** For the matrices of so many lanes of a `vmap`. */
export function inLanes(caller: Caller, count: number): Caller {
  return { ...caller, leading: [count, ...caller.leading] };
}

export function callerOf(operation: string, leading: Shape, { check = true }: CheckOptions): Caller {
  return { operation, leading, check: flagArgument(operation, 'check', check) };
}

/** The results of a composite, which are computed now if they can raise. */
export function callChecked(
  operation: string,
  variant: string,
  operands: readonly Node[],
  { check = true }: CheckOptions,
  define: (check: boolean) => Composite,
): Tensor[] {
  const form = flagArgument(operation, 'check', check) ? variant : `unchecked ${variant}`;
  const results = callComposite(operation, form, operands, () => define(check));
  if (check) evaluateNow(operation, results);
  return results;
}

const pivotMessages = {
  singular: (name: string, pivot: number) =>
    `${name} is singular: pivot ${pivot} is 0; lstsq and pinv take such matrices`,
  triangle: (name: string, pivot: number) => `${name} is singular: pivot ${pivot}, on its diagonal, is 0`,
  indefinite: (name: string, pivot: number) =>
    `${name} is not positive definite: pivot ${pivot} is not positive, to working precision; add to its diagonal, or use lu or eigh`,
};

interface Failures {
  /** Of shape `[count]`. */
  readonly nonFinite: Tensor<'bool'>;
  /** Of shape `[count, pivots]`, and what it means if one is true. */
  readonly pivots?: readonly [Tensor<'bool'>, keyof typeof pivotMessages];
  readonly reliability?: Reliability;
}

/** A positive status is a pivot, counted from 1. One from `singular` down also holds the condition number's decimal exponent. */
export const statuses = { notFinite: -1, unstable: -2, singular: -3 } as const;

function statusOf({ nonFinite, pivots, reliability }: Failures): Tensor {
  const pivot = pivots ? firstOf(pivots[0]) : nonFinite.astype('int32');
  if (!reliability) return where(nonFinite, statuses.notFinite, pivot);
  const { singular, condition, unstable } = reliability;
  const digits = condition.maximum(1).log10().round().astype('int32');
  const doubt = where(unstable, statuses.unstable, where(singular, digits.neg().add(statuses.singular), 0));
  return where(nonFinite, statuses.notFinite, where(pivot.gt(0), pivot, doubt));
}

function describeStatus(status: number, name: string, kind: keyof typeof pivotMessages | undefined): string {
  if (kind && status > 0) return pivotMessages[kind](name, status - 1);
  if (status === statuses.notFinite) return notFiniteMessage(name);
  if (status === statuses.unstable)
    return `elimination is unstable for ${name}, as its factors grow too large: use lstsq`;
  return (
    `${name} is singular to working precision: its condition number is about 1e${statuses.singular - status}; ` +
    'lstsq and pinv take such matrices, and { check: false } skips this test'
  );
}

/** One value for each matrix, shaped to broadcast against a result whose first axis counts the batch. */
function alongBatch(values: Tensor, result: Tensor): Tensor {
  return values.reshape(result.shape.map((length, axis) => (axis > 0 ? 1 : length)));
}

/** The value, which fails for the matrices that `refused` marks. So does its derivative. The error comes at once. */
export function refusing(caller: Caller, refused: Tensor, describe: (name: string) => string, value: Tensor): Tensor {
  if (!caller.check) return value.mul(where(alongBatch(refused, value), NaN, ones([], { dtype: value.dtype })));
  const status = refused.astype('int32');
  const check = statusCheck(caller.operation, caller, status, (_, name) => describe(name('the matrix')), describe(''));
  evaluateNow(caller.operation, [check]);
  return after(check, value);
}

/** Makes results, whose first axis counts the batch, fail with their matrices. */
export function guarded(caller: Caller, failures: Failures, results: readonly Tensor[]): Tensor[] {
  return guardedBy(caller, statusOf(failures), failures.pivots?.[1], results);
}

/** The same, given one of the `statuses` for each matrix, and what a pivot among them means. */
export function guardedBy(
  caller: Caller,
  status: Tensor,
  kind: keyof typeof pivotMessages | undefined,
  results: readonly Tensor[],
): Tensor[] {
  if (!caller.check) return results.map((result) => where(alongBatch(status.eq(0), result), result, NaN));
  const describe = (code: number, name: (what: string) => string): string =>
    describeStatus(code, name('the matrix'), kind);
  const check = statusCheck(caller.operation, caller, status, describe, kind);
  return results.map((result) => after(check, result));
}

/** The place of each row's first `true`, counted from 1, or 0. */
function firstOf(flags: Tensor<'bool'>): Tensor {
  const past = flags.shape[1] + 1;
  return where(flags, arange(1, past, { dtype: 'int32' }), past)
    .min(1)
    .mod(past);
}

/** Results with the user's leading axes. They are computed now if they can raise. */
export function delivered(caller: Caller, results: readonly Tensor[]): Tensor[] {
  const shaped = results.map((result) => unbatched(caller, result));
  if (caller.check) evaluateNow(caller.operation, shaped);
  return shaped;
}
