// The QR factorisation.
import type { DType } from '../core/dtype.ts';
import { LinAlgError } from '../core/errors.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { zeros } from '../tensor/functions/making.ts';
import { concat } from '../tensor/functions/views.ts';
import { flagArgument, optionsArgument } from '../tensor/operands/checks.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { TensorPrimitive } from '../tensor/primitive.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Batch, batchOf, transposed } from './arguments.ts';
import { decompose, deliveredNow } from './decomposition.ts';
import { formQ, identityColumns } from './orthogonal/reflectors.ts';
import { exponentOver, scaledDown } from './orthogonal/scaling.ts';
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

/** For a square `r`. */
function thinBackward(q: Tensor, r: Tensor, ofQ: Tensor, ofR: Tensor): Tensor {
  const mixed = r.matmul(transposed(ofR)).sub(transposed(ofQ).matmul(q));
  const sides = ofQ.add(q.matmul(mixed.tril().add(transposed(mixed.tril(-1)))));
  return transposed(solveTriangular(r, transposed(sides), { check: false }));
}

const backward: TensorPrimitive['backward'] = ([matrices], [q, r], cotangents) => {
  const [, rows, columns] = matrices.shape;
  if (q.shape[2] > columns)
    throw new LinAlgError('qr: a full q of a tall matrix has no derivative: leave out { full }');
  const [ofQ, ofR] = [q, r].map(({ shape, dtype }, i) => cotangents[i] ?? zeros(shape, { dtype }));
  if (rows >= columns) return [thinBackward(q, r, ofQ, ofR)];
  // The first columns decide `q`, and the others are multiplied by it.
  const square = (wide: Tensor): Tensor => wide.slice(':', ':', { stop: rows });
  const rest = (wide: Tensor): Tensor => wide.slice(':', ':', { start: rows });
  const ofSquare = thinBackward(q, square(r), ofQ.add(rest(matrices).matmul(transposed(rest(ofR)))), square(ofR));
  return [concat([ofSquare, q.matmul(rest(ofR))], 2)];
};

function factors(batch: Batch, inner: number): Tensor[] {
  const { count, rows, columns, dtype } = batch;
  if (batch.matrices.size === 0) {
    return [identityColumns(count, rows, inner, dtype), zeros([count, inner, columns], { dtype })];
  }
  return decompose(
    {
      operation: 'qr',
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
      backward,
    },
    batch,
  );
}

/** The QR factorisation by Householder reflections, thin unless `full` is set. */
export function qr<T extends TensorLike>(a: T, options?: QrOptions): QrResult<Floating<KindOf<T>>> {
  refuseSurplus('qr', arguments, 2);
  const { full = false } = optionsArgument('qr', options, ['full']);
  const batch = batchOf('qr', a);
  const inner = flagArgument('qr', 'full', full) ? batch.rows : Math.min(batch.rows, batch.columns);
  const [q, r] = deliveredNow('qr', batch, factors(batch, inner)) as Tensor<Floating<KindOf<T>>>[];
  return { q, r };
}
