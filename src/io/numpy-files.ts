import { checkDType, type DType, type FloatType } from '../core/dtype.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import { checkOptions } from '../core/options.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { Complex, complex } from '../tensor/complex.ts';
import { evaluate } from '../tensor/functions/running.ts';
import { fromHostArray, toHostArray } from '../tensor/host.ts';
import { flagArgument, floatTypeArgument } from '../tensor/operands/checks.ts';
import { isRecord } from '../tensor/operands/structure.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Bytes, checkBytes, checkMaxBytes } from './input/bytes.ts';
import { type NpyArray, decodeArray, encodeArray } from './numpy/complex-npy.ts';
import { decodeNpz, encodeNpz } from './numpy/npz.ts';
import { checkPath, readFile, writeFile, type FilePath } from './path.ts';

/** How `loadNpy` and `parseNpy` read an array. */
export interface NpyOptions<Type extends DType = DType> {
  /** The type to convert to. A float type rounds; any other refuses a value that it cannot hold. */
  readonly dtype?: Type;
  /**
   * A complex array gives a complex tensor in any case, which the compiler cannot know. With `true` it does: the result is
   * typed as complex, and a real array gets imaginary parts of 0.
   */
  readonly complex?: boolean;
}

/** Options that ask for complex tensors. */
type AsComplex<Options> = Options & { readonly complex: true };

/** How `loadNpz` and `parseNpz` read an archive. */
export interface NpzOptions<Type extends DType = DType> extends NpyOptions<Type> {
  /** The arrays to read. By default, all. */
  readonly names?: readonly string[];
  /** The most bytes that they may unpack to, together. By default, 4 GiB. */
  readonly maxBytes?: number;
}

/** How `saveNpz` writes an archive. */
export interface SaveNpzOptions {
  /** Whether to deflate the arrays, as `numpy.savez_compressed` does. By default, false. */
  readonly compressed?: boolean;
}

/** Reads a NumPy .npy file as a complex tensor, in Node. */
export function loadNpy<Type extends FloatType = FloatType>(
  path: FilePath,
  options: AsComplex<NpyOptions<Type>>,
): Complex<Type>;
/** Reads a NumPy .npy file, in Node. Narrow integers become int32, as do 64-bit ones that fit; halves become float32. */
export function loadNpy<Type extends DType = DType>(path: FilePath, options?: NpyOptions<Type>): Tensor<Type>;
export function loadNpy(path: FilePath, options?: NpyOptions): Tensor | Complex {
  refuseSurplus('loadNpy', arguments, 2);
  const file = checkPath('loadNpy', path);
  const checked = checkNpyOptions('loadNpy', options);
  return toTensor(decodeArray(file, readFile('loadNpy', file), checked.dtype), checked);
}

/** As `loadNpy`, a complex tensor from bytes, in Node or a browser. */
export function parseNpy<Type extends FloatType = FloatType>(
  content: Bytes,
  options: AsComplex<NpyOptions<Type>>,
): Complex<Type>;
/** As `loadNpy`, from bytes, in Node or a browser. The tensor does not share their memory. */
export function parseNpy<Type extends DType = DType>(content: Bytes, options?: NpyOptions<Type>): Tensor<Type>;
export function parseNpy(content: Bytes, options?: NpyOptions): Tensor | Complex {
  refuseSurplus('parseNpy', arguments, 2);
  const bytes = checkBytes('parseNpy', content, 'the bytes of a file (loadNpy takes a path)');
  const checked = checkNpyOptions('parseNpy', options);
  return toTensor(decodeArray('parseNpy', bytes, checked.dtype), checked);
}

/** Writes a real or complex tensor as a NumPy .npy file, at exactly this path. The file is replaced whole or not at all. */
export function saveNpy(path: FilePath, value: TensorLike | Complex): void {
  refuseSurplus('saveNpy', arguments, 2);
  writeFile('saveNpy', checkPath('saveNpy', path), encodeArray('saveNpy', toArray('saveNpy', value)));
}

/** Reads a NumPy .npz archive, in Node, as a record of complex tensors by name. */
export function loadNpz<Type extends FloatType = FloatType>(
  path: FilePath,
  options: AsComplex<NpzOptions<Type>>,
): Record<string, Complex<Type>>;
/** Reads a NumPy .npz archive, in Node, as a record of tensors by name. */
export function loadNpz<Type extends DType = DType>(
  path: FilePath,
  options?: NpzOptions<Type>,
): Record<string, Tensor<Type>>;
export function loadNpz(path: FilePath, options?: NpzOptions): Record<string, Tensor | Complex> {
  refuseSurplus('loadNpz', arguments, 2);
  const file = checkPath('loadNpz', path);
  const checked = checkNpzOptions('loadNpz', options);
  return toRecord(decodeNpz(file, readFile('loadNpz', file), checked), checked);
}

/** As `loadNpz`, complex tensors from bytes, in Node or a browser. */
export function parseNpz<Type extends FloatType = FloatType>(
  content: Bytes,
  options: AsComplex<NpzOptions<Type>>,
): Record<string, Complex<Type>>;
/** As `loadNpz`, from bytes, in Node or a browser. */
export function parseNpz<Type extends DType = DType>(
  content: Bytes,
  options?: NpzOptions<Type>,
): Record<string, Tensor<Type>>;
export function parseNpz(content: Bytes, options?: NpzOptions): Record<string, Tensor | Complex> {
  refuseSurplus('parseNpz', arguments, 2);
  const bytes = checkBytes('parseNpz', content, 'the bytes of a file (loadNpz takes a path)');
  const checked = checkNpzOptions('parseNpz', options);
  return toRecord(decodeNpz('parseNpz', bytes, checked), checked);
}

/** Writes a record of tensors as a NumPy .npz archive. The file is replaced whole or not at all. */
export function saveNpz(
  path: FilePath,
  values: Readonly<Record<string, TensorLike | Complex>>,
  options?: SaveNpzOptions,
): void {
  refuseSurplus('saveNpz', arguments, 3);
  const file = checkPath('saveNpz', path);
  const { compressed = false } = checkOptions('saveNpz', options, ['compressed']);
  flagArgument('saveNpz', 'compressed', compressed);
  if (!isRecord(values)) {
    throw new LinfuseError(`saveNpz: it takes a record of tensors, such as { x, y }, not ${describeValue(values)}`);
  }
  const arrays = new Map<string, NpyArray>();
  for (const [name, value] of Object.entries(values)) {
    arrays.set(name, toArray(`saveNpz, array ${describeValue(name)}`, value));
  }
  writeFile('saveNpz', file, encodeNpz('saveNpz', arrays, compressed));
}

function toArray(operation: string, value: TensorLike | Complex): NpyArray {
  if (!(value instanceof Complex)) return toHostArray(operation, value);
  evaluate(value);
  return { ...toHostArray(operation, value.re), imaginary: toHostArray(operation, value.im).data };
}

export function toTensor({ imaginary, ...array }: NpyArray, options: NpyOptions): Tensor | Complex {
  const real = fromHostArray(array);
  if (imaginary)
    return new Complex(real as Tensor<FloatType>, fromHostArray({ ...array, data: imaginary }) as Tensor<FloatType>);
  return options.complex ? complex(real) : real;
}

/** `Object.fromEntries` defines each property, so `__proto__` is a name like any other. */
function toRecord(arrays: ReadonlyMap<string, NpyArray>, options: NpyOptions): Record<string, Tensor | Complex> {
  return Object.fromEntries([...arrays].map(([name, array]) => [name, toTensor(array, options)]));
}

function checkNpyOptions(operation: string, given: NpyOptions | undefined): NpyOptions {
  const { dtype, complex: asComplex = false } = checkOptions(operation, given, ['dtype', 'complex']);
  if (dtype === undefined) return { complex: flagArgument(operation, 'complex', asComplex) };
  const check = flagArgument(operation, 'complex', asComplex) ? floatTypeArgument : checkDType;
  return { dtype: check(operation, dtype), complex: asComplex };
}

function checkNpzOptions(operation: string, given: NpzOptions | undefined): NpzOptions {
  const { names, maxBytes, ...each } = checkOptions(operation, given, ['dtype', 'names', 'maxBytes', 'complex']);
  if (names !== undefined && !(Array.isArray(names) && [...names].every((name) => typeof name === 'string'))) {
    throw new LinfuseError(`${operation}: names is a list of the arrays' names, not ${describeValue(names)}`);
  }
  if (maxBytes !== undefined) checkMaxBytes(operation, maxBytes);
  return { ...checkNpyOptions(operation, each), names, maxBytes };
}
