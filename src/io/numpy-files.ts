import { type ComplexType, type DType, type FloatType, partOf } from '../core/dtype.ts';
import { DTypeError, LinfuseError, describeValue } from '../core/errors.ts';
import { checkOptions } from '../core/options.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { complex } from '../tensor/functions/complex.ts';
import { fromHostArray, toHostArray } from '../tensor/host.ts';
import { flagArgument, floatTypeArgument } from '../tensor/operands/checks.ts';
import { isRecord } from '../tensor/operands/structure.ts';
import type { ComplexOf } from '../tensor/operands/types.ts';
import type { Tensor, TensorLike } from '../tensor/tensor.ts';
import { type Bytes, checkBytes, checkMaxBytes } from './input/bytes.ts';
import { checkWantedType } from './input/convert.ts';
import { type NpyContent, type NpyContentToWrite, decodeContent, encodeContent } from './numpy/content.ts';
import { decodeNpz, encodeNpz } from './numpy/npz.ts';
import { checkPath, readFile, writeFile, type FilePath } from './path.ts';
import { type CsvTable, type TableLike, fromTable, isTable, toTable } from './table.ts';

/** How `loadNpy` and `parseNpy` read an array. */
export interface NpyOptions<Type extends DType = DType> {
  /**
   * The type to convert to. A float type rounds; any other refuses a value that it cannot hold. `'stored'` keeps the file's.
   * For a complex file, a float type is that of the parts.
   */
  readonly dtype?: Type | 'stored';
  /**
   * A complex array gives a complex tensor in any case, which the compiler cannot know. With `true` it does: the result is
   * typed as complex, and a real array gets imaginary parts of 0.
   */
  readonly complex?: boolean;
  /** Records give a table in any case. With `true` the result is typed as one, and any other array is refused. */
  readonly table?: boolean;
}

/** Options that ask for complex tensors. */
type AsComplex<Options> = Options & { readonly complex: true };

/** Options that ask for tables. */
type AsTable<Options> = Options & { readonly table: true };

type Loaded = Tensor | CsvTable;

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
export function loadNpy<Type extends FloatType | ComplexType = FloatType>(
  path: FilePath,
  options: AsComplex<NpyOptions<Type>>,
): Tensor<ComplexOf<Type>>;
/** Reads a NumPy .npy file of records as a table, in Node. */
export function loadNpy<Type extends DType = DType>(path: FilePath, options: AsTable<NpyOptions<Type>>): CsvTable<Type>;
/** Reads a NumPy .npy file, in Node. Types of 8 and 16 bits widen to int32 or float32, unless `dtype` says otherwise. */
export function loadNpy<Type extends DType = DType>(path: FilePath, options?: NpyOptions<Type>): Tensor<Type>;
export function loadNpy(path: FilePath, options?: NpyOptions): Loaded {
  refuseSurplus('loadNpy', arguments, 2);
  const file = checkPath('loadNpy', path);
  const checked = checkNpyOptions('loadNpy', options);
  return toValue(file, decodeContent(file, readFile('loadNpy', file), checked.dtype), checked);
}

/** As `loadNpy`, a complex tensor from bytes, in Node or a browser. */
export function parseNpy<Type extends FloatType | ComplexType = FloatType>(
  content: Bytes,
  options: AsComplex<NpyOptions<Type>>,
): Tensor<ComplexOf<Type>>;
/** As `loadNpy`, a table from bytes, in Node or a browser. */
export function parseNpy<Type extends DType = DType>(
  content: Bytes,
  options: AsTable<NpyOptions<Type>>,
): CsvTable<Type>;
/** As `loadNpy`, from bytes, in Node or a browser. The tensor does not share their memory. */
export function parseNpy<Type extends DType = DType>(content: Bytes, options?: NpyOptions<Type>): Tensor<Type>;
export function parseNpy(content: Bytes, options?: NpyOptions): Loaded {
  refuseSurplus('parseNpy', arguments, 2);
  const bytes = checkBytes('parseNpy', content, 'the bytes of a file (loadNpy takes a path)');
  const checked = checkNpyOptions('parseNpy', options);
  return toValue('parseNpy', decodeContent('parseNpy', bytes, checked.dtype), checked);
}

/** Writes a tensor, or a table as records, in a NumPy .npy file, at exactly this path. The file is replaced whole or not at all. */
export function saveNpy(path: FilePath, value: TensorLike | TableLike): void {
  refuseSurplus('saveNpy', arguments, 2);
  writeFile('saveNpy', checkPath('saveNpy', path), encodeContent('saveNpy', toArray('saveNpy', value)));
}

/** Reads a NumPy .npz archive, in Node, as a record of complex tensors by name. */
export function loadNpz<Type extends FloatType | ComplexType = FloatType>(
  path: FilePath,
  options: AsComplex<NpzOptions<Type>>,
): Record<string, Tensor<ComplexOf<Type>>>;
/** Reads a NumPy .npz archive of records, in Node, as tables by name. */
export function loadNpz<Type extends DType = DType>(
  path: FilePath,
  options: AsTable<NpzOptions<Type>>,
): Record<string, CsvTable<Type>>;
/** Reads a NumPy .npz archive, in Node, as a record of tensors by name. */
export function loadNpz<Type extends DType = DType>(
  path: FilePath,
  options?: NpzOptions<Type>,
): Record<string, Tensor<Type>>;
export function loadNpz(path: FilePath, options?: NpzOptions): Record<string, Loaded> {
  refuseSurplus('loadNpz', arguments, 2);
  const file = checkPath('loadNpz', path);
  const checked = checkNpzOptions('loadNpz', options);
  return toRecord(file, decodeNpz(file, readFile('loadNpz', file), checked), checked);
}

/** As `loadNpz`, complex tensors from bytes, in Node or a browser. */
export function parseNpz<Type extends FloatType | ComplexType = FloatType>(
  content: Bytes,
  options: AsComplex<NpzOptions<Type>>,
): Record<string, Tensor<ComplexOf<Type>>>;
/** As `loadNpz`, tables from bytes, in Node or a browser. */
export function parseNpz<Type extends DType = DType>(
  content: Bytes,
  options: AsTable<NpzOptions<Type>>,
): Record<string, CsvTable<Type>>;
/** As `loadNpz`, from bytes, in Node or a browser. */
export function parseNpz<Type extends DType = DType>(
  content: Bytes,
  options?: NpzOptions<Type>,
): Record<string, Tensor<Type>>;
export function parseNpz(content: Bytes, options?: NpzOptions): Record<string, Loaded> {
  refuseSurplus('parseNpz', arguments, 2);
  const bytes = checkBytes('parseNpz', content, 'the bytes of a file (loadNpz takes a path)');
  const checked = checkNpzOptions('parseNpz', options);
  return toRecord('parseNpz', decodeNpz('parseNpz', bytes, checked), checked);
}

/** Writes a record of tensors as a NumPy .npz archive. The file is replaced whole or not at all. */
export function saveNpz<Values extends object & { readonly [Name in keyof Values]: TensorLike | TableLike }>(
  path: FilePath,
  values: Values,
  options?: SaveNpzOptions,
): void {
  refuseSurplus('saveNpz', arguments, 3);
  const file = checkPath('saveNpz', path);
  const { compressed = false } = checkOptions('saveNpz', options, ['compressed']);
  flagArgument('saveNpz', 'compressed', compressed);
  if (!isRecord(values)) {
    throw new LinfuseError(`saveNpz: it takes a record of tensors, such as { x, y }, not ${describeValue(values)}`);
  }
  const arrays = new Map<string, NpyContentToWrite>();
  for (const [name, value] of Object.entries<TensorLike | TableLike>(values)) {
    arrays.set(name, toArray(`saveNpz, array ${describeValue(name)}`, value));
  }
  writeFile('saveNpz', file, encodeNpz('saveNpz', arrays, compressed));
}

function toArray(operation: string, value: TensorLike | TableLike): NpyContentToWrite {
  return isTable(value) ? fromTable(operation, value) : toHostArray(operation, value);
}

function toValue(source: string, content: NpyContent, options: NpyOptions): Loaded {
  const isRecords = 'columns' in content;
  if (isRecords ? options.complex : options.table) {
    const [held, option] = isRecords ? ['records', 'complex'] : ['a plain array', 'table'];
    throw new DTypeError(`${source}: it holds ${held}: leave out { ${option} }`);
  }
  if (isRecords) return toTable(content);
  return options.complex ? complex(fromHostArray(content)) : fromHostArray(content);
}

/** `Object.fromEntries` defines each property, so `__proto__` is a name like any other. */
function toRecord(
  source: string,
  arrays: ReadonlyMap<string, NpyContent>,
  options: NpyOptions,
): Record<string, Loaded> {
  return Object.fromEntries(
    [...arrays].map(([name, array]) => [name, toValue(`${source}, array ${describeValue(name)}`, array, options)]),
  );
}

function checkNpyOptions(operation: string, given: NpyOptions | undefined): NpyOptions {
  const options = checkOptions(operation, given, ['dtype', 'complex', 'table']);
  const dtype = checkWantedType(operation, options.dtype);
  const asComplex = flagArgument(operation, 'complex', options.complex ?? false);
  if (asComplex && dtype !== undefined && dtype !== 'stored') floatTypeArgument(operation, partOf(dtype));
  return { dtype, complex: asComplex, table: flagArgument(operation, 'table', options.table ?? false) };
}

function checkNpzOptions(operation: string, given: NpzOptions | undefined): NpzOptions {
  const { names, maxBytes, ...each } = checkOptions(operation, given, [
    'dtype',
    'names',
    'maxBytes',
    'complex',
    'table',
  ]);
  if (names !== undefined && !(Array.isArray(names) && [...names].every((name) => typeof name === 'string'))) {
    throw new LinfuseError(`${operation}: names is a list of the arrays' names, not ${describeValue(names)}`);
  }
  if (maxBytes !== undefined) checkMaxBytes(operation, maxBytes);
  return { ...checkNpyOptions(operation, each), names, maxBytes };
}
