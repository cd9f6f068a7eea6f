// A result as the bytes of each format.
import { isBool, isComplex } from '../core/dtype.ts';
import { exactValuesOf } from '../core/elements.ts';
import { ShapeError } from '../core/errors.ts';
import type { HostArray } from '../core/host-array.ts';
import { formatShape } from '../core/shape.ts';
import { encodeCsv } from '../io/csv/write.ts';
import { denseToWrite, encodeMatrixMarket } from '../io/matrix-market/write.ts';
import { encodeNpy } from '../io/numpy/npy.ts';

export const formats = ['csv', 'tsv', 'npy', 'mtx', 'json'] as const;
export type Format = (typeof formats)[number];

export interface Result {
  readonly array: HostArray;
  readonly columns?: readonly string[];
}

const charactersPerPiece = 2 ** 16;

/** JSON has no NaN or infinities, so they are strings, which `Number` in JavaScript and `float` in Python read. */
export function jsonOf(value: unknown): string {
  return JSON.stringify(value, (_, item) => (typeof item === 'number' && !Number.isFinite(item) ? String(item) : item));
}

/** An object of `fields`, and last the array, nested, under `key`. It comes in pieces, since a string has a limit. */
export function* encodeJson(fields: object, key: string, { shape, dtype, data }: HostArray): Generator<Uint8Array> {
  const encoder = new TextEncoder();
  let text = `${jsonOf(fields).slice(0, -1)},${jsonOf(key)}:`;
  const values = exactValuesOf(dtype, data);
  let position = 0;
  const next = (): string => (isComplex(dtype) ? `{"re":${nextReal()},"im":${nextReal()}}` : nextReal());
  const nextReal = (): string => {
    const value = values[position++];
    return isBool(dtype) ? String(value !== 0) : Number.isFinite(Number(value)) ? String(value) : `"${value}"`;
  };
  function* nest(axis: number): Generator<Uint8Array> {
    text += '[';
    for (let i = 0; i < shape[axis]; i++) {
      if (i > 0) text += ',';
      if (axis < shape.length - 1) yield* nest(axis + 1);
      else text += next();
      if (text.length < charactersPerPiece) continue;
      yield encoder.encode(text);
      text = '';
    }
    text += ']';
  }
  if (shape.length === 0) text += next();
  else yield* nest(0);
  yield encoder.encode(`${text}}\n`);
}

export function encode(format: Format, { array, columns }: Result): Iterable<Uint8Array> {
  const { shape, dtype } = array;
  if (format === 'npy') return encodeNpy(array);
  if (format === 'json') return encodeJson({ shape, dtype, columns }, 'data', array);
  if (shape.length > 2) {
    throw new ShapeError(
      `the result is ${formatShape(shape)}, and ${format} holds two axes: reshape it, or use --json or --out FILE.npy`,
    );
  }
  if (format === 'mtx') {
    const matrix = denseToWrite('the result', array);
    const style = { layout: 'array', field: matrix.field, symmetry: 'general', comment: undefined } as const;
    return encodeMatrixMarket('the result', matrix, style);
  }
  if (array.data.length === 0 && !columns) return [];
  return encodeCsv('the result', { data: array, columns }, format === 'tsv' ? '\t' : ',');
}
