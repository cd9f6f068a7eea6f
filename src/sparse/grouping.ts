// Groups many entries by row on the CPU's threads, by two counting sorts that each scatter within the cache: every
// block of entries is sorted into bands of rows, and then every band is gathered from the blocks and sorted into rows.
import type { DType, FloatType } from '../core/dtype.ts';
import type { ArrayType } from '../expr/node.ts';
import type { Builder } from '../kernel/builder.ts';
import { type KernelArray, type NamedKernel, integers, privateArray, writeKernel } from '../kernel/named.ts';
import type { Operand, Value } from '../kernel/value.ts';
import type { Launcher, Slot } from '../primitives/call.ts';
import { type CpuPrimitive, readInto, runOnCpu, vectorNode } from '../primitives/on-cpu.ts';
import type { Csr, Triplets } from './csr.ts';

const bandBits = 7;
const bands = 2 ** bandBits;
const entriesPerBlock = 2 ** 15;
const workPerEntry = 16;

type Banded = 'bandedRows' | 'bandedCols' | 'bandedValues' | 'starts';

function increment(counts: KernelArray, index: Value): Value {
  const before = counts.get(index);
  counts.set(index, before.add(1));
  return before;
}

/** Replaces the sizes of some groups by where they start, if the first does at `origin`. */
function accumulate(k: Builder, counts: KernelArray, from: Operand, to: Operand, origin: Value): void {
  const total = k.variable(origin);
  k.for(from, to, 1, (group) => {
    const [start, size] = [total.get(), counts.get(group)];
    counts.set(group, start);
    total.set(start.add(size));
  });
}

/** An item sorts a block, and leaves in `starts` where each band of it starts and where the last ends. */
function bandKernel(dtype: FloatType): NamedKernel<keyof Triplets | Banded, 'count' | 'shift'> {
  const signature = {
    reads: { rows: 'int32', cols: 'int32', values: dtype },
    writes: { bandedRows: 'int32', bandedCols: 'int32', bandedValues: dtype, starts: 'int32' },
    scalars: integers('count', 'shift'),
    groupSize: 1,
  } as const;
  return writeKernel(signature, (k, { rows, cols, values, count, shift, ...banded }) => {
    const block = k.id('global');
    const from = block.mul(entriesPerBlock);
    const to = from.add(entriesPerBlock).minimum(count);
    const next = privateArray(k, 'int32', bands + 1);
    k.for(0, bands + 1, 1, (band) => next.set(band, 0));
    k.for(from, to, 1, (at) => increment(next, rows.get(at).shiftRight(shift)));
    accumulate(k, next, 0, bands + 1, from);
    k.for(0, bands + 1, 1, (band) => banded.starts.set(block.mad(bands + 1, band), next.get(band)));
    k.for(from, to, 1, (at) => {
      const [row, column, value] = [rows, cols, values].map((array) => array.get(at));
      const place = increment(next, row.shiftRight(shift));
      banded.bandedRows.set(place, row);
      banded.bandedCols.set(place, column);
      banded.bandedValues.set(place, value);
    });
  });
}

/** The entries of the rows from `top` to `bottom`, which start at `origin`, whose column is not beyond the one before it. */
function disorderOf(
  k: Builder,
  cols: KernelArray,
  rowEnds: KernelArray,
  [top, bottom, origin]: readonly Value[],
): Value {
  const fallsAt = (at: Value): Value => cols.get(at.sub(1)).ge(cols.get(at)).convert('int32');
  const [count, start] = [k.variable(k.literal('int32', 0)), k.variable(origin)];
  // One loop over all entries has no branch to mispredict. The falls between rows are taken off first.
  k.for(top, bottom, 1, (row) => {
    const [from, to] = [start.get(), rowEnds.get(row)];
    k.if(from.gt(origin).and(from.lt(to)), () => count.set(count.get().sub(fallsAt(from))));
    start.set(to);
  });
  k.for(origin.add(1), start.get(), 1, (at) => count.set(count.get().add(fallsAt(at))));
  return count.get();
}

/** An item sorts a band. */
function rowKernel(
  dtype: FloatType,
): NamedKernel<Banded | 'cols' | 'values' | 'rowEnds' | 'disorder', 'blocks' | 'shift' | 'height'> {
  const signature = {
    reads: { bandedRows: 'int32', bandedCols: 'int32', bandedValues: dtype, starts: 'int32' },
    writes: { cols: 'int32', values: dtype, rowEnds: 'int32', disorder: 'int32' },
    scalars: integers('blocks', 'shift', 'height'),
    groupSize: 1,
  } as const;
  const named = writeKernel(signature, (k, { cols, values, rowEnds, disorder, blocks, shift, height, ...banded }) => {
    const band = k.id('global');
    const top = band.shiftLeft(shift).minimum(height);
    const bottom = top.add(height.sub(top).minimum(k.literal('int32', 1).shiftLeft(shift)));
    const origin = k.variable(k.literal('int32', 0));
    k.for(0, blocks, 1, (block) =>
      origin.set(origin.get().add(banded.starts.get(block.mad(bands + 1, band)).sub(block.mul(entriesPerBlock)))),
    );
    const eachEntry = (visit: (at: Value) => void): void =>
      k.for(0, blocks, 1, (block) => {
        const slot = block.mad(bands + 1, band);
        k.for(banded.starts.get(slot), banded.starts.get(slot.add(1)), 1, visit);
      });
    k.for(top, bottom, 1, (row) => rowEnds.set(row, 0));
    eachEntry((at) => increment(rowEnds, banded.bandedRows.get(at)));
    accumulate(k, rowEnds, top, bottom, origin.get());
    eachEntry((at) => {
      const [column, value] = [banded.bandedCols.get(at), banded.bandedValues.get(at)];
      const place = increment(rowEnds, banded.bandedRows.get(at));
      cols.set(place, column);
      values.set(place, value);
    });
    disorder.set(band, disorderOf(k, cols, rowEnds, [top, bottom, origin.get()]));
  });
  return { ...named, kernel: { ...named.kernel, readsOwnStores: true } };
}

const vectorOf = (dtype: DType, length: number): ArrayType => ({ shape: [length], dtype });

/** The two sorts are apart, so that the copy of the entries is freed before the second. */
function sortsOf(dtype: FloatType, count: number, height: number): CpuPrimitive[] {
  const shift = Math.max(0, 32 - Math.clz32(height - 1) - bandBits);
  const [blocks, work] = [Math.ceil(count / entriesPerBlock), workPerEntry * count];
  const [indices, numbers] = [vectorOf('int32', count), vectorOf(dtype, count)];
  const intoBands = ({ inputs: [rows, cols, values], outputs, launch }: Launcher): void =>
    launch(bandKernel(dtype), { rows, cols, values, ...bandedIn(outputs), count, shift }, { groups: blocks, work });
  const intoRows = ({ inputs, outputs: [cols, values, rowEnds, disorder], launch }: Launcher): void =>
    launch(
      rowKernel(dtype),
      { ...bandedIn(inputs), cols, values, rowEnds, disorder, blocks, shift, height },
      { groups: bands, work },
    );
  const [starts, rowEnds] = [vectorOf('int32', blocks * (bands + 1)), vectorOf('int32', height)];
  return [
    {
      name: 'sort into bands',
      variant: String(shift),
      outputs: [indices, indices, numbers, starts],
      work,
      emit: intoBands,
    },
    { name: 'sort into rows', outputs: [indices, numbers, rowEnds, vectorOf('int32', bands)], work, emit: intoRows },
  ];
}

function bandedIn([bandedRows, bandedCols, bandedValues, starts]: readonly Slot[]): Record<Banded, Slot> {
  return { bandedRows, bandedCols, bandedValues, starts };
}

/**
 * Fills `target` with the entries, in their given order within each row. It may share their arrays. It gives whether the
 * columns of each row rise, or undefined, with the entries as they were, if there is no memory for the work.
 */
export function groupOnThreads(given: Triplets, dtype: FloatType, target: Csr): { rises: boolean } | undefined {
  const [intoBands, intoRows] = sortsOf(dtype, given.rows.length, target.shape[0]);
  const entries = [vectorNode('int32', given.rows), vectorNode('int32', given.cols), vectorNode(dtype, given.values)];
  return runOnCpu(intoBands, entries, (banded) =>
    runOnCpu(intoRows, banded, (sorted) => {
      const disorder = new Int32Array(bands);
      [target.indices, target.values, target.indptr.subarray(1), disorder].forEach((array, i) =>
        readInto(sorted[i], array),
      );
      return { rises: disorder.every((count) => count === 0) };
    }),
  );
}
