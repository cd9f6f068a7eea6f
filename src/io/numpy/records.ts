// A structured array as a table, and back. Each record is a row.
import { bytesPerElement, cellsPerElement, isComplex, isFloat, isLong, roundTo } from '../../core/dtype.ts';
import { longsOf } from '../../core/elements.ts';
import { DTypeError, ParseError, ShapeError, describeValue } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { checkLimits, formatShape, sizeOf } from '../../core/shape.ts';
import { type HostTable, type TableToWrite, checkNames, columnOf, numbersOfColumn } from '../host-table.ts';
import { allocate, viewOf } from '../input/bytes.ts';
import { type WantedType, convertArray } from '../input/convert.ts';
import { type DateKind, checkTimes, millisecondsPerDay } from '../input/dates.ts';
import { decodeText, toUtf8 } from '../input/encoding.ts';
import { elementTypeOf } from './element-type.ts';
import { type Field, flattenFields } from './fields.ts';
import { type NpyHeader, writeHeader } from './header.ts';
import { checkLength, decodeElements, encodeElements, inPieces, resultTypeOf } from './npy.ts';

/** NumPy's missing date. */
const notATime = -(2n ** 63n);
const nanosecondsPerMillisecond = 1_000_000n;
// prettier-ignore
const nanosecondsPerUnit: Readonly<Record<string, number | undefined>> = {
  W: 7e6 * millisecondsPerDay, D: 1e6 * millisecondsPerDay, h: 3600e9, m: 60e9, s: 1e9, ms: 1e6, us: 1e3, ns: 1,
};

interface Column {
  readonly array: HostArray;
  readonly labels?: readonly string[];
  readonly dates?: DateKind;
}

const vectorOf = (data: Float64Array): HostArray => ({ dtype: 'float64', shape: [data.length], data });

function readDates(source: string, descr: string, { dtype, data }: HostArray): Column {
  const unit = /\[(\w+)\]$/.exec(descr)?.[1] ?? '';
  const months = unit === 'Y' ? 12 : unit === 'M' ? 1 : 0;
  if (!months && !Object.hasOwn(nanosecondsPerUnit, unit)) {
    throw new ParseError(`${source}: dates of ${describeValue(descr)} are not read: save them as datetime64[us]`);
  }
  const scale = BigInt(nanosecondsPerUnit[unit] ?? 0);
  const times = Float64Array.from(longsOf(dtype, data), (count) => {
    if (count === notATime) return NaN;
    if (months) return Date.UTC(1970, Number(count) * months);
    const time = count * scale;
    return Number(time / nanosecondsPerMillisecond) + Number(time % nanosecondsPerMillisecond) / 1e6;
  });
  return { array: vectorOf(times), dates: /^[YMWD]$/.test(unit) ? 'date' : 'datetime' };
}

/** Zeros fill a string up to its size. An empty one is a missing label. */
function readLabels(source: string, { descr, size }: Field, starts: HostArray['data'], bytes: Uint8Array): Column {
  const view = viewOf(bytes);
  const textAt = (start: number): string => {
    if (descr.includes('S')) {
      const text = toUtf8(source, bytes.subarray(start, start + size));
      return decodeText(text, 0, text.findLastIndex(Boolean) + 1);
    }
    const points = Array.from({ length: size / 4 }, (_, i) => view.getUint32(start + 4 * i, descr[0] !== '>'));
    if (points.some((point) => point > 0x10ffff)) throw new ParseError(`${source}: this is not valid text`);
    return points
      .slice(0, points.findLastIndex(Boolean) + 1)
      .reduce((text, point) => text + String.fromCodePoint(point), '');
  };
  const texts = Array.from(starts, textAt);
  const labels = [...new Set(texts)].filter(Boolean).sort();
  const codes = new Map(labels.map((label, code) => [label, code]));
  return { array: vectorOf(Float64Array.from(texts, (text) => codes.get(text) ?? NaN)), labels };
}

/** With a type, all columns have it. Otherwise `data` is float64, and each field also keeps its own. */
export function decodeRecords(source: string, header: NpyHeader, bytes: Uint8Array, wanted?: WantedType): HostTable {
  const { fields, size } = flattenFields(source, header.fields ?? []);
  if (header.shape.length > 1) {
    throw new ShapeError(`${source}: a table has one axis of records, not ${formatShape(header.shape)}: save ravel()`);
  }
  checkLength(source, header, { name: 'records', size }, bytes.length);
  const [height, width] = checkLimits(source, [sizeOf(header.shape), fields.length]);
  const common = wanted === 'stored' ? undefined : wanted;
  const dtype = common ?? 'float64';

  const readField = (place: string, field: Field): Column => {
    const { descr } = field;
    const placement = { shape: [height], fortranOrder: false, offset: header.offset + field.offset };
    if (/^.?[SU]/.test(descr)) {
      const starts = new Float64Array(height).map((_, row) => placement.offset + row * size);
      return readLabels(place, field, starts, bytes);
    }
    const isDated = /^.?M8/.test(descr);
    const type = { ...elementTypeOf(place, isDated ? descr.replace(/M8.*/, 'i8') : descr, wanted), size };
    if (isComplex(type.stored))
      throw new ParseError(`${place}: it holds complex numbers, and a table is real: save its parts as two fields`);
    const array = decodeElements(place, placement, type, bytes, resultTypeOf(place, type, isDated ? 'stored' : wanted));
    return isDated ? readDates(place, descr, array) : { array };
  };

  const data = allocate(source, dtype, height * width);
  const cells = cellsPerElement(dtype);
  const table = { categories: new Map(), dates: new Map(), own: new Map() } satisfies Partial<HostTable>;
  fields.forEach((field, column) => {
    const place = `${source}, field ${describeValue(field.name)}`;
    const { array, labels, dates } = readField(place, field);
    const refuse = (what: string): Error =>
      new DTypeError(`${place}: ${dtype} cannot hold ${what}: leave out { dtype }`);
    if (dates && bytesPerElement(dtype) < 8) throw refuse('its dates');
    if (labels && isFloat(dtype) && labels.some((_, code) => roundTo(dtype, code) !== code)) throw refuse('its codes');
    const values = convertArray(place, array, dtype, (_, value) => refuse(String(value))).data;
    for (let cell = 0; cell < cells; cell++) {
      for (let row = 0; row < height; row++) data[(row * width + column) * cells + cell] = values[row * cells + cell];
    }
    if (labels) table.categories.set(field.name, labels);
    if (dates) table.dates.set(field.name, dates);
    if (!common && array.dtype !== dtype) table.own.set(column, array);
  });
  return { ...table, data: { dtype, shape: [height, width], data }, columns: fields.map(({ name }) => name) };
}

type Encoded = ReturnType<typeof encodeElements>;

function encodeDates(place: string, times: Float64Array, kind: DateKind): Encoded {
  const present = checkTimes(place, times);
  const isIn = (milliseconds: number): boolean => present.every((time) => time % milliseconds === 0);
  const unit = kind === 'date' && isIn(millisecondsPerDay) ? 'D' : isIn(1) ? 'ms' : 'us';
  const scale = BigInt(nanosecondsPerUnit[unit] as number);
  const elements = BigInt64Array.from(times, (time) => {
    if (Number.isNaN(time)) return notATime;
    const microseconds = BigInt(Math.floor(time)) * 1000n + BigInt(Math.round((time - Math.floor(time)) * 1000));
    return (microseconds * 1000n) / scale;
  });
  return { descr: `<M8[${unit}]`, elements };
}

function encodeLabels(place: string, codes: Float64Array, labels: readonly string[]): Encoded {
  const points = labels.map((label) => Uint32Array.from(label, (character) => character.codePointAt(0) as number));
  const length = points.reduce((most, label) => Math.max(most, label.length), 1);
  const elements = allocate(place, 'uint32', codes.length * length);
  codes.forEach((code, row) => {
    if (Number.isNaN(code)) return;
    if (!points[code]) throw new DTypeError(`${place} has no label for the code ${code}`);
    elements.set(points[code], row * length);
  });
  return { descr: `<U${length}`, elements };
}

/** The pieces of a .npy file with a field for each column: labels as strings, and dates as `datetime64`. */
export function encodeRecords(operation: string, table: Required<TableToWrite>): Uint8Array[] {
  const { data, columns, categories, dates, own } = table;
  const [height = 1, width = 1] = data.shape;
  if (data.shape.length > 2) {
    throw new ShapeError(`${operation}: a table's data has two axes, not ${formatShape(data.shape)}`);
  }
  checkNames(operation, columns, width);
  const fields = columns.map((name, column): Encoded => {
    const place = `${operation}: column ${describeValue(name)}`;
    const [labels, kind, array = columnOf(data, column)] = [categories.get(column), dates.get(column), own.get(column)];
    const numbers = (): Float64Array => numbersOfColumn(data, column);
    if (labels) return encodeLabels(place, numbers(), labels);
    if (kind) return encodeDates(place, numbers(), kind);
    if (isLong(array.dtype) && numbers().some(Number.isNaN)) {
      throw new DTypeError(`${place} has missing values, and ${array.dtype} has no NaN: use saveCsv`);
    }
    return encodeElements(array);
  });
  const sizes = fields.map(({ elements }) => elements.byteLength / Math.max(height, 1));
  const size = sizes.reduce((sum, bytes) => sum + bytes, 0);
  const records = allocate(operation, 'uint8', height * size);
  let offset = 0;
  fields.forEach(({ elements }, column) => {
    const bytes = new Uint8Array(elements.buffer, elements.byteOffset, elements.byteLength);
    for (let row = 0, from = 0; row < height; row++) {
      for (let i = 0; i < sizes[column]; i++) records[row * size + offset + i] = bytes[from++];
    }
    offset += sizes[column];
  });
  const descr = fields.map((field, column) => [columns[column], field.descr] as const);
  return [writeHeader(descr, [height]), ...inPieces(records)];
}
