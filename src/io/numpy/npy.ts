import { isFloat, roundTo, type DType, type StorageArray } from '../../core/dtype.ts';
import { DTypeError, ParseError } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { checkLimits, formatShape, sizeOf, type Shape } from '../../core/shape.ts';
import { allocate, viewOf } from '../input/bytes.ts';
import { elementTypeOf } from './element-type.ts';
import { type NpyHeader, readHeader, writeHeader } from './header.ts';

/** Typed arrays are little-endian wherever Node or a browser has WebAssembly SIMD. */
const descrs: Readonly<Record<string, string>> = {
  float32: '<f4',
  float64: '<f8',
  int32: '<i4',
  uint32: '<u4',
  bool: '|b1',
};
const bytesPerPiece = 2 ** 30;

/**
 * The array in a .npy file, in memory of its own. `source` is what errors call the file. Of a complex file, which is
 * otherwise refused, `part` takes the real (0) or the imaginary (1) parts.
 */
export function decodeNpy(source: string, bytes: Uint8Array, wanted?: DType, part?: 0 | 1): HostArray {
  return decodeElements(source, readHeader(source, bytes), bytes, wanted, part);
}

/** As `decodeNpy`, for the elements that a header describes. */
export function decodeElements(
  source: string,
  { descr, fortranOrder, shape, offset }: NpyHeader,
  bytes: Uint8Array,
  wanted?: DType,
  part?: 0 | 1,
): HostArray {
  const { type, littleEndian } = elementTypeOf(source, descr, part);
  const count = sizeOf(shape);
  if (count * type.size > bytes.length - offset) {
    throw new ParseError(
      `${source}: the header claims ${formatShape(shape)} of ${type.name}, which is ${count * type.size} bytes, ` +
        `and the file holds ${bytes.length - offset}: it is cut short or damaged`,
    );
  }
  checkLimits(source, shape);

  const dtype = wanted ?? type.dtype;
  const data = allocate(source, dtype, count);
  const elements = bytes.subarray(offset, offset + count * type.size);
  const transposed = fortranOrder && shape.length > 1;
  if (descr === descrs[dtype] && dtype !== 'bool' && !transposed) {
    new Uint8Array(data.buffer).set(elements);
    return { dtype, shape, data };
  }

  const view = viewOf(elements);
  const exact = !isFloat(dtype);
  const { length, stride, starts } = transposed ? fortranRows(shape) : { length: count, stride: 1, starts: [0] };
  let filled = 0;
  for (const start of starts) {
    for (let i = 0; i < length; i++) {
      const value = type.read(view, (start + i * stride) * type.size, littleEndian);
      if (exact && roundTo(dtype, value) !== value) {
        throw new DTypeError(
          `${source}: element ${filled} of this ${type.name} array, ${value}, does not fit ${dtype}: ` +
            `pass { dtype: 'float64' }, which is exact up to 2^53`,
        );
      }
      data[filled++] = value;
    }
  }
  return { dtype, shape, data };
}

/** Where each row along the last axis lies in a column-major array, in row-major order of the rows. */
function fortranRows(shape: Shape): { length: number; stride: number; starts: Iterable<number> } {
  const outer = shape.slice(0, -1);
  const strides = outer.map((_, axis) => sizeOf(outer.slice(0, axis)));
  function* starts(): Generator<number> {
    for (let row = 0, rows = sizeOf(shape) === 0 ? 0 : sizeOf(outer); row < rows; row++) {
      let start = 0;
      for (let axis = outer.length - 1, rest = row; axis >= 0; rest = Math.floor(rest / outer[axis--])) {
        start += (rest % outer[axis]) * strides[axis];
      }
      yield start;
    }
  }
  return { length: shape[shape.length - 1], stride: sizeOf(outer), starts: starts() };
}

/** The pieces of a .npy file. They share the array's memory. */
export function encodeNpy({ dtype, shape, data }: HostArray): Uint8Array[] {
  const pieces = [writeHeader(descrs[dtype], shape)];
  const elements: StorageArray | Uint8Array = dtype === 'bool' ? new Uint8Array(data) : data;
  for (let start = 0; start < elements.byteLength; start += bytesPerPiece) {
    const length = Math.min(bytesPerPiece, elements.byteLength - start);
    pieces.push(new Uint8Array(elements.buffer, elements.byteOffset + start, length));
  }
  return pieces;
}
