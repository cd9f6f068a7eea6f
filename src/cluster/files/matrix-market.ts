// A rank's rows of a Matrix Market file. Each rank parses an equal share of the text, and sends every entry to the rank
// of its row, so that neither the time nor the memory of a rank grows with the whole file.
import { type FloatType, isComplex } from '../../core/dtype.ts';
import { exactValuesOf } from '../../core/elements.ts';
import { DTypeError, ParseError, ShapeError } from '../../core/errors.ts';
import { checkLimits, formatShape } from '../../core/shape.ts';
import { describeFormat } from '../../io/input/bytes.ts';
import { formatExactly } from '../../io/input/number.ts';
import { type OpenFile, withFile } from '../../io/input/open-file.ts';
import { blocksOf, findHeader, lineStart } from '../../io/matrix-market/blocks.ts';
import { type Entries, readSomeEntries } from '../../io/matrix-market/entries.ts';
import { type Header, firstStoredRow, mirrorSign } from '../../io/matrix-market/header.ts';
import { type Triplets, convertCsr, csrFromTriplets, indexArray, valueArray } from '../../sparse/csr.ts';
import { SparseMatrix } from '../../sparse/matrix.ts';
import { fromHostArray, toHostArray } from '../../tensor/host.ts';
import { castData } from '../../tensor/operands/data.ts';
import { together } from '../agreement.ts';
import { parcelsOf, stretchesOf } from '../halo.ts';
import { type Communicator, offsetsOf } from '../mpi/communicator.ts';
import { Partition } from '../partition.ts';
import { type Shard, unsupported, wholeShape } from '../shard.ts';
import { ShardedMatrix } from '../sharded-matrix.ts';
import { writeTogether } from './positioned.ts';

const loading = 'loadMatrixMarket';
const charactersPerPiece = 2 ** 18;

function readShare(ranks: Communicator, path: string, file: OpenFile): { header: Header; blocks: Entries[] } {
  const format = describeFormat(file.read(0, new Uint8Array(64)));
  if (format) throw new ParseError(`${path}: ranks read plain Matrix Market text, and this is ${format}`);
  const [header, { position: body }] = findHeader(path, file);
  if (header.field === 'complex') throw new DTypeError(`${path}: it is complex, and a sharded matrix is real`);
  const cut = (rank: number): number => lineStart(file, body + Math.floor((file.size - body) * (rank / ranks.size)));
  const own = blocksOf(path, file, cut(ranks.rank), cut(ranks.rank + 1));
  return { header, blocks: Array.from(own, (lines) => readSomeEntries(lines, header)) };
}

const lengthOf = ({ rows, parts }: Entries): number => (parts[0] ?? rows).length;

/** Visits the entries, and the mirror images that symmetry leaves out. `first` counts those before them in the file. */
function forEachEntry(
  { layout, symmetry, shape }: Header,
  blocks: readonly Entries[],
  first: number,
  visit: (row: number, column: number, value: number) => void,
): void {
  const sign = mirrorSign(symmetry, 0);
  let [row, column] = [firstStoredRow(symmetry, 0) + first - 1, 0];
  for (const block of blocks) {
    const [values] = block.parts;
    for (let at = 0, count = lengthOf(block); at < count; at++) {
      if (layout === 'coordinate') {
        row = block.rows[at];
        column = block.cols[at];
      } else for (row++; row >= shape[0];) row += firstStoredRow(symmetry, ++column) - shape[0];
      const value = values ? values[at] : 1;
      // An array file spells its zeros out.
      if (value === 0 && layout === 'array') continue;
      visit(row, column, value);
      if (symmetry !== 'general' && row !== column) visit(column, row, sign * value);
    }
  }
}

const tripletsFor = (path: string, count: number): Triplets => ({
  rows: indexArray(path, count),
  cols: indexArray(path, count),
  values: valueArray(path, 'float64', count),
});

/** This rank's entries, in the order of the file, with rows counted from its first. */
function loadTriplets(ranks: Communicator, path: string): { width: number; partition: Partition; own: Triplets } {
  const read = (): ReturnType<typeof readShare> => withFile(loading, path, (file) => readShare(ranks, path, file));
  const { header, blocks } = together(ranks, loading, read, (found) => JSON.stringify(found.header));
  const shares = Partition.counted(ranks, offsetsOf(blocks.map(lengthOf))[blocks.length]);
  if (shares.size !== header.count) {
    throw new ParseError(
      `${path}: it has ${shares.size} entries, and the header promises ${header.count}: it is cut short, or the count is wrong`,
    );
  }
  const partition = Partition.even(ranks, header.shape[0]);
  const counts = Array<number>(ranks.size).fill(0);
  forEachEntry(header, blocks, shares.range.start, (row) => counts[partition.ownerOf(row)]++);
  const arriving = ranks.allToAll(counts);
  const [sorted, own] = together(ranks, loading, () =>
    [counts, arriving].map((list) => tripletsFor(path, offsetsOf(list)[ranks.size])),
  );
  const next = offsetsOf(counts);
  forEachEntry(header, blocks, shares.range.start, (row, column, value) => {
    const owner = partition.ownerOf(row);
    const place = next[owner]++;
    sorted.rows[place] = row - partition.offsets[owner];
    sorted.cols[place] = column;
    sorted.values[place] = value;
  });
  blocks.length = 0;
  for (const name of ['rows', 'cols', 'values'] as const) {
    ranks.exchange(parcelsOf(stretchesOf(counts), sorted[name]), parcelsOf(stretchesOf(arriving), own[name]));
  }
  return { width: header.shape[1], partition, own };
}

export function loadSparseRows(ranks: Communicator, path: string, dtype: FloatType): ShardedMatrix {
  const { width, partition, own } = loadTriplets(ranks, path);
  const csr = together(ranks, loading, () => convertCsr(csrFromTriplets(path, [partition.count, width], own), dtype));
  return new ShardedMatrix(loading, new SparseMatrix(csr), partition);
}

export function loadDenseRows(ranks: Communicator, path: string, dtype: FloatType): Shard {
  const { width, partition, own } = loadTriplets(ranks, path);
  const local = together(ranks, loading, () => {
    const shape = checkLimits(path, [partition.count, width]);
    const sums = valueArray(path, 'float64', partition.count * width);
    own.values.forEach((value, at) => (sums[own.rows[at] * width + own.cols[at]] += value));
    return fromHostArray(castData(path, { shape, dtype: 'float64', data: sums, wanted: dtype }));
  });
  return { local, axis: 0, partition };
}

function encodeLines(count: number, lineAt: (i: number) => string): Uint8Array[] {
  const encoder = new TextEncoder();
  const pieces: Uint8Array[] = [];
  for (let i = 0; i < count;) {
    let text = '';
    while (i < count && text.length < charactersPerPiece) text += `${lineAt(i++)}\n`;
    pieces.push(encoder.encode(text));
  }
  return pieces;
}

/** A sparse matrix as a coordinate file, and a tensor as an array file, which runs column by column. */
export function saveMatrixMarketRows(path: string, value: ShardedMatrix | Shard): void {
  const operation = 'saveMatrixMarket';
  const { ranks, range, count, size } = value.partition;
  const headed = (layout: string, sizes: readonly number[]): Uint8Array[] =>
    encodeLines(Number(ranks.rank === 0), () => `%%MatrixMarket matrix ${layout} real general\n${sizes.join(' ')}`);
  writeTogether(ranks, operation, path, () => {
    if (value instanceof ShardedMatrix) {
      const { rows, cols, values } = value.local.toTriplets();
      const lineAt = (at: number): string =>
        `${range.start + rows[at] + 1} ${cols[at] + 1} ${formatExactly(values[at])}`;
      return [headed('coordinate', [...value.shape, value.nnz]), encodeLines(values.length, lineAt)];
    }
    if (value.axis !== 0) throw unsupported(operation, 'a tensor with sharded columns');
    const { shape, dtype, data } = toHostArray(operation, value.local);
    if (isComplex(dtype)) throw unsupported(operation, 'a complex tensor');
    const values = exactValuesOf(dtype, data);
    if (shape.length > 2) {
      throw new ShapeError(
        `${operation}: it takes a matrix or a vector, not ${formatShape(wholeShape(value))}: use saveNpy`,
      );
    }
    const [, width = 1] = shape;
    const columnAt = (_: unknown, column: number): Uint8Array[] =>
      encodeLines(count, (row) => formatExactly(values[row * width + column]));
    return [headed('array', [size, width]), ...Array.from({ length: width }, columnAt)];
  });
}
