// Eigenvalues and eigenvectors of general real matrices.
import type { FloatType } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { type Complex, complex } from '../tensor/complex.ts';
import { arange, eye, zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { concat } from '../tensor/functions/views.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { TensorPrimitive } from '../tensor/primitive.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, squareBatchOf } from './arguments.ts';
import { decompose, deliveredNow } from './decomposition.ts';
import { solve } from './solve.ts';
import { unsymmetricEigen } from './unsymmetric/stages.ts';

/** `A @ vectors = vectors * values`. */
export interface EigResult<D extends FloatType = FloatType> {
  /** By rising real part. A conjugate pair is adjacent, with the positive imaginary part first. */
  values: Complex<D>;
  /** A column of length 1 for each value, whose largest component is real and positive. */
  vectors: Complex<D>;
}

/** The real and imaginary parts of the values, and then of the vectors. */
function eigenpairs(operation: string, batch: Batch, wantsVectors: boolean): Tensor[] {
  const { count, rows: n, dtype } = batch;
  const shapes = (wantsVectors ? [[n], [n, n]] : [[n]]).flatMap((shape) => [shape, shape]);
  if (batch.matrices.size === 0) return shapes.map((shape) => zeros([count, ...shape], { dtype }));
  return decompose(
    {
      operation,
      variant: String(wantsVectors),
      outputs: shapes.map((shape) => ({ shape })),
      compute: ([matrices]) => unsymmetricEigen(matrices, wantsVectors),
      backward: backwardOf(operation),
    },
    batch,
  );
}

/** With M = V⁻¹ dA V, a value moves by its diagonal entry, and vector j by the sum of vᵢ Mᵢⱼ / (λⱼ - λᵢ) over the others. */
function backwardOf(operation: string): TensorPrimitive['backward'] {
  return ([matrices], outputs, cotangents) => {
    const parts = outputs.length > 2 ? outputs : eigenpairs(operation, batchOf(operation, matrices), true);
    const pairAt = (given: (Tensor | undefined)[], first: number): Complex =>
      complex(given[first] ?? zeros(parts[first].shape, { dtype: matrices.dtype }), given[first + 1] ?? 0);
    const [values, vectors] = [pairAt(parts, 0), pairAt(parts, 2)];
    const n = values.shape[1];
    const adjoint = vectors.conj().transpose([0, 2, 1]);
    let inner = pairAt(cotangents, 0)
      .expandDims(1)
      .mul(eye(n, { dtype: matrices.dtype }));
    if (cotangents[2] || cotangents[3]) {
      const gaps = values.expandDims(1).sub(values.expandDims(2)).conj();
      const repeated = gaps.eq(0);
      const inverseGaps = gaps
        .add(repeated.astype(matrices.dtype))
        .reciprocal()
        .mul(repeated.not().astype(matrices.dtype));
      inner = inner.add(adjoint.matmul(beforeNormalising(vectors, pairAt(cotangents, 2))).mul(inverseGaps));
    }
    // The real part of V⁻ᴴ inner Vᴴ, from the real system of twice the order.
    const { re, im } = adjoint;
    const system = concat([concat([re, im.neg()], 2), concat([im, re], 2)], 1);
    const sides = inner.matmul(adjoint);
    return [solve(system, concat([sides.re, sides.im], 1), { check: false }).slice(':', { stop: n })];
  };
}

/** A vector's cotangent, less what keeping its length at 1 and its largest component real takes away. */
function beforeNormalising(vectors: Complex, cotangent: Complex): Complex {
  const along = vectors.conj().mul(cotangent).sum(1, { keepDims: true });
  const isLargest = arange(vectors.shape[1]).expandDims(1).eq(vectors.re.argmax(1).expandDims(1));
  const turn = where(isLargest, along.im.div(vectors.re.max(1, { keepDims: true })), 0);
  return cotangent.sub(vectors.mul(along.re)).sub(complex(0, turn));
}

function solved<D extends FloatType>(operation: string, a: unknown, wantsVectors: boolean): Complex<D>[] {
  const batch = squareBatchOf(operation, a, 'svd takes any shape');
  const parts = deliveredNow(operation, batch, eigenpairs(operation, batch, wantsVectors));
  return (wantsVectors ? [0, 2] : [0]).map((first) => complex(parts[first], parts[first + 1]) as Complex<D>);
}

/**
 * The eigenvalues and right eigenvectors of a real square matrix, which are complex. A defective matrix repeats a vector,
 * to within rounding. NaN or an infinity raises a `LinAlgError`. For a symmetric matrix, `eigh` is faster.
 */
export function eig<T extends TensorLike>(a: T): EigResult<Floating<KindOf<T>>> {
  refuseSurplus('eig', arguments, 1);
  const [values, vectors] = solved<Floating<KindOf<T>>>('eig', a, true);
  return { values, vectors };
}

/** The values of `eig`, for a fraction of its work. */
export function eigvals<T extends TensorLike>(a: T): Complex<Floating<KindOf<T>>> {
  refuseSurplus('eigvals', arguments, 1);
  return solved<Floating<KindOf<T>>>('eigvals', a, false)[0];
}
