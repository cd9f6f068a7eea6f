// Sorting along an axis, and taking the largest or the smallest few.
import { ShapeError } from '../../../core/errors.ts';
import { formatShape } from '../../../core/shape.ts';
import { constant } from '../../../expr/leaves.ts';
import type { Node } from '../../../expr/node.ts';
import { gather } from '../../../expr/views.ts';
import { axisArgument, flagArgument, optionsArgument, wholeArgument } from '../../operands/checks.ts';
import { nodeFrom } from '../../operands/operand.ts';
import { type NodePrimitive, callOnNodes } from '../../operands/primitive.ts';
import { isRecord } from '../../operands/structure.ts';
import { alongOrFlat, asRows, fromRows } from './lines.ts';
import { scatterAddAlong } from './scatter-add.ts';
import { firstOfRows, sortRows } from './sort-rows.ts';

/** The options of `sort` and `argsort`. */
export interface SortOptions {
  /** Puts NaN first, and then the largest. Equal elements still keep their order. */
  descending?: boolean;
}

/** The options of `topK`. */
export interface TopKOptions {
  /** The last by default. */
  axis?: number;
  /** False takes the smallest. */
  largest?: boolean;
}

/** The stable order of a node's elements along an axis. */
export function argsortAlong(source: Node, axis: number, descending = false): Node {
  const [, positions] = sortRows('argsort', asRows(source, [axis]), descending, true);
  return fromRows(positions, source.shape, axis);
}

export function sortAlong(source: Node, axis: number, descending = false): Node {
  const { shape, dtype, size } = source;
  const primitive: NodePrimitive = {
    name: 'sort',
    variant: `${axis} ${descending}`,
    outputs: [{ shape, dtype }],
    work: 40 * size,
    body: {
      kind: 'nodes',
      expand: ([given]) => [fromRows(sortRows('sort', asRows(given, [axis]), descending, false)[0], shape, axis)],
    },
    backward: ([given], _, [cotangent]) => [
      cotangent && scatterAddAlong(constant(0, dtype, shape), argsortAlong(given, axis, descending), cotangent, axis),
    ],
    batch: ([given]) => [sortAlong(given, axis + 1, descending)],
  };
  return callOnNodes(primitive, [source])[0];
}

/** Reads the arguments `(x, axis?, options?)` or `(x, options)`. */
export function sorted(operation: 'sort' | 'argsort', x: unknown, second?: unknown, third?: unknown): Node {
  const [givenAxis = -1, given] = isRecord(second) && third === undefined ? [-1, second] : [second, third];
  const [source, axis] = alongOrFlat(operation, nodeFrom(operation, x), givenAxis);
  const { descending = false } = optionsArgument(operation, given as SortOptions | undefined, ['descending']);
  const order = operation === 'sort' ? sortAlong : argsortAlong;
  return order(source, axis, flagArgument(operation, 'descending', descending));
}

function topPositions(source: Node, axis: number, count: number, largest: boolean): Node {
  const { shape } = source;
  const primitive: NodePrimitive = {
    name: 'topK',
    variant: `${axis} ${largest}`,
    outputs: [{ shape: shape.with(axis, count), dtype: 'int32' }],
    work: 20 * source.size,
    body: {
      kind: 'nodes',
      expand: ([from], target) => [
        fromRows(firstOfRows('topK', asRows(from, [axis]), largest, count, target)[1], shape, axis),
      ],
    },
    batch: ([from]) => [topPositions(from, axis + 1, count, largest)],
  };
  return callOnNodes(primitive, [source])[0];
}

export function topK(x: unknown, k: unknown, given?: TopKOptions): { values: Node; indices: Node } {
  const source = nodeFrom('topK', x);
  const count = wholeArgument('topK', 'k', k, 0);
  const options = optionsArgument('topK', given, ['axis', 'largest']);
  const axis = axisArgument('topK', options.axis ?? -1, source.shape.length);
  const largest = flagArgument('topK', 'largest', options.largest ?? true);
  const { shape } = source;
  if (count > shape[axis]) {
    throw new ShapeError(`topK: k is ${count}, and axis ${axis} of ${formatShape(shape)} has only ${shape[axis]}`);
  }
  const indices = topPositions(source, axis, count, largest);
  return { values: gather('topK', source, indices, axis), indices };
}
