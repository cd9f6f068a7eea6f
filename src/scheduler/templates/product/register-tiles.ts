// Products whose items read their factors straight from memory, and keep a tile of results in registers.
import type { DeviceLimits } from '../../../backends/device.ts';
import { countUpTo, roundUp } from '../../../core/counts.ts';
import type { Value } from '../../../kernel/value.ts';
import { sequential } from '../../terms/order.ts';
import { type Slot, forcedPass } from '../../terms/term.ts';
import { Emitter } from '../emitter.ts';
import { type Frame, onePoint } from '../frame.ts';
import { cellsOf, frameAt, locate } from '../grid.ts';
import type { Emitted } from '../launch.ts';
import { type Totalling, blockFor, carry, inBlocks, stretchOf } from '../loops.ts';
import { mapKernel, texelLanes } from '../map.ts';
import {
  type Factor,
  type Parameters,
  type Product,
  addOuterProduct,
  clampedVector,
  movesInVectors,
  storeSums,
  tilesOf,
  zeroSums,
} from './product.ts';

/** Factors that were copied into panels: [batch axes of the factor..., panel, inner, row or column in the panel]. */
export interface Panels {
  readonly rows?: Slot;
  readonly columns?: Slot;
}

/** Gives the `count` values of a factor from point `first` on, `lanes` to a vector, at a point of the inner axis. */
function reader(
  emitter: Emitter,
  product: Product,
  factor: Factor,
  outer: Frame,
  first: Value,
  count: number,
  lanes: number,
  panels?: Slot,
): (at: Value) => Value[] {
  const offsets = countUpTo(count / lanes).map((vector) => vector * lanes);
  if (!panels) {
    const frames = offsets.map((offset) =>
      outer.detached().bind(factor.axis, clampedVector(emitter, factor.axis, first.add(offset), lanes)),
    );
    return (at) =>
      frames.map((frame) =>
        emitter.value(factor.term, frame.detached().bind(product.inner, onePoint(at))).splat(lanes),
      );
  }
  const padded = emitter.size(`padded ${factor.axis.id}`, roundUp(factor.axis.extent, count));
  const matrix = product.batch
    .filter((axis) => factor.term.free.includes(axis))
    .reduce(
      (number, axis) => number.mul(emitter.extent(axis)).add(outer.bindingOf(axis)?.base as Value),
      emitter.k.literal('int32', 0),
    );
  const panel = matrix.mul(padded).add(first).mul(emitter.extent(product.inner));
  const memory = emitter.memory(panels, false);
  return (at) => offsets.map((offset) => emitter.k.load(memory, panel.add(at.mul(count)).add(offset), lanes, true));
}

/** One item's tile of results, from row `row` and column `column` on. Long sums start afresh every `block` steps, unless that is 0. */
function multiplyTile(
  emitter: Emitter,
  product: Product,
  parameters: Parameters,
  outer: Frame,
  [row, column]: readonly Value[],
  block: number,
  panels: Panels,
): void {
  const { k } = emitter;
  const { rowsPerThread, columnsPerThread, vectorWidth } = parameters;
  const { start, count, longest } = stretchOf(emitter, product.sum.form, product.inner, outer);
  const rowsAt = reader(emitter, product, product.rows, outer, row, rowsPerThread, 1, panels.rows);
  const columnsAt = reader(
    emitter,
    product,
    product.columns,
    outer,
    column,
    columnsPerThread,
    vectorWidth,
    panels.columns,
  );
  const zeros = zeroSums(emitter, product, rowsPerThread, columnsPerThread / vectorWidth, vectorWidth);
  const run = (from: Value, to: Value): typeof zeros =>
    carry(k, [from, to, 1], zeros, (at, sums) => addOuterProduct(sums, rowsAt(at), columnsAt(at)));
  const totalling: Totalling = {
    empty: () => zeros,
    merge: (a, b) => a.map((some, i) => some.map((total, j) => total.add(b[i][j]))),
  };
  const blockLength = forcedPass(product.sum)?.loops.blocks[0] ?? blockFor(longest, block);
  emitter.orders.push([product.sum.form, sequential(blockLength)]);
  const sums = inBlocks(totalling, { from: start, to: start.add(count), stride: 1, steps: longest }, blockLength, run);
  const rows = countUpTo(rowsPerThread).map((i) => row.add(i));
  const columns = countUpTo(columnsPerThread / vectorWidth).map((j) => column.add(j * vectorWidth));
  storeSums(emitter, product, outer, sums, rows, columns);
}

/** On the CPU an item takes a whole tile, one panel of columns at a time, so that the panel stays in the nearest cache. */
export function blockedProductKernel(
  product: Product,
  parameters: Parameters,
  panels: Panels,
  limits: DeviceLimits,
): Emitted {
  const emitter = new Emitter(limits);
  const { k } = emitter;
  const tiles = tilesOf(product, parameters);
  const pieces = locate(emitter, k.id('global'), tiles);
  const outer = frameAt(pieces, product.batch);
  const across = ({ axis }: Factor, tile: number, step: number, body: (first: Value) => void): void => {
    const start = (pieces.get(axis) as Value).mul(tile);
    k.for(0, emitter.extent(axis).sub(start).minimum(tile), step, (offset) => body(start.add(offset)));
  };
  across(product.columns, parameters.tileColumns, parameters.columnsPerThread, (column) =>
    across(product.rows, parameters.tileRows, parameters.rowsPerThread, (row) =>
      multiplyTile(emitter, product, parameters, outer, [row, column], Math.max(parameters.depth, 2), panels),
    ),
  );
  return emitter.finish(1, cellsOf(tiles));
}

/** A group takes a tile, and its items share the factors only through the device's caches. */
export function directProductKernel(product: Product, parameters: Parameters, limits: DeviceLimits): Emitted {
  const { tileRows, tileColumns, rowsPerThread, columnsPerThread } = parameters;
  const emitter = new Emitter(limits);
  const { k } = emitter;
  const tiles = tilesOf(product, parameters);
  const pieces = locate(emitter, k.id('group'), tiles);
  const itemsAcross = tileColumns / columnsPerThread;
  const row = k.id('local').shiftRight(Math.log2(itemsAcross)).mul(rowsPerThread);
  const column = k
    .id('local')
    .bitAnd(itemsAcross - 1)
    .mul(columnsPerThread);
  const corner = [
    (pieces.get(product.rows.axis) as Value).mul(tileRows).add(row),
    (pieces.get(product.columns.axis) as Value).mul(tileColumns).add(column),
  ];
  multiplyTile(emitter, product, parameters, frameAt(pieces, product.batch), corner, 0, {});
  return emitter.finish((tileRows / rowsPerThread) * itemsAcross, cellsOf(tiles));
}

/** An item gives one texel of results, and takes a 1 × 4 by 4 × 4 block at a time, in five fetches. */
export function texelProductKernel(product: Product, { depth }: Parameters, limits: DeviceLimits): Emitted {
  const { nest, sum, inner, rows, columns } = product;
  const multiply = (emitter: Emitter, frame: Frame): void => {
    const { k } = emitter;
    const { start, count } = stretchOf(emitter, sum.form, inner, frame);
    const at = (factor: Factor, offset: Value, lanes: number): Value =>
      emitter.value(factor.term, frame.bind(inner, { base: start.add(offset), lanes, aligned: true, ragged: false }));
    const lanes = movesInVectors([rows.term], inner, texelLanes) ? texelLanes : 1;
    const whole = count.bitAnd(-depth);
    const blocks = carry(k, [0, whole, depth], zeroSums(emitter, product, 1, 1, texelLanes), (offset, sums) =>
      countUpTo(depth).reduce((sofar, step) => {
        const left = at(rows, offset.add(step - (step % lanes)), lanes).lane(step % lanes);
        return addOuterProduct(sofar, [left], [at(columns, offset.add(step), 1)]);
      }, sums),
    );
    const [[total]] = carry(k, [whole, count, 1], blocks, (offset, sums) =>
      addOuterProduct(sums, [at(rows, offset, 1)], [at(columns, offset, 1)]),
    );
    frame.valuesFor(sum).set(sum, total);
    emitter.orders.push([sum.form, sequential(0)]);
  };
  return mapKernel(nest, true, multiply, limits);
}
