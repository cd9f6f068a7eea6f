// Products of Householder reflectors. A matrix is held here by its columns, as in LAPACK: `[count, columns, rows]`.
import type { FloatType } from '../../core/dtype.ts';
import { divide } from '../../kernel/indices.ts';
import { eye } from '../../tensor/functions/making.ts';
import { type Launcher, type Target, asRoutine, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { type Piece, assembled, byColumns, partOf } from '../elimination/blocks.ts';
import { refusesLoops } from '../teams.ts';
import { launchPhases } from './phases.ts';
import { copy, reflect, rowOf } from './vector.ts';

/** `Q = H₀ H₁ …`, where `Hⱼ = I - tau[j] vⱼ vⱼᵀ`, and `vⱼ` is 0 before its element `j`. */
export interface Reflectors {
  /** `[count, reflectors, rows]` */
  readonly vectors: Tensor;
  /** `[count, reflectors]` */
  readonly tau: Tensor;
}

/** So many reflectors are applied at once, by matrix products. Up to so many in all are applied one by one. */
export const blockSize = 32;

export const swapped = (matrices: Tensor): Tensor => matrices.transpose([0, 2, 1]);

/** The first columns of identity matrices. */
export function identityColumns(count: number, columns: number, rows: number, dtype: FloatType): Tensor {
  return eye(columns, { columns: rows, dtype }).broadcastTo([count, columns, rows]);
}

function reflectInTurn({ vectors, tau }: Reflectors, matrices: Tensor): Tensor {
  const [count, columns, rows] = matrices.shape;
  const dtype = matrices.dtype as FloatType;
  const reflectors = tau.shape[1];
  const emit = (launcher: Launcher): void => {
    const [v, taus, source] = launcher.inputs;
    // Each column is a problem of its own, so a short one is the work of one item.
    launchPhases(launcher, {
      dtype,
      count: count * columns,
      elements: rows * reflectors,
      length: rows,
      reads: { v, taus, source },
      writes: { result: launcher.outputs[0] },
      sizes: { columns, rows, reflectors },
      steps: 0,
      first: {
        work: 4 * rows * reflectors,
        run({ k, team, matrix: column, ...named }) {
          const [matrix] = divide(column, named.columns);
          const x = rowOf(named.result, column, named.rows);
          copy(team, rowOf(named.source, column, named.rows), x, named.rows);
          k.for(0, named.reflectors, 1, (turn) => {
            const j = matrix.add(1).mul(named.reflectors).sub(turn.add(1));
            reflect(team, x, rowOf(named.v, j, named.rows), named.taus.get(j), 0, named.rows);
          });
        },
      },
    });
  };
  const [outputs, work] = [[{ shape: matrices.shape, dtype }], 4 * matrices.size * reflectors];
  const body = { kind: 'kernels', refuses: refusesLoops((rows * reflectors) / 16), emit } as const;
  return call({ name: 'reflect', outputs, work, body }, [vectors, tau, matrices])[0];
}

/** The upper triangle `T` of `Q = I - V T Vᵀ` (Schreiber and Van Loan), whose rows do not depend on each other. */
function triangularFactor({ vectors, tau }: Reflectors): Tensor {
  const [count, side] = tau.shape;
  const dtype = tau.dtype as FloatType;
  const emit = (launcher: Launcher): void =>
    launchPhases(launcher, {
      dtype,
      count,
      elements: Infinity,
      length: 1,
      reads: { gram: launcher.inputs[0], taus: launcher.inputs[1] },
      writes: { factor: launcher.outputs[0] },
      sizes: { n: side },
      steps: 0,
      first: {
        tasks: 'n',
        work: side * side,
        run({ k, team, matrix, task, gram, taus, factor, n }) {
          const row = rowOf(factor, matrix.mad(n, task), n);
          k.for(0, n, 1, (j) => {
            const products = rowOf(gram, matrix.mad(n, j), n);
            const sum = team.sum(task, j, (i, lanes) => row.get(i, lanes).mul(products.get(i, lanes)));
            row.set(j, taus.get(matrix.mad(n, j)).mul(j.eq(task).select(1, sum.neg())));
          });
        },
      },
    });
  const [outputs, work] = [[{ shape: [count, side, side], dtype }], count * side ** 3];
  const gram = vectors.matmul(swapped(vectors));
  return call({ name: 'triangularFactor', outputs, work, body: { kind: 'kernels', emit } }, [gram, tau])[0];
}

/** `Q C`, or `Qᵀ C`, as products. */
export function reflectAtOnce(block: Reflectors, matrices: Tensor, transposed: boolean): Tensor {
  const factor = triangularFactor(block);
  const weights = matrices.matmul(swapped(block.vectors)).matmul(transposed ? factor : swapped(factor));
  return matrices.sub(weights.matmul(block.vectors));
}

/** Each block without the zeros before its `start`. */
function blocksOf({ vectors, tau }: Reflectors): (Reflectors & { start: number; stop: number })[] {
  const total = tau.shape[1];
  return Array.from({ length: Math.ceil(total / blockSize) }, (_, i) => {
    const range = { start: i * blockSize, stop: Math.min((i + 1) * blockSize, total) };
    return { ...range, vectors: vectors.slice(':', range, { start: range.start }), tau: tau.slice(':', range) };
  });
}

/** `Q C`. */
export function multiplyByQ(reflectors: Reflectors, matrices: Tensor): Tensor {
  if (reflectors.tau.shape[1] <= blockSize) return reflectInTurn(reflectors, matrices);
  const [, columns, rows] = matrices.shape;
  let reached: Tensor | undefined;
  for (const block of blocksOf(reflectors).toReversed()) {
    const { start, stop } = block;
    const pieces: Piece[] = [{ block: partOf(byColumns(matrices), [start, reached ? stop : rows]) }];
    if (reached) pieces.push({ block: byColumns(reached), row: stop - start });
    reached = reflectAtOnce(block, assembled(rows - start, columns, pieces).stored, false);
  }
  return reached!;
}

/** The first `columns` of the `Q` of a QR factorisation, at least as many as there are reflectors. */
export function formQ(reflectors: Reflectors, columns: number, target: Target): Tensor {
  const { vectors, tau } = reflectors;
  const [count, total, rows] = vectors.shape;
  const dtype = tau.dtype as FloatType;
  if (target.hasRoutine('orgqr', dtype)) {
    const routine = asRoutine('orgqr', dtype, { batch: count, rows, columns, reflectors: total });
    const outputs = [{ shape: [count, columns, rows], dtype }];
    return call({ ...routine, outputs, work: 2 * vectors.size * columns }, [vectors, tau])[0];
  }
  if (total <= blockSize) return reflectInTurn(reflectors, identityColumns(count, columns, rows, dtype));
  // A block leaves the columns before it as they are in the identity.
  const identity = byColumns(identityColumns(count, columns, rows, dtype));
  let reached: Tensor | undefined;
  for (const block of blocksOf(reflectors).toReversed()) {
    const { start, stop } = block;
    const pieces: Piece[] = [{ block: partOf(identity, [start], [start]) }];
    if (reached) pieces.push({ block: byColumns(reached), row: stop - start, column: stop - start });
    reached = reflectAtOnce(block, assembled(rows - start, columns - start, pieces).stored, false);
  }
  return reached!;
}
