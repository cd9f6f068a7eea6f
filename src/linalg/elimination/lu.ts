// LU with partial pivoting, by Toledo's recursion on the columns, which leaves nearly all the work to large products.
import type { DeviceLimits } from '../../backends/device.ts';
import { countUpTo } from '../../core/counts.ts';
import { integers, writeKernel } from '../../kernel/named.ts';
import { type Launcher, type Target, asRoutine, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { Sweep, refusesLoops, writtenOnce } from '../teams.ts';
import {
  type Block,
  assembled,
  byColumns,
  middleOf,
  minusProduct,
  panelWidth,
  partOf,
  suitsLibrary,
} from './blocks.ts';
import { type Factorisation, factorPanel } from './lu-panel.ts';
import { substituteByHalves } from './substitution.ts';

export type { Factorisation } from './lu-panel.ts';

/** Factors matrices of shape `[count, columns, rows]`. A pivot of 0 does not stop it, and stays on the diagonal. */
export function factorLu(stored: Tensor, target: Target): Factorisation {
  const { dtype, shape } = stored;
  const [batch, columns, rows] = shape;
  const least = Math.min(rows, columns);
  if (!suitsLibrary(batch, least, target.limits) || !target.hasRoutine('getrf', dtype)) {
    return factorByHalves(byColumns(stored), 1, target.limits);
  }
  const outputs = [
    { shape, dtype },
    { shape: [batch, least], dtype: 'int32' },
    { shape: [batch], dtype: 'int32' },
  ] as const;
  const routine = asRoutine('getrf', dtype, { batch, rows, columns });
  const [factors, pivots] = call({ ...routine, outputs, work: stored.size * least }, [stored]);
  return { factors: byColumns(factors), pivots };
}

function factorByHalves(a: Block, firstRow: number, limits: DeviceLimits): Factorisation {
  const { rows, columns } = a;
  if (columns <= panelWidth(limits)) return factorPanel(a, firstRow, limits);
  const middle = Math.min(middleOf(Math.min(rows, columns), limits), rows);
  const left = factorByHalves(partOf(a, [0], [0, middle]), firstRow, limits);
  const order = orderOf(left.pivots, rows, firstRow);
  const right = assembled(rows, columns - middle, [{ block: partOf(a, [0], [middle]), order }]);
  const [corner, below] = [partOf(left.factors, [0, middle]), partOf(left.factors, [middle])];
  const upper = substituteByHalves(corner, partOf(right, [0, middle]), { lower: true, unit: true }, limits);
  const top = [{ block: corner }, { block: upper, column: middle }];
  if (middle === rows) return { factors: assembled(rows, columns, top), pivots: left.pivots };

  const rest = factorByHalves(minusProduct(partOf(right, [middle]), below, upper), firstRow + middle, limits);
  const factors = assembled(rows, columns, [
    ...top,
    { block: below, row: middle, order: orderOf(rest.pivots, rows - middle, firstRow + middle) },
    { block: rest.factors, row: middle, column: middle },
  ]);
  const pivots = assembled(Math.min(rows, columns), 1, [
    { block: byColumns(left.pivots.expandDims(1)) },
    { block: byColumns(rest.pivots.expandDims(1)), row: middle },
  ]);
  return { factors, pivots: pivots.stored.squeeze(1) };
}

/** For each of `rows` places, the row that the swaps bring there. Each place is followed back through them by itself. */
export function orderOf(pivots: Tensor, rows: number, firstRow: number = 1): Tensor {
  const [count, swaps] = pivots.shape;
  const work = count * rows * swaps;
  const emit = (launcher: Launcher): void => {
    const sweep = new Sweep(launcher.limits);
    const scalars = integers('count', 'rows', 'swaps', 'firstRow');
    const signature = {
      reads: { pivots: 'int32' },
      writes: { order: 'int32' },
      scalars,
      groupSize: sweep.groupSize,
    } as const;
    const kernel = writtenOnce(launcher.limits, ['pivot order'], () =>
      writeKernel(signature, (k, named) =>
        sweep.each(k, named.count, named.rows, (entry) => (first, lanes) => {
          const place = k.variable(k.pack(countUpTo(lanes).map((lane) => first.add(lane))));
          // No swap touches the rows above its own.
          const turns = first.add(lanes).minimum(named.swaps);
          k.for(0, turns, 1, (turn) => {
            const row = turns.sub(1).sub(turn);
            const [other, now] = [named.pivots.get(entry.mad(named.swaps, row)).sub(named.firstRow), place.get()];
            place.set(now.eq(row).select(other, now.eq(other).select(row, now)));
          });
          named.order.set(entry.mad(named.rows, first), place.get());
        }),
      ),
    );
    const args = { pivots: launcher.inputs[0], order: launcher.outputs[0], count, rows, swaps, firstRow };
    launcher.launch(kernel, args, { groups: sweep.groupsFor(count, rows), work });
  };
  const outputs = [{ shape: [count, rows], dtype: 'int32' }] as const;
  const body = { kind: 'kernels', refuses: refusesLoops(swaps), emit } as const;
  return call({ name: 'pivot order', variant: String(firstRow), outputs, work, body }, [pivots])[0];
}
