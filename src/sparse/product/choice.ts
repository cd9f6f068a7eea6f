// Which format suits a matrix, from the lengths of its rows and the kind of device.
import type { Csr } from '../csr.ts';
import type { SparseFormat } from './format.ts';

/** On a GPU neighbouring rows run side by side, and on the host's CPU one after another. */
export type Processor = 'host' | 'gpu';

/** The rows of a slice of sliced ELL, which are a warp, and of a block of COO. */
export const sliceHeight = 32;
/** With fewer entries, time goes to launching and not to reading, and all matrices are best served by one kernel. */
export const manyEntries = 2 ** 12;

/** A longer row would hold up its thread, or pass the iterations that WebGL allows, and is cut into pieces. */
export const longestRow: Readonly<Record<Processor, number>> = { host: 1024, gpu: 256 };
export const pieceLength: Readonly<Record<Processor, number>> = { host: 256, gpu: 32 };

interface RowLengths {
  readonly entries: number;
  readonly longest: number;
  /** The places that sliced ELL takes, with its padding. */
  readonly sliced: number;
  /** The width that a third of the rows fill, which is the ELL part of the hybrid (Bell and Garland 2009). */
  readonly typical: number;
  /** The entries within that width. */
  readonly withinTypical: number;
}

/** A row longer than `limit` counts as empty. */
export function measureRows({ shape: [rows], indptr }: Csr, limit: number): RowLengths {
  const counts = new Int32Array(limit + 1);
  let sliced = 0;
  for (let first = 0; first < rows; first += sliceHeight) {
    let width = 0;
    for (let row = first; row < Math.min(rows, first + sliceHeight); row++) {
      const length = indptr[row + 1] - indptr[row];
      if (length > limit) continue;
      counts[length]++;
      width = Math.max(width, length);
    }
    sliced += width * sliceHeight;
  }
  let typical = limit;
  for (let filling = counts[limit]; typical > 0 && 3 * filling < rows;) filling += counts[--typical];
  const within = (width: number): number =>
    counts.reduce((sum, count, length) => sum + count * Math.min(length, width), 0);
  const longest = Math.max(
    0,
    counts.findLastIndex((count) => count > 0),
  );
  return { entries: within(limit), longest, sliced, typical, withinTypical: within(typical) };
}

/** Whether nearly every row is the one above it moved by a column, as in a band or on a grid. Some rows are sampled. */
export function isBanded({ shape: [rows], indptr, indices }: Csr): boolean {
  const samples = Math.min(rows - 1, 1024);
  let shifted = 0;
  for (let sample = 0; sample < samples; sample++) {
    // Multiples of the golden ratio keep step with no grid.
    const row = Math.floor(((sample * 0.6180339887) % 1) * (rows - 1));
    const [start, next, end] = indptr.subarray(row, row + 3);
    const follows = (column: number, i: number): boolean => indices[next + i] === column + 1;
    if (end - next === next - start && indices.subarray(start, next).every(follows)) shifted++;
  }
  return shifted > 0.85 * samples;
}

export function chooseFormat(csr: Csr, processor: Processor): SparseFormat {
  const [rows] = csr.shape;
  if (rows + csr.indices.length < manyEntries) return 'csr';
  const { entries, longest, sliced, withinTypical } = measureRows(csr, longestRow[processor]);
  if (8 * entries < rows) return 'coo';
  // A CPU reads compressed rows as fast as any, unless it can take neighbouring rows as one vector.
  if (processor === 'host' && !isBanded(csr)) return 'csr';
  if (rows * longest <= 1.2 * entries) return 'ell';
  if (sliced <= 1.6 * entries) return 'sell';
  return processor === 'gpu' && 3 * withinTypical >= 2 * entries ? 'hyb' : 'csr';
}
