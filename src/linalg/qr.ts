// The QR factorisation.
import type { DType, FloatType } from '../core/dtype.ts';
import { LinAlgError } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { zeros } from '../tensor/functions/making.ts';
import { concat } from '../tensor/functions/views.ts';
import { flagArgument, optionsArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { TensorPrimitive } from '../tensor/primitive.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, transposed } from './arguments.ts';
import { decompose, roundingCutoff } from './decomposition.ts';
import { type Caller, callerOf, delivered, derivativeOf, refusing } from './failures.ts';
import { formQ, identityColumns } from './orthogonal/reflectors.ts';
import { exponentOver, middleExponent, scaledDown } from './orthogonal/scaling.ts';
import { forBatch, triangularise } from './orthogonal/triangularise.ts';
import { solveTriangular } from './triangular.ts';

/** The options of `qr`. */
export interface QrOptions {
  /** Makes `q` square, and `r` the shape of the matrix. By default they share the matrix's smaller side. */
  full?: boolean;
}

/** `A = q @ r`. */
export interface QrResult<D extends DType = DType> {
  /** Orthonormal columns. */
  q: Tensor<D>;
  /** Upper triangular, with the signs on its diagonal that LAPACK gives. */
  r: Tensor<D>;
}

const dependent = (name: string): string => `${name} has dependent columns, which leave its factors undetermined`;

/** For a square `r`. It is scaled, so that every product has the size of the result. */
function thinBackward(caller: Caller, q: Tensor, r: Tensor, ofQ: Tensor, ofR: Tensor): Tensor {
  const cutoff = roundingCutoff({ rows: q.shape[1], columns: q.shape[2], dtype: q.dtype as FloatType });
  const lost = r
    .diagonal(0, 1, 2)
    .abs()
    .le(r.norm(1).mul(2 * cutoff));
  const exponent = middleExponent(r);
  const [unit, ofUnit] = [r, ofQ].map((values) => scaledDown(values, exponent));
  const mixed = unit.matmul(transposed(ofR)).sub(transposed(ofUnit).matmul(q));
  const sides = ofUnit.add(q.matmul(mixed.tril().add(transposed(mixed.tril(-1)))));
  return refusing(
    caller,
    lost.any(1),
    dependent,
    transposed(solveTriangular(unit, transposed(sides), { check: false })),
  );
}

const backwardOf =
  (caller: Caller): TensorPrimitive['backward'] =>
  ([matrices], [q, r], cotangents) => {
    const [, rows, columns] = matrices.shape;
    if (q.shape[2] > columns)
      throw new LinAlgError('qr: a full q of a tall matrix has no derivative: leave out { full }');
    const [ofQ, ofR] = [q, r].map(({ shape, dtype }, i) => cotangents[i] ?? zeros(shape, { dtype }));
    if (rows >= columns) return [thinBackward(caller, q, r, ofQ, ofR)];
    // The first columns decide `q`, and the others are multiplied by it.
    const square = (wide: Tensor): Tensor => wide.slice(':', ':', { stop: rows });
    const rest = (wide: Tensor): Tensor => wide.slice(':', ':', { start: rows });
    const ofSquare = thinBackward(
      caller,
      q,
      square(r),
      ofQ.add(rest(matrices).matmul(transposed(rest(ofR)))),
      square(ofR),
    );
    return [concat([ofSquare, q.matmul(rest(ofR))], 2)];
  };

function factors(caller: Caller, batch: Batch, inner: number): Tensor[] {
  const { count, rows, columns, dtype } = batch;
  if (batch.matrices.size === 0) {
    return [identityColumns(count, rows, inner, dtype), zeros([count, inner, columns], { dtype })];
  }
  return decompose(
    {
      caller,
      variant: String(inner),
      outputs: [{ shape: [rows, inner] }, { shape: [inner, columns] }],
      compute([matrices], given) {
        const target = forBatch(given, matrices);
        // Scaling a column scales that of `r`, and changes nothing else.
        const exponents = exponentOver(matrices, [1]);
        const found = triangularise(transposed(scaledDown(matrices, exponents)), target);
        const r = transposed(found.triangle).mul(exponents.exp2());
        const padded = r.pad([
          [0, 0],
          [0, inner - r.shape[1]],
          [0, 0],
        ]);
        return { results: [transposed(formQ(found, inner, target)), padded] };
      },
      backward: backwardOf(derivativeOf(caller)),
    },
    batch,
  );
}

/** The QR factorisation by Householder reflections, thin unless `full` is set. */
export function qr<T extends TensorLike>(a: T, options?: QrOptions): QrResult<Floating<KindOf<T>>> {
  refuseSurplus('qr', arguments, 2);
  const { full = false } = optionsArgument('qr', options, ['full']);
  const batch = batchOf('qr', a);
  const caller = callerOf('qr', batch.leading, {});
  const inner = flagArgument('qr', 'full', full) ? batch.rows : Math.min(batch.rows, batch.columns);
  const [q, r] = delivered(caller, factors(caller, batch, inner)) as Tensor<Floating<KindOf<T>>>[];
  return { q, r };
}
