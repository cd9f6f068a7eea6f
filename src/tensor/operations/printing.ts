// A tensor as text, from only the elements that are shown.
import { type Scalar, scalarsOf } from '../../core/elements.ts';
import { messageOf } from '../../core/errors.ts';
import { describeArray, formatArray, shownIndices } from '../../core/format.ts';
import { type Shape, stridesOf } from '../../core/shape.ts';
import { type Node, bytesOf, release, retain } from '../../expr/node.ts';
import { postOrder } from '../../expr/walk.ts';
import { evaluate, isReadable, read } from '../../runtime/index.ts';
import { roomUnasked } from '../../scheduler/storable.ts';
import { arrayNode } from '../operands/data.ts';
import { type Handle, nodeOf } from '../operands/handle.ts';
import { activeRecording } from '../operands/trace.ts';
import { gatherAxis } from './gathers.ts';
import { checkHasValue } from './reading.ts';

/** For each axis, the indices that are shown. */
export type Shown = readonly (readonly number[])[];

/** The row-major positions of the shown elements. */
export function positionsOf(shape: Shape, shown: Shown): number[] {
  const strides = stridesOf(shape);
  return shown.reduce<number[]>(
    (starts, indices, axis) => starts.flatMap((start) => indices.map((i) => start + i * strides[axis])),
    [0],
  );
}

/** A stored value is read in runs, which needs no kernel and so works wherever it can be read at all. */
export function readRuns(node: Node, shown: Shown): Scalar[] {
  const positions = positionsOf(node.shape, shown);
  const values: Scalar[] = [];
  for (let first = 0, end = 1; first < positions.length; first = end++) {
    while (positions[end] === positions[end - 1] + 1) end++;
    values.push(...scalarsOf(node.dtype, read(node, positions[first], end - first)));
  }
  return values;
}

/**
 * Of a pending one, only these elements are computed. One with a sum or a product is computed whole, if it may be stored:
 * the order that suits a few elements would hold for all of them later.
 */
export function edgesOf(node: Node, shown: Shown): Node {
  const sums = postOrder([node]).some(({ operation: { kind } }) => kind === 'reduce' || kind === 'matmul');
  if (sums && bytesOf(node) <= roomUnasked()) evaluate([node]);
  return shown.reduce((source, indices, axis) => {
    if (indices.length === node.shape[axis]) return source;
    const positions = arrayNode({ dtype: 'int32', shape: [indices.length], data: Int32Array.from(indices) });
    return gatherAxis('toString', source, positions, axis);
  }, node);
}

/** Without `unreadable`, having to wait is an error. */
function textOf(node: Node, unreadable?: string): string {
  const { shape, dtype, size } = node;
  if (size === 0) return formatArray(shape, dtype, []);
  const shown = shownIndices(shape);
  const source = retain(node.value ? node : edgesOf(node, shown));
  try {
    if (unreadable && !isReadable(source)) return unreadable;
    return formatArray(shape, dtype, source === node ? readRuns(node, shown) : scalarsOf(dtype, read(source)));
  } finally {
    release(source);
  }
}

export function toText(x: Handle): string {
  return textOf(checkHasValue('toString', nodeOf('toString', x)));
}

/** For consoles and debuggers, so it never throws. */
export function inspect(x: Handle): string {
  const { node } = x;
  const without = (reason: string): string => describeArray(node.shape, node.dtype, `<${reason}>`);
  if (x.disposed) return without('disposed');
  if (node.traced || (activeRecording && x.madeIn?.recording !== activeRecording))
    return without(`traced by ${(node.traced && x.madeIn?.operation) || 'jit'}`);
  try {
    return textOf(node, without('not readable yet: await toHost() first'));
  } catch (thrown) {
    return without(messageOf(thrown));
  }
}
