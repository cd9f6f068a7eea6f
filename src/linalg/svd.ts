// The singular value decomposition.
import { type DType, type FloatType, epsilonOf } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { eye, zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { flagArgument, optionsArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { TensorPrimitive } from '../tensor/primitive.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, transposed } from './arguments.ts';
import { decompose, sumOfTerms } from './decomposition.ts';
import { type Caller, type CheckOptions, callerOf, delivered, derivativeOf, refusing } from './failures.ts';
import { identityColumns } from './orthogonal/reflectors.ts';
import { moderatingExponent, scaledDown } from './orthogonal/scaling.ts';
import { type SingularVectors, singularTriplets } from './orthogonal/spectral.ts';
import { gapsOf, overGaps, pairsInUse, roundingGap, sharedAmongEqual, tiesOf, withoutTies } from './ties.ts';

/** The options of `svd`. */
export interface SvdOptions extends CheckOptions {
  /** Makes `u` and `vt` square. By default they have as many vectors as there are singular values. */
  full?: boolean;
}

/** `A = u @ diag(s) @ vt`. The sign of each pair of vectors is not defined. */
export interface SvdResult<D extends DType = DType> {
  /** Orthonormal columns. */
  u: Tensor<D>;
  /** In falling order, and not negative. */
  s: Tensor<D>;
  /** Orthonormal rows. */
  vt: Tensor<D>;
}

const arbitrary = (name: string): string =>
  `the extra vectors of ${name} are any basis of their space, and the function depends on the choice`;

interface SideTerms {
  /** The skew part of the cotangent's projection on the vectors, and which pairs of them are in use. */
  readonly skew: Tensor;
  readonly used: Tensor;
  /** What turns the vectors out of their span, over the values. */
  readonly outside?: Tensor;
}

/** What the cotangent of one side's vectors adds. They are columns, and may include the extra ones of a full basis. */
function sideTerms(caller: Caller, whole: Tensor, s: Tensor, ofWhole: Tensor): SideTerms {
  const [, length, all] = whole.shape;
  const least = s.shape[1];
  const [vectors, cotangent] = [whole, ofWhole].map((columns) => columns.slice(':', ':', { stop: least }));
  const skewOf = (square: Tensor): Tensor => square.sub(transposed(square));
  const inside = transposed(vectors).matmul(cotangent);
  const terms = { skew: skewOf(inside), used: pairsInUse(cotangent) };
  if (length === least) return terms;

  let outside: Tensor = cotangent.sub(vectors.matmul(inside));
  let used: Tensor = cotangent.ne(0).any(1, { keepDims: true });
  if (all > least) {
    // The extra vectors share the value 0, and turn against the others.
    const [extra, ofExtra] = [whole, ofWhole].map((columns) => columns.slice(':', ':', { start: least }));
    const turning = skewOf(transposed(extra).matmul(ofExtra)).abs();
    const size = ofExtra.abs().max([1, 2], { keepDims: true });
    const usesBasis = turning.gt(size.mul(Math.sqrt(epsilonOf(s.dtype as FloatType)))).any([1, 2]);
    outside = refusing(caller, usesBasis, arbitrary, outside.sub(extra.matmul(transposed(ofExtra).matmul(vectors))));
    used = used.or(size.gt(0));
  }
  const values = s.expandDims(1);
  const tied = values.le(values.max(2, { keepDims: true }).mul(roundingGap(s)));
  return {
    ...terms,
    outside: overGaps(withoutTies(caller, outside, { tied, exact: values.eq(0), used }), values),
  };
}

function backwardOf(caller: Caller): TensorPrimitive['backward'] {
  return ([matrices], outputs, [ofValues, ofU, ofVt]) => {
    const [s, wholeU, wholeVt] =
      outputs.length > 1 ? outputs : singular(caller, batchOf(caller.operation, matrices), 'thin');
    const rule = derivativeOf(caller);
    const [u, v] = [wholeU, transposed(wholeVt)].map((vectors) => vectors.slice(':', ':', { stop: s.shape[1] }));
    const left = ofU && sideTerms(rule, wholeU, s, ofU);
    const right = ofVt && sideTerms(rule, transposed(wholeVt), s, transposed(ofVt));
    // Halved, since the sum of two values may not fit the type.
    const halves = s.mul(0.5);
    const rotations = (skew: Tensor | undefined, gaps: Tensor): Tensor | undefined => {
      const used = sumOfTerms(left?.used, right?.used) as Tensor;
      const ties = { tied: tiesOf(gaps.abs(), halves), exact: gaps.eq(0), used };
      return skew && overGaps(withoutTies(rule, skew.mul(0.25), ties), gaps);
    };
    const inner = sumOfTerms(
      ofValues &&
        where(eye(s.shape[1], { dtype: 'bool' }), sharedAmongEqual(ofValues, gapsOf(s).abs(), s).expandDims(1), 0),
      rotations(sumOfTerms(left?.skew, right?.skew), gapsOf(halves)),
      rotations(sumOfTerms(left?.skew, right?.skew.neg()), halves.expandDims(1).add(halves.expandDims(2))),
    );
    const timesV = sumOfTerms(inner && u.matmul(inner), left?.outside)?.matmul(transposed(v));
    return [sumOfTerms(timesV, right?.outside && u.matmul(transposed(right.outside)))];
  };
}

/** Lazy `s` and, if wanted, `u` and `vt`, with one leading axis. */
export function singular(caller: Caller, batch: Batch, wanted: SingularVectors): Tensor[] {
  const { count, rows, columns, dtype } = batch;
  const least = Math.min(rows, columns);
  const sides =
    wanted === 'full'
      ? [
          [rows, rows],
          [columns, columns],
        ]
      : [
          [rows, least],
          [least, columns],
        ];
  const shapes = wanted === 'none' ? [] : sides;
  if (batch.matrices.size === 0) {
    const identities = shapes.map(([height, width]) => identityColumns(count, height, width, dtype));
    return [zeros([count, least], { dtype }), ...identities];
  }
  return decompose(
    {
      caller,
      variant: `singular ${wanted}`,
      outputs: [[least], ...shapes].map((shape) => ({ shape })),
      compute([matrices], target) {
        const exponent = moderatingExponent(matrices);
        const { values, vectors, status } = singularTriplets(scaledDown(matrices, exponent), wanted, target);
        const s = values.mul(exponent.squeeze(2).exp2());
        return { results: wanted === 'none' ? [s] : [s, transposed(vectors[0]), vectors[1]], status };
      },
      backward: backwardOf(caller),
    },
    batch,
  );
}

/** The singular value decomposition, thin unless `full` is set. */
export function svd<T extends TensorLike>(a: T, options?: SvdOptions): SvdResult<Floating<KindOf<T>>> {
  refuseSurplus('svd', arguments, 2);
  const { full = false, check } = optionsArgument('svd', options, ['full', 'check']);
  const batch = batchOf('svd', a);
  const caller = callerOf('svd', batch.leading, { check });
  const results = singular(caller, batch, flagArgument('svd', 'full', full) ? 'full' : 'thin');
  const [s, u, vt] = delivered(caller, results) as Tensor<Floating<KindOf<T>>>[];
  return { u, s, vt };
}

/** The singular values in falling order, for a fraction of the work of `svd`. */
export function svdvals<T extends TensorLike>(a: T, options?: CheckOptions): Tensor<Floating<KindOf<T>>> {
  refuseSurplus('svdvals', arguments, 2);
  const batch = batchOf('svdvals', a);
  const caller = callerOf('svdvals', batch.leading, optionsArgument('svdvals', options, ['check']));
  return delivered(caller, singular(caller, batch, 'none'))[0] as Tensor<Floating<KindOf<T>>>;
}
