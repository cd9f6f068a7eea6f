// The symmetric eigenproblem and the SVD of finite, moderately scaled matrices: by a library where the target has one,
// and otherwise by a reduction to a band, the QR iteration, and the reduction's reflectors on the band's vectors.
import { type FloatType, isDouble } from '../../core/dtype.ts';
import { eye } from '../../tensor/functions/making.ts';
import { type Target, asRoutine, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { jacobiEigen } from '../small/jacobi.ts';
import { isSmallSystem } from '../small/matrix.ts';
import { bidiagonalise, tridiagonalise } from './condense.ts';
import { type Diagonalised, diagonalise } from './diagonalise.ts';
import { bidiagonalIteration, symmetricIteration } from './qr-sweep.ts';
import { formQ, multiplyByQ, swapped } from './reflectors.ts';
import { blocksFor, fromRowBlocks, inRowBlocks } from './row-blocks.ts';
import { forBatch, triangularise } from './triangularise.ts';

export type SingularVectors = 'none' | 'thin' | 'full';

/** Values in rising order and, if wanted, one set of vectors as rows. */
export function symmetricEigen(matrices: Tensor, wantsVectors: boolean, target: Target): Diagonalised {
  const [count, n] = matrices.shape;
  const dtype = matrices.dtype as FloatType;
  if (isSmallSystem(matrices)) return jacobiEigen(matrices, wantsVectors);
  if (forBatch(target, matrices).hasRoutine('syevd', dtype)) {
    // In float32, cuSOLVER's vectors of a graded matrix are hundreds of roundings from orthogonal.
    if (!isDouble(dtype) && wantsVectors && target.limits.model === 'group') {
      const { values, vectors, status } = symmetricEigen(matrices.astype('float64'), true, target);
      return { values: values.astype(dtype), vectors: vectors.map((set) => set.astype(dtype)), status };
    }
    const routine = asRoutine('syevd', dtype, {
      batch: count,
      rows: n,
      columns: n,
      lower: true,
      vectors: wantsVectors,
    });
    const outputs = [
      { shape: [count, n], dtype },
      { shape: wantsVectors ? matrices.shape : [1], dtype },
      { shape: [count], dtype: 'int32' },
    ] as const;
    const [values, vectors, status] = call({ ...routine, outputs, work: 4 * matrices.size * n }, [matrices]);
    return { values, vectors: wantsVectors ? [vectors] : [], status };
  }
  const { q, band } = tridiagonalise(matrices);
  const found = diagonalise(band, symmetricIteration, wantsVectors);
  return { ...found, vectors: found.vectors.map((vectors) => multiplyByQ(q, vectors)) };
}

function singularByLibrary(matrices: Tensor, wanted: SingularVectors): Diagonalised {
  const [count, columns, rows] = matrices.shape;
  const dtype = matrices.dtype as FloatType;
  const routine = asRoutine('gesvd', dtype, { batch: count, rows, columns, vectors: wanted });
  const outputs = [
    { shape: [count, columns], dtype },
    { shape: wanted === 'none' ? [1] : [count, wanted === 'full' ? rows : columns, rows], dtype },
    { shape: wanted === 'none' ? [1] : [count, columns, columns], dtype },
    { shape: [count], dtype: 'int32' },
  ] as const;
  const [values, u, vt, status] = call({ ...routine, outputs, work: 8 * matrices.size * columns }, [matrices]);
  return { values, vectors: wanted === 'none' ? [] : [u, vt.transpose([0, 2, 1])], status };
}

/** As `singularOfTall`, from the stacked triangles of blocks of rows. */
function singularByBlocks(matrices: Tensor, blocks: number, wanted: SingularVectors, given: Target): Diagonalised {
  const [count, columns, rows] = matrices.shape;
  const pieces = swapped(inRowBlocks(swapped(matrices), blocks));
  const target = forBatch(given, pieces);
  const qr = triangularise(pieces, target);
  const found = singularOfTall(
    swapped(swapped(qr.triangle).reshape([count, blocks * columns, columns])),
    wanted,
    given,
  );
  if (wanted === 'none') return found;
  const weights = swapped(found.vectors[0]).reshape([count * blocks, columns, columns]);
  const left = fromRowBlocks(swapped(formQ(qr, columns, target)).matmul(weights), blocks, rows);
  return { ...found, vectors: [swapped(left), found.vectors[1]] };
}

/** Of matrices held by their columns, which are no more than their rows. */
function singularOfTall(matrices: Tensor, wanted: SingularVectors, given: Target): Diagonalised {
  const [count, columns, rows] = matrices.shape;
  const dtype = matrices.dtype as FloatType;
  const blocks = blocksFor(rows, columns);
  if (blocks > 1 && wanted !== 'full') return singularByBlocks(matrices, blocks, wanted, given);
  const target = forBatch(given, matrices);
  if (target.hasRoutine('gesvd', dtype)) return singularByLibrary(matrices, wanted);
  const qr = rows > columns ? triangularise(matrices, target) : undefined;
  const { u, v, band } = bidiagonalise(qr?.triangle ?? matrices);
  const found = diagonalise(band, bidiagonalIteration, wanted !== 'none');
  if (wanted === 'none') return found;
  const [left, right] = [multiplyByQ(u, found.vectors[0]), multiplyByQ(v, found.vectors[1])];
  if (!qr) return { ...found, vectors: [left, right] };
  const extra = wanted === 'full' ? rows - columns : 0;
  const padded = left.pad([
    [0, 0],
    [0, extra],
    [0, rows - columns],
  ]);
  const complement = eye(extra, { columns: rows, offset: columns, dtype }).pad([
    [columns, 0],
    [0, 0],
  ]);
  const basis = extra > 0 ? padded.add(complement.broadcastTo([count, rows, rows])) : padded;
  return { ...found, vectors: [multiplyByQ(qr, basis), right] };
}

/** Of `[count, rows, columns]`: values in falling order and, if wanted, the left and the right vectors as rows. */
export function singularTriplets(matrices: Tensor, wanted: SingularVectors, target: Target): Diagonalised {
  const [, rows, columns] = matrices.shape;
  if (rows > columns) return singularOfTall(matrices.transpose([0, 2, 1]), wanted, target);
  const found = singularOfTall(matrices, wanted, target);
  return { ...found, vectors: found.vectors.toReversed() };
}
