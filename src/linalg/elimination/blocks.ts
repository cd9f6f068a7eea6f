// Parts of stored matrices, which kernels read where they lie. New matrices are stored by columns, as LAPACK has them.
import type { DeviceLimits } from '../../backends/device.ts';
import { hasGroups } from '../../backends/groups.ts';
import type { DType } from '../../core/dtype.ts';
import { divide } from '../../kernel/indices.ts';
import { integers, writeKernel } from '../../kernel/named.ts';
import { type Launcher, type Slot, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { Sweep, writtenOnce } from '../teams.ts';

/** The same rectangle of each matrix of a batch. */
export interface Block {
  /** Of shape `[count, columns, rows]`, or `[count, rows, columns]` if `byRows`. */
  readonly stored: Tensor;
  readonly byRows: boolean;
  readonly row: number;
  readonly column: number;
  readonly rows: number;
  readonly columns: number;
}

/** From one index up to another, or to the end. */
type Range = readonly [from: number, to?: number];

export function byColumns(stored: Tensor): Block {
  return { stored, byRows: false, row: 0, column: 0, rows: stored.shape[2], columns: stored.shape[1] };
}

export function byRows(stored: Tensor): Block {
  return transposeOf(byColumns(stored));
}

export function transposeOf(block: Block): Block {
  const { stored, row, column, rows, columns } = block;
  return { stored, byRows: !block.byRows, row: column, column: row, rows: columns, columns: rows };
}

export function partOf(
  block: Block,
  [top, bottom = block.rows]: Range,
  [left, right = block.columns]: Range = [0],
): Block {
  return { ...block, row: block.row + top, column: block.column + left, rows: bottom - top, columns: right - left };
}

export const countOf = ({ stored }: Block): number => stored.shape[0];

/** Where a block's elements lie, as scalars for a kernel. */
function layoutOf(block: Block): Record<'offset' | 'rowStride' | 'columnStride' | 'batchStride', number> {
  const [, lines, length] = block.stored.shape;
  const [rowStride, columnStride] = block.byRows ? [length, 1] : [1, length];
  return {
    offset: block.row * rowStride + block.column * columnStride,
    rowStride,
    columnStride,
    batchStride: lines * length,
  };
}

/** The block as a tensor of shape `[count, columns, rows]`. */
export function columnsOf(block: Block): Tensor {
  const { stored, row, column, rows, columns } = block;
  const whole = block.byRows ? stored.transpose([0, 2, 1]) : stored;
  return whole.slice(':', { start: column, stop: column + columns }, { start: row, stop: row + rows });
}

/** `c - a @ b`, which is where a large elimination spends its time. */
export function minusProduct(c: Block, a: Block, b: Block): Block {
  return byColumns(columnsOf(c).sub(columnsOf(b).matmul(columnsOf(a))));
}

/** The most columns that an elimination does with its own kernels. Where launches are dear, it takes many at a time. */
export function panelWidth(limits: DeviceLimits): number {
  return hasGroups(limits) ? 128 : 32;
}

/** Where to halve a side: between two panels, so that only the last panel is narrow. */
export function middleOf(side: number, limits: DeviceLimits): number {
  const width = panelWidth(limits);
  return width * Math.ceil(Math.ceil(side / width) / 2);
}

/** Whether a library, which takes one matrix after another, is faster than kernels that take the whole batch at once. */
export function suitsLibrary(count: number, side: number, limits: DeviceLimits): boolean {
  return side > panelWidth(limits) * (hasGroups(limits) ? count : 1);
}

/** A block that is stored by columns, and its place in a new matrix. */
export interface Piece {
  readonly block: Block;
  readonly row?: number;
  readonly column?: number;
  /** Of shape `[count, rows]`: the row of the block that each row of the copy takes. */
  readonly order?: Tensor;
}

/** New matrices made of pieces. What no piece covers is undefined. Unlike `concat`, it is never fused into a product. */
export function assembled(rows: number, columns: number, pieces: readonly Piece[]): Block {
  const { dtype, shape } = pieces[0].block.stored;
  const inputs = pieces.flatMap(({ block, order }) => (order ? [block.stored, order] : [block.stored]));
  const geometry = pieces.map(({ block, row = 0, column = 0, order }) => ({
    ...extentOf(block),
    ordered: order !== undefined,
    targetOffset: column * rows + row,
  }));
  const emit = (launcher: Launcher): void => {
    const slots = [...launcher.inputs];
    for (const { ordered, ...piece } of geometry) {
      const [source, order] = slots.splice(0, ordered ? 2 : 1);
      copyBlock(launcher, { source, order, target: launcher.outputs[0] }, piece, [columns, rows]);
    }
  };
  const outputs = [{ shape: [shape[0], columns, rows], dtype }];
  const [variant, work] = [JSON.stringify(geometry), shape[0] * rows * columns];
  return byColumns(call({ name: 'assemble', variant, outputs, work, body: { kind: 'kernels', emit } }, inputs)[0]);
}

export type Extent = ReturnType<typeof layoutOf> & Record<'count' | 'rows' | 'columns', number>;

/** What a kernel needs of a block. It holds no tensor, and so may be kept with a plan. */
export function extentOf(block: Block): Extent {
  return { ...layoutOf(block), count: countOf(block), rows: block.rows, columns: block.columns };
}

/** Copies a block that is stored by columns into matrices of `targetColumns` by `targetRows`. */
export function copyBlock(
  launcher: Launcher,
  { source, order, target }: { source: Slot; order?: Slot; target: Slot },
  extent: Extent & { targetOffset: number },
  [targetColumns, targetRows]: readonly [number, number],
): void {
  const { dtype } = source;
  const sweep = new Sweep(launcher.limits);
  const reads = { source: dtype, ...(order && { order: 'int32' }) } as Record<'source' | 'order', DType>;
  const scalars = integers(
    'lines',
    'rows',
    'columns',
    'offset',
    'columnStride',
    'batchStride',
    'targetOffset',
    'targetRows',
    'targetSize',
  );
  const kernel = writtenOnce(launcher.limits, ['copy', dtype, order !== undefined], () =>
    writeKernel({ reads, writes: { target: dtype }, scalars, groupSize: sweep.groupSize }, (k, named) =>
      sweep.each(k, named.lines, named.rows, (line) => {
        const [matrix, column] = divide(line, named.columns);
        const from = matrix.mad(named.batchStride, column.mad(named.columnStride, named.offset));
        const to = matrix.mad(named.targetSize, column.mad(named.targetRows, named.targetOffset));
        return (row, lanes) => {
          const taken = order ? named.order.get(matrix.mad(named.rows, row), lanes) : row;
          named.target.set(to.add(row), named.source.get(from.add(taken), lanes));
        };
      }),
    ),
  );
  const lines = extent.count * extent.columns;
  launcher.launch(
    kernel,
    { ...extent, source, order: order as Slot, target, lines, targetRows, targetSize: targetColumns * targetRows },
    { groups: sweep.groupsFor(lines, extent.rows), work: 2 * lines * extent.rows },
  );
}
