// Cholesky's factorisation, by recursion on the columns of a tall block.
import type { DeviceLimits } from '../../backends/device.ts';
import { arange } from '../../tensor/functions/making.ts';
import { where } from '../../tensor/functions/ternary.ts';
import { type Target, asRoutine, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { isSmallSystem } from '../small/matrix.ts';
import { smallCholesky } from '../small/triangular.ts';
import {
  type Block,
  assembled,
  byRows,
  columnsOf,
  middleOf,
  minusProduct,
  panelWidth,
  partOf,
  suitsLibrary,
  transposeOf,
} from './blocks.ts';
import { factorPanel } from './cholesky-panel.ts';

interface CholeskyFactor {
  /** Of shape `[count, columns, rows]`. What lies above the diagonal is undefined. */
  readonly columns: Tensor;
  /** Of shape `[count, rows]`. It is first true at the first pivot that is not positive. */
  readonly failed: Tensor<'bool'>;
}

/** Factors matrices of shape `[count, rows, columns]`, of which only the lower triangle matters. */
export function factorCholesky(matrices: Tensor, target: Target): CholeskyFactor {
  const { dtype, shape } = matrices;
  const [batch, rows] = shape;
  const notPositive = (columns: Tensor): Tensor<'bool'> => columns.diagonal(0, 1, 2).gt(0).not();
  const isSmall = isSmallSystem(matrices);
  if (isSmall || !suitsLibrary(batch, rows, target.limits) || !target.hasRoutine('potrf', dtype)) {
    const columns = isSmall ? smallCholesky(matrices) : factorByHalves(byRows(matrices), target.limits).stored;
    return { columns, failed: notPositive(columns) };
  }
  const outputs = [
    { shape, dtype },
    { shape: [batch, 1], dtype: 'int32' },
  ] as const;
  const routine = asRoutine('potrf', dtype, { batch, rows, columns: rows, lower: true });
  const [columns, info] = call({ ...routine, outputs, work: (matrices.size * rows) / 3 }, [
    columnsOf(byRows(matrices)),
  ]);
  // A library may let NaN pass, which elimination makes of a matrix that is far from definite.
  const pivots = arange(1, rows + 1, { dtype: 'int32' });
  return { columns, failed: where(info.gt(0), pivots.eq(info), notPositive(columns)) as Tensor<'bool'> };
}

function factorByHalves(a: Block, limits: DeviceLimits): Block {
  const { rows, columns } = a;
  if (columns <= panelWidth(limits)) return factorPanel(a);
  const middle = middleOf(columns, limits);
  const left = factorByHalves(partOf(a, [0], [0, middle]), limits);
  const rest = minusProduct(
    partOf(a, [middle], [middle]),
    partOf(left, [middle]),
    transposeOf(partOf(left, [middle, columns])),
  );
  return assembled(rows, columns, [
    { block: left },
    { block: factorByHalves(rest, limits), row: middle, column: middle },
  ]);
}
