// Derivatives where eigenvalues or singular values repeat. The vectors of a repeated value are any basis of their space,
// and the usual rules divide by the gap. A gradient is refused unless the function leaves those vectors alone.
import { type FloatType, epsilonOf } from '../core/dtype.ts';
import { eye } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { type TensorPrimitive, call, overEntries } from '../tensor/primitive.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { type Caller, inLanes, refusing } from './failures.ts';

/** The gap that rounding leaves between equal values, as a fraction of their scale. */
export const roundingGap = ({ dtype }: Tensor): number => 16 * epsilonOf(dtype as FloatType);

const largerOfEachPair = (sizes: Tensor): Tensor => sizes.expandDims(1).maximum(sizes.expandDims(2));

/** From `[count, n]` to `[count, n, n]`: the value of each column minus that of each row. */
export const gapsOf = (values: Tensor): Tensor => values.expandDims(1).sub(values.expandDims(2));

/**
 * Which pairs of different places count as one repeated value, given the magnitudes of the gaps and the values. Their gap
 * is within the rounding of `scale`, or has lost two thirds of its digits to cancellation.
 */
export function tiesOf(gaps: Tensor, sizes: Tensor, scale: Tensor = sizes.max(1).expandDims([1, 2])): Tensor {
  const cancelled = largerOfEachPair(sizes).mul(epsilonOf(sizes.dtype as FloatType) ** (2 / 3));
  const distinct = gaps.gt(cancelled.maximum(scale.mul(roundingGap(sizes))));
  return distinct.or(eye(sizes.shape[1], { dtype: 'bool' })).not();
}

/**
 * The cotangents of the values, shared equally among those that are equal, as `max` shares its own. Those that would
 * cancel stay, or a second derivative would not see that their vectors are in use.
 */
export function sharedAmongEqual(cotangent: Tensor, gaps: Tensor, sizes: Tensor): Tensor {
  const equal = gaps.le(largerOfEachPair(sizes).mul(roundingGap(sizes)));
  const mean = where(equal, cotangent.expandDims(1), 0).sum(2).div(equal.sum(2));
  return where(mean.eq(0), cotangent, mean);
}

/** For each pair of vectors, which are columns, whether either has a cotangent that is not 0. */
export function pairsInUse(cotangent: Tensor): Tensor {
  const used = cotangent.ne(0).any(1);
  return used.expandDims(1).or(used.expandDims(2));
}

/** Each broadcasts to the terms of a rule. */
export interface Ties {
  readonly tied: Tensor;
  /** Where the gap is exactly 0. */
  readonly exact: Tensor;
  /** Where a term's vectors have a cotangent that is not 0. */
  readonly used: Tensor;
}

const undetermined = (name: string): string =>
  `${name} has a repeated value, or a singular value of 0, whose vectors have no derivative: ` +
  'separate the values, or pass stopGradient(a)';

/**
 * The terms that a rule divides by the gaps, which must be 0 at the ties. A function such as V f(w) Vᵀ has a limit there,
 * but its cotangents do not show it. At an exact tie they do not even show whether it uses the vectors, as f may be 0.
 */
export function withoutTies(caller: Caller, terms: Tensor, { tied, exact, used }: Ties): Tensor {
  const refused = tied.and(used.or(exact)).any([1, 2]);
  return vanishingAt(caller, refusing(caller, refused, undetermined, terms), tied);
}

/** The terms, which fail unless they are 0 at the ties. It is its own transpose, so it checks forward mode too. */
function vanishingAt(caller: Caller, terms: Tensor, ties: Tensor): Tensor {
  const primitive: TensorPrimitive = {
    name: 'ties',
    variant: JSON.stringify(caller),
    outputs: [{ shape: terms.shape, dtype: terms.dtype }],
    work: terms.size,
    body: {
      kind: 'tensors',
      expand: ([given, tied]) => [refusing(caller, tied.and(given.abs().gt(0)).any([1, 2]), undetermined, given)],
    },
    batch: overEntries(([all, tied], lanes) => [vanishingAt(inLanes(caller, lanes), all, tied)]),
    backward: ([, tied], _, [cotangent]) => [vanishingAt(caller, cotangent as Tensor, tied)],
  };
  return call(primitive, [terms, ties])[0];
}

/** The quotient of terms that are 0 wherever the gap is. */
export const overGaps = (terms: Tensor, gaps: Tensor): Tensor => terms.div(where(gaps.eq(0), 1, gaps));
