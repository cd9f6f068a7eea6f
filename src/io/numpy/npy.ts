import { type DType, bytesPerElement, isBool, isComplex, partOf, storageOver } from '../../core/dtype.ts';
import { numbersOf } from '../../core/elements.ts';
import { DTypeError, ParseError } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { checkLimits, formatShape, sizeOf, type Shape } from '../../core/shape.ts';
import { widened } from '../../tensor/operands/data.ts';
import { allocate, viewOf } from '../input/bytes.ts';
import { type WantedType, complexTypeFor, convertArray } from '../input/convert.ts';
import { type ElementType, descrOf, elementTypeOf, savedTypeOf } from './element-type.ts';
import { type NpyHeader, readHeader, writeHeader } from './header.ts';

const bytesPerPiece = 2 ** 30;

/** Where the elements lie in a file. */
export type Placement = Pick<NpyHeader, 'shape' | 'fortranOrder' | 'offset'>;

/** The array in a .npy file, in memory of its own. `source` is what errors call the file. */
export function decodeNpy(source: string, bytes: Uint8Array, wanted?: WantedType): HostArray {
  const header = readHeader(source, bytes);
  const type = plainTypeOf(source, header, wanted);
  checkLength(source, header, type, bytes.length);
  return decodeElements(source, header, type, bytes, resultTypeOf(source, type, wanted));
}

export function plainTypeOf(source: string, { descr, fields }: NpyHeader, wanted?: WantedType): ElementType {
  if (!fields) return elementTypeOf(source, descr, wanted);
  throw new ParseError(`${source}: it holds records, which are a table and no tensor: read it whole, with lf.loadNpy`);
}

export function resultTypeOf(source: string, { stored }: ElementType, wanted: WantedType | undefined): DType {
  if (wanted === undefined || wanted === 'stored') return wanted ? stored : widened(stored);
  return isComplex(stored) ? complexTypeFor(source, wanted) : wanted;
}

/** Refuses a file of `length` bytes that has no room for its elements. */
export function checkLength(
  source: string,
  { shape, offset }: Placement,
  { name, size }: Pick<ElementType, 'name' | 'size'>,
  length: number,
): void {
  if (sizeOf(shape) * size <= length - offset) return;
  throw new ParseError(
    `${source}: the header claims ${formatShape(shape)} of ${name}, which is ${sizeOf(shape) * size} bytes, ` +
      `and the file holds ${length - offset}: it is cut short or damaged`,
  );
}

/** Elements that are known to lie inside `bytes`, as `dtype`, in memory of their own. */
export function decodeElements(
  source: string,
  placement: Placement,
  type: ElementType,
  bytes: Uint8Array,
  dtype: DType,
): HostArray {
  const { shape, offset, fortranOrder } = placement;
  const count = sizeOf(checkLimits(source, shape));
  const stored = isBool(type.stored) ? 'uint8' : type.stored;
  const width = bytesPerElement(stored);
  const isPlain = type.size === width && (type.littleEndian || width === 1) && !(fortranOrder && shape.length > 1);
  // What is converted needs no copy before that.
  const isBorrowed = isPlain && dtype !== stored && (bytes.byteOffset + offset) % bytesPerElement(partOf(stored)) === 0;
  const data = isBorrowed
    ? storageOver(stored, bytes.buffer, bytes.byteOffset + offset, count)
    : allocate(source, stored, count);
  if (!isPlain) gather(viewOf(bytes), placement, type, data.buffer);
  else if (!isBorrowed) new Uint8Array(data.buffer).set(bytes.subarray(offset, offset + count * width));

  // Any byte but 0 is true.
  const values = isBool(type.stored) ? allocate(source, type.stored, count) : data;
  if (values !== data) for (let i = 0; i < count; i++) values[i] = data[i] === 0 ? 0 : 1;
  return convertArray(source, { dtype: type.stored, shape, data: values }, dtype, (place, value) => {
    const cause = `element ${place} of this ${type.name} array, ${value}, does not fit ${dtype}`;
    return new DTypeError(`${source}: ${cause}: leave out { dtype }, or name a wider type`);
  });
}

/** Copies elements into row-major order and this machine's byte order. */
function gather(
  view: DataView,
  { shape, fortranOrder, offset }: Placement,
  { size, stored, littleEndian }: ElementType,
  target: ArrayBufferLike,
): void {
  const transposed = fortranOrder && shape.length > 1;
  const { length, stride, starts } = transposed
    ? fortranRows(shape)
    : { length: sizeOf(shape), stride: 1, starts: [0] };
  const copy = new DataView(target);
  const low = littleEndian ? 0 : 4;
  // The bytes of each part of a complex number are turned by themselves.
  const [whole, width] = [bytesPerElement(stored), bytesPerElement(partOf(stored))];
  let first = 0;
  for (const start of starts) {
    for (let part = 0; part < whole; part += width) {
      for (
        let i = 0, from = offset + start * size + part, to = first + part;
        i < length;
        i++, from += stride * size, to += whole
      ) {
        if (width === 1) copy.setUint8(to, view.getUint8(from));
        else if (width === 2) copy.setUint16(to, view.getUint16(from, littleEndian), true);
        else if (width === 4) copy.setInt32(to, view.getInt32(from, littleEndian), true);
        else {
          copy.setInt32(to, view.getInt32(from + low, littleEndian), true);
          copy.setInt32(to + 4, view.getInt32(from + 4 - low, littleEndian), true);
        }
      }
    }
    first += length * whole;
  }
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

/** The type and the bytes that a file has for some elements. They share the array's memory where they can. */
export function encodeElements({ dtype, data }: HostArray): { descr: string; elements: ArrayBufferView } {
  const saved = savedTypeOf(dtype);
  const elements = isBool(dtype) ? new Uint8Array(data) : saved === dtype ? data : numbersOf(dtype, data);
  return { descr: descrOf(saved), elements };
}

/** The pieces of a .npy file. */
export function encodeNpy(array: HostArray): Uint8Array[] {
  const { descr, elements } = encodeElements(array);
  return [writeHeader(descr, array.shape), ...inPieces(elements)];
}

export function inPieces({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array[] {
  return Array.from(
    { length: Math.ceil(byteLength / bytesPerPiece) },
    (_, i) =>
      new Uint8Array(buffer, byteOffset + i * bytesPerPiece, Math.min(bytesPerPiece, byteLength - i * bytesPerPiece)),
  );
}
