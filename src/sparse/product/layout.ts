// Lays a matrix out in the arrays of a format.
import { roundUp } from '../../core/counts.ts';
import { type Csr, type FloatArray, dtypeOf, indexArray, rowsOfEntries, valueArray } from '../csr.ts';
import { filterEntries } from '../entrywise.ts';
import { type Processor, isBanded, longestRow, measureRows, pieceLength, sliceHeight } from './choice.ts';
import { type Encoded, encode } from './encoding.ts';
import type { SparseFormat } from './format.ts';

/** The word of padding. Only its sign is set, so that without it it names a column and a code that exist. */
export const paddingWord = -(2 ** 31);
/** The rows that a run covers. */
export const runLength = 8;

/**
 * - `words`, `values`: as `Encoded` has them, in the format's order.
 * - `starts`: the first entry of each row (CSR), or of each slice of rows (COO, sliced ELL).
 * - `rows`: the row of each entry (COO).
 * - `runs`: for each `runLength` words of ELL or sliced ELL, the first if the others only count its column up, else -1.
 */
export type ArrayName = 'words' | 'values' | 'starts' | 'rows' | 'runs';

/** Some entries of a matrix, in one format. It holds no data, so that a cached plan keeps no matrix alive. */
export interface Part {
  readonly format: Exclude<SparseFormat, 'hyb'>;
  readonly entries: number;
  readonly longest: number;
  readonly codeBits: number | undefined;
  /** Places in the list of the matrix's arrays. */
  readonly arrays: Readonly<Partial<Record<ArrayName, number>>>;
}

/** The matrix is the sum of its parts, plus `sums` times `pieces`. */
export interface Layout {
  readonly rows: number;
  readonly parts: readonly Part[];
  /** Each row of `pieces` is a stretch of a long row, and `sums` is the matrix of ones that adds them up. */
  readonly long?: { readonly pieces: Layout; readonly sums: Layout };
}

type Arrays = Partial<Record<ArrayName, Int32Array | FloatArray>>;

export function paddedHeight(rows: number): number {
  return roundUp(rows, sliceHeight);
}

/** Puts entry `i` of a row at `firstOf(row) + i * step`, and pads the other places. */
function spread(csr: Csr, encoded: Encoded, size: number, step: number, firstOf: (row: number) => number): Encoded {
  const { indptr } = csr;
  const coded = encoded.codeBits !== undefined;
  const words = indexArray('matmul', size).fill(paddingWord);
  const values = coded ? encoded.values : valueArray('matmul', dtypeOf(encoded), size);
  for (let row = 0; row < csr.shape[0]; row++) {
    for (let from = indptr[row], end = indptr[row + 1], to = firstOf(row); from < end; from++, to += step) {
      words[to] = encoded.words[from];
      if (!coded) values[to] = encoded.values[from];
    }
  }
  return { ...encoded, words, values };
}

function findRuns({ words, codeBits = 0 }: Encoded): Int32Array {
  const runs = indexArray('matmul', words.length / runLength);
  for (let run = 0, at = 0; run < runs.length; run++, at += runLength) {
    let length = 1;
    while (length < runLength && words[at + length] === words[at] + (length << codeBits)) length++;
    runs[run] = length === runLength ? words[at] : -1;
  }
  return runs;
}

function sliceStarts({ shape: [rows], indptr }: Csr, size: number): Int32Array {
  const starts = indexArray('matmul', paddedHeight(rows) / sliceHeight + 1);
  for (let slice = 0, start = 0; start < size; slice++) {
    let width = 0;
    for (let row = slice * sliceHeight; row < Math.min(rows, (slice + 1) * sliceHeight); row++) {
      width = Math.max(width, indptr[row + 1] - indptr[row]);
    }
    starts[slice + 1] = start += width * sliceHeight;
    if (start === size) starts.fill(size, slice + 1);
  }
  return starts;
}

/** The matrix with only the entries whose rank in their row, and the length of that, pass a test. */
function filterByRank(csr: Csr, keeps: (rank: number, length: number) => boolean): Csr {
  const { indptr } = csr;
  let at = 0;
  return filterEntries(csr, (_, row) => keeps(at++ - indptr[row], indptr[row + 1] - indptr[row]));
}

/** Cuts each row into pieces of one length, or nearly. */
function cutRows(csr: Csr, most: number): { pieces: Csr; sums: Csr } {
  const [rows, columns] = csr.shape;
  const ends = [0];
  const indptr = indexArray('matmul', rows + 1);
  for (let row = 0; row < rows; row++) {
    const length = csr.indptr[row + 1] - csr.indptr[row];
    const count = Math.ceil(length / most);
    for (let piece = 1; piece <= count; piece++) ends.push(csr.indptr[row] + Math.round((length * piece) / count));
    indptr[row + 1] = ends.length - 1;
  }
  const count = ends.length - 1;
  const indices = indexArray('matmul', count).map((_, piece) => piece);
  return {
    pieces: { ...csr, shape: [count, columns], indptr: Int32Array.from(ends) },
    sums: { shape: [rows, count], indptr, indices, values: valueArray('matmul', 'float32', count).fill(1) },
  };
}

/** Makes layouts, and collects the arrays that they name. */
export class LayoutBuilder {
  readonly arrays: (Int32Array | FloatArray)[] = [];
  private readonly processor: Processor;

  constructor(processor: Processor) {
    this.processor = processor;
  }

  layOut(csr: Csr, format: SparseFormat): Layout {
    const { processor } = this;
    const [rows] = csr.shape;
    const entries = csr.indices.length;
    // Whatever its rows, ELL stays linear in the entries.
    const widest = format === 'ell' ? Math.floor((4 * entries + 2 ** 20) / paddedHeight(rows)) : Infinity;
    const limit = Math.min(longestRow[processor], widest);
    if (measureRows(csr, limit).entries === entries) return { rows, parts: this.partsOf(csr, format) };
    const short = filterByRank(csr, (_, length) => length <= limit);
    const long = filterByRank(csr, (_, length) => length > limit);
    const { pieces, sums } = cutRows(long, pieceLength[processor]);
    return {
      rows,
      parts: this.partsOf(short, format),
      long: {
        pieces: this.layOut(pieces, processor === 'gpu' ? 'sell' : 'csr'),
        sums: this.layOut(sums, 8 * pieces.shape[0] < rows ? 'coo' : 'csr'),
      },
    };
  }

  private partsOf(csr: Csr, format: SparseFormat): Part[] {
    const { entries, longest, sliced, typical } = measureRows(csr, longestRow[this.processor]);
    if (entries === 0) return [];
    if (format === 'hyb') {
      const regular = filterByRank(csr, (rank) => rank < typical);
      const rest = filterByRank(csr, (rank) => rank >= typical);
      return [...this.partsOf(regular, 'ell'), ...this.partsOf(rest, 'coo')];
    }
    // Where a CPU takes entries one by one, looking each value up costs more than reading it.
    const encoded = encode(csr, this.processor === 'gpu' || format === 'ell' || format === 'sell');
    const named = Object.entries(this.arraysOf(csr, encoded, format, format === 'ell' ? longest : sliced));
    const arrays = Object.fromEntries(named.map(([name, array]) => [name, this.arrays.push(array) - 1]));
    return [{ format, entries, longest, codeBits: encoded.codeBits, arrays }];
  }

  /** `extent` is the width of ELL, or the size of sliced ELL. */
  private arraysOf(csr: Csr, encoded: Encoded, format: Part['format'], extent: number): Arrays {
    const { shape, indptr } = csr;
    const height = paddedHeight(shape[0]);
    const { words, values } = encoded;
    if (format === 'csr') return { words, values, starts: indptr };
    if (format === 'coo') {
      const slices = indexArray('matmul', height / sliceHeight + 1);
      const starts = slices.map((_, slice) => indptr[Math.min(shape[0], slice * sliceHeight)]);
      return { words, values, starts, rows: rowsOfEntries(csr) };
    }
    const starts = format === 'sell' ? sliceStarts(csr, extent) : undefined;
    const padded = starts
      ? spread(csr, encoded, extent, sliceHeight, (row) => starts[Math.floor(row / sliceHeight)] + (row % sliceHeight))
      : spread(csr, encoded, extent * height, height, (row) => row);
    const runs = this.processor === 'host' && isBanded(csr) ? findRuns(padded) : undefined;
    return { words: padded.words, values: padded.values, ...(starts && { starts }), ...(runs && { runs }) };
  }
}
