// Getting values out.
import { type DType, type StorageArray, checkReal, isBool, isComplex, isInteger, isLong } from '../../core/dtype.ts';
import { type ComplexNumber, complexAt, longsOf, numbersOf } from '../../core/elements.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { convert } from '../../expr/elementwise.ts';
import { constantOf } from '../../expr/leaves.ts';
import { type Node, release, retain } from '../../expr/node.ts';
import { isTaped } from '../../expr/tape.ts';
import { convertOnHost, fetchToHost, read, readWithoutWaiting } from '../../runtime/index.ts';
import { type DTypeOptions, flagArgument, optionalDType, optionsArgument, staticHint } from '../operands/checks.ts';
import { isTypedArray } from '../operands/data.ts';
import { Handle, nodeOf } from '../operands/handle.ts';
import { handlesIn, isRecord } from '../operands/structure.ts';
import { narrowed } from '../operands/narrowing.ts';
import { Subtrace, activeTrace } from '../operands/trace.ts';
import type { Nested, TypedArray } from '../operands/types.ts';
import { checkIndex } from './indexing.ts';

/** The options of `item`, `get` and `toArray`. */
export interface ReadOptions<Big extends boolean = boolean> {
  /** Gives integers as bigints, which hold every 64-bit value. */
  bigint?: Big;
}

/** The options of `data`. */
export interface DataOptions<D extends DType = DType> extends DTypeOptions<D> {
  /** An array of yours to fill and return. It must be of the kind and the length that `data` would give. */
  out?: TypedArray;
}

type Element = number | boolean | bigint | ComplexNumber;

/** Refuses a node that has no value yet, and one whose value would cut a gradient if it were read. */
export function checkHasValue(operation: string, node: Node): Node {
  if (!isTaped(checkNotTraced(operation, node))) return node;
  throw new LinfuseError(
    `${operation}: the tensor depends on what is being differentiated, and no gradient would flow through its value: ` +
      'read stopGradient(x), or return the tensor',
  );
}

function checkNotTraced(operation: string, node: Node): Node {
  if (!node.traced) return node;
  if (activeTrace instanceof Subtrace) {
    throw new LinfuseError(
      `${operation}: inside ${activeTrace.operation}, the arguments and whatever depends on them have no value yet: ` +
        'return the tensor and read it outside, or choose with where or cond',
    );
  }
  throw new LinfuseError(
    `${operation}: inside jit, an argument, a tensor from outside and whatever depends on them have no value yet: ` +
      `return the tensor and read it outside, or choose with where${staticHint()}`,
  );
}

/** Reads a node that may have no handle. */
export function readNode(operation: string, node: Node, start?: number, count?: number): StorageArray {
  retain(checkHasValue(operation, node));
  try {
    return read(node, start, count);
  } finally {
    release(node);
  }
}

/** The elements of a node on which a shape or a count of steps depends. No gradient flows through them. */
export function peekAt(operation: string, node: Node, kept?: readonly Node[]): StorageArray {
  retain(checkNotTraced(operation, node));
  try {
    return numbersOf(node.dtype, readWithoutWaiting(node, kept));
  } finally {
    release(node);
  }
}

/** Reads some elements, and gives the function from a place among them to its value in JavaScript. */
function readElements(
  operation: string,
  node: Node,
  options: unknown,
  start?: number,
  count?: number,
): (place: number) => Element {
  const { dtype } = node;
  const { bigint = false } = optionsArgument(operation, options as ReadOptions | undefined, ['bigint']);
  if (flagArgument(operation, 'bigint', bigint) && !isInteger(dtype)) {
    throw new DTypeError(`${operation}: only integers are read as bigints, not ${dtype}`);
  }
  const storage = readNode(operation, node, start, count);
  const values = bigint && isLong(dtype) ? longsOf(dtype, storage) : numbersOf(dtype, storage);
  if (bigint) return (place) => BigInt(values[place]);
  if (isComplex(dtype)) return (place) => complexAt(storage, place);
  if (isBool(dtype)) return (place) => values[place] !== 0;
  if (!isLong(dtype)) return (place) => values[place];
  return (place) => {
    const value = values[place] as number;
    if (Number.isSafeInteger(value)) return value;
    const exact = longsOf(dtype, storage)[place];
    if (exact === 2n ** 53n || exact === -(2n ** 53n)) return value;
    throw new DTypeError(
      `${operation}: ${exact} is beyond 2^53, where numbers lose digits: pass { bigint: true }, or use astype('float64')`,
    );
  };
}

export function item(x: Handle, options?: ReadOptions): Element {
  const node = nodeOf('item', x);
  if (node.size !== 1) {
    throw new ShapeError(`item: ${formatShape(node.shape)} has ${node.size} elements, not one: use get or toArray`);
  }
  return readElements('item', node, options)(0);
}

/** `given` has an index for each axis, and then perhaps options. */
export function get(x: Handle, given: readonly unknown[]): Element {
  const node = nodeOf('get', x);
  const { shape } = node;
  const options = isRecord(given.at(-1)) && given.length > shape.length ? given.at(-1) : undefined;
  const index = options ? given.slice(0, -1) : given;
  if (index.length !== shape.length) {
    throw new ShapeError(
      `get: ${formatShape(shape)} takes one index an axis, not ${index.length}: for a part of it, use slice`,
    );
  }
  const position = shape.reduce((sum, length, axis) => sum * length + checkIndex('get', index[axis], shape, axis), 0);
  return readElements('get', node, options, position, 1)(0);
}

function readAs(source: Node, dtype: DType): StorageArray {
  if (dtype === source.dtype) return readNode('data', source);
  const node = isInteger(source.dtype) ? narrowed('data', source, dtype) : convert(source, dtype);
  retain(checkHasValue('data', node));
  try {
    if (constantOf(node) === undefined) convertOnHost(node, source);
    return read(node);
  } finally {
    release(node);
  }
}

export function data(x: Handle, options?: DataOptions): TypedArray {
  if (isTypedArray(options)) throw new LinfuseError('data: to fill an array of yours, write data({ out })');
  const { dtype: wanted, out } = optionsArgument('data', options, ['dtype', 'out']);
  const source = nodeOf('data', x);
  const dtype = optionalDType('data', wanted) ?? source.dtype;
  if (!isComplex(dtype) && !isBool(dtype)) checkReal(`data of ${dtype}`, source.dtype);
  const storage = readAs(source, dtype);
  const values = isLong(dtype) ? longsOf(dtype, storage) : numbersOf(dtype, storage);
  if (out === undefined) return values;
  const describe = (array: TypedArray): string => `a ${array[Symbol.toStringTag]} of ${array.length}`;
  const found = isTypedArray(out) ? describe(out) : describeValue(out);
  if (found !== describe(values)) {
    throw new DTypeError(`data: out must be ${describe(values)}, not ${found}: for another type, pass dtype too`);
  }
  out.set(values as never);
  return out;
}

export function toArray(operation: string, x: Handle, options?: ReadOptions): Nested<Element> {
  const node = nodeOf(operation, x);
  const { shape } = node;
  const elementAt = readElements(operation, node, options);
  let position = 0;
  const build = (axis: number): Nested<Element> => {
    if (axis === shape.length) return elementAt(position++);
    const row = [];
    for (let i = 0; i < shape[axis]; i++) row.push(build(axis + 1));
    return row;
  };
  return build(0);
}

/** The nodes of tensors that are given one by one, or in arrays and records. */
export function rootsOf(operation: string, given: readonly unknown[]): Node[] {
  if (given.length === 1 && given[0] instanceof Handle) return [nodeOf(operation, given[0])];
  const roots = new Set<Node>();
  for (const value of given) {
    const handles = handlesIn(value);
    const isEmpty = (): boolean => (Array.isArray(value) || isRecord(value)) && Object.keys(value).length === 0;
    if (handles.size === 0 && !isEmpty())
      throw new DTypeError(`${operation}: it takes tensors, not ${describeValue(value)}`);
    for (const handle of handles) roots.add(nodeOf(operation, handle));
  }
  return [...roots];
}

/** The nodes are held while it waits, since their tensors may be disposed or assigned to meanwhile. */
export async function toHost(given: readonly unknown[]): Promise<void> {
  const roots = rootsOf('toHost', given).map((root) => checkHasValue('toHost', root));
  roots.forEach(retain);
  try {
    await fetchToHost(roots);
  } finally {
    roots.forEach(release);
  }
}
