// A tensor as text, from only the elements that are shown.
import { type Exact, exactValuesOf } from '../../core/elements.ts';
import { messageOf } from '../../core/errors.ts';
import { describeArray, formatArray, shownIndices } from '../../core/format.ts';
import { type Shape, stridesOf } from '../../core/shape.ts';
import { type Node, bytesOf, release, retain } from '../../expr/node.ts';
import { postOrder } from '../../expr/walk.ts';
import { evaluate, isReadable, read } from '../../scheduler/index.ts';
import { roomUnasked } from '../../scheduler/storable.ts';
import { arrayNode } from '../operands/data.ts';
import { type Handle, nodeOf } from '../operands/handle.ts';
import { activeTrace } from '../operands/trace.ts';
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
export function readRuns(node: Node, shown: Shown): Exact[] {
  const positions = positionsOf(node.shape, shown);
  const values: Exact[] = [];
  for (let first = 0, end = 1; first < positions.length; first = end++) {
    while (positions[end] === positions[end - 1] + 1) end++;
    values.push(...exactValuesOf(node.dtype, read(node, positions[first], end - first)));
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

/** The parts are one real node, or a real and an imaginary one. Without `unreadable`, having to wait is an error. */
function textOf(parts: readonly Node[], unreadable?: string): string {
  const { shape, dtype, size } = parts[0];
  if (size === 0) return formatArray(shape, dtype, [], parts[1] && []);
  const shown = shownIndices(shape);
  const sources = parts.map((node) => retain(node.value ? node : edgesOf(node, shown)));
  try {
    if (unreadable && !sources.every((source) => isReadable(source))) return unreadable;
    if (sources.length > 1) evaluate(sources);
    const [real, imaginary] = sources.map((source, i) =>
      source === parts[i] ? readRuns(source, shown) : exactValuesOf(dtype, read(source)),
    );
    return formatArray(shape, dtype, real, imaginary);
  } finally {
    sources.forEach(release);
  }
}

export function toText(...parts: Handle[]): string {
  return textOf(parts.map((x) => checkHasValue('toString', nodeOf('toString', x))));
}

/** For consoles and debuggers, so it never throws. */
export function inspect(...parts: Handle[]): string {
  const nodes = parts.map(({ node }) => node);
  const { shape, dtype } = nodes[0];
  const without = (reason: string): string =>
    describeArray(shape, dtype, `<${reason}>`, parts.length > 1 ? 'complex' : 'tensor');
  if (parts.some((x) => x.disposed)) return without('disposed');
  if (parts.some((x) => x.node.traced || (activeTrace && x.madeIn !== activeTrace))) return without('traced by jit');
  try {
    return textOf(nodes, without('not readable yet: await toHost() first'));
  } catch (thrown) {
    return without(messageOf(thrown));
  }
}
