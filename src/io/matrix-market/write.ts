// A matrix as Matrix Market text that reads back exactly.
import { countUpTo } from '../../core/counts.ts';
import { isComplex, isFloat } from '../../core/dtype.ts';
import { type Exact, exactValuesOf } from '../../core/elements.ts';
import { DTypeError, LinfuseError, ShapeError } from '../../core/errors.ts';
import type { HostArray } from '../../core/host-array.ts';
import { formatShape } from '../../core/shape.ts';
import type { Csr } from '../../sparse/csr.ts';
import { entryAt } from '../../sparse/entrywise.ts';
import { formatExactly } from '../input/number.ts';
import { type Field, type Layout, type Symmetry, firstStoredRow, mirrorSign, valuesPerEntry } from './header.ts';

const charactersPerPiece = 2 ** 18;

/** A matrix of either kind, as the writer sees it. */
interface MatrixToWrite {
  readonly shape: Csr['shape'];
  /** The field that its type suggests. */
  readonly field: Field;
  /** The element at a place: its real part, and then its imaginary part if it is complex. */
  readonly parts: readonly ((row: number, column: number) => Exact)[];
  /** The columns in which a row has entries. */
  columnsOf(row: number): Iterable<number>;
}

interface Style {
  readonly layout: Layout;
  readonly field: Field;
  readonly symmetry: Symmetry;
  readonly comment: string | undefined;
}

export function sparseToWrite(csr: Csr): MatrixToWrite {
  return {
    shape: csr.shape,
    field: 'real',
    parts: [(row, column) => entryAt(csr, row, column)],
    columnsOf: (row) => csr.indices.subarray(csr.indptr[row], csr.indptr[row + 1]),
  };
}

/** A vector is one column. */
export function denseToWrite(operation: string, { shape, dtype, data }: HostArray): MatrixToWrite {
  if (shape.length > 2) {
    throw new ShapeError(
      `${operation}: it takes a matrix or a vector, not ${formatShape(shape)}: reshape it, or use saveNpy`,
    );
  }
  const [height = 1, width = 1] = shape;
  const [values, count] = [exactValuesOf(dtype, data), isComplex(dtype) ? 2 : 1];
  const parts = countUpTo(count).map(
    (part) => (row: number, column: number) => values[(row * width + column) * count + part],
  );
  const field = isComplex(dtype) ? 'complex' : isFloat(dtype) ? 'real' : 'integer';
  function* columnsOf(row: number): Generator<number> {
    for (let column = 0; column < width; column++)
      if (parts.some((part) => Number(part(row, column)) !== 0)) yield column;
  }
  return { shape: [height, width], field, parts, columnsOf };
}

/** Refuses a matrix that the style would change, and counts the entries of a coordinate file. */
function checkAndCount(operation: string, { shape, parts, columnsOf }: MatrixToWrite, style: Style): number {
  const { layout, field, symmetry } = style;
  if ((parts.length === 2) !== (field === 'complex')) {
    throw new DTypeError(
      `${operation}: the field of a ${parts.length === 2 ? 'complex' : 'real'} matrix cannot be ${field}`,
    );
  }
  if (field === 'pattern' && layout === 'array') {
    throw new LinfuseError(`${operation}: an array cannot be a pattern: pass { format: 'coordinate' }`);
  }
  if (symmetry !== 'general' && shape[0] !== shape[1]) {
    throw new ShapeError(`${operation}: a ${symmetry} matrix is square, not ${formatShape(shape)}`);
  }
  let count = 0;
  for (let row = 0; row < shape[0]; row++) {
    for (const column of columnsOf(row)) {
      if (row >= firstStoredRow(symmetry, column)) count++;
      if (field === 'integer' && !Number.isInteger(Number(parts[0](row, column)))) {
        throw new DTypeError(`${operation}: element [${row}, ${column}], ${parts[0](row, column)}, is not an integer`);
      }
      for (let part = 0; symmetry !== 'general' && part < parts.length; part++) {
        const [here, across] = [parts[part](row, column), parts[part](column, row)];
        const there = mirrorSign(symmetry, part) < 0 ? -across : across;
        if (here === there || Object.is(here, there)) continue;
        throw new LinfuseError(
          `${operation}: the matrix is not ${symmetry}, as element [${row}, ${column}] shows: save it as general`,
        );
      }
    }
  }
  return count;
}

/** The pieces of a file. The matrix is checked at once, and written as the pieces are taken. */
export function encodeMatrixMarket(operation: string, matrix: MatrixToWrite, style: Style): Iterable<Uint8Array> {
  const { layout, field, symmetry, comment } = style;
  const { shape, columnsOf } = matrix;
  const count = checkAndCount(operation, matrix, style);
  const parts = matrix.parts.slice(0, valuesPerEntry(field));
  // A large integer must not be written with an exponent.
  const format = field === 'integer' ? (value: Exact): string => String(BigInt(value)) : formatExactly;
  const valuesAt = (row: number, column: number): string =>
    parts.reduce((text, part) => `${text} ${format(part(row, column))}`, '');

  function* lines(): Generator<string> {
    yield `%%MatrixMarket matrix ${layout} ${field} ${symmetry}`;
    for (const line of comment?.split(/\r\n|[\r\n]/) ?? []) yield `% ${line}`;
    yield (layout === 'array' ? shape : [...shape, count]).join(' ');
    if (layout === 'array') {
      for (let column = 0; column < shape[1]; column++) {
        for (let row = firstStoredRow(symmetry, column); row < shape[0]; row++) yield valuesAt(row, column).slice(1);
      }
      return;
    }
    for (let row = 0; row < shape[0]; row++) {
      for (const column of columnsOf(row)) {
        if (row >= firstStoredRow(symmetry, column)) yield `${row + 1} ${column + 1}${valuesAt(row, column)}`;
      }
    }
  }
  function* pieces(): Generator<Uint8Array> {
    const encoder = new TextEncoder();
    let text = '';
    for (const line of lines()) {
      text += `${line}\n`;
      if (text.length < charactersPerPiece) continue;
      yield encoder.encode(text);
      text = '';
    }
    yield encoder.encode(text);
  }
  return pieces();
}
