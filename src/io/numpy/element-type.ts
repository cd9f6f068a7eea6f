import { type DType, type TypeKind, bytesPerElement, dtypes, isBool, kindOf } from '../../core/dtype.ts';
import { ParseError, describeValue } from '../../core/errors.ts';

/** One of NumPy's types, as a file holds it. */
export interface ElementType {
  readonly name: string;
  /** The bytes from one element to the next. */
  readonly size: number;
  readonly stored: DType;
  readonly littleEndian: boolean;
}

const letters: Readonly<Record<TypeKind, string>> = { bool: 'b', signed: 'i', unsigned: 'u', float: 'f', complex: 'c' };

const sizeOf = (dtype: DType): number => (isBool(dtype) ? 1 : bytesPerElement(dtype));
const codeOf = (dtype: DType): string => letters[kindOf(dtype)] + sizeOf(dtype);

/** NumPy lacks this type. The package ml_dtypes adds it, and saves it as two raw bytes. */
const foreign = { dtype: 'bfloat16', code: 'V2', savedAs: 'float32' } as const;

/** By NumPy's letter for a kind: what it holds, and what to save in its place. */
const refusedKinds: Readonly<Record<string, readonly [string, string]>> = {
  c: ['complex numbers of a size other than 8 or 16 bytes', 'convert it with astype(complex) before saving'],
  O: ['pickled Python objects', 'convert it with astype(float) before saving'],
  S: ['strings', 'save numeric codes for them'],
  U: ['strings', 'save numeric codes for them'],
  V: ['raw bytes', `for ${foreign.dtype}, pass { dtype: '${foreign.dtype}' }`],
  M: ['dates', 'save them as numbers, or as a field of records'],
  m: ['time spans', 'save them as numbers, such as seconds'],
  f: ['floats of a size other than 2, 4 or 8 bytes', 'convert it with astype(float) before saving'],
};

/** The type of NumPy's that holds every value of a type. */
export function savedTypeOf(dtype: DType): DType {
  return dtype === foreign.dtype ? foreign.savedAs : dtype;
}

/** Typed arrays are little-endian wherever Node or a browser has WebAssembly SIMD. */
export function descrOf(dtype: DType): string {
  return (sizeOf(dtype) === 1 ? '|' : '<') + codeOf(dtype);
}

/** The type that a header's `descr` names. Raw bytes are only what `wanted` says that they are. */
export function elementTypeOf(source: string, descr: string, wanted?: string): ElementType {
  const code = descr.replace(/^[<>|=]/, '').replace(/^\?$/, 'b1');
  const stored =
    code === foreign.code && wanted === foreign.dtype
      ? wanted
      : dtypes.find((dtype) => dtype === savedTypeOf(dtype) && codeOf(dtype) === code);
  if (stored) return { name: stored, size: sizeOf(stored), stored, littleEndian: descr[0] !== '>' };
  const [held, wayOut] = refusedKinds[code[0]] ?? ['an unknown type', 'save floats, integers or booleans'];
  throw new ParseError(`${source}: it holds ${held} (${describeValue(descr)}), which a tensor cannot: ${wayOut}`);
}
