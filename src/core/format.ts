// Arrays as text, in NumPy's manner: nested brackets, aligned columns, and only the edges of a large one.
import { type DType, isBool, isComplex, isFloat, partOf, precisionOf, roundTo } from './dtype.ts';
import type { ComplexNumber, Scalar } from './elements.ts';
import { type Shape, formatShape, sizeOf } from './shape.ts';

const mostShown = 1000;
const edgeItems = 3;
const lineWidth = 80;
const mostDecimals = 8;

/** The indices that are shown along each axis of an array that is not empty. */
export function shownIndices(shape: Shape): number[][] {
  let edge = sizeOf(shape) > mostShown ? edgeItems : Infinity;
  const counts = (): number[] => shape.map((length) => Math.min(length, 2 * edge));
  while (edge > 1 && sizeOf(counts()) > mostShown) edge--;
  return counts().map((count, axis) =>
    Array.from({ length: count }, (_, i) => (i < edge ? i : shape[axis] - count + i)),
  );
}

/** The number with the fewest digits that still rounds to this value of the type. */
function shortest(value: number, dtype: DType): number {
  for (let digits = 1; isFloat(dtype) && precisionOf(dtype) < 53 && digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (roundTo(dtype, candidate) === value) return candidate;
  }
  return value;
}

/** One value with the fewest digits that name it in its type. */
export function formatNumber(value: number, dtype: DType): string {
  return String(isBool(dtype) ? value !== 0 : shortest(roundTo(dtype, value), dtype));
}

/** A float cut into what is left of its decimal point, its decimals, and its exponent. */
function partsOf(value: number, dtype: DType, scientific: boolean): string[] {
  if (!Number.isFinite(value)) return [String(value), '', ''];
  const magnitude = shortest(Math.abs(value), dtype);
  const text = scientific ? magnitude.toExponential(mostDecimals) : String(Number(magnitude.toFixed(mostDecimals)));
  const [digits, exponent] = text.split('e');
  const [whole, decimals = ''] = digits.split('.');
  const sign = value < 0 || Object.is(value, -0) ? '-' : '';
  return [
    sign + whole,
    decimals.replace(/0+$/, ''),
    exponent ? `e${exponent[0]}${exponent.slice(1).padStart(2, '0')}` : '',
  ];
}

const longest = (texts: readonly string[]): number => Math.max(...texts.map(({ length }) => length));

function floatCells(values: readonly number[], dtype: DType): string[] {
  const magnitudes = values.map((value) => shortest(Math.abs(value), dtype));
  const scientific = magnitudes.some((size) => size > 0 && size < Infinity && (size >= 1e8 || size < 1e-4));
  const parts = values.map((value) => partsOf(value, dtype, scientific));
  const places = longest(parts.map(([, decimals]) => decimals));
  return parts.map(([whole, decimals, exponent], i) => {
    if (places === 0 || !Number.isFinite(values[i])) return whole + exponent;
    if (scientific) return `${whole}.${decimals.padEnd(places, '0')}${exponent}`;
    return whole + (decimals && `.${decimals}`).padEnd(places + 1);
  });
}

/** Texts such as `-1.5 + 0.25i`. The real parts share a notation, and so do the imaginary ones. */
function complexCells(values: readonly ComplexNumber[], part: DType): string[] {
  const [real, imaginary] = [values.map(({ re }) => re), values.map(({ im }) => Math.abs(im))].map((parts) =>
    cellsOf(parts, part),
  );
  const signOf = ({ im }: ComplexNumber): string => (im < 0 || Object.is(im, -0) ? '-' : '+');
  return values.map((value, i) => `${real[i]} ${signOf(value)} ${imaginary[i].replace(/ *$/, 'i$&')}`);
}

/** Texts of one width. */
export function cellsOf(values: readonly Scalar[], dtype: DType): string[] {
  if (isComplex(dtype)) return complexCells(values as readonly ComplexNumber[], partOf(dtype));
  const cells = isFloat(dtype)
    ? floatCells(values as readonly number[], dtype)
    : values.map((value) => String(isBool(dtype) ? value !== 0 : value));
  const width = longest(cells);
  return cells.map((cell) => cell.padStart(width));
}

function wrapped(items: readonly string[], indent: number): string {
  const perLine = Math.max(Math.floor((lineWidth - indent) / (longest(items) + 2)), 1);
  const lines = [];
  for (let first = 0; first < items.length; first += perLine)
    lines.push(items.slice(first, first + perLine).join(', '));
  return lines.join(`,\n${' '.repeat(indent)}`);
}

/** The frame that gives an array's shape and type, around its elements or a word on why they are not shown. */
export function describeArray(shape: Shape, dtype: DType, body: string): string {
  return `tensor(${body}, shape=${formatShape(shape)}, dtype=${dtype})`;
}

/** `values` are the elements at `shownIndices(shape)`, in row-major order. */
export function formatArray(shape: Shape, dtype: DType, values: readonly Scalar[]): string {
  if (sizeOf(shape) === 0) return describeArray(shape, dtype, '[]');
  const shown = shownIndices(shape);
  const cells = cellsOf(values, dtype);
  let next = 0;
  const block = (axis: number): string => {
    if (axis === shape.length) return cells[next++];
    const items = shown[axis].map(() => block(axis + 1));
    if (items.length < shape[axis]) items.splice(items.length / 2, 0, '...');
    const indent = 'tensor(['.length + axis;
    const lineBreaks = '\n'.repeat(shape.length - axis - 1);
    return `[${lineBreaks ? items.join(`,${lineBreaks}${' '.repeat(indent)}`) : wrapped(items, indent)}]`;
  };
  return describeArray(shape, dtype, block(0));
}
