// Getting values out.
import type { DType, StorageArray } from '../../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { type Shape, formatShape } from '../../core/shape.ts';
import { type Node, release, retain } from '../../expr/node.ts';
import { isTaped } from '../../expr/tape.ts';
import { fetchToHost, read, readWithoutWaiting } from '../../scheduler/index.ts';
import { staticHint } from '../operands/checks.ts';
import { type Handle, nodeOf } from '../operands/handle.ts';
import { handlesIn, isRecord } from '../operands/structure.ts';
import type { Nested } from '../operands/types.ts';
import { checkIndex } from './indexing.ts';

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
    return readWithoutWaiting(node, kept);
  } finally {
    release(node);
  }
}

function elementOf(dtype: DType, value: number): number | boolean {
  return dtype === 'bool' ? value !== 0 : value;
}

export function item(x: Handle): number | boolean {
  const node = nodeOf('item', x);
  if (node.size !== 1) {
    throw new ShapeError(`item: ${formatShape(node.shape)} has ${node.size} elements, not one: use get or toArray`);
  }
  return elementOf(node.dtype, readNode('item', node)[0]);
}

export function get(x: Handle, index: readonly unknown[]): number | boolean {
  const node = nodeOf('get', x);
  const { shape } = node;
  if (index.length !== shape.length) {
    throw new ShapeError(
      `get: ${formatShape(shape)} takes one index an axis, not ${index.length}: for a part of it, use slice`,
    );
  }
  const position = shape.reduce((sum, length, axis) => sum * length + checkIndex('get', index[axis], shape, axis), 0);
  return elementOf(node.dtype, readNode('get', node, position, 1)[0]);
}

export function data(x: Handle): StorageArray | Uint8Array {
  const values = readNode('data', nodeOf('data', x));
  return x.dtype === 'bool' ? new Uint8Array(values) : values;
}

function nest(values: StorageArray, shape: Shape, dtype: DType): Nested<number | boolean> {
  let position = 0;
  const build = (axis: number): Nested<number | boolean> => {
    if (axis === shape.length) return elementOf(dtype, values[position++]);
    const row = [];
    for (let i = 0; i < shape[axis]; i++) row.push(build(axis + 1));
    return row;
  };
  return build(0);
}

export function toArray(operation: string, x: Handle): Nested<number | boolean> {
  const node = nodeOf(operation, x);
  return nest(readNode(operation, node), node.shape, node.dtype);
}

/** The nodes of tensors that are given one by one, or in arrays and records. */
export function rootsOf(operation: string, given: readonly unknown[]): Node[] {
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
