// Eigenvalues and eigenvectors of symmetric matrices.
import type { DType } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { arange, eye, zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { flagArgument, optionsArgument } from '../tensor/operands/checks.ts';
import { realNodes } from '../tensor/operands/operand.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { TensorPrimitive } from '../tensor/primitive.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, transposed } from './arguments.ts';
import { decompose, sumOfTerms } from './decomposition.ts';
import { type Caller, type CheckOptions, derivativeOf } from './failures.ts';
import { moderatingExponent, scaledDown } from './orthogonal/scaling.ts';
import { symmetricEigen } from './orthogonal/spectral.ts';
import { type SquareFunction, applySquare } from './square-functions.ts';
import { gapsOf, overGaps, pairsInUse, sharedAmongEqual, tiesOf, withoutTies } from './ties.ts';

/** The options of `eigh` and `eigvalsh`. */
export interface EighOptions extends CheckOptions {
  /** Whether the lower triangle is read, as it is by default, or the upper. The other one is ignored. */
  lower?: boolean;
}

/** `A = vectors @ diag(values) @ vectors.T`. */
export interface EighResult<D extends DType = DType> {
  /** In rising order. */
  values: Tensor<D>;
  /** Orthonormal columns, one for each value. Their signs are not defined. */
  vectors: Tensor<D>;
}

function backwardOf(caller: Caller): TensorPrimitive['backward'] {
  return ([matrices], outputs, [ofValues, ofVectors]) => {
    const [values, vectors] =
      outputs.length > 1 ? outputs : eigenpairs(caller, batchOf(caller.operation, matrices), true);
    // Halved, since the gap between two values may not fit the type.
    const halves = values.mul(0.5);
    const [gaps, sizes] = [gapsOf(halves), halves.abs()];
    const rotations = (cotangent: Tensor): Tensor => {
      const inside = transposed(vectors).matmul(cotangent).mul(0.25);
      const ties = {
        tied: tiesOf(gaps.abs(), sizes),
        exact: gaps.eq(0),
        used: pairsInUse(cotangent),
      };
      return overGaps(withoutTies(derivativeOf(caller), inside.sub(transposed(inside)), ties), gaps);
    };
    const inner = sumOfTerms(
      ofValues &&
        where(eye(values.shape[1], { dtype: 'bool' }), sharedAmongEqual(ofValues, gaps.abs(), sizes).expandDims(1), 0),
      ofVectors && rotations(ofVectors),
    );
    return [inner && vectors.matmul(inner).matmul(transposed(vectors))];
  };
}

function eigenpairs(caller: Caller, batch: Batch, wantsVectors: boolean): Tensor[] {
  const { count, rows: n, dtype } = batch;
  const shapes = wantsVectors ? [[n], [n, n]] : [[n]];
  if (batch.matrices.size === 0) return shapes.map((shape) => zeros([count, ...shape], { dtype }));
  return decompose(
    {
      caller,
      variant: String(wantsVectors),
      outputs: shapes.map((shape) => ({ shape })),
      compute([matrices], target) {
        const exponent = moderatingExponent(matrices);
        const { values, vectors, status } = symmetricEigen(scaledDown(matrices, exponent), wantsVectors, target);
        return { results: [values.mul(exponent.squeeze(2).exp2()), ...vectors.map(transposed)], status };
      },
      backward: backwardOf(caller),
    },
    batch,
  );
}

function spectrum(lower: boolean, wantsVectors: boolean): SquareFunction {
  return {
    variant: lower ? 'lower' : 'upper',
    instead: 'svd takes any shape',
    ranks: wantsVectors ? [1, 2] : [1],
    cost: 8,
    compute(batch, caller) {
      const [row, column] = [1, 0].map((axis) => arange(batch.rows, { dtype: 'int32' }).expandDims(axis));
      const matrices = where(lower ? row.ge(column) : row.le(column), batch.matrices, transposed(batch.matrices));
      return eigenpairs(caller, { ...batch, matrices }, wantsVectors);
    },
  };
}

function solved(operation: string, a: unknown, options: EighOptions | undefined, wantsVectors: boolean): Tensor[] {
  const { lower = true, check } = optionsArgument(operation, options, ['lower', 'check']);
  const [matrices] = realNodes(operation, [a]);
  return applySquare(operation, spectrum(flagArgument(operation, 'lower', lower), wantsVectors), matrices, { check });
}

/** The eigenvalues, in rising order, and eigenvectors of a symmetric matrix, of which one triangle is read. */
export function eigh<T extends TensorLike>(a: T, options?: EighOptions): EighResult<Floating<KindOf<T>>> {
  refuseSurplus('eigh', arguments, 2);
  const [values, vectors] = solved('eigh', a, options, true) as Tensor<Floating<KindOf<T>>>[];
  return { values, vectors };
}

/** The values of `eigh`, for a fraction of its work. */
export function eigvalsh<T extends TensorLike>(a: T, options?: EighOptions): Tensor<Floating<KindOf<T>>> {
  refuseSurplus('eigvalsh', arguments, 2);
  return solved('eigvalsh', a, options, false)[0] as Tensor<Floating<KindOf<T>>>;
}
