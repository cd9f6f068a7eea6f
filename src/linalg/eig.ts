// Eigenvalues and eigenvectors of general real matrices.
import { type FloatType, epsilonOf } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { type Complex, complex } from '../tensor/functions/complex.ts';
import { arange, eye, zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { TensorPrimitive } from '../tensor/primitive.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, squareBatchOf } from './arguments.ts';
import { decompose } from './decomposition.ts';
import { type Caller, type CheckOptions, callerOf, delivered, derivativeOf, refusing } from './failures.ts';
import { inv } from './solve.ts';
import { pairsInUse, sharedAmongEqual, tiesOf, withoutTies } from './ties.ts';
import { unsymmetricEigen } from './unsymmetric/stages.ts';

/** `A @ vectors = vectors * values`. */
export interface EigResult<D extends FloatType = FloatType> {
  /** By rising real part. A conjugate pair is adjacent, with the positive imaginary part first. */
  values: Complex<D>;
  /** A column of length 1 for each value, whose largest component is real and positive. */
  vectors: Complex<D>;
}

/** The real and imaginary parts of the values, and then of the vectors. */
function eigenpairs(caller: Caller, batch: Batch, wantsVectors: boolean): Tensor[] {
  const { count, rows: n, dtype } = batch;
  const shapes = (wantsVectors ? [[n], [n, n]] : [[n]]).flatMap((shape) => [shape, shape]);
  if (batch.matrices.size === 0) return shapes.map((shape) => zeros([count, ...shape], { dtype }));
  return decompose(
    {
      caller,
      variant: String(wantsVectors),
      outputs: shapes.map((shape) => ({ shape })),
      compute: ([matrices]) => unsymmetricEigen(matrices, wantsVectors),
      backward: backwardOf(caller),
    },
    batch,
  );
}

const defective = (name: string): string => `${name} is defective: a repeated value has too few independent vectors`;

/** With M = V⁻¹ dA V, a value moves by its diagonal entry, and vector j by the sum of vᵢ Mᵢⱼ / (λⱼ - λᵢ) over the others. */
function backwardOf(caller: Caller): TensorPrimitive['backward'] {
  return ([matrices], outputs, cotangents) => {
    const [rule, dtype] = [derivativeOf(caller), matrices.dtype as FloatType];
    const parts = outputs.length > 2 ? outputs : eigenpairs(caller, batchOf(caller.operation, matrices), true);
    const pairAt = (given: (Tensor | undefined)[], first: number): Tensor =>
      complex(given[first] ?? zeros(parts[first].shape, { dtype }), given[first + 1] ?? 0);
    const eachPart = ({ re, im }: Tensor, map: (part: Tensor) => Tensor): Tensor => complex(map(re), map(im));
    const [values, vectors] = [pairAt(parts, 0), pairAt(parts, 2)];
    const adjoint = vectors.conj().mT;
    const left = inv(adjoint, { check: false });

    // Rounding moves a value by epsilon times |y|ᵀ |A| |x|, for its left and right vectors y and x.
    const gaps = values.expandDims(1).sub(values.expandDims(2)).conj();
    const [distances, sizes, leftSizes] = [gaps.abs(), values.abs(), left.abs()];
    const scales = leftSizes
      .mul(matrices.abs().matmul(vectors.abs()))
      .sum(1)
      .maximum(sizes.max(1, { keepDims: true }));
    const tied = tiesOf(distances, sizes, scales.expandDims(1).minimum(scales.expandDims(2)));
    const dependent = leftSizes
      .max(1)
      .lt(epsilonOf(dtype) ** -0.25)
      .not();

    let inner = eachPart(pairAt(cotangents, 0), (part) =>
      where(eye(values.shape[1], { dtype: 'bool' }), sharedAmongEqual(part, distances, sizes).expandDims(1), 0),
    );
    if (cotangents[2] || cotangents[3]) {
      const ofVectors = pairAt(cotangents, 2);
      const exact = distances.eq(0);
      const ties = {
        tied,
        exact,
        used: pairsInUse(ofVectors.abs()),
      };
      const terms = eachPart(adjoint.matmul(beforeNormalising(vectors, ofVectors)), (part) =>
        where(exact, 0, withoutTies(rule, part, ties)),
      );
      inner = inner.add(terms.div(gaps.add(exact.astype(dtype))));
    }
    const { re } = left.matmul(inner.matmul(adjoint));
    return [refusing(rule, tied.any(1).and(dependent).any(1), defective, re)];
  };
}

/** A vector's cotangent, less what keeping its length at 1 and its largest component real takes away. */
function beforeNormalising(vectors: Tensor, cotangent: Tensor): Tensor {
  const along = vectors.conj().mul(cotangent).sum(1, { keepDims: true });
  const isLargest = arange(vectors.shape[1], { dtype: 'int32' }).expandDims(1).eq(vectors.re.argmax(1).expandDims(1));
  const turn = where(isLargest, along.im.div(vectors.re.max(1, { keepDims: true })), 0);
  return cotangent.sub(vectors.mul(along.re)).sub(complex(0, turn));
}

function solved<D extends FloatType>(
  operation: string,
  a: unknown,
  options: CheckOptions | undefined,
  wantsVectors: boolean,
): Complex<D>[] {
  const batch = squareBatchOf(operation, a, 'svd takes any shape');
  const caller = callerOf(operation, batch.leading, optionsArgument(operation, options, ['check']));
  const parts = delivered(caller, eigenpairs(caller, batch, wantsVectors));
  return (wantsVectors ? [0, 2] : [0]).map((first) => complex(parts[first], parts[first + 1]) as Tensor as Complex<D>);
}

/**
 * The eigenvalues and right eigenvectors of a real square matrix, which are complex. A defective matrix repeats a vector,
 * to within rounding. NaN or an infinity raises a `LinAlgError`. For a symmetric matrix, `eigh` is faster.
 */
export function eig<T extends TensorLike>(a: T, options?: CheckOptions): EigResult<Floating<KindOf<T>>> {
  refuseSurplus('eig', arguments, 2);
  const [values, vectors] = solved<Floating<KindOf<T>>>('eig', a, options, true);
  return { values, vectors };
}

/** The values of `eig`, for a fraction of its work. */
export function eigvals<T extends TensorLike>(a: T, options?: CheckOptions): Complex<Floating<KindOf<T>>> {
  refuseSurplus('eigvals', arguments, 2);
  return solved<Floating<KindOf<T>>>('eigvals', a, options, false)[0];
}
