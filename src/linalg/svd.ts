// The singular value decomposition.
import type { DType } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { eye, zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { flagArgument, optionsArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { TensorPrimitive } from '../tensor/primitive.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, transposed } from './arguments.ts';
import { decompose, deliveredNow, quotientOrZero, sumOfTerms } from './decomposition.ts';
import { identityColumns } from './orthogonal/reflectors.ts';
import { moderatingExponent, scaledDown } from './orthogonal/scaling.ts';
import { type SingularVectors, singularTriplets } from './orthogonal/spectral.ts';

/** The options of `svd`. */
export interface SvdOptions {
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

/** What one side's cotangent adds: the skew part of its projection on the vectors, and the rest over the values. */
function sideTerms(vectors: Tensor, values: Tensor, cotangent: Tensor): { skew: Tensor; outside?: Tensor } {
  const inside = transposed(vectors).matmul(cotangent);
  const skew = inside.sub(transposed(inside));
  if (vectors.shape[1] === vectors.shape[2]) return { skew };
  return { skew, outside: quotientOrZero(cotangent.sub(vectors.matmul(inside)), values.expandDims(1)) };
}

/** The extra vectors of a full decomposition are any basis of their space, so no gradient flows through them. */
function backwardOf(operation: string): TensorPrimitive['backward'] {
  return ([matrices], outputs, [ofValues, ofU, ofVt]) => {
    const [s, wholeU, wholeVt] =
      outputs.length > 1 ? outputs : singular(operation, batchOf(operation, matrices), 'thin');
    const thin = (vectors: Tensor): Tensor => vectors.slice(':', ':', { stop: s.shape[1] });
    const [u, v] = [thin(wholeU), thin(transposed(wholeVt))];
    const left = ofU && sideTerms(u, s, thin(ofU));
    const right = ofVt && sideTerms(v, s, thin(transposed(ofVt)));
    const [together, opposed] = [sumOfTerms(left?.skew, right?.skew), sumOfTerms(left?.skew, right?.skew.neg())];
    const inner = sumOfTerms(
      ofValues && where(eye(s.shape[1], { dtype: 'bool' }), ofValues.expandDims(1), 0),
      together && quotientOrZero(together.mul(0.5), s.expandDims(1).sub(s.expandDims(2))),
      opposed && quotientOrZero(opposed.mul(0.5), s.expandDims(1).add(s.expandDims(2))),
    );
    const timesV = sumOfTerms(inner && u.matmul(inner), left?.outside)?.matmul(transposed(v));
    return [sumOfTerms(timesV, right?.outside && u.matmul(transposed(right.outside)))];
  };
}

/** Lazy `s` and, if wanted, `u` and `vt`, with one leading axis. */
export function singular(operation: string, batch: Batch, wanted: SingularVectors): Tensor[] {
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
      operation,
      variant: `singular ${wanted}`,
      outputs: [[least], ...shapes].map((shape) => ({ shape })),
      compute([matrices], target) {
        const exponent = moderatingExponent(matrices);
        const { values, vectors, status } = singularTriplets(scaledDown(matrices, exponent), wanted, target);
        const s = values.mul(exponent.squeeze(2).exp2());
        return { results: wanted === 'none' ? [s] : [s, transposed(vectors[0]), vectors[1]], status };
      },
      backward: backwardOf(operation),
    },
    batch,
  );
}

/** The singular value decomposition, thin unless `full` is set. */
export function svd<T extends TensorLike>(a: T, options?: SvdOptions): SvdResult<Floating<KindOf<T>>> {
  refuseSurplus('svd', arguments, 2);
  const { full = false } = optionsArgument('svd', options, ['full']);
  const batch = batchOf('svd', a);
  const results = singular('svd', batch, flagArgument('svd', 'full', full) ? 'full' : 'thin');
  const [s, u, vt] = deliveredNow('svd', batch, results) as Tensor<Floating<KindOf<T>>>[];
  return { u, s, vt };
}

/** The singular values in falling order, for a fraction of the work of `svd`. */
export function svdvals<T extends TensorLike>(a: T): Tensor<Floating<KindOf<T>>> {
  refuseSurplus('svdvals', arguments, 1);
  const batch = batchOf('svdvals', a);
  return deliveredNow('svdvals', batch, singular('svdvals', batch, 'none'))[0] as Tensor<Floating<KindOf<T>>>;
}
