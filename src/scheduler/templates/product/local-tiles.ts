// The product for GPUs with local memory. A group copies a slab of each factor there, and its items multiply from it.
import type { DeviceLimits } from '../../../backends/device.ts';
import { countUpTo } from '../../../core/counts.ts';
import { bytesPerRegister } from '../../../core/dtype.ts';
import type { Memory } from '../../../kernel/ir.ts';
import type { Value } from '../../../kernel/value.ts';
import { sequential } from '../../terms/order.ts';
import { contiguity, loadsUnder } from '../access.ts';
import { Emitter } from '../emitter.ts';
import type { Frame } from '../frame.ts';
import { cellsOf, frameAt, locate } from '../grid.ts';
import type { Emitted } from '../launch.ts';
import { type Carried, type Stretch, carry, stretchOf } from '../loops.ts';
import { tilePadding } from '../parameters.ts';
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

interface Context {
  readonly emitter: Emitter;
  readonly product: Product;
  readonly parameters: Parameters;
  readonly outer: Frame;
  readonly stretch: Stretch;
  readonly groupSize: number;
}

/** `depth` steps of the inner axis by `width` points of a factor's own axis, in local memory, one step to a row. */
class Slab {
  private readonly context: Context;
  private readonly factor: Factor;
  private readonly first: Value;
  private readonly memory: Memory;
  private readonly pitch: number;
  /** Whether the factor is consecutive along the inner axis, so that neighbouring items should fetch along that. */
  private readonly alongInner: boolean;
  private readonly lanes: number;
  /** The vectors that this item fetches. With fewer vectors than items, some fetch the same. */
  private readonly places: readonly { step: Value; point: Value }[];

  constructor(context: Context, factor: Factor, first: Value, width: number) {
    const { emitter, product, parameters, groupSize } = context;
    const { depth, vectorWidth, prefetch } = parameters;
    const loads = loadsUnder([factor.term]);
    this.context = context;
    this.factor = factor;
    this.first = first;
    this.pitch = width + tilePadding;
    this.memory = emitter.k.local(product.sum.dtype, depth * this.pitch * (prefetch === 2 ? 2 : 1));
    this.alongInner = contiguity(loads, product.inner) > contiguity(loads, factor.axis);
    this.lanes = movesInVectors([factor.term], this.alongInner ? product.inner : factor.axis, vectorWidth)
      ? vectorWidth
      : 1;
    const vectors = (depth * width) / this.lanes;
    const perLine = (this.alongInner ? depth : width) / this.lanes;
    this.places = countUpTo(Math.ceil(vectors / groupSize)).map((turn) => {
      const item = vectors < groupSize ? emitter.k.id('local').bitAnd(vectors - 1) : emitter.k.id('local');
      const along = item
        .bitAnd(perLine - 1)
        .add((turn * groupSize) % perLine)
        .mul(this.lanes);
      const line = item.shiftRight(Math.log2(perLine)).add(Math.floor((turn * groupSize) / perLine));
      return this.alongInner ? { step: along, point: line } : { step: line, point: along };
    });
  }

  /** This item's share of the slab at `offset`. Steps past the end are 0 in both factors, so that they add nothing. */
  fetch(offset: Value): Value[] {
    const { emitter, product, parameters, outer, stretch } = this.context;
    const [stepLanes, pointLanes] = this.alongInner ? [this.lanes, 1] : [1, this.lanes];
    const even = product.inner.extent % parameters.depth === 0;
    const slab = even ? offset.minimum(stretch.count.sub(parameters.depth)) : offset;
    return this.places.map(({ step, point }) => {
      const at = slab.add(step);
      const base = stretch.start.add(even ? at : at.minimum(stretch.count.sub(stepLanes)));
      const frame = outer
        .bind(this.factor.axis, clampedVector(emitter, this.factor.axis, this.first.add(point), pointLanes))
        .bind(product.inner, { base, lanes: stepLanes, aligned: true, ragged: false });
      const value = emitter.value(this.factor.term, frame).splat(this.lanes);
      return even ? value : at.lt(stretch.count).select(value, 0);
    });
  }

  /** `half` is 0, or 1 for the second of two slabs. */
  put(values: readonly Value[], half: Value): void {
    const { k } = this.context.emitter;
    this.places.forEach(({ step, point }, i) => {
      const index = this.startOf(half).add(step.mul(this.pitch).add(point));
      if (!this.alongInner) return k.store(this.memory, index, values[i], true);
      for (const lane of countUpTo(this.lanes))
        k.store(this.memory, index.add(lane * this.pitch), values[i].lane(lane));
    });
  }

  /** A vector at each of `offsets` from `point`. */
  read(half: Value, step: number, point: Value, offsets: readonly number[]): Value[] {
    const { emitter, parameters } = this.context;
    const start = this.startOf(half).add(point);
    return offsets.map((offset) =>
      emitter.k.load(this.memory, start.add(step * this.pitch + offset), parameters.vectorWidth, true),
    );
  }

  private startOf(half: Value): Value {
    return half.mul(this.context.parameters.depth * this.pitch);
  }
}

/** An item's place in its group. 32 neighbours form a block of 4 by 8, which reads the fewest distinct vectors. */
function placeInGroup(item: Value, down: number, across: number): [Value, Value] {
  const blockWidth = Math.min(8, across);
  const blockHeight = Math.min(32 / blockWidth, down);
  const digit = (below: number, base: number): Value => item.shiftRight(Math.log2(below)).bitAnd(base - 1);
  const column = digit(blockWidth * blockHeight, across / blockWidth)
    .mul(blockWidth)
    .add(digit(1, blockWidth));
  const row = digit(across * blockHeight, down / blockHeight)
    .mul(blockHeight)
    .add(digit(blockWidth, blockHeight));
  return [row, column];
}

export function localProductKernel(product: Product, parameters: Parameters, limits: DeviceLimits): Emitted {
  const { tileRows, tileColumns, depth, rowsPerThread, columnsPerThread, vectorWidth, prefetch } = parameters;
  const emitter = new Emitter(limits);
  const { k } = emitter;
  const tiles = tilesOf(product, parameters);
  const pieces = locate(emitter, k.id('group'), tiles);
  const outer = frameAt(pieces, product.batch);
  const [down, across] = [tileRows / rowsPerThread, tileColumns / columnsPerThread];
  const stretch = stretchOf(emitter, product.sum.form, product.inner, outer);
  const context = { emitter, product, parameters, outer, stretch, groupSize: down * across };
  const firstRow = (pieces.get(product.rows.axis) as Value).mul(tileRows);
  const firstColumn = (pieces.get(product.columns.axis) as Value).mul(tileColumns);
  const slabs = [
    new Slab(context, product.rows, firstRow, tileRows),
    new Slab(context, product.columns, firstColumn, tileColumns),
  ];

  // An item's vectors lie a whole group apart, so that neighbours read neighbouring vectors.
  const [row, column] = placeInGroup(k.id('local'), down, across).map((place) => place.mul(vectorWidth));
  const rowOffsets = countUpTo(rowsPerThread / vectorWidth).map((i) => i * down * vectorWidth);
  const columnOffsets = countUpTo(columnsPerThread / vectorWidth).map((j) => j * across * vectorWidth);
  const lanesOf = (vector: Value): Value[] => countUpTo(vectorWidth).map((lane) => vector.lane(lane));
  const multiply = (sums: Carried, half: Value): Carried =>
    countUpTo(depth).reduce(
      (sofar, step) =>
        addOuterProduct(
          sofar,
          slabs[0].read(half, step, row, rowOffsets).flatMap(lanesOf),
          slabs[1].read(half, step, column, columnOffsets),
        ),
      sums,
    );
  const zero = k.literal('int32', 0);
  const fetch = (offset: Value): Carried => slabs.map((slab) => slab.fetch(offset));
  const publish = (fetched: Carried, half: Value): void => {
    slabs.forEach((slab, i) => slab.put(fetched[i], half));
    k.barrier();
  };

  const zeros = zeroSums(emitter, product, rowsPerThread, columnOffsets.length, vectorWidth);
  if (prefetch > 0) publish(fetch(zero), zero);
  const sums = carry(k, [0, stretch.count, depth], zeros, (offset, sofar) => {
    if (prefetch === 0) publish(fetch(offset), zero);
    // The next slab is on its way while this one is multiplied. With two halves, it need not wait for its place either.
    const next = prefetch > 0 ? fetch(offset.add(depth)) : undefined;
    const half = prefetch === 2 ? offset.shiftRight(Math.log2(depth)).bitAnd(1) : zero;
    const more = multiply(sofar, half);
    if (prefetch < 2) k.barrier();
    if (next) publish(next, prefetch === 2 ? half.bitXor(1) : zero);
    return more;
  });

  const rows = rowOffsets.flatMap((offset) =>
    countUpTo(vectorWidth).map((lane) => firstRow.add(row).add(offset + lane)),
  );
  storeSums(
    emitter,
    product,
    outer,
    sums,
    rows,
    columnOffsets.map((offset) => firstColumn.add(column).add(offset)),
  );
  emitter.orders.push([product.sum.form, sequential(0)]);
  const invocation = emitter.finish(context.groupSize, cellsOf(tiles));
  // With 64 registers of results a compiler ends near 128 in all, and one more than that halves the groups that fit.
  const resultBytes = rowsPerThread * columnsPerThread * bytesPerRegister(product.sum.dtype);
  return resultBytes === 64 * 4 ? { ...invocation, kernel: { ...invocation.kernel, registers: 128 } } : invocation;
}
