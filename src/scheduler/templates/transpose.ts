// Elementwise work whose loads run across its stores. A tile passes through local memory, or on the CPU through
// registers, so both stay consecutive.
import type { DeviceLimits } from '../../backends/device.ts';
import { countUpTo } from '../../core/counts.ts';
import { bytesPerElement } from '../../core/dtype.ts';
import type { ParametersOf } from '../../database/row.ts';
import type { Value } from '../../kernel/value.ts';
import { strideAlong } from '../terms/indexing.ts';
import { type Nest, rootsOf } from '../terms/nest.ts';
import type { Axis, Term } from '../terms/term.ts';
import { loadsUnder } from './access.ts';
import { Emitter } from './emitter.ts';
import { type Binding, type Frame, onePoint } from './frame.ts';
import { cellsOf, frameAt, locate, pointsOf } from './grid.ts';
import type { Emitted } from './launch.ts';

interface Transposition {
  /** The axis along which the stores are consecutive. */
  readonly written: Axis;
  /** The axis along which `loads` are. */
  readonly read: Axis;
  readonly loads: readonly Term[];
}

export function findTransposition(nest: Nest): Transposition | undefined {
  const written = nest.axes[nest.axes.length - 1];
  if (nest.axes.length < 2 || written.extent < 16 || nest.stores.some(({ when }) => when)) return undefined;
  const across = loadsUnder(rootsOf(nest)).filter(
    ({ operands }) => Math.abs(strideAlong(operands[0], written) ?? 0) > 1,
  );
  for (const read of nest.axes.slice(0, -1).filter((axis) => axis.extent >= 16)) {
    const loads = across.filter(({ operands }) => Math.abs(strideAlong(operands[0], read) ?? 0) === 1);
    if (loads.length > 0) return { written, read, loads };
  }
  return undefined;
}

/** The side of the square that a CPU turns over in its registers. */
const side = 4;
const bandLength = 256;
/** Addresses that are a multiple of this apart compete for one set of the first cache, which holds eight or more. */
const cachePeriod = 4096;

/** How many rows of the loads stay in the cache until all of their lines have been used. */
function rowsInCache({ written, loads }: Transposition): number {
  const pitches = loads.map(
    ({ operands, dtype }) => (strideAlong(operands[0], written) as number) * bytesPerElement(dtype),
  );
  return Math.min(...pitches.map((pitch) => 8 * Math.max(cachePeriod / ((pitch & -pitch) >>> 0), 1)));
}

/** An item takes a band of `tile` points of the stores' axis, and `bandLength` of the loads'. */
export function registerTransposeKernel(
  nest: Nest,
  transposition: Transposition,
  { tile }: ParametersOf<'transpose'>,
  limits: DeviceLimits,
): Emitted {
  const { written, read, loads } = transposition;
  const emitter = new Emitter(limits);
  const { k } = emitter;
  const band = Math.max(side, Math.min(tile, rowsInCache(transposition)));
  const others = nest.axes.filter((axis) => axis !== written && axis !== read);
  const directions = [
    ...pointsOf(others),
    { axis: written, count: Math.ceil(written.extent / band) },
    { axis: read, count: Math.ceil(read.extent / bandLength) },
  ];
  const pieces = locate(emitter, k.id('global'), directions);
  const outer = frameAt(pieces, others);
  // The last square along each axis steps back, and computes some elements twice.
  const along = (axis: Axis, span: number, visit: (first: Value) => void): void => {
    const start = (pieces.get(axis) as Value).mul(span);
    const last = emitter.extent(axis).sub(side);
    k.for(0, emitter.extent(axis).sub(start).minimum(span), side, (offset) => visit(start.add(offset).minimum(last)));
  };
  const vectorAt = (base: Value): Binding => ({ base, lanes: side, aligned: false, ragged: false });
  along(read, bandLength, (row) =>
    along(written, band, (column) => {
      const sources = countUpTo(side).map((i) =>
        outer.bind(written, onePoint(column.add(i))).bind(read, vectorAt(row)),
      );
      const writes = countUpTo(side).flatMap((i) => {
        const frame = outer.bind(read, onePoint(row.add(i))).bind(written, vectorAt(column));
        for (const load of loads)
          frame.valuesFor(load).set(load, k.pack(sources.map((source) => emitter.value(load, source).lane(i))));
        return nest.stores.map((store) => emitter.prepareStore(store, frame));
      });
      writes.forEach((write) => write());
    }),
  );
  return emitter.finish(1, cellsOf(directions));
}

export function transposeKernel(
  nest: Nest,
  { written, read, loads }: Transposition,
  { tile, groupSize }: ParametersOf<'transpose'>,
  limits: DeviceLimits,
): Emitted {
  const emitter = new Emitter(limits);
  const { k } = emitter;
  const others = nest.axes.filter((axis) => axis !== written && axis !== read);
  const directions = [
    ...pointsOf(others),
    ...[read, written].map((axis) => ({ axis, count: Math.ceil(axis.extent / tile) })),
  ];
  const pieces = locate(emitter, k.id('group'), directions);
  const outer = frameAt(pieces, others);
  const column = k.id('local').bitAnd(tile - 1);
  const rows = Array.from({ length: (tile * tile) / groupSize }, (_, step) =>
    k
      .id('local')
      .shiftRight(Math.log2(tile))
      .add((step * groupSize) / tile),
  );
  const along = (axis: Axis, offset: Value): Value => (pieces.get(axis) as Value).mul(tile).add(offset);
  const frameOf = (readOffset: Value, writtenOffset: Value): Frame =>
    outer
      .bind(read, onePoint(along(read, readOffset).minimum(emitter.extent(read).sub(1))))
      .bind(written, onePoint(along(written, writtenOffset).minimum(emitter.extent(written).sub(1))));

  // One spare column keeps a tile's columns out of each other's banks. Loads with no room for a tile are made directly.
  const pitch = tile + 1;
  const widest = Math.max(bytesPerElement('float64'), ...loads.map(({ dtype }) => bytesPerElement(dtype)));
  const room = Math.floor(limits.localBytes / (tile * pitch * widest));
  const tiles = loads.slice(0, room).map((load) => ({ load, memory: k.local(load.dtype, tile * pitch) }));
  for (const { load, memory } of tiles) {
    const values = rows.map((row) => emitter.value(load, frameOf(column, row)));
    rows.forEach((row, i) => k.store(memory, row.mul(pitch).add(column), values[i]));
  }
  k.barrier();
  for (const row of rows) {
    const frame = frameOf(row, column);
    for (const { load, memory } of tiles) frame.valuesFor(load).set(load, k.load(memory, column.mul(pitch).add(row)));
    const writes = nest.stores.map((store) => emitter.prepareStore(store, frame));
    const inside = along(read, row)
      .lt(emitter.extent(read))
      .and(along(written, column).lt(emitter.extent(written)));
    k.if(inside, () => writes.forEach((write) => write()));
  }
  return emitter.finish(groupSize, cellsOf(directions));
}
