// Groups many entries by row on the CPU's threads, by two counting sorts that each scatter within the cache: every
// block of entries is sorted into bands of rows, and then every band is gathered from the blocks and sorted into rows.
import type { FloatType } from '../core/dtype.ts';
import type { Builder } from '../kernel/builder.ts';
import { type KernelArray, type NamedKernel, integers, privateArray, writeKernel } from '../kernel/named.ts';
import type { Operand, Value } from '../kernel/value.ts';
import { type CpuWorkspace, withCpuWorkspace } from './cpu-workspace.ts';
import type { Csr, Triplets } from './csr.ts';

const bandBits = 7;
const bands = 2 ** bandBits;
const entriesPerBlock = 2 ** 15;
/** So many are copied in or out at a time, through `rows`, `cols` and `values`. */
const entriesPerLaunch = 8 * entriesPerBlock;
const leastBandsPerLaunch = 8;
const workPerEntry = 16;

type Banded = 'bandedRows' | 'bandedCols' | 'bandedValues' | 'starts';
type Name = keyof Triplets | Banded | 'bandStarts' | 'rowEnds';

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
function bandKernel(dtype: FloatType): NamedKernel<Name, 'first' | 'count' | 'shift'> {
  const signature = {
    reads: { rows: 'int32', cols: 'int32', values: dtype },
    writes: { bandedRows: 'int32', bandedCols: 'int32', bandedValues: dtype, starts: 'int32' },
    scalars: integers('first', 'count', 'shift'),
    groupSize: 1,
  } as const;
  return writeKernel(signature, (k, { rows, cols, values, first, count, shift, ...banded }) => {
    const from = k.id('global').mul(entriesPerBlock);
    const to = from.add(entriesPerBlock).minimum(count);
    const block = first.add(from).shiftRight(Math.log2(entriesPerBlock));
    const next = privateArray(k, 'int32', bands + 1);
    k.for(0, bands + 1, 1, (band) => next.set(band, 0));
    k.for(from, to, 1, (at) => increment(next, rows.get(at).shiftRight(shift)));
    accumulate(k, next, 0, bands + 1, first.add(from));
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

/** An item sorts a band. The entries of the band `first` go to the start of `cols` and `values`. */
function rowKernel(dtype: FloatType): NamedKernel<Name, 'first' | 'blocks' | 'shift' | 'height'> {
  const signature = {
    reads: { bandedRows: 'int32', bandedCols: 'int32', bandedValues: dtype, starts: 'int32', bandStarts: 'int32' },
    writes: { cols: 'int32', values: dtype, rowEnds: 'int32' },
    scalars: integers('first', 'blocks', 'shift', 'height'),
    groupSize: 1,
  } as const;
  const named = writeKernel(signature, (k, { cols, values, rowEnds, first, blocks, shift, height, ...banded }) => {
    const band = first.add(k.id('global'));
    const top = band.shiftLeft(shift).minimum(height);
    const bottom = top.add(height.sub(top).minimum(k.literal('int32', 1).shiftLeft(shift)));
    const origin = banded.bandStarts.get(first);
    const eachEntry = (visit: (at: Value) => void): void =>
      k.for(0, blocks, 1, (block) => {
        const slot = block.mad(bands + 1, band);
        k.for(banded.starts.get(slot), banded.starts.get(slot.add(1)), 1, visit);
      });
    k.for(top, bottom, 1, (row) => rowEnds.set(row, 0));
    eachEntry((at) => increment(rowEnds, banded.bandedRows.get(at)));
    accumulate(k, rowEnds, top, bottom, banded.bandStarts.get(band));
    eachEntry((at) => {
      const [column, value] = [banded.bandedCols.get(at), banded.bandedValues.get(at)];
      const place = increment(rowEnds, banded.bandedRows.get(at)).sub(origin);
      cols.set(place, column);
      values.set(place, value);
    });
  });
  return { ...named, kernel: { ...named.kernel, readsOwnStores: true } };
}

/** Gives where each band starts among all entries, and where the last ends. */
function sortIntoBands(workspace: CpuWorkspace<Name>, given: Triplets, dtype: FloatType, shift: number): Int32Array {
  const total = given.rows.length;
  const starts = new Int32Array(Math.ceil(total / entriesPerBlock) * (bands + 1));
  workspace.allocate('starts', 'int32', starts.length);
  for (let first = 0; first < total; first += entriesPerLaunch) {
    const count = Math.min(entriesPerLaunch, total - first);
    for (const name of ['rows', 'cols', 'values'] as const)
      workspace.upload(name, given[name].subarray(first, first + count));
    const size = { items: Math.ceil(count / entriesPerBlock), work: workPerEntry * count };
    workspace.launch(`bands of ${dtype}`, () => bandKernel(dtype), { first, count, shift }, size);
  }
  workspace.download('starts', starts);
  const bandStarts = new Int32Array(bands + 1);
  for (let block = 0; block < starts.length; block += bands + 1) {
    for (let band = 1; band <= bands; band++) bandStarts[band] += starts[block + band] - starts[block];
  }
  return bandStarts;
}

/**
 * Fills `target` with the entries, in their given order within each row. It may share their arrays. Gives false, with
 * the entries as they were, if there is no memory for the work.
 */
export function groupOnThreads(given: Triplets, dtype: FloatType, target: Csr): boolean {
  const [height] = target.shape;
  const total = given.rows.length;
  const shift = Math.max(0, 32 - Math.clz32(height - 1) - bandBits);
  const blocks = Math.ceil(total / entriesPerBlock);
  return withCpuWorkspace<Name>((workspace) => {
    workspace.allocate('bandedRows', 'int32', total);
    workspace.allocate('bandedCols', 'int32', total);
    workspace.allocate('bandedValues', dtype, total);
    workspace.allocate('rowEnds', 'int32', height);
    workspace.allocate('bandStarts', 'int32', bands + 1);
    workspace.allocate('rows', 'int32', entriesPerLaunch);
    const stage = (length: number): void => {
      workspace.allocate('cols', 'int32', length);
      workspace.allocate('values', dtype, length);
    };
    stage(entriesPerLaunch);
    const bandStarts = sortIntoBands(workspace, given, dtype, shift);
    workspace.upload('bandStarts', bandStarts);

    const largest = bandStarts.reduce((most, start, band) => Math.max(most, start - (bandStarts[band - 1] ?? 0)), 0);
    const room = Math.min(total, Math.max(entriesPerLaunch, leastBandsPerLaunch * largest));
    stage(room);
    for (let first = 0, end = 0; first < bands; first = end) {
      while (end < bands && bandStarts[end + 1] - bandStarts[first] <= room) end++;
      const [from, to] = [bandStarts[first], bandStarts[end]];
      const size = { items: end - first, work: workPerEntry * (to - from) };
      workspace.launch(`rows of ${dtype}`, () => rowKernel(dtype), { first, blocks, shift, height }, size);
      workspace.download('cols', target.indices.subarray(from, to));
      workspace.download('values', target.values.subarray(from, to));
    }
    workspace.download('rowEnds', target.indptr.subarray(1));
  });
}
