// How near a matrix is to one of lower rank.
import { LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { formatShape } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { zeros } from '../tensor/functions/making.ts';
import { where } from '../tensor/functions/ternary.ts';
import { optionsArgument, refuseTensor } from '../tensor/operands/checks.ts';
import type { Floating, KindOf } from '../tensor/operands/types.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { batchOf, floatOperands, squareBatchOf } from './arguments.ts';
import { cutoffsArgument, roundingCutoff } from './decomposition.ts';
import { callerOf, delivered } from './failures.ts';
import { norm } from './norm.ts';
import { exponentOver, scaledDown } from './orthogonal/scaling.ts';
import { inv } from './solve.ts';
import { after, finiteCheck } from './status.ts';
import { singular } from './svd.ts';

/** The options of `rank`, of which at most one may be given. A tensor gives one for each matrix. */
export interface RankOptions {
  /** Singular values up to this count as 0. */
  tolerance?: number | Tensor;
  /** Singular values up to this part of the greatest count as 0. By default it is what rounding explains, as for `pinv`. */
  rcond?: number | Tensor;
}

/** The options of `cond`. */
export interface CondOptions {
  /** The norm: 2 by default. All but 2 and -2 need a square matrix. */
  ord?: number | 'fro' | 'nuc';
}

/** The number of singular values above rounding. A vector counts as one row. */
export function rank(a: TensorLike, options?: RankOptions): Tensor<'int32'> {
  refuseSurplus('rank', arguments, 2);
  const given = optionsArgument('rank', options, ['tolerance', 'rcond']);
  const [tensor] = floatOperands('rank', a);
  const batch = batchOf('rank', tensor.ndim < 2 ? tensor.reshape([1, tensor.size]) : tensor);
  const [tolerance, rcond] = (['tolerance', 'rcond'] as const).map((name) =>
    cutoffsArgument('rank', name, given[name], batch),
  );
  if (tolerance !== undefined && rcond !== undefined) throw new LinfuseError('rank: give tolerance or rcond, not both');
  if (batch.matrices.size === 0) return zeros(batch.leading, { dtype: 'int32' });
  const caller = callerOf('rank', batch.leading, {});
  // Scaled, since the greatest singular value may not fit the type.
  const exponent = exponentOver(batch.matrices, [1, 2]);
  const [values] = singular(caller, { ...batch, matrices: scaledDown(batch.matrices, exponent) }, 'none');
  const counted =
    tolerance === undefined
      ? values.gt(values.slice(':', { stop: 1 }).mul(rcond ?? roundingCutoff(batch)))
      : values.mul(exponent.squeeze(2).exp2()).gt(tolerance);
  return delivered(caller, [counted.sum(1, { dtype: 'int32' })])[0] as Tensor<'int32'>;
}

const matrixOrders: readonly unknown[] = [2, -2, 1, -1, Infinity, -Infinity, 'fro', 'nuc'];

/** The norm of a matrix times that of its inverse; by default its greatest singular value over its least. */
export function cond<T extends TensorLike>(a: T, options?: CondOptions): Tensor<Floating<KindOf<T>>>;
export function cond(a: TensorLike, options?: CondOptions): Tensor {
  refuseSurplus('cond', arguments, 2);
  const { ord = 2 } = optionsArgument('cond', options, ['ord']);
  refuseTensor('cond', 'ord', ord);
  if (!matrixOrders.includes(ord)) {
    const known = matrixOrders.map(describeValue).join(', ');
    throw new LinfuseError(`cond: ord ${describeValue(ord)} is no norm of a matrix: use one of ${known}`);
  }
  const batch = ord === 2 || ord === -2 ? batchOf('cond', a) : squareBatchOf('cond', a, 'ord 2 takes any shape');
  const { leading, rows, columns } = batch;
  if (rows * columns === 0) {
    throw new ShapeError(`cond: ${formatShape([...leading, rows, columns])} is empty, and has no condition number`);
  }
  const matrices = scaledDown(batch.matrices, exponentOver(batch.matrices, [1, 2]));
  const caller = callerOf('cond', leading, {});
  let ratio: Tensor;
  if (typeof ord === 'number' && Math.abs(ord) === 2) {
    const [values] = singular(caller, { ...batch, matrices }, 'none');
    const [greatest, least] = [values.slice(':', 0), values.slice(':', -1)];
    ratio =
      ord > 0
        ? where(least.eq(0), Infinity, greatest.div(least))
        : where(greatest.eq(0), Infinity, least.div(greatest));
  } else if (ord === 'nuc') {
    const [values] = singular(caller, { ...batch, matrices }, 'none');
    ratio = where(values.slice(':', -1).eq(0), Infinity, values.sum(1).mul(values.reciprocal().sum(1)));
  } else {
    const product = norm(matrices, [1, 2], { ord }).mul(norm(inv(matrices, { check: false }), [1, 2], { ord }));
    ratio = after(finiteCheck('cond', batch), where(product.isNaN(), Infinity, product));
  }
  return delivered(caller, [ratio])[0];
}
