// The archives of scipy.sparse.save_npz: the name of a format, a shape, and that format's arrays.
import { type FloatType, isComplex } from '../../core/dtype.ts';
import { ParseError, describeValue } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { formatShape, maxSize } from '../../core/shape.ts';
import {
  type Csr,
  type FloatArray,
  type Triplets,
  convertCsr,
  csrFromTriplets,
  dtypeOf,
  indexArray,
  rowsOfEntries,
} from '../../sparse/csr.ts';
import { decodeText } from '../input/encoding.ts';
import { unpack } from '../zip/read.ts';
import { writeZip } from '../zip/write.ts';
import { readHeader, writeHeader } from './header.ts';
import { decodeNpy, encodeNpy } from './npy.ts';
import { listArrays } from './npz.ts';

/** The arrays of an archive, each checked as it is taken. */
class Archive {
  readonly source: string;
  private readonly entries: ReturnType<typeof listArrays>;

  constructor(source: string, bytes: Uint8Array, maxBytes: number) {
    this.source = source;
    this.entries = listArrays(source, bytes);
    const total = [...this.entries.values()].reduce((sum, { size }) => sum + size, 0);
    this.require(
      total <= maxBytes,
      `it claims to unpack to ${total} bytes, past the limit of ${maxBytes}: raise { maxBytes }`,
    );
  }

  require(condition: boolean, cause: string): void {
    if (!condition) throw new ParseError(`${this.source}: ${cause}`);
  }

  has(name: string): boolean {
    return this.entries.has(name);
  }

  /** A string of bytes or of UTF-32, in which ASCII differs only by zeros. */
  text(name: string): string {
    const [member, bytes] = this.member(name);
    const { offset } = readHeader(member, bytes);
    return decodeText(bytes, offset, Math.min(bytes.length, offset + 32)).replaceAll('\0', '');
  }

  /** In float64, unless the file has float32. */
  values(rank: number): HostArray & { data: FloatArray } {
    const [member, bytes] = this.member('data');
    const array = decodeNpy(member, bytes, readHeader(member, bytes).descr.endsWith('f4') ? 'float32' : 'float64');
    this.require(!isComplex(array.dtype), 'it holds complex numbers, and a sparse matrix is real: save each part');
    this.require(
      array.shape.length === rank,
      `"data" must have ${rank} axes, not the shape ${formatShape(array.shape)}`,
    );
    return array as HostArray & { data: FloatArray };
  }

  /** Whole numbers from `least` up to but without `end`, so many of them. */
  indices(name: string, length: number, end: number, least: number = 0): Int32Array {
    const [member, bytes] = this.member(name);
    const { data, shape } = decodeNpy(member, bytes, readHeader(member, bytes).descr === '<i4' ? 'int32' : 'float64');
    this.require(data.length === length, `"${name}" must have ${length} elements, not the shape ${formatShape(shape)}`);
    const wrong = data.findIndex((index) => !(Number.isInteger(index) && index >= least && index < end));
    this.require(wrong < 0, `${name}[${wrong}] is ${data[wrong]}, not a whole number from ${least} to ${end - 1}`);
    return data instanceof Int32Array ? data : new Int32Array(data);
  }

  private member(name: string): [source: string, bytes: Uint8Array] {
    const entry = this.entries.get(name);
    if (!entry) {
      throw new ParseError(
        `${this.source}: it has no array "${name}", so it is not SciPy's sparse matrix: use loadNpz`,
      );
    }
    const member = `${this.source}, array "${name}"`;
    return [member, unpack(member, entry)];
  }
}

/** The places of `count` entries that are compressed along the first of two lengths. */
function compressed(archive: Archive, [outer, inner]: readonly number[], count: number): [Int32Array, Int32Array] {
  const indptr = archive.indices('indptr', outer + 1, count + 1);
  const rises = indptr.every((start, i) => (i === 0 ? start === 0 : start >= indptr[i - 1]));
  archive.require(rises && indptr[outer] === count, `"indptr" must rise from 0 to ${count}, the number of entries`);
  return [rowsOfEntries({ indptr }), archive.indices('indices', count, inner)];
}

function fromCoordinates(archive: Archive, [height, width]: Csr['shape']): Triplets {
  const { data: values } = archive.values(1);
  const count = values.length;
  if (archive.has('row'))
    return { rows: archive.indices('row', count, height), cols: archive.indices('col', count, width), values };
  const both = archive.indices('coords', 2 * count, maxSize);
  archive.require(
    both.every((index, at) => index < (at < count ? height : width)),
    '"coords" has an index out of range',
  );
  return { rows: both.slice(0, count), cols: both.slice(count), values };
}

function fromBlocks(archive: Archive, shape: Csr['shape']): Triplets {
  const { data: values, shape: blocks } = archive.values(3);
  const [count, height, width] = blocks;
  const grid = [shape[0] / height, shape[1] / width];
  archive.require(grid.every(Number.isInteger), `blocks of ${height} by ${width} do not tile ${formatShape(shape)}`);
  const [blockRows, blockColumns] = compressed(archive, grid, count);
  const blockOf = (at: number): number => Math.floor(at / (height * width));
  const places = indexArray(archive.source, values.length);
  return {
    rows: places.map((_, at) => blockRows[blockOf(at)] * height + (Math.floor(at / width) % height)),
    cols: places.map((_, at) => blockColumns[blockOf(at)] * width + (at % width)),
    values,
  };
}

/** Element `j` of a diagonal lies in column `j`. Zeros, and what falls outside the matrix, are padding. */
function fromDiagonals(archive: Archive, [height, width]: Csr['shape']): Triplets {
  const { data, shape } = archive.values(2);
  const offsets = archive.indices('offsets', shape[0], maxSize, -maxSize);
  const [rows, cols] = [indexArray(archive.source, data.length), indexArray(archive.source, data.length)];
  let kept = 0;
  offsets.forEach((offset, i) => {
    for (let column = Math.max(0, offset); column < Math.min(shape[1], width, height + offset); column++) {
      if (data[i * shape[1] + column] === 0) continue;
      rows[kept] = column - offset;
      cols[kept] = column;
      data[kept++] = data[i * shape[1] + column];
    }
  });
  return { rows: rows.slice(0, kept), cols: cols.slice(0, kept), values: data.slice(0, kept) };
}

function tripletsOf(archive: Archive, format: string, shape: Csr['shape']): Triplets {
  if (format === 'coo') return fromCoordinates(archive, shape);
  if (format === 'bsr') return fromBlocks(archive, shape);
  if (format === 'dia') return fromDiagonals(archive, shape);
  archive.require(
    format === 'csr' || format === 'csc',
    `the format is ${describeValue(format)}, not csr, csc, coo, bsr or dia`,
  );
  const { data: values } = archive.values(1);
  const [outer, inner] = compressed(archive, format === 'csr' ? shape : shape.toReversed(), values.length);
  return format === 'csr' ? { rows: outer, cols: inner, values } : { rows: inner, cols: outer, values };
}

export function decodeSparseNpz(source: string, bytes: Uint8Array, maxBytes: number, dtype?: FloatType): Csr {
  const archive = new Archive(source, bytes, maxBytes);
  const format = archive.text('format');
  const [height, width] = archive.indices('shape', 2, maxSize);
  archive.require(
    4 * height <= maxBytes,
    `${height} rows need more than the limit of ${maxBytes} bytes: raise { maxBytes }`,
  );
  const csr = csrFromTriplets(source, [height, width], tripletsOf(archive, format, [height, width]));
  return convertCsr(csr, dtype ?? dtypeOf(csr));
}

export function encodeSparseNpz(csr: Csr, deflated: boolean): Iterable<Uint8Array> {
  const integers = (data: Int32Array): Uint8Array[] => encodeNpy({ dtype: 'int32', shape: [data.length], data });
  const members = {
    indices: integers(csr.indices),
    indptr: integers(csr.indptr),
    format: [writeHeader('|S3', []), new TextEncoder().encode('csr')],
    shape: integers(Int32Array.from(csr.shape)),
    data: encodeNpy({ dtype: dtypeOf(csr), shape: [csr.values.length], data: csr.values }),
  };
  return writeZip(
    Object.entries(members).map(([name, parts]) => ({ name: `${name}.npy`, parts })),
    deflated,
  );
}
